package account

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// mostDisplaced is how long one call may keep the loop from its core: a usual time slice of Linux's.
const mostDisplaced = 3 * time.Millisecond

// chargeNeighbours adds to each reply the time for which its server had the loop's core.
//
// A call wakes a database on the same machine, and Linux often runs that on the core of the loop that woke
// it. The loop then waits for that core, to go on or to wake, and that time is in no wait and no work. The model has
// no other programs, so it would otherwise leave that time out. Calls side by side take far more of it than calls in a row.
func (r *requestLog) chargeNeighbours(machine report.Machine, workersAsleep float64) {
	loops := r.sharings(func(s timeline.Spell) time.Duration { return s.AwaitingCore })
	spareCores := min(float64(machine.Cores), cmp.Or(machine.Quota, float64(machine.Cores))) - float64(r.processes())
	for place, loop := range loops {
		r.dropOwnCrowding(loop, spareCores, workersAsleep)
		for i := range r.requests {
			if req := &r.requests[i]; req.place == place {
				for _, c := range claimsOfReplies(req) {
					loop.addClaim(c)
				}
			}
		}
		displaced := map[*logged]time.Duration{}
		for i, share := range loop.shareOut() {
			c := loop.claims[i]
			displaced[c.request] += time.Duration(min(share, c.most))
		}
		for req, total := range displaced {
			req.setDisplaced(total, req.took)
		}
	}
}

// claimsOfReplies has one for each stretch in which a request read replies. It has none for a long
// wait between those, as for a hash on another thread, in which only others' calls can have taken the core.
func claimsOfReplies(req *logged) (claims []claim) {
	const longWait = 50 * time.Millisecond
	served := req.served()
	present := claim{period: served, request: req}
	for _, step := range req.steps {
		switch {
		case step.Kind == infer.Driver:
			present.estimate += float64(mostDisplaced)
			present.most = present.estimate
		case !step.OnLoop() && step.Took >= longWait:
			began := min(req.start+step.Began, served.to)
			present.to = max(began, present.from)
			claims = append(claims, present)
			// Its times may be an example's, so some of its own is always left.
			present = claim{period: period{min(began+step.Took, served.to-mostDisplaced), served.to}, request: req}
		}
	}
	return slices.DeleteFunc(append(claims, present), func(c claim) bool { return c.most == 0 })
}

// dropOwnCrowding empties the bins in which the service's own threads were more than the cores that its loops
// leave. The model has those threads, and makes the loop wait for them by itself.
func (r *requestLog) dropOwnCrowding(loop *sharing, spareCores, workersAsleep float64) {
	const margin = 0.1
	threads := sharing{edges: loop.edges, measured: loop.measured}
	for _, req := range r.requests {
		for p, awake := range req.onThreads(workersAsleep) {
			p = period{max(p.from, loop.edges[0]), min(p.to, loop.edges[len(loop.edges)-1])}
			threads.addClaim(claim{period: p, estimate: awake * float64(p.to-p.from)})
		}
	}
	for bin, busy := range threads.estimated() {
		if busy/loop.width(bin) > spareCores+margin {
			loop.measured[bin] = 0
		}
	}
}

// neighboursNote says how much chargeNeighbours has added, if that matters.
func (r *requestLog) neighboursNote() []string {
	const leastShare = 0.05
	var displaced, held time.Duration
	for _, req := range r.requests {
		displaced += req.displaced
		held += req.hold()
	}
	share := float64(displaced) / float64(max(held, 1))
	if share < leastShare {
		return nil
	}
	return []string{"Another program, such as a database on the same machine, had the loop's core for " + format.Percent(share) +
		" of the time that requests held the loop. That is saved in the stages that read replies, so the scenario is of a machine that is as crowded."}
}
