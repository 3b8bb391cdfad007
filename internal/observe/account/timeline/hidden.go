package timeline

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// fullInstants is how many times at which a hidden queue was full its size is taken from.
const fullInstants = 32

// A hiddenQueue is one that the probe has no adapter for, as in a bundle or a closure. It shows
// when a request with nothing under way is woken by the end of another's call, and goes on
// to make that call itself.
type hiddenQueue struct {
	pool int
	// exit is the call that gives a slot back, if that is not the one which it is taken for.
	exit *Place
	full []time.Duration // within the calls of some requests that had waited
	// connections has when each was last used, if calls queue on those. They are then the queue's slots.
	connections map[int64]time.Duration
}

// queueKey says which calls take a slot of one hidden queue: those to one peer, or else those of one name.
func (c *call) queueKey() string {
	if c.sent != nil && c.sent.place.Pipelined {
		return ""
	}
	return cmp.Or(c.Target, c.Call)
}

func (c *call) middle() time.Duration { return (c.began + c.to) / 2 }

func alike(a, b *Place) bool {
	return a != nil && b != nil && a.Name == b.Name && a.Variant == b.Variant
}

// isBehindAnother reports whether a wait was for no call of the request's own, and ended in another's callback.
func (r *request) isBehindAnother(c *call, calls []*call) bool {
	if v := c.first; v.asked > 0 || !v.isOfAnother(r.unit) || c.sent != nil {
		return false
	}
	return !slices.ContainsFunc(calls, func(other *call) bool { return other != c && other.from <= c.from && other.to > c.from })
}

func (c *callback) isOfAnother(u *unit) bool {
	return c.kind != probe.Incoming && c.answers != nil && c.owner != u
}

// findHiddenQueues turns each wait behind another request into a wait for a slot, if the request
// then does what the other had done. Otherwise it shared the other's answer.
func (t *Timeline) findHiddenQueues(r *request, calls []*call) []*call {
	for i := 0; i < len(calls); i++ {
		wait := calls[i]
		if wait.lease != nil || wait.first == nil {
			continue
		}
		if wait.behind != nil && wait.queueKey() != "" { // on a connection, as with postgres.js
			if q := t.hiddenQueueOf(wait); q != nil && q.connections == nil {
				q.connections = map[int64]time.Duration{}
			}
		}
		if !r.isBehindAnother(wait, calls) {
			continue
		}
		theirs, later := wait.first.answers, calls[i+1:]
		exit := slices.IndexFunc(later, func(c *call) bool { return c.sent != nil && c.sent.place.Name == theirs.Name })
		entry := slices.IndexFunc(later, func(c *call) bool { return c.sent != nil && c.Call != connect })
		if exit < 0 || entry < 0 || later[0].from > wait.first.to+promptly || later[entry].queueKey() == "" {
			wait.Activity = infer.Activity{Kind: infer.Wait, Call: "shared " + theirs.Name}
			wait.sent = &sent{place: t.sharedPlace(wait.Call), call: wait}
			continue
		}
		q := t.hiddenQueueOf(later[entry])
		if q == nil {
			continue
		}
		if exact := slices.IndexFunc(later, func(c *call) bool { return c.sent != nil && alike(c.sent.place, theirs) }); exact > entry {
			q.exit = theirs
		} else if exit > entry {
			q.exit = later[exit].sent.place
		}
		q.full = keepAbout(append(q.full, later[entry].middle()), fullInstants)
		later[entry].askedForSlot, later[entry].gotSlot = wait.from, wait.to
		wait.first.call = nil
		calls = slices.Delete(calls, i, i+1)
		i--
	}
	return calls
}

const (
	// connect is the name of the call that opens a connection.
	connect = "connect"
	// discovery is how long after its first unit the probe may still find a queue's library, if that is an ES module.
	discovery = 500 * time.Millisecond
	// promptly is how soon a request that gets a slot is taken to use it.
	promptly = 20 * time.Millisecond
	// connectionMemory is how long a connection that is not seen in use is taken to be open.
	connectionMemory = 10 * time.Second
)

