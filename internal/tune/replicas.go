package tune

import (
	"time"

	"github.com/tuneloop/tuneloop/internal/scenario"
)

const (
	maxReplicas = 1024
	// maxCounts is how many numbers of replicas get a search.
	maxCounts = 16
	// fewestRequests is the least that one replica's run must have for its p99 to
	// mean anything, and steadyRequests is enough that a few slow ones do not set it.
	fewestRequests, steadyRequests = 30, 1000
	// longestRun bounds the runs that are stretched to have more requests.
	longestRun = time.Hour
)

// replicas finds the fewest processes that can share the traffic, and the answer
// for each. If no number can it returns 0, and why not, if it knows.
func (t *tuner) replicas() (each answer, replicas int, whyNot string) {
	if _, ok := t.scaled(1); !ok {
		return each, 0, "The trace is too long to share out, so replicas were not counted."
	}
	fewest := min(max(2, t.leastDemand().Replicas(capacity(t.s))), maxReplicas)
	most := min(max(t.seen.Requests.Offered/fewestRequests, 2*fewest), maxReplicas)

	// What the lightest share cannot meet needs no search for each heavier one,
	// but for one more in case that was bad luck.
	steady := stretched(t.s, float64(most*steadyRequests)/float64(t.seen.Requests.Offered))
	if lightest := t.solve(steady, t.share(most), t.Scope); !lightest.passed {
		_, faults := lightest.failure(lightest.point)
		whyNot, most = sentence("even with 1/%d of the traffic, %s", most, clauses(faults)), fewest
	}

	counts := 0
	enough := func(n int) bool {
		counts++
		a := t.solve(t.s, t.share(n), t.Scope)
		if !a.passed || !t.holdsLonger(a, n) {
			return false
		}
		each, replicas, whyNot = a, n, ""
		return true
	}
	// Gallop upward, since the answer is usually near the bound; then bisect.
	tooFew := fewest - 1
	for stride := 1; tooFew < most && !enough(min(tooFew+stride, most)); stride *= 2 {
		tooFew = min(tooFew+stride, most)
	}
	for replicas > tooFew+1 && counts < maxCounts {
		if middle := (tooFew + replicas) / 2; !enough(middle) {
			tooFew = middle
		}
	}
	return each, replicas, whyNot
}

// share is the traffic of one of n replicas.
func (t *tuner) share(n int) load {
	ld, _ := t.scaled(1 / float64(n))
	return ld
}

// holdsLonger runs one of n replicas until it has seen as many requests as the
// whole. In its own short run, a rare slow task may simply never come.
func (t *tuner) holdsLonger(a answer, n int) bool {
	return a.load.trace != nil || t.failing(stretched(a.scenario(a.point), float64(n)), a.load, a.confirmed) == nil
}

// stretched is s with generated traffic that goes on that many times as long, and
// its steps as much later.
func stretched(s *scenario.Scenario, times float64) *scenario.Scenario {
	if times = min(times, float64(longestRun)/float64(s.Load.Duration)); times <= 1 || s.Load.Trace != "" {
		return s
	}
	s = s.Clone()
	s.Load.Duration = time.Duration(times * float64(s.Load.Duration))
	for i, step := range s.Steps {
		s.Steps[i].At = time.Duration(min(times*float64(step.At), float64(scenario.MaxRun)))
	}
	return s
}
