package watch

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// A requestEdge is a request's start or its end: an instant at which it had the loop.
type requestEdge struct {
	at      time.Duration
	request int32
	end     bool
}

// blame shares the stalls among the requests, for want of a profile. Edges cut a
// stall into pieces. Most handlers answer as soon as their work is done, so a
// piece goes to the request that ends it, or else to the one that began it.
func (l loggedLoop) blame(requests []logged) {
	edges := make([]requestEdge, 0, 2*len(requests))
	for i, req := range requests {
		edges = append(edges, requestEdge{req.start, int32(i), false}, requestEdge{req.start + req.took, int32(i), true})
	}
	slices.SortStableFunc(edges, func(a, b requestEdge) int { return cmp.Compare(a.at, b.at) })

	for _, stall := range l.stalls {
		// The hold began at some time in the interval before the heartbeat was due.
		since := requestEdge{at: stall.from - engine.LagInterval/2, end: true}
		for ; len(edges) > 0 && edges[0].at <= stall.to; edges = edges[1:] {
			next := edges[0]
			if next.at > stall.from {
				charge(requests, since, next)
			}
			if next.at > stall.from-engine.LagInterval {
				since = next
			}
		}
		charge(requests, since, requestEdge{at: stall.to})
	}
}

func charge(requests []logged, from, to requestEdge) {
	switch {
	case to.end:
		requests[to.request].loop += to.at - from.at
	case !from.end:
		requests[from.request].loop += to.at - from.at
	}
}
