package service

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/internal/loop"
)

// maxOpenCalls bounds the calls of all the requests in progress, and so their memory.
const maxOpenCalls = 2_000_000

// A request is one that the service has taken on. It makes its calls in order, each
// as an operation, and gives its client exactly one outcome. Requests are recycled,
// and their callbacks bound once, so that they allocate nothing.
type request struct {
	engine.Request
	requestState
	s    *Service
	step loop.Callback // runs then

	// main makes each call that runs alone, and keeps the request's time between calls.
	main  operation
	forks []*operation // the present calls, if they are parallel
	kept  []*resource
	only  [1]engine.Call // the one call of a request that came without Calls
}

// requestState is the part of a request that starts afresh.
type requestState struct {
	task    *task
	then    func(*request)
	calls   []engine.Call
	begun   int           // calls
	first   int           // of the present calls
	running int           // operations
	held    time.Duration // its longest hold on the loop
	readAt  time.Duration

	keepsAlive bool // its client keeps the connection for another request
	admitted   bool // it counts towards its task's concurrency
	started    bool // some of its own work began
	chained    bool // some of its calls have had to wait for others beside them
	unanswered bool
	stopped    bool // it makes no more calls, and retries none
	deferred   bool // it was answered with "later"
}

func (r *request) init(s *Service) {
	r.s = s
	r.step.Init("", func() { r.then(r) })
	r.main.init(s)
	r.main.r = r
}

// open takes the source's next request.
func (r *request) open() {
	r.Request = r.s.source.Take()
	r.requestState = requestState{}
	r.task, r.unanswered = &r.s.tasks[r.Task], true
	if r.Calls != nil {
		r.calls = *r.Calls
	} else {
		r.only[0] = engine.Call{CPU: r.CPU, Wait: r.Wait}
		r.calls = r.only[:]
	}
	r.main.restart(r.Due)
	if r.main.trail != nil {
		r.main.trail.restart(&r.main.ledger)
	}
	r.main.worker = nil
	r.step.Request = r.ref()
	r.s.open++
	r.s.openCalls += len(r.calls)
}

func (r *request) ref() engine.Ref { return engine.Ref{ID: r.ID, Task: r.Task} }

// next returns a callback that carries the request on with then.
func (r *request) next(name string, then func(*request)) *loop.Callback {
	r.step.Name, r.then = name, then
	return &r.step
}

// read parses the request, and refuses it or makes its first call.
func (r *request) read() {
	s, task := r.s, r.task
	costs := &s.settings.Costs
	r.readAt = s.now()
	r.main.compute(cost(costs.Request, s.parsing.coldness(s.now(), costs.CoolDown)), engine.PartCPU)
	switch {
	case r.Probe:
		r.finish(&r.main, completed)
	case r.Priority != engine.Critical && s.monitor.shedding():
		r.refuse(rejected(engine.ReasonShed, "shed: mean lag is too high"))
	case task.concurrency > 0 && task.inFlight >= task.concurrency:
		r.refuse(rejected(engine.ReasonTaskCap, "too many of this task at once"))
	case s.openCalls > maxOpenCalls:
		r.refuse(queueFull(engine.QueueLoop, "too many calls in progress"))
	default:
		r.admitted = true
		task.inFlight++
		r.proceed()
	}
}

func (r *request) refuse(e ending) { r.finish(&r.main, e) }

// proceed makes the next call, and any that go with it.
func (r *request) proceed() {
	if r.stopped || r.begun == len(r.calls) {
		r.finish(&r.main, completed)
		return
	}
	r.dropForks()
	if len(r.kept) > 0 && r.calls[r.begun-1].Release {
		r.releaseKept()
	}
	r.first = r.begun
	r.begun += r.together()
	if r.begun == r.first+1 {
		r.running = 1
		r.main.prepare(r.first)
		r.main.begin()
		return
	}
	for i := r.first; i < r.begun; i++ {
		if r.predecessor(i) < 0 {
			r.fork(i, &r.main)
		} else {
			r.chained = true
		}
	}
	for _, op := range r.forks {
		op.begin()
	}
}

// predecessor is the one of the present calls that another must wait for, or -1.
func (r *request) predecessor(call int) int {
	if earlier := call - int(r.calls[call].After); r.first <= earlier && earlier < call {
		return earlier
	}
	return -1
}

// fork readies one of several calls, to carry on the account of another operation.
func (r *request) fork(call int, from *operation) *operation {
	op := r.s.operations.get()
	op.r, op.ledger = r, from.ledger
	if op.trail != nil {
		op.trail.restart(&op.ledger)
		if from != &r.main {
			op.trail.rejoin(from.trail)
		}
	}
	op.prepare(call)
	r.forks = append(r.forks, op)
	r.running++
	return op
}

// startSuccessors begins the calls that have waited for one, as an await would.
func (r *request) startSuccessors(done *operation) {
	for i := done.call + 1; i < r.begun; i++ {
		if r.predecessor(i) != done.call {
			continue
		}
		op := r.fork(i, done)
		if r.calls[i].Inherits {
			op.passed, done.passed = done.passed, nil
		}
		r.s.loop.QueueMicrotask(op.next("await", (*operation).begin))
	}
}

