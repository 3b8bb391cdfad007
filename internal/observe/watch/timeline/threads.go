package timeline

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// maxLibuv is the most threads that libuv starts.
const maxLibuv = 1024

// threads are the workers and libuv's. Neither says when it takes a call up, but
// each does so as soon as it has answered those before.
type threads struct {
	libuv     int
	answered  []period                // libuv's calls, from when each was asked for
	freeSince map[int64]time.Duration // each worker's last answer, by its port
}

// Workers is how many worker threads have answered requests.
func (t *threads) Workers() int { return len(t.freeSince) }

// Libuv is how many threads libuv has.
func (t *threads) Libuv() int { return t.libuv }

// noteThread works out when a thread began the call that a new visit answers, if one
// did. left is when its request last had the loop.
func (t *Timeline) noteThread(r *request, v *visit, left time.Duration) {
	asked := v.asked
	if asked == 0 {
		asked = left
	}
	switch v.kind {
	case kindWorker:
		if len(t.freeSince) == maxSources {
			clear(t.freeSince)
		}
		v.began, t.freeSince[v.source] = max(asked, t.freeSince[v.source]), v.from
		t.hold(engine.QueueWorkers, &hold{period{v.began, v.from}, r})
	case kindCompute, kindFile:
		v.began = t.libuvFreeFor(asked)
		t.answered = keepAbout(append(t.answered, period{asked, v.from}), maxHolds)
		t.hold(engine.QueueThreadpool, &hold{period{v.began, v.from}, r})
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
