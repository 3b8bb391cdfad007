package service

import "github.com/tuneloop/tuneloop/engine"

// This file is what the pool does when a request cannot simply run: the queue
// is full, time is up, or an attempt failed.

const queueFull = "the pool's queue is full"

// overflow applies the overflow policy to a job that has no place in the queue.
func (p *pool) overflow(j *job) {
	settings, now := &p.s.settings.Pool, p.s.host.Now()
	switch settings.Overflow {
	case engine.Reject:
		j.finish(engine.Rejected, queueFull)
	case engine.EvictLowest:
		last := p.waiting.last()
		if last == nil || last.Priority <= j.Priority {
			j.finish(engine.Rejected, queueFull)
			return
		}
		p.waiting.remove(last, now).finish(engine.Rejected, "evicted by a higher priority")
		p.waiting.push(j, now)
	case engine.Cached:
		j.finish(engine.Degraded, "answered from the cache")
	case engine.Approximate:
		j.compute(scale(j.CPU, settings.Approximation))
		j.finish(engine.Degraded, "answered approximately")
	case engine.Defer:
		if p.deferred.len >= settings.DeferLimit {
			j.finish(engine.Rejected, "too many deferred requests")
			return
		}
		j.answer(engine.Degraded, "deferred")
		j.hopeless, j.deferred = true, true
		p.deferred.push(j, now)
	}
}

// expire ends a job whose timeout has passed. JavaScript cannot be interrupted,
// so the only way to get a worker back is to kill it, as Piscina's abort does.
func (p *pool) expire(j *job) {
	if j.worker == nil {
		p.waiting.remove(j, p.s.host.Now()).finish(engine.TimedOut, "timeout while waiting")
		return
	}
	j.abandon("timeout while running")
	j.worker.kill("its worker was killed")
}

// abandon answers a job that ran out of time on a worker. The worker frees it
// when it is buried.
func (j *job) abandon(cause string) {
	j.hopeless = true
	j.answer(engine.TimedOut, cause)
}

// retry gives a job whose attempt went wrong another, if it has one left. It
// joins the back of the queue, as a second call to the pool would.
func (p *pool) retry(j *job, cause string) {
	if j.hopeless || j.attempt >= p.s.settings.Pool.Retries {
		j.finish(engine.Failed, cause)
		return
	}
	j.report(engine.EventRetried, cause)
	j.attempt++
	j.worker = nil
	p.place(j)
}
