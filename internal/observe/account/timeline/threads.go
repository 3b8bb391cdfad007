package timeline

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// How many threads libuv starts by default, and at most.
const usualLibuv, maxLibuv = 4, 1024

// threads are the workers and libuv's. Each takes a call up as soon as it has answered another.
// For libuv's, the probe's marker shows which answer that was.
type threads struct {
	libuv     int
	lastFreed time.Duration           // when one of libuv's last ended a call
	waits     map[int64]period        // of the calls that those have taken up and have yet to answer, by their sources
	freeSince map[int64]time.Duration // each worker's last answer, by its port
}

// Workers is how many worker threads have answered requests.
func (t *Timeline) Workers() int { return len(t.threads.freeSince) }

// SetLibuv says how many threads libuv has.
func (t *Timeline) SetLibuv(threads int) { t.threads.libuv = min(max(threads, 1), maxLibuv) }

// Libuv is that number.
func (t *Timeline) Libuv() int { return t.threads.libuv }

// takeUp ends a call's wait for a thread of libuv's. If no other call has ended since it was queued, one was free all along.
func (t *Timeline) takeUp(f *probe.TakenUp) {
	th := &t.threads
	if len(th.waits) == maxSources {
		clear(th.waits)
	}
	if t.loop.following { // or else the other's end was not seen
		th.waits[f.Source] = period{f.Queued, max(f.Queued, th.lastFreed)}
	}
}

// noteAnswer works out when a thread began the call that a new slice answers, if one did.
func (t *Timeline) noteAnswer(s *slice) {
	c := s.callback
	if c.kind == probe.Spawn && s.asked > 0 { // it answers a task, so the thread was started for a pool
		c.kind = probe.Worker
	}
	switch {
	case s.doubtful || c.isAnswerNoted:
	case c.kind == probe.Worker && s.owner != nil:
		c.isAnswerNoted = true
		t.noteWorkerAnswer(s)
	case c.kind == probe.Compute || c.kind == probe.File:
		c.isAnswerNoted = true
		t.noteLibuvAnswer(s)
	}
}

func (t *Timeline) noteWorkerAnswer(s *slice) {
	c, th := s.callback, &t.threads
	asked := s.asked
	if n := len(s.owner.slices); asked == 0 && n > 0 {
		asked = s.owner.slices[n-1].to
	}
	if len(th.freeSince) == maxSources {
		clear(th.freeSince)
	}
	c.takenUp = max(asked, th.freeSince[c.source])
	th.freeSince[c.source] = s.from
	t.hold(engine.QueueWorkers, &hold{period: period{c.takenUp, s.from}, owner: s.owner})
}

// ignorePoolsThreads makes strays of the other messages from a thread that a pool started as the request gave it a task.
func (r *request) ignorePoolsThreads() {
	if !slices.ContainsFunc(r.visits, func(v visit) bool { return v.kind == probe.Worker && v.asked > 0 }) {
		return
	}
	for i := 1; i < len(r.visits)-1; i++ {
		v := &r.visits[i]
		v.isStray = v.kind == probe.Spawn || v.kind == probe.Worker && v.asked == 0
	}
}

// noteLibuvAnswer holds a call to blame for the time since another ended. So one that only
// stood in the queue has next to none, even if it is from before callbacks were followed.
func (t *Timeline) noteLibuvAnswer(s *slice) {
	c, th := s.callback, &t.threads
	wait, isTimed := th.waits[c.source]
	delete(th.waits, c.source)
	c.takenUp = wait.to

	from := max(wait.to, th.lastFreed)
	th.lastFreed = max(from, c.ready.from)
	isBackground := c.owner == nil && !c.mayBeOfUnit
	t.hold(engine.QueueThreadpool, &hold{period: period{from, th.lastFreed}, owner: c.owner, background: isBackground, call: c.answers})

	if took := th.lastFreed - wait.to; isBackground && isTimed && took >= lump {
		t.tellLibuvWork(s, infer.Step{From: wait.from, To: th.lastFreed, Began: wait.length(), Took: took})
	}
}

// tellLibuvWork takes the answer to a call that no unit waited for, and its times.
func (t *Timeline) tellLibuvWork(s *slice, step infer.Step) {
	work := Work{At: step.From, Step: step}
	work.Step.Kind = infer.Compute
	if s.callback.kind == probe.File {
		work.Step.Kind = infer.File
	}
	if s.leftover {
		work.Cause = Leftover
	}
	t.update.Background = append(t.update.Background, work)
}

// libuvHolder is the call that did most to keep another waiting for one of libuv's threads, or nil.
func (t *Timeline) libuvHolder(c *call) (holder *Place) {
	if c.Kind != infer.Compute && c.Kind != infer.File || c.queued < time.Millisecond {
		return nil
	}
	waiting := period{c.began - c.queued, c.began}
	held := map[*Place]time.Duration{}
	for _, h := range t.holds[engine.QueueThreadpool] {
		if overlap := h.overlap(waiting); overlap > 0 {
			held[h.call] += overlap
			if held[h.call] > held[holder] {
				holder = h.call
			}
		}
	}
	return holder
}
