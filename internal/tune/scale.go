package tune

import (
	"math"
	"time"

	"github.com/tuneloop/tuneloop/internal/runner"
)

const (
	maxReplicas = 1024
	// fewestRequests is the least that one replica's run must have for its p99 to
	// mean anything.
	fewestRequests = 30
	// mostRequests bounds the runs that look for headroom.
	mostRequests = 500_000
	// longestRun bounds those that check a number of replicas.
	longestRun = time.Hour
	// headroomWithin is how closely headroom is found.
	headroomWithin = 1.03
)

// Headroom is the most traffic that some settings still meet the SLO under.
type Headroom struct {
	Rate    float64 `json:"rate"` // requests a second
	Factor  float64 `json:"factor"`
	AtLeast bool    `json:"at_least"` // the search stopped here, and they still passed
}

// headroom is nil for traffic that has no rate to raise.
func (t *tuner) headroom(a answer) *Headroom {
	if _, ok := t.scaled(1); !ok || t.full.closed(t.s) || isBatch(t.full.trace) {
		return nil
	}
	s := a.scenario(a.point)
	passes := func(factor float64) bool {
		ld, _ := t.scaled(factor)
		// Most tries fail, and one seed is enough to show it.
		return t.failing(s, ld, a.seeds[:1]) == nil && t.failing(s, ld, a.seeds[1:searchSeeds]) == nil
	}
	limit := max(2, mostRequests/float64(t.seen.Requests.Offered))
	low, high := 1.0, 2.0
	for low < limit && passes(high) {
		low, high = high, min(2*high, limit)
	}
	for high > low*headroomWithin {
		if middle := math.Sqrt(low * high); passes(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	rate := t.s.Load.Rate
	if t.full.trace != nil {
		rate = float64(t.full.trace.Len) / t.span.Seconds()
	}
	return &Headroom{Rate: math.Floor(rate*low*100) / 100, Factor: math.Floor(low*100) / 100, AtLeast: low >= limit}
}

// holdsLonger runs one of n replicas until it has seen as many requests as the
// whole. In its own short run, a rare slow task may simply never come.
func (t *tuner) holdsLonger(a answer, n int) bool {
	if a.load.trace != nil {
		return true
	}
	s := a.scenario(a.point)
	s.Load.Duration = max(s.Load.Duration, min(s.Load.Duration*time.Duration(n), longestRun))
	return t.failing(s, a.load, a.confirmed) == nil
}

// replicas finds the fewest processes that can share the traffic, and the answer
// for each. It returns 0 if no number can.
func (t *tuner) replicas() (each answer, replicas int) {
	need := t.demandOf(t.s, t.full).Cores() / runner.Virtual.Machine(t.s).Capacity()
	fewest := max(2, int(need)+1)
	most := min(max(t.seen.Requests.Offered/fewestRequests, 2*fewest), maxReplicas)
	enough := func(n int) bool {
		ld, ok := t.scaled(1 / float64(n))
		if !ok {
			return false
		}
		a := t.solve(ld, t.options.Placement)
		if !a.passed || !t.holdsLonger(a, n) {
			return false
		}
		each, replicas = a, n
		return true
	}
	// Gallop upward, since the answer is usually near the bound; then bisect.
	tooFew := fewest - 1
	for stride := 1; tooFew < most && !enough(min(tooFew+stride, most)); stride *= 2 {
		tooFew = min(tooFew+stride, most)
	}
	for replicas > tooFew+1 {
		if middle := (tooFew + replicas) / 2; !enough(middle) {
			tooFew = middle
		}
	}
	return each, replicas
}
