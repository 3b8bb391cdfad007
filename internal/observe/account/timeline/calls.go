package timeline

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// longHold is how much of its own work a request must do with a connection in hand
// for that to count as a transaction.
const longHold = 10 * time.Millisecond

// mostContested is the most that one call is taken to have waited for a core. A longer one is mostly asleep, or would wait as long again.
const mostContested = 10 * time.Millisecond

// A call is something that a request waited for.
type call struct {
	infer.Step
	period                       // from when it was asked for, a wait for a connection included, until its last reply
	began          time.Duration // when Took began
	ready          time.Duration // when its first reply is likely to have come
	first, last    *visit        // its replies, if it had any
	lease          *lease
	sent           *sent // if it has a name
	queued, waited time.Duration
	behind         *Place // another unit's call that was before it on its connection
	isUnanswered   bool   // a timer ended the wait for it

	askedForSlot, gotSlot time.Duration // of a hidden queue, if it had to wait
}

type waitKey struct {
	task     int
	activity infer.Activity
	nth      int
}

// calls lists what a request waited for, in the order that it asked. It ties each
// visit to the call that it answers.
func (t *Timeline) calls(r *request) []*call {
	type identity struct {
		source int64
		asked  time.Duration
	}
	var calls []*call
	known := map[identity]*call{}
	r.ignorePoolsThreads()
	for i := 1; i < len(r.visits); i++ {
		v, left := &r.visits[i], r.visits[i-1].to
		if v.isStray {
			continue
		}
		if c := known[identity{v.source, v.asked}]; c != nil {
			// The reply came in pieces, and the loop slept for want of this one.
			c.Took += v.sleptSince(c.last.to)
			c.to, c.last, v.call = v.from, v, c
			continue
		}
		if !t.endsWait(r, v, left) {
			continue
		}
		v.call = t.newCall(r, v, left)
		calls = append(calls, v.call)
		if v.asked > 0 {
			known[identity{v.source, v.asked}] = v.call
		}
	}
	calls = r.dropTimeouts(calls)
	r.nameCalls(calls)
	t.findUnanswered(r, calls)
	for _, c := range calls {
		c.waitForAddress(calls)
		t.waitOnConnection(r, c)
		t.pipelines.shareBatch(c)
		t.pipelines.waitBehindConsumer(c)
	}
	for _, l := range r.leases {
		calls = t.useLease(r, l, calls)
	}
	inOrder := func(a, b *call) int { return cmp.Compare(a.from, b.from) }
	slices.SortStableFunc(calls, inOrder)
	calls = t.leaseHiddenSlots(r, t.findHiddenQueues(r, calls))
	slices.SortStableFunc(calls, inOrder)
	t.estimate(r, calls)
	return calls
}

// waitForAddress has a call that opened its connection begin once that knew where to go. The lookup is a call of its own.
func (c *call) waitForAddress(calls []*call) {
	if c.sent == nil || !c.sent.newConnection {
		return
	}
	var lookup *call
	for _, other := range calls {
		isDuring := other.Call == "dns.lookup" && other.from <= c.began+time.Millisecond && c.began < other.to && other.to < c.to
		if isDuring && (lookup == nil || (other.from-c.from).Abs() < (lookup.from-c.from).Abs()) {
			lookup = other
		}
	}
	if lookup != nil {
		c.Took = max(0, c.Took-(lookup.last.to-c.began))
		c.Unsure = min(c.Unsure, c.Took)
		c.from, c.began = lookup.last.from, lookup.last.to
	}
}

// waitOnConnection takes out of a call's time that in which the server was answering others before it.
func (t *Timeline) waitOnConnection(r *request, c *call) {
	if c.sent == nil || !c.sent.behindAnother {
		return
	}
	free := c.began
	var longest time.Duration
	for _, s := range t.slicesIn(period{c.began, c.first.from}) {
		if theirs := s.callback; theirs.source == c.first.source && theirs.isOfAnother(r.unit) && theirs.ready.from > free {
			if held := theirs.ready.from - free; held > longest {
				longest, c.behind = held, theirs.answers
			}
			free = theirs.ready.from
		}
	}
	c.queued = min(free-c.began, c.Took)
	if c.behind != nil && !c.sent.place.Pipelined { // the model has a queue for that
		c.began, c.Took = c.began+c.queued, c.Took-c.queued
		c.Unsure = min(c.Unsure, c.Took)
	}
}

// sleptSince is how long the loop had nothing to do for a visit, from an earlier instant.
func (v *visit) sleptSince(at time.Duration) time.Duration {
	if v.ready.length() > 0 {
		return 0
	}
	return max(0, min(v.ready.to, v.from)-at)
}

// endsWait reports whether a visit brings the answer to a call. It does not if the
// request had only yielded, or was waiting for a connection.
func (t *Timeline) endsWait(r *request, v *visit, left time.Duration) bool {
	switch awaited := r.awaitedLease(v); {
	case v.kind == probe.Immediate && !v.isOfAnother(r.unit):
		return false
	case v.kind == probe.Incoming && v.sleptSince(left) == 0:
		return false // the client kept up
	case awaited == nil:
		return true
	case awaited.timedOut && awaited.from <= v.to:
		return false // it is the pool's own timer
	case v.asked == 0 || v.kind == probe.File:
		return false
	}
	// A pool may open a connection meanwhile, in the name of the request.
	return !t.pools.pooled[v.source] || slices.ContainsFunc(r.leases, func(l *lease) bool { return l.covers(v.source, v.asked) })
}

