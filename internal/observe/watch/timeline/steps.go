package timeline

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// steps lays a request out as the model runs one: its visits, and between those its
// calls, in groups that start together.
func (t *Timeline) steps(r *request, calls []*call) []infer.Step {
	var steps []infer.Step
	next := 0
	visitUntil := func(until time.Duration) {
		for ; next < len(r.visits) && r.visits[next].from <= until; next++ {
			// A visit is replayed whole, so a connection is given back at its nearer end.
			v := &r.visits[next]
			middle := v.from + v.length()/2
			release(steps, calls, period{v.from, middle})
			steps = t.appendVisit(steps, r, next)
			release(steps, calls, period{middle, v.to})
		}
	}
	for rest := slices.DeleteFunc(slices.Clone(calls), r.isPause); len(rest) > 0; {
		visitUntil(max(rest[0].from, rest[0].began-1))
		n := 1
		for end := rest[0].to; n < len(rest) && rest[n].from < end; n++ {
			end = max(end, rest[n].to)
		}
		steps, rest = appendGroup(steps, rest[:n]), rest[n:]
	}
	visitUntil(r.visits[len(r.visits)-1].from)
	return steps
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

func (t *Timeline) appendVisit(steps []infer.Step, r *request, index int) []infer.Step {
	v := &r.visits[index]
	driver, own := v.driver, v.own
	laterPiece := v.call != nil && v.call.first != v
	if v.call != nil && v.call.last != v && own < max(driver, time.Millisecond) {
		driver, own = driver+own, 0 // a stream's own ticks, before the application has its reply
	}
	// A socket is read many times in one turn, for as long as it has more.
	if n := len(steps); n > 0 && steps[n-1].OnLoop() && !r.inList(v.from) {
		steps[n-1].Yields = v.kind == kindImmediate || laterPiece && v.from > r.visits[index-1].to+awake
	}
	parsing := infer.Activity{Kind: infer.Driver, Target: t.peer(v.peer).name}
	if v.call != nil {
		parsing.Target = v.call.Target
	} else if l := r.awaitedLease(v); l != nil {
		parsing.Target = t.all[l.pool].Name
	}
	return r.appendOwn(appendWork(steps, parsing, driver+v.scavenged), v, own)
}

func appendWork(steps []infer.Step, activity infer.Activity, cpu time.Duration) []infer.Step {
	switch n := len(steps); {
	case cpu == 0 && n > 0, cpu == 0 && activity.Kind == infer.Driver:
		return steps
	case n > 0 && steps[n-1].Activity == activity && !steps[n-1].Yields && !steps[n-1].Releases:
		steps[n-1].Took += cpu
		return steps
	}
	return append(steps, infer.Step{Activity: activity, Took: cpu})
}

// A chain is calls of a group that followed one another.
type chain struct {
	steps []infer.Step // one for each activity
	end   time.Duration
}

// appendGroup lays out calls that overlap. The model starts them all at once, so those
// that followed one another become one longer call. If they were of different kinds,
// each still takes its own place, and a plain wait beside them stands for their sum.
func appendGroup(steps []infer.Step, group []*call) []infer.Step {
	var chains []*chain
	for _, c := range group {
		var ch *chain
		for _, other := range chains {
			if other.end <= c.from && (ch == nil || other.end > ch.end) {
				ch = other
			}
		}
		if ch == nil {
			ch = new(chain)
			chains = append(chains, ch)
		}
		ch.end = c.to
		if i := slices.IndexFunc(ch.steps, func(s infer.Step) bool { return s.Activity == c.Activity }); i >= 0 {
			lengthen(&ch.steps[i], c.Step)
		} else {
			ch.steps = append(ch.steps, c.Step)
		}
	}

	first := len(steps)
	for _, ch := range chains {
		steps = append(steps, ch.steps...)
		if len(ch.steps) > 1 {
			sum := infer.Step{Activity: infer.Activity{Kind: infer.Wait}}
			for _, s := range ch.steps {
				lengthen(&sum, s)
			}
			steps = append(steps, sum)
		}
	}
	for i := first + 1; i < len(steps); i++ {
		steps[i].Parallel = true
	}
	return steps
}

func lengthen(s *infer.Step, by infer.Step) { s.Took, s.Unsure = s.Took+by.Took, s.Unsure+by.Unsure }
