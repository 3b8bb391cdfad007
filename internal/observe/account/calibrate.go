package account

import (
	"slices"
	"sort"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
)

// mostFactor is how many times its example's work a request may be given. Any more is likely to be a timer's.
const mostFactor = 3.0

// calibrate corrects the work of the requests that were not followed. Each has the steps of an example,
// which may be from a cold start. What the loop did for all of them together is known for every spell,
// so that is shared among those that were open: first by route, and then by request.
func (r *requestLog) calibrate() {
	loops := r.sharings(func(s timeline.Spell) time.Duration { return s.Unfollowed })
	holds := r.holders()
	for i := range r.requests {
		req := &r.requests[i]
		switch loop := loops[req.place]; {
		case loop == nil:
		case req.isLent:
			var held time.Duration
			for _, hold := range holds[i] {
				loop.deduct(period{hold.To - hold.Work, hold.To})
				held += hold.Work
			}
			loop.addClaim(claimToWork(req, held))
		case req.inSpell:
			loop.deduct(req.period())
		}
	}
	for _, loop := range loops {
		for i, share := range loop.shareOut() {
			if c := loop.claims[i]; !c.request.wasDropped { // whose work until then is in no spell
				c.request.setWork(c.held+time.Duration(min(max(share, c.estimate/mostFactor), c.most)), c.request.took)
			}
		}
	}
}

// An adoptedHold is one that its samples showed to be a route's.
type adoptedHold struct {
	timeline.UnownedHold
	task  int
	place int32
}

// holders gives each such hold to the first of its route's requests to end after it. It returns them by the request's index.
func (r *requestLog) holders() map[int][]adoptedHold {
	const before, searched = 50, 500 // requests are only nearly in the order of their ends
	holds := map[int][]adoptedHold{}
	for _, hold := range r.adopted {
		middle := (hold.From + hold.To) / 2
		first := sort.Search(len(r.requests), func(i int) bool { return r.requests[i].period().to > middle })
		first = max(0, first-before)
		isHolder := func(req logged) bool {
			return req.isLent && req.task == hold.task && req.place == hold.place && req.served().from <= hold.From+engine.LagInterval && req.period().to > middle
		}
		if i := slices.IndexFunc(r.requests[first:min(first+searched, len(r.requests))], isHolder); i >= 0 {
			holds[first+i] = append(holds[first+i], hold)
		}
	}
	return holds
}

// claimToWork is for the rest of a request's work, beside the time for which it is known to have held the loop.
func claimToWork(req *logged, held time.Duration) claim {
	c := claim{period: req.served(), request: req, held: held}
	if work := req.work(); work > 0 {
		c.estimate, c.most = float64(max(work-held, min(work, engine.LagInterval))), mostFactor*float64(work)
	} else { // it has no example, but its work must not go to the others
		c.most = float64(max(0, c.to-c.from-held))
		c.estimate = c.most / 2
	}
	return c
}
