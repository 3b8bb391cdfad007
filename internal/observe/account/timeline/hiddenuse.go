package timeline

import (
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// fullInstants is how many times at which a hidden queue was full its size is taken from.
const fullInstants = 128

// A fullInstant is one at which a request was waiting, with how many are so far known to have had slots.
type fullInstant struct {
	at            time.Duration
	seen, assumed int
}

func (f *fullInstant) count(h *hold) {
	switch {
	case f.at < h.from || f.at >= h.to:
	case h.isAssumed:
		f.assumed++
	default:
		f.seen++
	}
}

func (t *Timeline) noteFull(q *hiddenQueue, at time.Duration) {
	full := fullInstant{at: at}
	for _, h := range t.holds[engine.ResourceQueue(q.pool)] {
		full.count(h)
	}
	q.full = keepAbout(append(q.full, full), fullInstants)
}

// A hiddenLease is a followed unit's use of a hidden queue.
type hiddenLease struct {
	key    string
	held   period
	waited time.Duration
}

// HasHiddenLeases reports whether it is known to have gone through a queue that was inferred.
func (u *Unit) HasHiddenLeases() bool { return len(u.hidden) > 0 }

// AssumeLeases has a unit that was only timed use hidden queues as an example did, since the probe tells nothing of those.
// It gave its slots back as long before its end, and its waits for them are so much longer, if the example had any.
func (t *Timeline) AssumeLeases(u, example *Unit, longer time.Duration) (waits []SlotWait) {
	shift := u.At - example.At
	for _, l := range example.hidden {
		if q := t.hidden[l.key]; q != nil {
			held := &hold{period: period{l.held.from + shift, l.held.to + shift}, owner: &unit{task: u.Task, counted: true}, isAssumed: true}
			if l.waited > 0 {
				l.waited = max(0, l.waited+longer/time.Duration(len(example.hidden)))
			}
			waits = append(waits, t.countHidden(q, held, l.waited))
		}
	}
	return waits
}

// countHidden adds a lease that has ended to its queue's totals. If it had to wait, the queue's size is worked out again.
func (t *Timeline) countHidden(q *hiddenQueue, held *hold, waited time.Duration) SlotWait {
	pool := t.pools.all[q.pool]
	pool.Used += held.length().Seconds()
	pool.Area += waited.Seconds()
	t.hold(engine.ResourceQueue(q.pool), held)
	for i := range q.full {
		q.full[i].count(held)
	}
	if waited > 0 && (!held.isAssumed || held.from >= q.resized+engine.LagInterval) {
		t.resize(q, period{held.from - waited, held.from})
	}
	return SlotWait{q.pool, held.from, waited, waited > 0}
}

// resize works out a queue's size again, after a wait for it.
func (t *Timeline) resize(q *hiddenQueue, wait period) {
	q.resized = wait.to
	pool := t.pools.all[q.pool]
	if q.connections != nil {
		maps.DeleteFunc(q.connections, func(_ int64, used time.Duration) bool { return wait.to-used > connectionMemory })
		pool.Size = max(len(q.connections), 1)
	} else {
		t.noteFull(q, wait.to-wait.length()/2)
		pool.Size = q.size()
	}
	pool.Offered = float64(pool.Size) * t.pools.countedAt.Seconds()
}

// size is about how many had slots while others waited. Holds that were seen can only be too few, since
// some have yet to end. With those that were assumed, they are as often too many.
func (q *hiddenQueue) size() int {
	var seen, all []int
	for _, full := range q.full {
		seen, all = append(seen, full.seen), append(all, full.seen+full.assumed)
	}
	slices.Sort(seen)
	slices.Sort(all)
	return max(seen[len(seen)*9/10], all[len(all)/2], 1)
}