// awaitedLease is one that the request was waiting for when a visit's callback began, or nil. A pool that
// settles a promise grants the slot some microtasks before the request is seen to go on.
func (r *request) awaitedLease(v *visit) *lease {
	for _, l := range r.leases {
		if l.asked < v.from && min(cmp.Or(v.woke, v.from), v.from) <= l.from {
			return l
		}
	}
	return nil
}

// covers reports whether what was sent on a socket at that instant used the lease.
func (l *lease) covers(socket int64, sent time.Duration) bool {
	return (l.socket == socket || l.socket == 0) && l.from <= sent && sent <= l.to
}

func (t *Timeline) newCall(r *request, v *visit, left time.Duration) *call {
	asked := min(cmp.Or(v.asked, left), v.from)
	c := &call{period: period{asked, v.from}, first: v, last: v}
	// The visit that asked is replayed whole before the call, so a wait counts from its end.
	asking := sort.Search(len(r.visits)-1, func(i int) bool { return r.visits[i].to >= asked })
	made := r.visits[asking].to
	if r.visits[asking].from > asked { // a pool sent it, in the callback of whoever gave the connection back
		made = asked
	}
	c.began = min(max(made, v.takenUp), v.from)
	c.queued = max(0, c.began-made) // for a thread
	c.Kind, c.Yields = infer.Wait, true
	switch v.kind {
	case probe.Socket:
		c.Target = t.peers.of(v.source).name
	case probe.Incoming:
		c.Kind = infer.Client
	case probe.Worker:
		c.Kind = infer.Worker
	case probe.Spawn:
		c.Kind = infer.Spawn
		c.began = min(c.began+scenario.New().Pool.Startup, v.from) // which the model adds
	case probe.Compute:
		c.Kind = infer.Compute
	case probe.File:
		c.Kind = infer.File
	default:
	}
	came := v.ready
	if v.kind == probe.Timer { // it is due at any time, and not only by the poll
		came.to = v.from
	}
	came = period{min(max(came.from, c.began), v.from), min(max(came.to, c.began), v.from)}
	c.Took, c.Unsure = came.to-c.began, max(0, came.length())
	if v.kind == probe.Socket { // a server on this machine may have been waiting for the loop's core
		c.Unsure = min(c.Took, c.Unsure+min(t.contested(period{c.began, came.from}), mostContested))
	}
	return c
}

// useLease gives a lease the calls that were made over its connection.
func (t *Timeline) useLease(r *request, l *lease, calls []*call) []*call {
	var own []*call
	for _, c := range calls {
		if c.lease == nil && c.first != nil && (c.first.kind == probe.Socket || c.first.kind == probe.Timer) && l.covers(c.first.source, c.first.asked) {
			own = append(own, c)
		}
	}
	kind := infer.Query
	var number uint16
	switch isKept := r.keeps(l, own, calls); {
	case isKept && slices.ContainsFunc(r.leases, l.isBeside): // a stage's keep holds only one of each pool's
		number = uint16(1 + slices.Index(r.leases, l))
	case isKept:
		kind = infer.Transaction
	}
	for _, c := range own {
		c.Kind, c.Target, c.Lease, c.lease = kind, t.pools.all[l.pool].Name, number, l
	}
	if len(own) > 0 {
		own[0].queued += l.from - l.asked
	}
	if len(own) > 0 && (kind == infer.Query || !slices.ContainsFunc(calls, within(period{l.from, own[0].from}))) {
		own[0].from = l.asked
		return calls
	}
	taking := t.takesSlot(l, kind)
	taking.to = min(taking.to, r.ended)
	if len(own) == 0 && l.place != nil { // so the wait for the slot is in no other call's figures
		taking.sent, taking.queued = &sent{place: l.place, call: taking}, taking.length()
	}
	return append(calls, taking)
}

// takesSlot is a call that does nothing else.
func (t *Timeline) takesSlot(l *lease, kind infer.ActivityKind) *call {
	c := &call{period: period{l.asked, l.from}, lease: l}
	c.Kind, c.Target = kind, t.pools.all[l.pool].Name
	return c
}

func within(p period) func(*call) bool {
	return func(c *call) bool { return c.lease == nil && p.from <= c.from && c.from < c.to && c.to <= p.to }
}

func (l *lease) isBeside(other *lease) bool {
	return other != l && other.pool == l.pool && other.overlap(l.period) > 0
}

// keeps reports whether a request held a connection for more than one call.
func (r *request) keeps(l *lease, own, calls []*call) bool {
	if len(own) > 1 {
		return true
	}
	spare := []period{l.period}
	if len(own) == 1 {
		spare = []period{{l.from, own[0].from}, {own[0].to, l.to}}
	}
	var work time.Duration
	for _, p := range spare {
		for _, v := range r.visits {
			work += max(0, v.overlap(p)-v.driver-v.paused-v.stolen-v.others)
		}
		if slices.ContainsFunc(calls, within(p)) {
			return true
		}
	}
	return work > longHold
}

// estimate works out when each call's reply came.
func (t *Timeline) estimate(r *request, calls []*call) {
	seen := map[infer.Activity]int{}
	for _, c := range calls {
		if c.first == nil {
			continue
		}
		key := waitKey{r.task, c.Activity, min(seen[c.Activity], infer.DistinctCalls)}
		seen[c.Activity]++
		if t.waits[key] == nil {
			t.waits[key] = new(infer.Waits)
		}
		t.waits[key].Add(c.Took, c.Unsure)
		likely := t.waits[key].Likely(c.Took, c.Unsure)
		c.ready, c.waited = min(c.began+likely, c.first.from), likely
		if c.sent != nil && c.sent.place.Pipelined {
			c.waited = max(0, likely-c.queued)
		}
	}
}
