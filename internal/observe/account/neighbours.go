package account

import (
	"cmp"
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
// it. The reply is then there as soon as the loop goes on, so the time is in no wait and no work, though it held
// the loop. The model has no other programs, so it would otherwise leave that time out.
func (r *requestLog) chargeNeighbours(machine report.Machine) {
	loops := r.sharings(func(s timeline.Spell) time.Duration { return s.Displaced })
	spareCores := min(float64(machine.Cores), cmp.Or(machine.Quota, float64(machine.Cores))) - float64(r.processes())
	for place, loop := range loops {
		r.dropOwnCrowding(loop, spareCores)
		for i := range r.requests {
			if req := &r.requests[i]; req.place == place && req.replies() > 0 {
				most := float64(req.replies()) * float64(mostDisplaced)
				loop.addClaim(claim{period: req.served(), request: req, estimate: most, most: most})
			}
		}
		for i, share := range loop.shares() {
			c := loop.claims[i]
			c.request.setDisplaced(time.Duration(min(share, c.most)), c.request.took)
		}
	}
}

// dropOwnCrowding empties the bins in which the service's own threads were more than the cores that its loops
// leave. The model has those threads, and makes the loop wait for them by itself.
func (r *requestLog) dropOwnCrowding(loop *sharing, spareCores float64) {
	const margin = 0.1
	threads := sharing{edges: loop.edges, measured: loop.measured}
	for _, req := range r.requests {
		for _, step := range req.steps {
			if step.Kind == infer.Worker || step.Kind == infer.Spawn || step.Kind == infer.Compute {
				from := max(req.start+step.Began, loop.edges[0])
				to := min(req.start+step.Began+step.Took, loop.edges[len(loop.edges)-1])
				threads.addClaim(claim{period: period{from, to}, estimate: float64(to - from)})
			}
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
