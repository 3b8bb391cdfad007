package timeline

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// A hiddenQueue is one that the probe has no adapter for, as in a bundle or a closure. It shows
// when a request with nothing under way is woken by the end of another's call, and goes on
// to make that call itself.
type hiddenQueue struct {
	pool int
	// entry is the latest call that waited for it. A pool's other calls may not go through it.
	entry *Place
	// exit is the call that gives a slot back, if that is not the one which it is taken for.
	exit    *Place
	full    []fullInstant
	resized time.Duration
	// connections has when each was last used, if calls queue on those. They are then the queue's slots.
	connections map[int64]time.Duration
}

func (q *hiddenQueue) successor(shift time.Duration) *hiddenQueue {
	next := &hiddenQueue{pool: q.pool, entry: q.entry, exit: q.exit, connections: maps.Clone(q.connections)}
	for source := range next.connections {
		next.connections[source] -= shift
	}
	return next
}

// queueKey says which calls take a slot of one hidden queue: those to one peer, or else those of one name.
func (c *call) queueKey() string {
	if c.sent != nil && c.sent.place.Pipelined {
		return ""
	}
	return cmp.Or(c.Target, c.Call)
}

func alike(a, b *Place) bool {
	return a != nil && b != nil && a.Name == b.Name && a.Variant == b.Variant
}

// isBehindAnother reports whether a wait was for no call of the request's own, and ended in another's callback.
func (r *request) isBehindAnother(c *call, calls []*call) bool {
	if v := c.first; v.asked > 0 || !v.isOfAnother(r.unit) && !v.mayBeOfUnit || c.sent != nil {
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
	t.noteNames(calls)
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
		later := calls[i+1:]
		entry := slices.IndexFunc(later, func(c *call) bool { return c.sent != nil && c.Call != connect })
		if entry >= 0 && (later[0].from > wait.first.to+promptly || later[entry].queueKey() == "") {
			entry = -1
		}
		if entry < 0 && t.waitedForUnseenCall(r, wait) {
			continue
		}
		q := t.queueBehind(wait, later, entry)
		if q == nil {
			if wait.sent == nil {
				r.unexplained += wait.length()
			}
			continue
		}
		q.entry = later[entry].sent.place
		later[entry].askedForSlot, later[entry].gotSlot = wait.from, wait.to
		wait.first.call = nil
		calls = slices.Delete(calls, i, i+1)
		i--
	}
	return calls
}

// waitedForUnseenCall makes a wait one for a slot, if it ended with the call by which others give theirs back.
// The request's own call then went out in the other's name, as postgres.js sends it.
func (t *Timeline) waitedForUnseenCall(r *request, wait *call) bool {
	key := wait.queueKey()
	q := t.hidden[key]
	if q == nil || !alike(q.exit, wait.first.answers) {
		return false
	}
	name := t.pools.all[q.pool].Name
	wait.lease = &lease{hold: hold{period: period{wait.to, wait.to}, owner: r.unit}, pool: q.pool, asked: wait.from}
	wait.Step = infer.Step{Activity: infer.Activity{Kind: infer.Query, Target: name}, Yields: true}
	wait.began, wait.queued = wait.to, wait.length()
	wait.sent = &sent{place: t.sharedPlace(name), call: wait}
	t.addHiddenLease(r, key, wait.lease)
	return true
}

// queueBehind is the queue that a wait behind another request was for, or nil. entry is the
// one of the later calls that may have had the slot, or -1.
func (t *Timeline) queueBehind(wait *call, later []*call, entry int) *hiddenQueue {
	if wait.first.mayBeOfUnit && entry >= 0 {
		if next := later[entry]; t.hidden[next.queueKey()] != nil || t.wasWokenByItsLike(wait, next) {
			return t.hiddenQueueOf(next)
		}
	}
	theirs := wait.first.answers
	if theirs == nil {
		return nil
	}
	exit := slices.IndexFunc(later, func(c *call) bool { return c.sent != nil && c.sent.place.Name == theirs.Name })
	if exit < 0 || entry < 0 {
		if longest := wait.first.longest; 2*longest.overlap(wait.period) > wait.length() { // the other may have gone on to store its answer
			theirs = longest.place
		}
		wait.Activity = infer.Activity{Kind: infer.Wait, Call: "shared " + theirs.Name}
		wait.sent = &sent{place: t.sharedPlace(wait.Call), call: wait}
		return nil
	}
	q := t.hiddenQueueOf(later[entry])
	if q == nil {
		return nil
	}
	if exact := slices.IndexFunc(later, func(c *call) bool { return c.sent != nil && alike(c.sent.place, theirs) }); exact > entry {
		q.exit = theirs
	} else if exit > entry {
		q.exit = later[exit].sent.place
	}
	return q
}

// wasWokenByItsLike reports whether a call that was not followed, and ended a wait, must have been like the
// request's next. Only its kind and its peer are known, so no call of another name may go to that peer.
func (t *Timeline) wasWokenByItsLike(wait, next *call) bool {
	if next.first == nil || t.soleCalls[next.queueKey()] != next.Call {
		return false
	}
	return next.first.kind == wait.first.kind && next.Target == wait.Target
}

func (t *Timeline) noteNames(calls []*call) {
	for _, c := range calls {
		switch name, isKnown := t.soleCalls[c.queueKey()]; {
		case c.sent == nil || c.Call == connect:
		case !isKnown:
			t.soleCalls[c.queueKey()] = c.Call
		case name != c.Call:
			t.soleCalls[c.queueKey()] = ""
		}
	}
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
		key := c.queueKey()
		q := t.hidden[key]
		if q == nil || c.sent == nil || c.Call == connect || c.lease != nil && c.askedForSlot == 0 && !alike(c.sent.place, q.entry) || q.exit != nil && c.from < heldUntil {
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
		if q.connections != nil && len(q.connections) < maxSlots {
			q.connections[c.sent.source] = c.to
		}
		t.addHiddenLease(r, key, l)
	}
	return calls
}

func (t *Timeline) addHiddenLease(r *request, key string, l *lease) {
	r.leases = append(r.leases, l)
	r.hidden = append(r.hidden, hiddenLease{key, l.period, l.from - l.asked})
	t.update.SlotWaits = append(t.update.SlotWaits, t.countHidden(t.hidden[key], &l.hold, l.from-l.asked))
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
