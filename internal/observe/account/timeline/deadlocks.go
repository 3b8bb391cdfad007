package timeline

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// leastStandstill is the shortest time with no slot given back that may be a deadlock.
const leastStandstill = time.Second

// A Deadlock is a pool that has stood still, while its slots seem to be kept by units that wait for more of them.
type Deadlock struct {
	Resource int
	For      time.Duration
	Task     int    // that has most of those units
	Place    *Place // where that asks for the second slot, or nil
}

// noteNesting learns where a task asks a pool for a connection while it keeps another, with nothing under way on that.
func (t *Timeline) noteNesting(l *lease) {
	const few = 32
	isIdle := func(other *lease) bool {
		return other.pool == l.pool && other.from <= l.asked && other.to == engine.Never && t.hasAnswered(l.owner, other)
	}
	leases := l.owner.leases
	if !slices.ContainsFunc(leases[max(0, len(leases)-few):], isIdle) {
		return
	}
	pool := t.pools.all[l.pool]
	if pool.nesting == nil {
		pool.nesting = map[int]*Place{}
	}
	pool.nesting[t.taskOf(l.owner, true)] = l.place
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

// Standstill is how long calls have been waiting for a pool with no slot given back, or 0 if that is too short to mean anything.
func (t *Timeline) Standstill(resource int) time.Duration {
	p := t.pools.all[resource]
	last := len(p.queueing) - 1
	if last < 0 || p.queueing[last].to != engine.Never {
		return 0
	}
	if stood := t.now - max(p.queueing[last].from, p.lastReturn); stood >= leastStandstill {
		return stood
	}
	return 0
}

// Deadlock is the one that a pool is in, or nil. Those who keep its slots may not have been followed. But
// they were there before it stood still, as those who only wait behind a slow job were not.
func (t *Timeline) Deadlock(resource int) *Deadlock {
	pool, stood := t.pools.all[resource], t.Standstill(resource)
	if stood == 0 || pool.nesting == nil {
		return nil
	}
	found := &Deadlock{Resource: resource, For: stood}
	counts, all := map[int]int{}, 0
	for _, u := range t.open {
		task := t.taskOf(u, false)
		if place, nests := pool.nesting[task]; nests && u.began <= t.now-stood {
			all++
			counts[task]++
			if counts[task] >= counts[found.Task] {
				found.Task, found.Place = task, place
			}
		}
	}
	if 2*all <= pool.Running {
		return nil
	}
	return found
}

// noteDeadlock is called before what may end one: a timeout in the pool's queue, or the end of the process.
func (t *Timeline) noteDeadlock(resource int) {
	pool := t.pools.all[resource]
	pool.nextJudged = t.now + leastStandstill/10
	if found := t.Deadlock(resource); found != nil {
		pool.wasDeadlocked = true
		t.update.Deadlocks = append(t.update.Deadlocks, *found)
	}
}

// HasStoodStill reports whether a pool has, in a deadlock or for a leak.
func (t *Timeline) HasStoodStill() bool {
	for i, pool := range t.pools.all {
		if pool.wasDeadlocked || t.Deadlock(i) != nil || t.Standstill(i) > 0 && len(t.Leaks()) > 0 {
			return true
		}
	}
	return false
}
