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
	held := r.holders()
	for i := range r.requests {
		switch req := &r.requests[i]; {
		case loops[req.place] == nil:
		case req.isLent:
			loops[req.place].addClaim(claimToWork(req, held[i]))
		case req.inSpell:
			loops[req.place].deduct(req.period())
		}
	}
	for _, loop := range loops {
		for i, share := range loop.shareOut() {
			if c := loop.claims[i]; !c.request.wasDropped { // whose work until then is in no spell
				c.request.setWork(time.Duration(min(max(share, c.estimate/mostFactor), c.most)), c.request.took)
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

// holders gives each such hold to the first of its route's requests to end after it. It returns their work by the request's index.
func (r *requestLog) holders() map[int]time.Duration {
	const before, searched = 50, 500 // requests are only nearly in the order of their ends
	held := map[int]time.Duration{}
	for _, hold := range r.adopted {
		middle := (hold.From + hold.To) / 2
		first := sort.Search(len(r.requests), func(i int) bool { return r.requests[i].period().to > middle })
		first = max(0, first-before)
		isHolder := func(req logged) bool {
			return req.isLent && req.task == hold.task && req.place == hold.place && req.start <= hold.From+engine.LagInterval && req.period().to > middle
		}
		if i := slices.IndexFunc(r.requests[first:min(first+searched, len(r.requests))], isHolder); i >= 0 {
			held[first+i] += hold.Work
		}
	}
	return held
}

// claimToWork takes how long the request is known to have held the loop, which its example may not have.
func claimToWork(req *logged, held time.Duration) claim {
	c := claim{period: req.period(), request: req, estimate: float64(req.work()), most: mostFactor * float64(req.work())}
	if held > req.work() {
		c.estimate = float64(held)
		c.most += c.estimate
	}
	if c.estimate == 0 { // it has no example, but its work must not go to the others
		c.estimate, c.most = float64(req.took)/2, float64(req.took)
	}
	return c
}
