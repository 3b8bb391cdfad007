package account

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
)

// routeRounds is how often the routes' factors are improved. Each round tells them further apart.
const routeRounds = 12

// A placedSpell is a spell of the process with that index.
type placedSpell struct {
	timeline.Spell
	place int32
}

// A sharing divides an amount of one loop's time among the requests that were open. The
// amount is known for each spell, and not for each request.
type sharing struct {
	edges    []time.Duration // of the bins
	measured []float64       // the amount in each
	claims   []claim
}

// A claim is a request's part of the amount, which is taken to be spread evenly over a period.
type claim struct {
	period
	request        *logged
	first, last    int // its bins
	estimate, most float64
	held           time.Duration // is the request's beside its share
}

// sharings has one for each process, by its index, with the spells of the time of the traffic.
func (r *requestLog) sharings(amount func(timeline.Spell) time.Duration) map[int32]*sharing {
	loops := map[int32]*sharing{}
	traffic := r.traffic()
	for _, spell := range r.spells {
		if spell.To < traffic.from || spell.From > traffic.to {
			continue
		}
		if loops[spell.place] == nil {
			loops[spell.place] = &sharing{edges: []time.Duration{spell.From}}
		}
		loops[spell.place].addBin(spell.From, 0)
		loops[spell.place].addBin(spell.To, amount(spell.Spell))
	}
	return loops
}

func (s *sharing) addBin(to, amount time.Duration) {
	if to > s.edges[len(s.edges)-1] {
		s.edges = append(s.edges, to)
		s.measured = append(s.measured, float64(amount))
	}
}

// deduct takes out a period that is known to be no request's. Its time may be known only roughly, so the next bins make up what its own lack.
func (s *sharing) deduct(p period) {
	const farthest = 50 * time.Millisecond
	afterFirst, _ := slices.BinarySearch(s.edges, p.from+1)
	var owed float64
	for bin := max(afterFirst-1, 0); bin < len(s.measured) && s.edges[bin] < p.to+farthest; bin++ {
		owed += float64(max(0, min(p.to, s.edges[bin+1])-max(p.from, s.edges[bin])))
		taken := min(owed, s.measured[bin])
		s.measured[bin] -= taken
		owed -= taken
	}
}

// addClaim leaves out one that is not wholly within the bins.
func (s *sharing) addClaim(c claim) {
	afterFirst, _ := slices.BinarySearch(s.edges, c.from+1)
	afterLast, _ := slices.BinarySearch(s.edges, c.to)
	if afterFirst > 0 && afterLast < len(s.edges) && c.from < c.to {
		c.first, c.last = afterFirst-1, afterLast-1
		s.claims = append(s.claims, c)
	}
}

// shareOut corrects the claims' estimates route by route, and then returns each claim's share.
func (s *sharing) shareOut() []float64 {
	if len(s.claims) == 0 {
		return nil
	}
	for range routeRounds {
		var shared, estimated [firstUnrouted]float64
		for i, share := range s.shares() {
			c := s.claims[i]
			shared[c.request.task] += min(share, c.most)
			estimated[c.request.task] += c.estimate
		}
		for i, c := range s.claims {
			s.claims[i].estimate *= shared[c.request.task] / max(estimated[c.request.task], 1)
		}
	}
	return s.shares()
}

// shares divides each bin's amount among the claims, in proportion to their estimates.
func (s *sharing) shares() []float64 {
	ratios := make([]float64, len(s.measured))
	before := make([]float64, len(s.edges)) // the integral of the ratios, up to each edge
	for bin, estimated := range s.estimated() {
		ratios[bin] = s.measured[bin] / max(estimated, float64(time.Microsecond))
		before[bin+1] = before[bin] + ratios[bin]*s.width(bin)
	}
	integral := func(bin int, to time.Duration) float64 { return before[bin] + ratios[bin]*float64(to-s.edges[bin]) }
	shares := make([]float64, len(s.claims))
	for i, c := range s.claims {
		shares[i] = c.rate() * (integral(c.last, c.to) - integral(c.first, c.from))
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
		change(c.first, c.from, c.rate())
		change(c.last, c.to, -c.rate())
	}
	rate := 0.0
	for bin := range amounts {
		rate += rateChanges[bin]
		amounts[bin] += rate * s.width(bin)
	}
	return amounts
}

func (s *sharing) width(bin int) float64 { return float64(s.edges[bin+1] - s.edges[bin]) }

func (c claim) rate() float64 { return c.estimate / float64(c.to-c.from) }
