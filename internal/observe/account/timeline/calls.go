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

// A call is something that a request waited for.
type call struct {
	infer.Step
	period                    // from when it was asked for, a wait for a connection included, until its last reply
	began       time.Duration // when Took began
	ready       time.Duration // when its first reply is likely to have come
	first, last *visit        // its replies, if it had any
	lease       *lease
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
	for i := 1; i < len(r.visits); i++ {
		v, left := &r.visits[i], r.visits[i-1].to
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
	for _, l := range r.leases {
		calls = t.useLease(r, l, calls)
	}
	slices.SortStableFunc(calls, func(a, b *call) int { return cmp.Compare(a.from, b.from) })
	t.estimate(r, calls)
	return calls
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
	case v.kind == probe.Immediate:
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

// awaitedLease is one that the request was waiting for when a visit began, or nil.
func (r *request) awaitedLease(v *visit) *lease {
	for _, l := range r.leases {
		if l.asked < v.from && v.from <= l.from {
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
	c.began = min(max(r.visits[asking].to, v.takenUp), v.from)
	c.Kind = infer.Wait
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
	return c
}

// useLease gives a lease the calls that were made over its connection.
func (t *Timeline) useLease(r *request, l *lease, calls []*call) []*call {
	var own []*call
	for _, c := range calls {
		if c.lease == nil && c.first.kind == probe.Socket && l.covers(c.first.source, c.first.asked) {
			own = append(own, c)
		}
	}
	activity := infer.Activity{Kind: infer.Query, Target: t.pools.all[l.pool].Name}
	if r.keeps(l, own, calls) {
		activity.Kind = infer.Transaction
	}
	if len(own) > 0 && (activity.Kind == infer.Query || !slices.ContainsFunc(calls, within(period{l.from, own[0].from}))) {
		own[0].from = l.asked
	} else { // it only takes the connection
		own = append(own, &call{period: period{l.asked, min(l.from, r.ended)}})
		calls = append(calls, own[len(own)-1])
	}
	for _, c := range own {
		c.Activity, c.lease = activity, l
	}
	return calls
}

func within(p period) func(*call) bool {
	return func(c *call) bool { return c.lease == nil && p.from <= c.from && c.from < c.to && c.to <= p.to }
}

// keeps reports whether a request held a connection for more than one call. A model's
// request can keep only one of each pool's at a time.
func (r *request) keeps(l *lease, own, calls []*call) bool {
	if slices.ContainsFunc(r.leases, func(other *lease) bool { return other != l && other.pool == l.pool && other.overlap(l.period) > 0 }) {
		return false
	}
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

// estimate works out when each call's reply came, and counts those of no pool.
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
		c.ready = min(c.began+t.waits[key].Likely(c.Took, c.Unsure), c.first.from)

		switch v := c.first; {
		case v.kind != probe.Socket || c.lease != nil || t.pools.pooled[v.source]:
		case v.asked > 0:
			t.peers.of(v.source).Calls++
		default:
			t.peers.of(v.source).Queued++
		}
	}
}
