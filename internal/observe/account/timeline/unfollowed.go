package timeline

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// leastUnowned is the shortest hold of no known owner that is told of: twice the time between heartbeats.
const leastUnowned = 2 * engine.LagInterval

// An UnownedHold is a long one while callbacks were not followed. It shows as a time in which the loop told of
// nothing, which a turn of many short callbacks does not. Only its samples can say whose it was.
type UnownedHold struct {
	From, To time.Duration
	Work     time.Duration
}

// Meanwhile is what is known of the time of a unit that was not followed.
type Meanwhile struct {
	HeldBefore, Held time.Duration // by unowned holds, until it began and from then on
	Awake            time.Duration // the loop, from when it began
	Queued           time.Duration // some call was waiting for a slot of Queue
	Queue            engine.Queue
}

// noteSign takes note that the loop told of something at an instant.
func (t *Timeline) noteSign(at time.Duration) {
	w := &t.loop.present
	if since := max(w.from, t.loop.lastSign); at-since > w.silence.length() {
		w.silence = period{since, at}
	}
	t.loop.lastSign = max(t.loop.lastSign, at)
}

// findUnownedHold takes a window that is being settled.
func (t *Timeline) findUnownedHold(w *window) {
	if !w.unfollowed || w.silence.length() < leastUnowned {
		return
	}
	work := min(w.silence.length(), w.awake()) - w.awaitingCore - t.pausedIn(w.silence)
	for _, s := range t.slicesIn(w.silence) {
		work -= s.overlap(w.silence)
	}
	if work >= leastUnowned {
		w.unowned = period{max(w.silence.from, w.silence.to-w.awake()), w.silence.to}
		t.unowned = append(t.unowned, UnownedHold{w.unowned.from, w.unowned.to, work})
	}
}

// TakeUnowned returns those that have been found since it was last called.
func (t *Timeline) TakeUnowned() []UnownedHold {
	found := t.unowned
	t.unowned = nil
	return found
}

// meanwhile takes when a unit came, and the time from when it began.
func (t *Timeline) meanwhile(arrived time.Duration, p period) Meanwhile {
	m := Meanwhile{Awake: t.totalIn(p, (*window).awake)}
	for _, w := range t.windowsIn(period{arrived, p.to}) {
		m.HeldBefore += w.unowned.overlap(period{arrived, p.from})
		m.Held += w.unowned.overlap(p)
	}
	for i, pool := range t.pools.all {
		if queued := pool.queuedIn(p); queued > m.Queued {
			m.Queued, m.Queue = queued, engine.ResourceQueue(i)
		}
	}
	return m
}
