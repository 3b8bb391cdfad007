package tune

import (
	"math"
	"slices"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const (
	// mostRequests bounds the runs that raise the traffic.
	mostRequests = 500_000
	// headroomWithin is how closely headroom is found.
	headroomWithin = 1.05
	// headroomSeeds is how many fresh seeds a figure is confirmed on, and headroomMargin
	// how many standard deviations it must leave among them.
	headroomSeeds, headroomMargin = 8, 3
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
	if !a.load.hasRate(t.s) {
		return nil
	}
	rate := rateOf(t.s)
	if t.full.trace != nil || slices.ContainsFunc(t.s.Tasks, func(task scenario.Task) bool { return task.Background }) {
		rate = float64(t.seen.Requests.Offered) / t.seen.Arrivals().Seconds()
	}
	least := a.load.factor
	limit := hundredths(max(2*least, mostRequests/float64(t.seen.Requests.Offered)))
	found := func(factor float64, confirmed []int) *Headroom {
		return &Headroom{hundredths(rate * factor), factor, factor == limit, confirmed}
	}

	// The seed that came nearest to failing is enough to bisect on.
	guide := a.tightest(a.point, slices.Concat(a.seeds, a.confirmed))
	passes := func(factor float64) bool {
		return t.judge(a.Scenario, t.full.times(factor), guide, untilHopeless).passes()
	}
	low, high := least, min(1.5*least, limit)
	for low < limit && passes(high) {
		low, high = high, min(1.5*high, limit)
	}
	// It passes only just, unless the search was stopped, so others are sure to refute it.
	factor, stride := bisect(low, high, passes), headroomWithin*headroomWithin
	if factor < limit {
		factor = hundredths(factor / stride)
	}
	for factor >= least*headroomWithin && t.Err() == nil {
		if fresh, holds := t.holdsAt(a, factor); holds {
			return found(factor, fresh)
		}
		stride *= headroomWithin
		factor = hundredths(max(factor/stride, math.Sqrt(factor*least)))
	}
	return found(least, a.confirmed)
}

// holdsAt runs an answer at a multiple of the traffic, on fresh seeds.
func (t *tuner) holdsAt(a answer, factor float64) (fresh []int, holds bool) {
	var judgements []judgement
	ld := t.full.times(factor)
	for wanted := headroomSeeds; len(fresh) < wanted; {
		seeds := a.draw(confirmSeeds)
		some, pass := t.judgeAll(a.Scenario, ld, seeds)
		fresh, judgements = append(fresh, seeds...), append(judgements, some...)
		if !pass || margin(judgements) < thinMargin {
			return nil, false
		}
		if len(fresh) == headroomSeeds && margin(judgements) >= headroomMargin && a.nearEdge(a.point, ld, seeds, judgements) {
			wanted = a.mostSeeds(a.point, ld)
		}
	}
	return fresh, margin(judgements) >= headroomMargin
}

// tightness is that of the goal which came nearest to its limit.
func (r judgement) tightness() float64 {
	most := math.Inf(-1)
	for _, goal := range r.goals {
		most = max(most, goal.Tightness())
	}
	return most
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
