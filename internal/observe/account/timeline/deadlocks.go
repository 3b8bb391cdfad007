package timeline

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// A Nesting is where a task asks a pool for a connection while it keeps another, with nothing under way on that.
// Enough of those at once wait for each other for ever.
type Nesting struct {
	Task  int
	Place *Place // or nil
}

// A Standstill is a time in which calls waited for a pool, and no slot was given back.
type Standstill struct {
	Resource int
	For      time.Duration
}

// LeastStandstill is the shortest that is told of.
const LeastStandstill = time.Second

// noteNesting takes a lease that has just been asked for.
func (t *Timeline) noteNesting(l *lease) {
	const few = 32
	if l.owner == nil {
		return
	}
	isIdle := func(other *lease) bool {
		return other.pool == l.pool && other.from <= l.asked && other.to == engine.Never && t.hasAnswered(l.owner, other)
	}
	if leases := l.owner.leases; slices.ContainsFunc(leases[max(0, len(leases)-few):], isIdle) {
		t.pools.all[l.pool].nested = l
	}
}

// hasAnswered reports whether a unit has made a call on a lease's connection, and has had the reply to its last.
func (t *Timeline) hasAnswered(u *unit, l *lease) bool {
	last := u.lastSent(l.socket)
	if last == nil || last.at < l.from {
		return false
	}
	if c := t.loop.callback; c != nil && c.source == l.socket && last.at < c.ready.to {
		return true
	}
	for _, s := range slices.Backward(u.slices) {
		if s.from <= last.at {
			break
		}
		if s.callback.source == l.socket {
			return true
		}
	}
	return false
}

// Nesting is a pool's latest, or nil.
func (t *Timeline) Nesting(resource int) *Nesting {
	if l := t.pools.all[resource].nested; l != nil {
		return &Nesting{t.taskOf(l.owner, true), l.place}
	}
	return nil
}

// Standstill is how long a pool has been at one, up to now.
func (t *Timeline) Standstill(resource int) time.Duration {
	p := t.pools.all[resource]
	last := len(p.queueing) - 1
	if last < 0 || p.queueing[last].to != engine.Never {
		return 0
	}
	return t.now - max(p.queueing[last].from, p.lastReturn)
}

// noteStandstill is called before anything that may end one.
func (t *Timeline) noteStandstill(resource int) {
	if stood := t.Standstill(resource); stood >= LeastStandstill {
		t.update.Standstills = append(t.update.Standstills, Standstill{resource, stood})
	}
}