// hasHeir reports whether a call is to take over an operation's slot.
func (r *request) hasHeir(op *operation) bool {
	for i := op.call + 1; i < r.begun; i++ {
		if r.calls[i].Inherits && r.predecessor(i) == op.call {
			return true
		}
	}
	return false
}

// together is how many of the next calls run at once. A kept slot is one connection,
// which carries one call at a time, and the call that takes it runs alone.
func (r *request) together() int {
	rest, n, onKeptSlot := r.calls[r.begun:], 1, false
	for ; n < len(rest) && rest[n].Parallel; n++ {
		last, next := &r.task.stages[rest[n-1].Stage], &r.task.stages[rest[n].Stage]
		onKeptSlot = onKeptSlot || slices.Contains(r.kept, last.resource)
		if last.Keep || next.Keep || onKeptSlot && slices.Contains(r.kept, next.resource) {
			break
		}
	}
	return n
}

// computationCall is the call that does the request's real work: its longest.
func (r *request) computationCall() int {
	longest := slices.MaxFunc(r.calls, func(a, b engine.Call) int { return cmp.Compare(a.CPU, b.CPU) })
	return slices.Index(r.calls, longest)
}

// operationDone goes on once the last of the present operations is done. It does so
// in a microtask, as after an await, so that the executor refills its place first.
func (r *request) operationDone(op *operation, e ending) {
	if e.outcome != engine.Completed {
		r.stop(op, e)
	}
	r.running--
	if r.chained && !r.stopped {
		r.startSuccessors(op)
	}
	if op.passed != nil {
		op.passed.release(op.owner())
		op.passed = nil
	}
	switch {
	case r.running > 0:
	case r.stopped || r.begun == len(r.calls):
		r.finish(op, e)
	default:
		if op != &r.main {
			r.main.ledger = op.ledger
			if op.trail != nil {
				r.main.trail.rejoin(op.trail)
			}
		}
		r.s.loop.QueueMicrotask(r.next("await", (*request).proceed))
	}
}

// stop answers a request that cannot complete, and takes its operations out of their
// queues. Those that have begun run to their end, as they do in Node.
func (r *request) stop(op *operation, e ending) {
	if r.stopped {
		return
	}
	r.stopped = true
	r.answer(op, e)
	r.main.withdraw(e)
	for _, fork := range r.forks {
		fork.withdraw(e)
	}
}

// latest is an operation that is still going, by which to account for the request's time.
func (r *request) latest() *operation {
	for _, op := range slices.Backward(r.forks) {
		if !op.over {
			return op
		}
	}
	return &r.main
}

// finish answers the client, frees the kept slots, and closes in the close phase.
func (r *request) finish(op *operation, e ending) {
	r.answer(op, e)
	if r.deferred && !r.stopped {
		op.report(engine.EventCaughtUp, "its deferred work is done")
	} else if r.deferred {
		op.report(engine.EventGaveUp, cmp.Or(e.cause, "one of its calls failed"))
	}
	r.releaseKept()
	r.s.loop.Close(r.next("close", (*request).close))
}

func (r *request) releaseKept() {
	for _, resource := range r.kept {
		resource.releaseKept(r)
	}
	r.kept = r.kept[:0]
}

// answer gives the request its outcome, unless it has one. A request can outlive
// its answer: deferred work is still to do, and a timed-out worker to replace.
func (r *request) answer(op *operation, e ending) {
	op.timeout.Cancel()
	if !r.unanswered {
		return
	}
	r.unanswered = false
	if r.admitted {
		r.task.inFlight--
	}

	s, now := r.s, r.s.now()
	op.enter(op.state)
	if s.monitor.tooLong(r.held) {
		s.observer.Event(engine.Event{At: now, Kind: engine.EventBlocked, Request: r.ref(), Took: r.held, Cause: "held the loop"})
	}
	var result engine.Result // field by field, since a literal would copy the breakdown twice
	result.Request = r.Request
	if !s.skipCauses {
		result.Breakdown = op.breakdown
	}
	result.Outcome, result.Miss, result.At, result.Overflow = e.outcome, e.miss, now, s.settings.Pool.Overflow
	result.Started, result.Waited, result.Held = r.started, op.waited, r.held
	result.Background = s.settings.Tasks[r.Task].Background
	if op.trail != nil {
		result.Trail = r.trailTo(op)
	}
	s.observer.Ended(result)
	if e.outcome == engine.Unfinished {
		return
	}
	if r.keepsAlive {
		s.connections.giveBack(now)
	}
	if e.outcome != engine.Completed {
		op.report(missEvents[e.outcome], e.cause)
	}
	if !r.Scheduled {
		s.source.Answered(now)
		if !s.arrival.Queued() || s.timetabled && s.arrivesSooner() {
			s.expectArrival()
		}
	}
}

func (r *request) dropForks() {
	for _, op := range r.forks {
		r.s.operations.put(op)
	}
	r.forks = r.forks[:0]
}

func (r *request) close() {
	r.dropForks()
	r.s.open--
	r.s.openCalls -= len(r.calls)
	r.Calls, r.calls = nil, nil
	r.s.requests.put(r)
}
