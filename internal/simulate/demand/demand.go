// Package demand works out how much of the loop, threads and slots some traffic needs,
// whatever became of it. No setting can serve more than there is.
package demand

import (
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/workload"
)

// Demand is what each process needs, in seconds of use a second: 1.5 needs one and a half
// of the thing. It counts the runtime's costs at their lowest.
type Demand struct {
	processes   int
	Loop        float64
	Pool, Libuv Threads
	Spawn       float64
	// Workers is how many the pool's traffic keeps busy, once its waits overlap.
	Workers float64
	// Slots is how many of the I/O slots, and of each resource's, are held.
	Slots map[engine.Queue]float64
}

// Threads is what a kind of thread is wanted for.
type Threads struct{ CPU, IO float64 }

// Held is the time that they are in use.
func (t Threads) Held() float64 { return t.CPU + t.IO }

// Cores is the CPU that all the processes need together.
func (d Demand) Cores() float64 {
	return float64(d.processes) * (d.Loop + d.Pool.CPU + d.Libuv.CPU + d.Spawn)
}

// Machines is the fewest of the scenario's that can keep up.
func (d Demand) Machines(s *scenario.Scenario) int {
	return int(d.Cores()/s.Capacity()*float64(s.MachineCount())) + 1
}

// Excess says so if the scenario's machines cannot keep up, and is otherwise "".
func (d Demand) Excess(s *scenario.Scenario) string {
	if d.Cores() < s.Capacity() {
		return ""
	}
	has := "the machine has"
	if n := s.MachineCount(); n > 1 {
		has = fmt.Sprintf("the %d machines have", n)
	}
	return fmt.Sprintf("the traffic is %.1f cores of work, and %s %g", d.Cores(), has, s.Capacity())
}

// A Place is something that requests queue for, and how much of it they need.
type Place struct {
	Queue      engine.Queue
	Name       string // in the plural
	Need, Have float64
}

// Places sets the demand beside each limit that s has.
func (d Demand) Places(s *scenario.Scenario) []Place {
	places := []Place{
		{engine.QueueLoop, "cores for the loop", d.Loop, 1},
		{engine.QueueWorkers, "workers", d.Workers, float64(s.Pool.Size)},
		{engine.QueueThreadpool, "libuv threads", d.Libuv.Held(), float64(s.IO.Threads)},
	}
	if s.IO.Concurrency > 0 {
		places = append(places, Place{engine.QueueIO, "I/O slots", d.Slots[engine.QueueIO], float64(s.IO.Concurrency)})
	}
	for i, r := range s.Resources {
		q := engine.ResourceQueue(i)
		places = append(places, Place{q, "slots of " + r.Name, d.Slots[q], float64(r.Size)})
	}
	return places
}

// Of is the demand of the tasks' requests, which arrived over span, if they run
// where s says.
func Of(s *scenario.Scenario, tasks map[string]stats.Group, span time.Duration) Demand {
	d := Demand{processes: s.Cluster.Processes, Slots: map[engine.Queue]float64{}}
	for i := range s.Tasks {
		task, seen := &s.Tasks[i], tasks[s.Tasks[i].Name]
		rate := float64(seen.Requests.Offered) / max(span, 1).Seconds()
		if task.Period() > span { // it came once, which is more than its part
			rate = min(rate, s.Load.Scale/task.Period().Seconds())
		}
		if !task.Background || task.Staggered { // or it runs in every process
			rate /= float64(d.processes)
		}
		d.Loop += rate * s.Costs.Request.Warm.Seconds()
		if task.Connection == scenario.NewConnection {
			d.Loop += rate * s.Costs.Accept.Warm.Seconds()
		}
		var kept []string
		for _, use := range Uses(task, seen) {
			d.add(s, use, rate)
			if use.Keep && !slices.Contains(kept, use.Use) {
				kept = append(kept, use.Use)
			}
			d.hold(s, use, kept, rate)
		}
	}
	d.Workers = max(d.Pool.CPU, d.Pool.Held()/float64(s.Pool.InFlight()))
	work := d.Loop
	for _, c := range []engine.Collection{s.GC.Minor, s.GC.Major} {
		if c.Every > 0 {
			d.Loop += work * float64(c.Pause) / float64(c.Every)
		}
	}
	return d
}

