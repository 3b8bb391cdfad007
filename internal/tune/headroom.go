package tune

import "math"

const (
	// mostRequests bounds the runs that raise the traffic.
	mostRequests = 500_000
	// headroomWithin is how closely headroom is found.
	headroomWithin = 1.03
)

// Headroom is the most traffic that some settings still meet the SLO under.
type Headroom struct {
	Rate      float64 `json:"rate"` // requests a second
	Factor    float64 `json:"factor"`
	AtLeast   bool    `json:"at_least"` // the search stopped here, and they still passed
	Confirmed []int   `json:"confirmed_seeds"`
}

// headroom is nil for traffic that has no rate to raise.
func (t *tuner) headroom(a answer) *Headroom {
	if _, ok := t.scaled(1); !ok || t.full.closed(t.s) || isBatch(t.full.trace) {
		return nil
	}
	s := a.scenario(a.point)
	failing := func(factor float64, seeds ...int) []int {
		ld, _ := t.scaled(factor)
		return t.failing(s, ld, seeds)
	}
	rate := t.s.Load.Rate
	if t.full.trace != nil {
		rate = float64(t.full.trace.Len) / t.span.Seconds()
	}
	limit := hundredths(max(2, mostRequests/float64(t.seen.Requests.Offered)))
	found := func(factor float64, confirmed []int) *Headroom {
		return &Headroom{hundredths(rate * factor), factor, factor == limit, confirmed}
	}

	// One seed is enough to bisect on. The others only check its answer, and one
	// that refutes it takes its place.
	seeds, guide := a.seeds[:searchSeeds:searchSeeds], a.seeds[0]
	passes := func(factor float64) bool { return failing(factor, guide) == nil }
	low, high := 1.0, 2.0
	for low < limit && passes(high) {
		low, high = high, min(2*high, limit)
	}
	for range maxRounds {
		if low = bisect(low, high, passes); low == 1 {
			break
		}
		refuting := failing(low, seeds...)
		if refuting == nil {
			fresh := a.draw(confirmSeeds)
			if refuting = failing(low, fresh...); refuting == nil {
				return found(low, fresh)
			}
			seeds = append(seeds, refuting...)
		}
		guide = refuting[0]
		// Seeds differ little, so the new answer is not far below.
		for stride := headroomWithin; ; stride *= stride {
			if high, low = low, max(1, hundredths(low/stride)); low == 1 || passes(low) {
				break
			}
		}
	}
	return found(1, a.confirmed)
}

// bisect finds the highest factor that passes, given that low does and high does not.
func bisect(low, high float64, passes func(float64) bool) float64 {
	for high > low*headroomWithin {
		if middle := hundredths(math.Sqrt(low * high)); passes(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// hundredths rounds a factor before it is tried, so that what is shown was tried.
func hundredths(x float64) float64 { return math.Round(x*100) / 100 }
