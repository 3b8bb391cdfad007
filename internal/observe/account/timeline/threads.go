package timeline

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// How many threads libuv starts by default, and at most.
const usualLibuv, maxLibuv = 4, 1024

// threads are the workers and libuv's. Neither says when it takes a call up, but
// each does so as soon as it has answered those before.
type threads struct {
	libuv     int
	answered  []period                // libuv's calls, from when each was asked for
	freeSince map[int64]time.Duration // each worker's last answer, by its port
}

// Workers is how many worker threads have answered requests.
func (t *Timeline) Workers() int { return len(t.threads.freeSince) }

// SetLibuv says how many threads libuv has.
func (t *Timeline) SetLibuv(threads int) { t.threads.libuv = min(max(threads, 1), maxLibuv) }

// Libuv is that number.
func (t *Timeline) Libuv() int { return t.threads.libuv }

// noteAnswer works out when a thread began the call that a new slice answers, if one did.
func (t *Timeline) noteAnswer(s *slice) {
	c, th := s.callback, &t.threads
	if s.owner == nil || s.doubtful || c.takenUp != 0 {
		return
	}
	asked := s.asked
	if n := len(s.owner.slices); asked == 0 && n > 0 {
		asked = s.owner.slices[n-1].to
	}
	switch c.kind {
	case probe.Worker:
		if len(th.freeSince) == maxSources {
			clear(th.freeSince)
		}
		c.takenUp, th.freeSince[c.source] = max(asked, th.freeSince[c.source]), s.from
		t.hold(engine.QueueWorkers, &hold{period: period{c.takenUp, s.from}, owner: s.owner})
	case probe.Compute, probe.File:
		c.takenUp = th.libuvFreeFor(asked)
		th.answered = keepAbout(append(th.answered, period{asked, s.from}), maxHolds)
		t.hold(engine.QueueThreadpool, &hold{period: period{c.takenUp, s.from}, owner: s.owner})
	default:
	}
}

// libuvFreeFor is when the calls that were ahead of one had left it a thread.
func (t *threads) libuvFreeFor(asked time.Duration) time.Duration {
	ahead := 0
	for _, call := range slices.Backward(t.answered) {
		if call.to <= asked {
			break
		}
		if call.from <= asked {
			ahead++
		}
		if ahead == t.libuv {
			return call.to
		}
	}
	return asked
}