// A Use is what a request spends in some work, on average.
type Use struct {
	scenario.Work
	Calls   float64
	CPU, IO time.Duration
}

// Uses shares what a task's requests were seen to cost among its stages, in the
// scenario's proportions. With none seen, it is what the scenario says.
func Uses(task *scenario.Task, seen stats.Group) []Use {
	var uses []Use
	var cpu, io time.Duration
	for work := range task.Work() {
		use := Use{Work: work}
		use.Calls, use.CPU, use.IO = work.Mean()
		cpu, io = cpu+use.CPU, io+use.IO
		uses = append(uses, use)
	}
	if seen.Requests.Offered == 0 {
		return uses
	}
	share := func(own, all time.Duration, seen stats.Millis) time.Duration {
		if all == 0 {
			return seen.Duration() / time.Duration(len(uses))
		}
		return time.Duration(float64(seen) * (float64(own) / float64(all)))
	}
	for i, use := range uses {
		uses[i].CPU, uses[i].IO = share(use.CPU, cpu, seen.CPU), share(use.IO, io, seen.IO)
	}
	return uses
}

func (d *Demand) add(s *scenario.Scenario, use Use, rate float64) {
	costs := &s.Costs
	each := func(cost time.Duration) float64 { return rate * use.Calls * cost.Seconds() }
	cpu, io := rate*use.CPU.Seconds(), rate*use.IO.Seconds()
	send, receive := costs.ClonePayload(&use.TaskStage)
	receiveBack, sendBack := costs.CloneResult(&use.TaskStage)
	switch use.Run {
	case engine.Inline, engine.Chunked, engine.IO:
		d.Loop += cpu
		d.Slots[engine.QueueIO] += io
		if use.Use != "" && io > 0 {
			d.Loop += each(2 * costs.Query.Warm)
		}
	case engine.Threadpool:
		d.Libuv.CPU += cpu
		d.Libuv.IO += io
	case engine.Pool:
		batch := float64(s.Pool.Batch)
		d.Loop += each(send+receiveBack) + each(costs.HandOff.Warm)/batch
		d.Pool.CPU += cpu + each(receive+sendBack) + each(costs.HandOffWorker.Warm)/batch
		d.Pool.IO += io
	case engine.Spawn:
		d.Loop += each(send + receiveBack + costs.Spawn)
		d.Spawn += cpu + each(receive+sendBack+s.Pool.Startup+costs.SpawnHelper)
	}
}

// hold adds the time for which some work has a slot of its own, or one that is kept.
func (d *Demand) hold(s *scenario.Scenario, use Use, kept []string, rate float64) {
	busy := rate * (use.CPU + use.IO).Seconds()
	for i, r := range s.Resources {
		switch {
		case r.Name == use.Use:
			d.Slots[engine.ResourceQueue(i)] += busy
		case slices.Contains(kept, r.Name):
			d.Slots[engine.ResourceQueue(i)] += busy / max(use.Calls/float64(use.Repeat), 1) // parallel calls overlap
		}
	}
}

// Least is Of with nothing to hand work on or to collect garbage: what no setting can lower.
func Least(s *scenario.Scenario, tasks map[string]stats.Group, span time.Duration) Demand {
	s = s.Clone()
	s.GC = engine.GCSettings{}
	for work := range s.Work() {
		work.Run = engine.Inline
	}
	return Of(s, tasks, span)
}

// Span is the time over which the requests of a run of s arrived. It is Never for traffic
// with no rate of its own, which therefore demands nothing: a batch, or clients that wait.
func Span(s *scenario.Scenario, f *stats.Figures) time.Duration {
	if f.Batch || s.Load.Arrivals == workload.Closed && s.Load.Trace == "" {
		return engine.Never
	}
	return f.Arrivals()
}
