package account

import (
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
)

// mostFactor is how many times its example's work a request may be given. Any more is likely to be a timer's.
const mostFactor = 3.0

// calibrate corrects the work of the requests that were not followed. Each has the steps of an example,
// which may be from a cold start. What the loop did for all of them together is known for every spell,
// so that is shared among those that were open: first by route, and then by request.
func (r *requestLog) calibrate() {
	loops := r.sharings(func(s timeline.Spell) time.Duration { return s.Unfollowed })
	for i := range r.requests {
		switch req := &r.requests[i]; {
		case loops[req.place] == nil:
		case req.isLent:
			loops[req.place].addClaim(claimToWork(req))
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

func claimToWork(req *logged) claim {
	c := claim{period: req.period(), request: req, estimate: float64(req.work()), most: mostFactor * float64(req.work())}
	if c.estimate == 0 { // it has no example, but its work must not go to the others
		c.estimate, c.most = float64(req.took)/2, float64(req.took)
	}
	return c
}
