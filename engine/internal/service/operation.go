package service

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/internal/loop"
)

// An operation is one call of a request, on its way through an executor: the loop
// itself, the chunker, the pool or libuv's threads. The executor calls done once.
type operation struct {
	operationState
	ledger
	trail   *trail // nil unless the run keeps them
	s       *Service
	r       *request
	step    loop.Callback // runs then
	timeout loop.Callback
	work    loop.Work // its turn on libuv's pool
}

// operationState is the part of an operation that starts afresh with each call.
type operationState struct {
	call        int // its index in the request
	stage       *stage
	cpu, wait   time.Duration
	computation engine.Computation
	due         time.Duration // when the request came to it
	then        func(*operation)
	started     bool
	over        bool

	serverCall *serverCall // its wait, at a server of limited capacity

	link     queueLink
	resource *resource // that it waits for, or has a slot of to give back
	keep     bool      // that slot, as its stage said when it asked
	passed   *resource // whose slot it has from the call before it, or for the one after

	items   int           // chunked: still to do
	share   float64       // chunked: of its work that is done
	cpuLeft time.Duration // chunked

	attempt int     // on a worker: from 0
	worker  *worker // that holds it
	spawn   bool    // it gets a worker of its own

	attempted struct{ cpu, io time.Duration } // what the latest attempt took on its thread
}

func (op *operation) init(s *Service) {
	op.s = s
	if s.trails {
		op.trail = new(trail)
	}
	op.step.Init("", func() { op.then(op) })
	op.timeout.Init("timeout", op.expire)
	op.work.Done = func() { s.threadpool.done(op) }
}

// prepare readies op to make the call with that index.
func (op *operation) prepare(index int) {
	r := op.r
	call := &r.calls[index]
	op.operationState = operationState{}
	op.call, op.stage, op.cpu, op.wait, op.due = index, &r.task.stages[call.Stage], call.CPU, call.WaitAt(op.s.now()-r.readAt), r.Due
	if r.started {
		op.due = op.s.now()
	}
	if r.Computation != nil && index == r.computationCall() {
		op.computation = r.Computation
	}
	if op.trail != nil {
		op.trail.stage = call.Stage
	}
	op.step.Request, op.timeout.Request = r.ref(), r.ref()
}

func (op *operation) owner() owner { return owner(op.r.Task) }

// next returns a callback that carries the operation on with then.
func (op *operation) next(name string, then func(*operation)) *loop.Callback {
	op.step.Name, op.then = name, then
	return &op.step
}

// begin runs the operation as soon as it has the slot that it needs, if any.
func (op *operation) begin() {
	if op.stage.resource == nil || op.stage.resource == op.passed || op.r.stopped {
		op.run()
	} else {
		op.stage.resource.acquire(op)
	}
}

// run hands the operation to its executor.
func (op *operation) run() {
	if op.r.stopped {
		op.done(unfinished)
		return
	}
	s := op.s
	switch op.stage.Run {
	case engine.Inline, engine.IO:
		op.start()
		op.perform(0, 1, op.cpu)
		s.io.submit(op)
	case engine.Chunked:
		s.chunker.submit(op)
	case engine.Pool, engine.Spawn:
		s.pool.submit(op)
	case engine.Threadpool:
		s.threadpool.submit(op)
	}
}

// start ends the operation's wait, the first time that its own work begins.
func (op *operation) start() {
	if !op.started {
		op.started, op.r.started = true, true
		op.waited += op.s.now() - op.due
	}
}

// assign adds all of the operation's own work to another thread's.
func (op *operation) assign(cpu *time.Duration, parts *[]loop.Part) {
	if op.computation == nil {
		*cpu += op.cpu
	} else {
		*parts = append(*parts, loop.Part{Computation: op.computation, To: 1, CPU: op.cpu})
	}
}

// conclude ends an operation whose work has run and cannot be retried.
func (op *operation) conclude() {
	if op.throws() {
		op.done(threw)
	} else {
		op.done(completed)
	}
}

func (op *operation) done(e ending) {
	op.over = true
	op.timeout.Cancel()
	if op.resource != nil && op.passed == nil && op.r.chained && op.r.hasHeir(op) {
		op.passed, op.resource = op.resource, nil
	}
	if op.resource != nil {
		op.resource.release(op.owner())
		op.resource = nil
	}
	op.r.operationDone(op, e)
}

// withdraw ends the operation if it is only waiting for a place.
func (op *operation) withdraw(e ending) {
	q := op.link.queue
	if q == nil || q.id == engine.QueueLoop { // one that waits only for a turn goes on
		return
	}
	if op.awaited() != nil {
		op.resource = nil
	}
	q.remove(op, op.s.now()).done(e)
}

// awaited is the resource that the operation is queued for, or nil.
func (op *operation) awaited() *resource {
	if op.resource != nil && op.link.queue == &op.resource.waiting {
		return op.resource
	}
	return nil
}

func (op *operation) expire() {
	if resource := op.awaited(); resource != nil {
		resource.expire(op)
	} else {
		op.s.pool.expire(op)
	}
}

func (op *operation) report(kind engine.EventKind, cause string) {
	event := engine.Event{At: op.s.now(), Kind: kind, Request: op.r.ref(), Cause: cause}
	if op.worker != nil {
		event.Worker = op.worker.id
	}
	op.s.observer.Event(event)
}
