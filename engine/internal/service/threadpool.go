package service

import "github.com/tuneloop/tuneloop/engine"

// The threadpool is libuv's, which runs crypto, zlib and file system calls. It
// knows no priorities, clones nothing, and its threads take the next job
// themselves, so it keeps working while the loop is blocked.
type threadpool struct {
	s       *Service
	running int
	waiting queue
}

func (t *threadpool) submit(j *job) {
	switch {
	case t.running < t.s.settings.IO.Threads:
		t.start(j)
	case t.waiting.len < backlogLimit:
		t.waiting.push(j, t.s.host.Now())
	default:
		j.finish(engine.Rejected, "libuv's queue is full")
	}
}

func (t *threadpool) start(j *job) {
	t.running++
	j.start()
	j.work.CPU, j.work.Parts, j.work.Wait = 0, nil, j.Wait
	j.assign(&j.work.CPU, &j.work.Parts)
	t.s.host.Start(&j.work)
}

func (t *threadpool) refill() {
	for t.waiting.len > 0 && t.running < t.s.settings.IO.Threads {
		t.start(t.waiting.popOldest(t.s.host.Now()))
	}
}

// done runs off the loop.
func (t *threadpool) done(j *job) {
	t.running--
	t.refill()
	t.s.loop.Post(j.next("libuv result", (*job).conclude))
}
