package timeline

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// leastUnowned is the shortest hold of no known owner that is told of: twice the time between heartbeats.
const leastUnowned = 2 * engine.LagInterval

// An UnownedHold is a long one that may be of a unit that was not followed. With no slice, it shows as a time in which
// the loop told of nothing, which a turn of many short callbacks does not. Only its samples can say whose it was.
type UnownedHold struct {
	From, To time.Duration
	Work     time.Duration
}

// noteSign takes note that the loop told of something at an instant.
func (t *Timeline) noteSign(at time.Duration) {
	w := &t.loop.present
	if since := max(w.from, t.loop.lastSign); at-since > w.silence.length() {
		w.silence = period{since, at}
	}
	t.loop.lastSign = max(t.loop.lastSign, at)
}

// findUnownedHolds takes a window that is being settled.
func (t *Timeline) findUnownedHolds(w *window) {
	for _, s := range w.slices {
		if s.isUnownedHold() {
			t.unowned = append(t.unowned, UnownedHold{s.from, s.to, s.work})
		}
	}
	if !w.unfollowed || w.hasGap || w.silence.length() < leastUnowned || w.endsInBatch(w.silence) {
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

func (s *slice) isUnownedHold() bool { return s.unknown && !s.isShared && s.work >= leastUnowned }

// TakeUnowned returns those that have been found since it was last called.
func (t *Timeline) TakeUnowned() []UnownedHold {
	found := t.unowned
	t.unowned = nil
	return found
}

// silentHoldsIn is how much of a period is in unowned holds that have no slice.
func (t *Timeline) silentHoldsIn(p period) (held time.Duration) {
	for _, w := range t.windowsIn(p) {
		held += w.unowned.overlap(p)
	}
	return held
}

// Suspect says which task to blame, from now on, for waiting behind unowned holds.
func (t *Timeline) Suspect(task int) { t.suspect = task }
