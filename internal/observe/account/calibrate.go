package account

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
)

const (
	// routeRounds is how often the routes' factors are improved. Each round tells them further apart.
	routeRounds = 12
	// mostFactor is how many times its example's work a request may be given. Any more is likely to be a timer's.
	mostFactor = 3.0
)

// A placedSpell is a spell of the process with that index.
type placedSpell struct {
	timeline.Spell
	place int32
}

// calibrate corrects the work of the requests that were not followed. Each has the steps of an example,
// which may be from a cold start. What the loop did for all of them together is known for every spell,
// so that is shared among those that were open: first by route, and then by request.
func (r *requestLog) calibrate() {
	loops := map[int32]*sharing{}
	traffic := r.traffic()
	for _, spell := range r.spells {
		if spell.To < traffic.from || spell.From > traffic.to {
			continue
		}
		if loops[spell.place] == nil {
			loops[spell.place] = &sharing{edges: []time.Duration{spell.From}}
		}
		loops[spell.place].addSpell(spell.Spell)
	}
	for i := range r.requests {
		if req := &r.requests[i]; req.isLent && loops[req.place] != nil {
			loops[req.place].addRequest(req)
		}
	}
	for _, loop := range loops {
		if len(loop.claims) > 0 {
			loop.shareOut()
		}
	}
}

// A sharing is one loop's time, cut into bins, and the requests that its work is shared among.
type sharing struct {
	edges    []time.Duration // of the bins
	measured []float64       // the work in each
	claims   []claim
}

// A claim is a request's work, which is taken to be spread evenly over its time.
type claim struct {
	*logged
	first, last    int // its bins
	estimate, most float64
}

func (s *sharing) addSpell(spell timeline.Spell) {
	addBin := func(to, work time.Duration) {
		if to > s.edges[len(s.edges)-1] {
			s.edges = append(s.edges, to)
			s.measured = append(s.measured, float64(work))
		}
	}
	addBin(spell.From, 0)
	addBin(spell.To, spell.Unfollowed)
}

// addRequest leaves out one that is not wholly within the bins.
func (s *sharing) addRequest(req *logged) {
	afterFirst, _ := slices.BinarySearch(s.edges, req.start+1)
	afterLast, _ := slices.BinarySearch(s.edges, req.start+req.took)
	if afterFirst == 0 || afterLast == len(s.edges) || req.took <= 0 {
		return
	}
	estimate, most := float64(req.work()), mostFactor*float64(req.work())
	if estimate == 0 { // it has no example, but its work must not go to the others
		estimate, most = float64(req.took)/2, float64(req.took)
	}
	s.claims = append(s.claims, claim{req, afterFirst - 1, afterLast - 1, estimate, most})
}

func (s *sharing) shareOut() {
	for range routeRounds {
		var shared, estimated [firstUnrouted]float64
		for i, share := range s.shares() {
			c := s.claims[i]
			shared[c.task] += min(share, c.most)
			estimated[c.task] += c.estimate
		}
		for i, c := range s.claims {
			s.claims[i].estimate *= shared[c.task] / max(estimated[c.task], 1)
		}
	}
	for i, share := range s.shares() {
		if c := s.claims[i]; !c.wasDropped { // whose work until then is in no spell
			c.setWork(time.Duration(min(max(share, c.estimate/mostFactor), c.most)), c.took)
		}
	}
}

// shares divides each bin's work among the claims, in proportion to their estimates.
func (s *sharing) shares() []float64 {
	ratios := make([]float64, len(s.measured))
	before := make([]float64, len(s.edges)) // the integral of the ratios, up to each edge
	for bin, estimated := range s.estimated() {
		ratios[bin] = s.measured[bin] / max(estimated, float64(time.Microsecond))
		before[bin+1] = before[bin] + ratios[bin]*float64(s.edges[bin+1]-s.edges[bin])
	}
	integral := func(bin int, to time.Duration) float64 { return before[bin] + ratios[bin]*float64(to-s.edges[bin]) }
	shares := make([]float64, len(s.claims))
	for i, c := range s.claims {
		shares[i] = c.estimate * (integral(c.last, c.start+c.took) - integral(c.first, c.start)) / float64(c.took)
	}
	return shares
}

// estimated is how much of the claims' estimates falls in each bin.
func (s *sharing) estimated() []float64 {
	amounts := make([]float64, len(s.measured))
	rateChanges := make([]float64, len(s.edges)) // at each edge
	change := func(bin int, at time.Duration, by float64) {
		amounts[bin] += by * float64(s.edges[bin+1]-at)
		rateChanges[bin+1] += by
	}
	for _, c := range s.claims {
		change(c.first, c.start, c.estimate/float64(c.took))
		change(c.last, c.start+c.took, -c.estimate/float64(c.took))
	}
	rate := 0.0
	for bin := range amounts {
		rate += rateChanges[bin]
		amounts[bin] += rate * float64(s.edges[bin+1]-s.edges[bin])
	}
	return amounts
}
