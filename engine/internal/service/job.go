package service

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/internal/loop"
)

// A job is a request that the service has taken on. Jobs are recycled, and
// their callbacks bound once, so that a request allocates nothing.
type job struct {
	progress
	s       *Service
	step    loop.Callback // runs progress.then
	timeout loop.Callback
	work    loop.Work // its turn on libuv's pool
}

// progress is the part of a job that starts afresh with each request.
type progress struct {
	engine.Request
	then       func(*job)
	unanswered bool
	started    bool
	waited     time.Duration
	held       time.Duration // its longest hold on the loop

	place place // in a queue

	items   int           // chunked: still to do
	share   float64       // chunked: of its work that is done
	cpuLeft time.Duration // chunked

	attempt  int     // on a worker: from 0
	worker   *worker // that holds it
	spawn    bool    // it gets a worker of its own
	hopeless bool    // it must not be retried
	deferred bool    // it was answered with "later"
}

func (j *job) init(s *Service) {
	j.s = s
	j.step.Init("", func() { j.then(j) })
	j.timeout.Init("timeout", func() { s.pool.expire(j) })
	j.work.Done = func() { s.threadpool.done(j) }
}

func (j *job) open(r engine.Request) {
	j.progress = progress{Request: r, unanswered: true}
	j.step.Request, j.timeout.Request = j.ref(), j.ref()
	j.s.open++
}

func (j *job) ref() engine.Ref    { return engine.Ref{ID: j.ID, Task: j.Task} }
func (j *job) task() *engine.Task { return &j.s.settings.Tasks[j.Task] }

// next returns a callback that carries the job on with then.
func (j *job) next(name string, then func(*job)) *loop.Callback {
	j.step.Name, j.then = name, then
	return &j.step
}

// start ends the job's wait, the first time that its own work begins.
func (j *job) start() {
	if !j.started {
		j.started, j.waited = true, j.s.host.Now()-j.Due
	}
}

// compute spends CPU on the loop on the job's behalf.
func (j *job) compute(cpu time.Duration) {
	if cpu > 0 {
		j.hold()
		j.s.host.Compute(cpu)
		j.letGo()
	}
}

// perform does part of the job's own work on the loop.
func (j *job) perform(from, to float64, cpu time.Duration) {
	if j.Computation == nil {
		j.compute(cpu)
		return
	}
	j.hold()
	j.s.host.Perform(loop.Part{Computation: j.Computation, From: from, To: to, CPU: cpu})
	j.letGo()
}

// assign adds all of the job's own work to another thread's.
func (j *job) assign(cpu *time.Duration, parts *[]loop.Part) {
	if j.Computation == nil {
		*cpu += j.CPU
	} else {
		*parts = append(*parts, loop.Part{Computation: j.Computation, To: 1, CPU: j.CPU})
	}
}

func (j *job) hold() {
	s := j.s
	if s.holder != j.ref() || s.heldIn != s.loop.Began() {
		s.holder, s.heldIn, s.heldFrom = j.ref(), s.loop.Began(), s.host.Now()
	}
	s.computing = true
}

func (j *job) letGo() {
	j.s.computing = false
	j.held = max(j.held, j.s.host.Now()-j.s.heldFrom)
}

// Luck is drawn separately for each of these, and for each attempt.
const (
	drawError = iota
	drawCrash
	drawCrashPoint
	draws
)

// draw returns a number in [0, 1) that depends only on the request, the attempt
// and what it is for. The mixing is SplitMix64's.
func (j *job) draw(what int) float64 {
	x := j.Luck + uint64(j.attempt*draws+what+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return float64((x^x>>31)>>11) / (1 << 53)
}

func (j *job) throws() bool {
	rate := j.task().ErrorRate
	return rate > 0 && j.draw(drawError) < rate
}

func (j *job) crashes() bool {
	rate := j.task().CrashRate
	return rate > 0 && j.draw(drawCrash) < rate
}

// conclude finishes a job whose work has run and cannot be retried.
func (j *job) conclude() {
	if j.throws() {
		j.finish(engine.Failed, "the task threw")
		return
	}
	j.finish(engine.Completed, "")
}

// finish answers the client, and frees the job in the close phase.
func (j *job) finish(outcome engine.Outcome, cause string) {
	j.answer(outcome, cause)
	if j.deferred && outcome == engine.Completed {
		j.report(engine.EventCaughtUp, "its deferred work is done")
	} else if j.deferred {
		j.report(engine.EventGaveUp, cause)
	}
	j.s.loop.Close(j.next("close", (*job).close))
}

var missEvents = [...]engine.EventKind{
	engine.Rejected: engine.EventRejected,
	engine.TimedOut: engine.EventTimedOut,
	engine.Failed:   engine.EventFailed,
	engine.Degraded: engine.EventDegraded,
}

// answer gives the request its outcome, unless it has one. A job can outlive
// its answer: deferred work is still to do, and a timed-out worker to bury.
func (j *job) answer(outcome engine.Outcome, cause string) {
	if j.timeout.Cancel(); !j.unanswered {
		return
	}
	j.unanswered = false

	s, now := j.s, j.s.host.Now()
	if s.monitor.tooLong(j.held) {
		s.observer.Event(engine.Event{At: now, Kind: engine.EventBlocked, Request: j.ref(), Took: j.held, Cause: "held the loop"})
	}
	s.observer.Ended(engine.Result{
		Request: j.Request, Outcome: outcome, At: now,
		Started: j.started, Waited: j.waited, Held: j.held, Overflow: s.settings.Pool.Overflow,
	})
	if outcome == engine.Unfinished {
		return
	}
	if outcome != engine.Completed {
		j.report(missEvents[outcome], cause)
	}
	s.source.Answered(now)
	if !s.arrival.Queued() {
		s.expectArrival()
	}
}

func (j *job) report(kind engine.EventKind, cause string) {
	event := engine.Event{At: j.s.host.Now(), Kind: kind, Request: j.ref(), Cause: cause}
	if j.worker != nil {
		event.Worker = j.worker.id
	}
	j.s.observer.Event(event)
}

func (j *job) close() {
	j.s.open--
	j.s.jobs.put(j)
}