func (t *Timeline) sharedPlace(name string) *Place {
	if t.shared[name] == nil && len(t.shared) < probe.MaxPlaces {
		t.shared[name] = &Place{Name: name}
	}
	return cmp.Or(t.shared[name], &Place{Name: "shared"})
}

// hiddenQueueOf makes the queue if it is new, and returns nil if there cannot be one.
func (t *Timeline) hiddenQueueOf(c *call) *hiddenQueue {
	key := c.queueKey()
	if t.hidden[key] == nil && c.began > t.firstUnit+discovery {
		if index := t.pools.add(infer.KeyName("queue "+key), 1); index >= 0 {
			t.hidden[key] = &hiddenQueue{pool: index}
		}
	}
	return t.hidden[key]
}

// leaseHiddenSlots gives the request a lease for each of its calls that go through a hidden queue.
func (t *Timeline) leaseHiddenSlots(r *request, calls []*call) []*call {
	var heldUntil time.Duration
	for i, c := range calls {
		q := t.hidden[c.queueKey()]
		if q == nil || c.sent == nil || c.Call == connect || c.lease != nil && c.askedForSlot == 0 || q.exit != nil && c.from < heldUntil {
			continue
		}
		l := &lease{hold: hold{period: period{cmp.Or(c.gotSlot, c.from), c.to}, owner: r.unit}, pool: q.pool, asked: cmp.Or(c.askedForSlot, c.from)}
		if c.behind != nil {
			l.from = c.began
		}
		exit := slices.IndexFunc(calls[i:], func(c *call) bool { return c.sent != nil && alike(c.sent.place, q.exit) })
		if exit > 0 || c.lease != nil {
			l.to = calls[i+max(exit, 0)].last.to
			calls = append(calls, t.takesSlot(l, infer.Transaction))
		} else {
			c.Kind, c.Target, c.lease, c.from = infer.Query, t.pools.all[q.pool].Name, l, l.asked
		}
		c.queued, heldUntil = max(c.queued, l.from-l.asked), l.to
		r.leases = append(r.leases, l)
		if q.connections != nil && len(q.connections) < maxSlots {
			q.connections[c.sent.source] = c.to
		}
		t.countHidden(q, l)
	}
	return calls
}

// countHidden adds a lease that has ended to its queue's totals. If it had to wait, the queue's size is worked out again.
func (t *Timeline) countHidden(q *hiddenQueue, l *lease) {
	pool, id := t.pools.all[q.pool], engine.ResourceQueue(q.pool)
	pool.Used += l.length().Seconds()
	pool.Area += (l.from - l.asked).Seconds()
	t.update.SlotWaits = append(t.update.SlotWaits, SlotWait{q.pool, l.from, l.from - l.asked, l.from > l.asked})
	t.hold(id, &l.hold)
	if l.from == l.asked {
		return
	}
	if q.connections != nil {
		maps.DeleteFunc(q.connections, func(_ int64, used time.Duration) bool { return l.from-used > connectionMemory })
		pool.Size = max(len(q.connections), 1)
	} else {
		pool.Size = q.mostWhenFull(t.holds[id])
	}
	pool.Offered = float64(pool.Size) * t.pools.countedAt.Seconds()
}

// mostWhenFull is about the most that had slots while others waited.
func (q *hiddenQueue) mostWhenFull(holds []*hold) int {
	counts := make([]int, len(q.full))
	for _, h := range holds[max(0, len(holds)-maxHolds/4):] {
		for i, at := range q.full {
			if h.from <= at && at < h.to {
				counts[i]++
			}
		}
	}
	// The calls of requests that have yet to end, or were not followed, are missing from any count.
	slices.Sort(counts)
	return max(counts[len(counts)*9/10], 1)
}

// HiddenQueues names the resource of the calls to each peer, or of each name, that have been seen to queue.
func (t *Timeline) HiddenQueues() map[string]string {
	names := map[string]string{}
	for key, q := range t.hidden {
		if q.exit == nil {
			names[key] = t.pools.all[q.pool].Name
		}
	}
	return names
}

// IsInferred reports whether a resource is a queue that no adapter knows.
func (t *Timeline) IsInferred(resource int) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(t.hidden)), func(q *hiddenQueue) bool { return q.pool == resource })
}
