package service

import "github.com/tuneloop/tuneloop/engine"

// The ioLimiter runs the I/O that follows a request's work on the loop. A wait
// holds no thread, only a place under the concurrency limit.
type ioLimiter struct {
	s       *Service
	running int
	waiting queue
}

func (l *ioLimiter) submit(j *job) {
	switch {
	case j.Wait == 0:
		j.conclude()
	case l.running+l.waiting.len >= backlogLimit:
		j.finish(engine.Rejected, "too many I/O waits")
	case l.hasRoom():
		l.start(j)
	default:
		l.waiting.push(j, l.s.host.Now())
	}
}

func (l *ioLimiter) hasRoom() bool {
	limit := l.s.settings.IO.Concurrency
	return limit == 0 || l.running < limit
}

func (l *ioLimiter) start(j *job) {
	l.running++
	l.s.loop.Expect(j.next("I/O", (*job).readReply), l.s.host.Now()+j.Wait)
}

func (l *ioLimiter) refill() {
	for l.waiting.len > 0 && l.hasRoom() {
		now := l.s.host.Now()
		j := l.waiting.pop(now, l.s.settings.Aging)
		j.waited += now - j.place.since
		l.start(j)
	}
}

func (j *job) readReply() {
	j.s.io.running--
	j.s.io.refill()
	if j.throws() {
		j.s.loop.Pend(j.next("I/O error", (*job).failIO))
		return
	}
	j.finish(engine.Completed, "")
}

func (j *job) failIO() { j.finish(engine.Failed, "its I/O failed") }
