package timeline

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

const (
	// leastOverstay is more than a slot is kept by code that answers first, and gives it back next.
	leastOverstay = time.Millisecond
	// leftBehindMemory is how much of the longest lease that a unit has left behind still counts at the next.
	leftBehindMemory = 0.9
)

// An Unawaited is a use of a pool's slot that no unit waited for. It is in no unit's steps or
// calls, and the pool would otherwise seem emptier than it was.
type Unawaited struct {
	Resource        int
	Asked, Returned time.Duration
	Held            time.Duration
	Task            int    // that left it behind, or else that of background work
	Place           *Place // or nil
}

// Work is its part in a model.
func (t *Timeline) Work(u Unawaited) Work {
	query := infer.Activity{Kind: infer.Query, Target: t.pools.all[u.Resource].Name}
	work := Work{At: u.Asked, Step: infer.Step{Activity: query, From: u.Asked, To: u.Returned, Took: u.Held}, Cause: Leftover}
	if u.Task == t.tasks.Background() {
		work.Cause = Unprompted
	}
	return work
}

// noteUnawaited takes a lease that has just ended.
func (t *Timeline) noteUnawaited(l *lease) {
	pool := t.pools.all[l.pool]
	switch {
	case l.background:
		t.tellBackground(l)
	case l.overstay() >= leastOverstay:
		pool.longestLeftBehind = max(l.length(), time.Duration(leftBehindMemory*float64(pool.longestLeftBehind)))
		if l.owner.followed {
			left := Unawaited{l.pool, l.owner.ended, l.to, l.overstay(), t.taskOf(l.owner, true), l.place}
			t.update.Unawaited = append(t.update.Unawaited, left)
		}
	case l.owner == nil && l.length() >= max(lump, 2*pool.longestLeftBehind):
		// A shorter one may be like those that units leave behind, which LeftBehind tells of.
		t.loop.present.unownedLeases = append(t.loop.present.unownedLeases, l)
	}
}

// overstay is how long a lease that has ended went on after its unit had.
func (l *lease) overstay() time.Duration {
	if l.owner == nil || l.owner.ended == 0 {
		return 0
	}
	return max(0, l.to-max(l.from, l.owner.ended))
}

// findBackgroundLeases takes a window that is closing. No unit can have waited for a lease
// if none was open for the whole of it, so that is known with no following.
func (t *Timeline) findBackgroundLeases(w *window) {
	if len(w.unownedLeases) == 0 {
		return
	}
	eldest := engine.Never
	for _, u := range t.open {
		eldest = min(eldest, u.began)
	}
	for _, u := range w.ended {
		eldest = min(eldest, u.began)
	}
	for _, l := range w.unownedLeases {
		if l.asked < eldest && !w.hasGap {
			l.background = true
			t.tellBackground(l)
		}
	}
	w.unownedLeases = nil
}

func (t *Timeline) tellBackground(l *lease) {
	if l.asked >= 0 {
		t.update.Unawaited = append(t.update.Unawaited, Unawaited{l.pool, l.asked, l.to, l.length(), t.tasks.Background(), nil})
	}
}

// outliving are the leases that a unit was answered without giving back.
func (u *unit) outliving() []*lease {
	if u.status == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(u.leases), func(l *lease) bool { return l.to <= u.ended })
}

// LeftBehind is the slots that a unit which was only timed went on holding, if it was like an example.
func (t *Timeline) LeftBehind(u, example *Unit) (left []Unawaited) {
	for _, l := range example.outliving {
		// The example may be another process's, with other pools.
		if held := l.overstay(); l.to != engine.Never && held >= leastOverstay && l.pool < len(t.pools.all) {
			left = append(left, Unawaited{l.pool, u.At, u.At + held, held, u.Task, l.place})
		}
	}
	return left
}
