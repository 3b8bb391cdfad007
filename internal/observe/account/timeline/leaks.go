package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// A Leak is the slots of one pool that a task has taken at one place, and not given back.
type Leak struct {
	Resource int
	Task     int
	Place    *Place // or nil
	Slots    int
}

// Leaks lists the slots that have outlived their units by far longer than any that was given back.
// One alone may be kept on purpose, as for LISTEN, and so may a few whose takers are not known.
func (t *Timeline) Leaks() (leaks []Leak) {
	const overdue, overdueUnowned = time.Second, 5 * time.Second
	counts := map[Leak]int{}
	for _, l := range t.pools.leases {
		pool := t.pools.all[l.pool]
		switch {
		case l.from == engine.Never:
		case l.owner != nil && l.owner.counted && t.now-max(l.owner.ended, l.from) > max(overdue, 2*pool.longestOverstay):
			counts[Leak{Resource: l.pool, Task: l.owner.task, Place: l.place}]++
		case l.owner == nil && !l.background && t.firstUnit > 0 && l.asked > t.firstUnit && t.now-l.from > max(overdueUnowned, 2*pool.longestHold):
			counts[Leak{Resource: l.pool, Task: t.tasks.Unknown()}]++
		}
	}
	owned := make([]int, len(t.pools.all))
	for leak, slots := range counts {
		if leak.Slots = slots; leak.Task != t.tasks.Unknown() {
			owned[leak.Resource] += slots
		}
		leaks = append(leaks, leak)
	}
	leaks = slices.DeleteFunc(leaks, func(leak Leak) bool {
		size, known := t.pools.all[leak.Resource].Size, owned[leak.Resource]
		return known < min(2, size) && (leak.Task != t.tasks.Unknown() || 2*leak.Slots <= size)
	})
	slices.SortFunc(leaks, func(a, b Leak) int { return cmp.Or(b.Slots-a.Slots, a.Task-b.Task, a.Resource-b.Resource) })
	return leaks
}

// Waiting is how many have yet to get a slot of a pool, and how long they have waited in all.
func (t *Timeline) Waiting(resource int) (calls int, total time.Duration) {
	for _, l := range t.pools.leases {
		if l.pool == resource && l.from == engine.Never {
			calls++
			total += t.now - l.asked
		}
	}
	return calls, total
}

// noteReturn learns how long a pool's slots are kept by those who do give them back.
func (p *pool) noteReturn(l *lease) {
	p.lastReturn = l.to
	p.longestHold = max(p.longestHold, l.length())
	p.longestOverstay = max(p.longestOverstay, l.overstay())
}
