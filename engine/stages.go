package engine

import (
	"slices"
	"time"
)

// Stages are what a task's requests may do, such as a query and then a render.
// Each request's own [Calls] say which of them it does, and at what cost.
type Stages []TaskStage

// A TaskStage is one kind of work that a request does.
type TaskStage struct {
	Name        string
	Run         Placement
	Items       int   // what a Chunked call's CPU time is spread over
	Payload     int64 // bytes sent to a worker
	Result      int64 // bytes sent back
	PayloadKind PayloadKind
	ResultKind  *PayloadKind // nil: the same as PayloadKind
	Transfer    bool         // move Payload and Result instead of cloning them
	Shared      bool         // they are in a SharedArrayBuffer, and cost nothing
	ErrorRate   float64      // the share of attempts that throw
	CrashRate   float64      // the share of attempts that kill their worker

	// Use names a resource, of which each call needs a slot until the loop has read
	// its reply. It is "" for none.
	Use string
	// Keep holds that slot until the request ends or a call has Release, as a
	// transaction does. Later calls that use the resource share the slot, and so run one at a time.
	Keep bool
}

// AllStages is the task's stages or, if it has none, the task as a single stage.
func (t *Task) AllStages() Stages {
	if t.Stages != nil && len(*t.Stages) > 0 {
		return *t.Stages
	}
	return Stages{{Run: t.Run, Items: t.Items}}
}

// Calls are the work of one request, in order. Requests may share them, so they
// must not change.
type Calls []Call

// A Call is one use of a stage.
type Call struct {
	Stage int // index into the task's Stages
	CPU   time.Duration
	Wait  time.Duration // I/O time, after the CPU time
	// Until counts Wait from when the loop read the request, as for a timer that pads an answer to a fixed time.
	Until bool
	// Parallel starts it together with the call before. The request goes on when
	// all of those are done, as after Promise.all.
	Parallel bool
	// Yield lets the loop turn once its CPU time is done, as between two pieces of a stream.
	// A call that waits does so anyway.
	Yield bool
	// Release gives back the slots that the request keeps, once this call and those
	// before it are done. Of calls that start together, only the last may have it.
	Release bool
	// Inherits, with After, has it take over the slot of the call that it waits for. So calls
	// that overlap can each keep a connection of their own for several calls.
	Inherits bool
	// After, on a Parallel call, puts off its start until the call that many places before
	// it is done. So calls that overlap can each have work and further calls of their own.
	After int32
}

// WaitAt is how long the call waits if it begins so long after its request was read.
func (c *Call) WaitAt(elapsed time.Duration) time.Duration {
	if c.Until {
		return max(0, c.Wait-elapsed-c.CPU)
	}
	return c.Wait
}

// Unqueued is the calls with each wait as a length: that which it has if none of those before it queues.
func (c Calls) Unqueued() Calls {
	if !slices.ContainsFunc(c, func(call Call) bool { return call.Until }) {
		return c
	}
	unqueued := slices.Clone(c)
	for i, start := range c.starts {
		unqueued[i].Wait, unqueued[i].Until = c[i].WaitAt(start), false
	}
	return unqueued
}

// Total adds up the calls' costs.
func (c Calls) Total() (cpu, wait time.Duration) {
	for _, call := range c.Unqueued() {
		cpu += call.CPU
		wait += call.Wait
	}
	return cpu, wait
}

// Shortest is the least time that the calls can take, with nothing in their way.
func (c Calls) Shortest() (last time.Duration) {
	for i, start := range c.starts {
		last = max(last, start+c[i].CPU+c[i].WaitAt(start))
	}
	return last
}

// starts yields the index of each call, and when it begins with nothing in its way.
func (c Calls) starts(yield func(int, time.Duration) bool) {
	var ends []time.Duration // of the calls that run together
	var began, last time.Duration
	for i, call := range c {
		if !call.Parallel {
			began, ends = last, ends[:0]
		}
		start := began
		if call.After > 0 && int(call.After) <= len(ends) {
			start = ends[len(ends)-int(call.After)]
		}
		if !yield(i, start) {
			return
		}
		end := start + call.CPU + call.WaitAt(start)
		ends = append(ends, end)
		last = max(last, end)
	}
}

// A Resource is a connection pool, or any other semaphore. It serves waiting calls
// first in, first out, whatever their priority.
type Resource struct {
	Name    string
	Size    int
	Timeout time.Duration // the longest wait for a slot; 0: none
	// Capacity is how many calls the server behind it runs at full speed, from all processes.
	// More share that. 0: any number.
	Capacity int
	// Seen is the most calls that the real server was seen to have at once, or 0. It changes no run.
	Seen int
}
