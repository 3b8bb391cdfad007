package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// steps lists a request's work and its calls in the order of their starts. A visit is
// replayed whole, so each call follows the visit that asked for it.
func (t *Timeline) steps(r *request, calls []*call) []infer.Step {
	pending := slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return r.isPause(c) || r.isLeftBehind(c) })
	visits := r.replayedVisits()
	var steps []infer.Step
	lastWork := -1
	for i := range visits {
		v := &visits[i]
		if lastWork >= 0 && r.yieldedFor(v) {
			steps[lastWork].Yields = true
		}
		release(steps, calls, period{v.from, v.middle()})
		steps = t.appendVisit(steps, r, v)
		lastWork = len(steps) - 1
		release(steps, calls, period{v.middle(), v.to})

		for len(pending) > 0 && (i == len(visits)-1 || pending[0].precedes(&visits[i+1])) {
			step := pending[0].Step
			step.Began = pending[0].began - min(r.arrived, r.began)
			step.From, step.To = v.lastInstant(), max(v.lastInstant(), pending[0].answered())
			steps, pending = append(steps, step), pending[1:]
		}
	}
	return steps
}

// middle decides at which end of a visit a connection is given back: at the nearer.
func (v *visit) middle() time.Duration { return v.from + v.length()/2 }

// lastInstant is where a visit's steps end. The next visit may begin at once, and it
// must be seen to follow the call that it answers, and not this one's work.
func (v *visit) lastInstant() time.Duration { return v.to - time.Nanosecond }

// isLeftBehind reports whether a call only takes a slot, for something that the request was answered without.
func (r *request) isLeftBehind(c *call) bool {
	return c.first == nil && c.Kind == infer.Query && c.lease != nil && c.lease.to > r.ended && r.status != 0
}

// precedes reports whether a call was made before a visit, as one that it answers must have been.
func (c *call) precedes(v *visit) bool { return c.from < v.from || c == v.call }

// answered is when the visit with its first reply began, or else when it ended.
func (c *call) answered() time.Duration {
	if c.first != nil {
		return c.first.from
	}
	return c.to
}

// replayedVisits moves the work with which a request took up a connection to the visit that
// asked for it. With another pool, it would not have waited for whoever gave that one back.
func (r *request) replayedVisits() []visit {
	visits := make([]visit, 0, len(r.visits))
	for i := range r.visits {
		v := &r.visits[i]
		if v.isStray {
			continue
		}
		l := r.awaitedLease(v)
		if l == nil || v.call != nil || l.from == l.to || v.own > longHold || len(visits) == 0 {
			visits = append(visits, *v)
			continue
		}
		asking, found := slices.BinarySearchFunc(visits, l.asked, func(v visit, at time.Duration) int { return cmp.Compare(v.from, at) })
		if !found {
			asking = max(asking-1, 0)
		}
		visits[asking].own += v.own + v.driver
	}
	return visits
}

// yieldedFor reports whether the request had only let the loop turn before a visit.
func (r *request) yieldedFor(v *visit) bool {
	isLaterPiece := v.call != nil && v.call.first.from != v.from
	return !r.inList(v.from) && (v.kind == probe.Immediate || isLaterPiece || v.kind == probe.Incoming && v.call == nil)
}

// release marks the last step, if the request's transactions all ended in a period.
func release(steps []infer.Step, calls []*call, p period) {
	ended := false
	for _, c := range calls {
		if c.Kind == infer.Transaction && c.lease.from < p.to {
			if c.lease.to > p.to {
				return
			}
			ended = ended || c.lease.to > p.from
		}
	}
	if ended && len(steps) > 0 {
		steps[len(steps)-1].Releases = true
	}
}

func (t *Timeline) appendVisit(steps []infer.Step, r *request, v *visit) []infer.Step {
	driver, own := v.driver, v.own
	if v.call != nil && v.call.last.from != v.from && own < max(driver, time.Millisecond) {
		driver, own = driver+own, 0 // a stream's own ticks, before the application has its reply
	}
	parsing := infer.Activity{Kind: infer.Driver, Target: t.peers.of(v.source).name}
	if v.call != nil {
		parsing.Target, parsing.Call, parsing.Variant = v.call.Target, v.call.Call, v.call.Variant
	} else if l := r.awaitedLease(v); l != nil {
		parsing.Target = t.pools.all[l.pool].Name
	}

	work := r.appendOwn(appendWork(nil, parsing, driver+v.scavenged), v, own)
	if work == nil {
		work = []infer.Step{{}}
	}
	// The chunks of one list are one step, which the model cuts up by its own settings.
	if n := len(steps); n > 0 && steps[n-1].Kind == infer.Chunks && work[0].Kind == infer.Chunks && r.inList(v.from) {
		steps[n-1].Took += work[0].Took
		steps[n-1].To, work = v.from, work[1:]
		if len(work) == 0 {
			steps[n-1].To = v.lastInstant()
		}
	}
	for i := range work {
		// Only the order of a visit's steps matters, and where the visit begins and ends.
		work[i].From, work[i].To = v.from+time.Duration(i), v.from+time.Duration(i+1)
		if i == len(work)-1 {
			work[i].To = v.lastInstant()
		}
		if c := v.call; c != nil && c.Lease != 0 && (work[i].Kind == infer.Driver || c.lease.to > v.middle()) {
			work[i].Lease = c.Lease
		}
	}
	return append(steps, work...)
}

func appendWork(steps []infer.Step, activity infer.Activity, cpu time.Duration) []infer.Step {
	switch n := len(steps); {
	case cpu == 0:
		return steps
	case n > 0 && steps[n-1].Activity == activity:
		steps[n-1].Took += cpu
		return steps
	}
	return append(steps, infer.Step{Activity: activity, Took: cpu})
}
