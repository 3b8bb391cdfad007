package tune

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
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
func (t *tuner) replicas(scope Scope) (each answer, replicas int, whyNot string) {
	if _, ok := t.scaled(1); !ok {
		return each, 0, "The trace is too long to share out, so replicas were not counted."
	}
	fewest := t.fewestReplicas(scope)
	most := min(max(t.seen.Requests.Offered/fewestRequests, 4*fewest), maxReplicas)

	// What the lightest share cannot meet needs no search for each heavier one,
	// but for one more in case that was bad luck.
	steady := stretched(t.s, float64(most*steadyRequests)/float64(t.seen.Requests.Offered))
	if faults := t.newSearch(steady, t.share(most), scope).unavoidable(); faults != nil {
		whyNot, most = sentence("even with %d replicas, %s", most, clauses(faults)), fewest
	}

	counts := 0
	enough := func(n int) bool {
		counts++
		a := t.solve(t.s, t.share(n), scope)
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

// fewestReplicas is a bound from the machine's cores, and from the one core that
// a loop has for the tasks that must stay on it.
func (t *tuner) fewestReplicas(scope Scope) int {
	fewest := max(2, t.leastDemand().Replicas(capacity(t.s)))
	if !scope.Placement {
		lean := t.s.Clone()
		lean.Pool.Batch = max(lean.Pool.Batch, largestBatch)
		fewest = max(fewest, int(t.demandOf(lean, t.full).Loop)+1)
	}
	return min(fewest, maxReplicas)
}

// unavoidable is what still goes wrong at best, with workers to spare. It is for a
// light load, under which spare workers are idle and so do no harm.
func (s *search) unavoidable() (faults []string) {
	noPool, pooled := s.starts()
	if !s.sizeFixed {
		pooled.size = min(2*s.fewestWorkers(pooled, pooled)+s.base.Cores(), scenario.MaxWorkers)
	}
	best := s.descend(pooled)
	if !s.passes(best) && !s.uses(noPool, engine.Pool) {
		best = s.prefer(best, s.descend(noPool))
	}
	_, faults = s.failure(best)
	return faults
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
