package service

import "github.com/tuneloop/tuneloop/engine"

// The ioLimiter runs the I/O that follows an operation's work on the loop. A wait
// holds no thread, only a place under the concurrency limit.
type ioLimiter struct {
	s       *Service
	waiting queue

	sending, reading codePath // in the driver
}

func (l *ioLimiter) submit(op *operation) {
	if op.wait == 0 && op.r.calls[op.call].Yield {
		op.enter(ready)
		l.s.loop.Expect(op.next("next piece", (*operation).conclude), l.s.now())
		return
	}
	if op.wait == 0 {
		op.conclude()
		return
	}
	op.payDriver(&l.sending)
	switch {
	case l.waiting.held+l.waiting.len >= backlogLimit:
		op.done(queueFull(engine.QueueIO, "too many I/O waits"))
	case l.hasRoom():
		l.start(op)
	default:
		l.waiting.push(op, l.s.now())
	}
}

func (l *ioLimiter) hasRoom() bool {
	limit := l.s.settings.IO.Concurrency
	return limit == 0 || l.waiting.held < limit
}

func (l *ioLimiter) start(op *operation) {
	now := l.s.now()
	l.waiting.hold(op.owner(), +1, now)
	op.enter(inIO)
	if r := op.stage.resource; r != nil && r.Capacity > 0 {
		op.callServer()
		return
	}
	l.s.loop.Expect(op.next("I/O", (*operation).readReply), now+op.wait)
}

func (l *ioLimiter) refill() {
	for l.waiting.len > 0 && l.hasRoom() {
		now := l.s.now()
		op := l.waiting.pop(now, l.s.settings.Aging)
		op.waited += now - op.link.since
		l.start(op)
	}
}

// payDriver is the cost of sending a call through a resource, or of reading its reply.
func (op *operation) payDriver(p *codePath) {
	if op.stage.resource != nil {
		costs := &op.s.settings.Costs
		op.compute(cost(costs.Query, p.coldness(op.s.now(), costs.CoolDown)), engine.PartCPU)
	}
}

func (op *operation) readReply() {
	l := &op.s.io
	op.enter(ready)
	op.payDriver(&l.reading)
	l.waiting.hold(op.owner(), -1, l.s.now())
	l.refill()
	if op.throws() {
		op.s.loop.Pend(op.next("I/O error", (*operation).failIO))
		return
	}
	op.done(completed)
}

func (op *operation) failIO() { op.done(failed(engine.ReasonError, "its I/O failed")) }
