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

	pool string
}

// Work is its part in a model.
func (t *Timeline) Work(u Unawaited) Work {
	query := infer.Activity{Kind: infer.Query, Target: u.pool}
	work := Work{At: u.Asked, Step: infer.Step{Activity: query, From: u.Asked, To: u.Returned, Took: u.Held}, Cause: Leftover, Resource: u.Resource}
	if u.Task == t.tasks.Background() {
		work.Cause = Unprompted
	}
	return work
}

// noteUnawaited takes a lease that has just ended.
func (t *Timeline) noteUnawaited(l *lease) {
	switch {
	case l.background:
		t.tellBackground(l)
	case l.owner != nil:
		t.tellLeftBehind(l)
	case l.length() >= max(lump, 2*t.pools.all[l.pool].longestLeftBehind):
		// A shorter one may be like those that units leave behind, which LeftBehind tells of.
		t.loop.present.unownedLeases = append(t.loop.present.unownedLeases, l)
	}
}

// leaveBehind takes a followed unit's leases once it has been explained. It returns those that outlive it.
func (t *Timeline) leaveBehind(r *request, calls []*call) (outliving []*lease) {
	for _, l := range slices.Concat(r.leases, r.laterLeases) {
		if l.to <= r.ended || r.status == 0 {
			continue
		}
		l.isLeftBehind = true
		l.isInSteps = slices.ContainsFunc(calls, func(c *call) bool { return c.lease == l && !r.isLeftBehind(c) })
		outliving = append(outliving, l)
		t.tellLeftBehind(l)
	}
	return outliving
}

// tellLeftBehind does nothing until a lease has ended, and its unit has been explained.
func (t *Timeline) tellLeftBehind(l *lease) {
	if !l.isLeftBehind || l.to == engine.Never || l.isForgotten || l.overstay() < leastOverstay {
		return
	}
	pool := t.pools.all[l.pool]
	pool.longestLeftBehind = max(l.length(), time.Duration(leftBehindMemory*float64(pool.longestLeftBehind)))
	l.left = t.unawaited(l, t.taskOf(l.owner, true))
	if l.isInSteps {
		l.left.Asked, l.left.Held = l.owner.ended, l.overstay()
	}
	t.update.Unawaited = append(t.update.Unawaited, *l.left)
}

func (t *Timeline) unawaited(l *lease, task int) *Unawaited {
	return &Unawaited{Resource: l.pool, Asked: l.asked, Returned: l.to, Held: l.length(), Task: task, Place: l.place, pool: t.pools.all[l.pool].Name}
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
		t.update.Unawaited = append(t.update.Unawaited, *t.unawaited(l, t.tasks.Background()))
	}
}

// LeftBehind is the slots that a unit which was only timed went on holding, if it was like an example.
func (t *Timeline) LeftBehind(u, example *Unit) (all []Unawaited) {
	for _, l := range example.outliving {
		if l.left == nil {
			continue
		}
		// The example may be another process's, which has its pools in another order.
		left := *l.left
		left.Resource = slices.IndexFunc(t.pools.all, func(p *pool) bool { return p.Name == left.pool })
		left.Asked = max(u.Began, u.At+left.Asked-example.At)
		left.Returned, left.Task = left.Asked+left.Held, u.Task
		if left.Resource >= 0 {
			all = append(all, left)
		}
	}
	return all
}
