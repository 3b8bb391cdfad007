package tune

import (
	"slices"
	"sort"
	"strconv"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/advise/cure"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// cheapest climbs from p, and then gives back what it can: workers first, and then each
// change. If nothing passes it returns the nearest miss.
func (s *search) cheapest(p point) point {
	if s.scope.takes(scenario.Moving) {
		avoidsPool := func(c cure.Cure) bool { return c.Remedy != scenario.Moving || c.To != engine.Pool }
		if start := s.offThePool(p); start.workers() == 0 {
			if best := s.climb(start, avoidsPool); s.passes(best) {
				return s.leastChange(best)
			}
		}
	}
	p = s.climb(p, func(cure.Cure) bool { return true })
	if !s.passes(p) {
		return p.withoutMoot()
	}
	return s.leastChange(s.fewestWorkers(p))
}

// offThePool is p with all the work that may be chunked taken off the pool.
func (s *search) offThePool(p point) point {
	for work := range p.Work() {
		move := cure.Cure{Remedy: scenario.Moving, Work: work, To: engine.Chunked}
		if work.Run == engine.Pool && work.MayMove(engine.Chunked) && (s.scope.guessItems || !move.AssumesItems()) {
			p, _ = p.with(scenario.Setting{Key: work.Key("run"), Value: engine.Chunked.String()})
		}
	}
	return p
}

// fewestWorkers finds the smallest pool with which other knobs can make p pass.
func (s *search) fewestWorkers(p point) point {
	if p.workers() == 0 || !s.scope.allows(scenario.PoolSize) {
		return p
	}
	keepsSize := func(c cure.Cure) bool { return c.Key != scenario.PoolSize && c.Remedy == scenario.Tuning }
	seekLowest(s.leastWorkers(p), p.workers(), func(size int) bool {
		smaller, _ := p.with(scenario.Setting{Key: scenario.PoolSize, Value: strconv.Itoa(size)})
		smaller = s.climb(smaller, keepsSize)
		enough := s.passes(smaller)
		if enough {
			p = smaller
		}
		return enough
	})
	return p
}

// leastWorkers is a bound from the pool's work, if its batches and overlap were the best.
func (s *search) leastWorkers(p point) int {
	for _, key := range []string{"pool.batch", "pool.tasks_per_worker"} {
		if ladder := p.Ladder(key, true); len(ladder) > 0 && s.scope.allows(key) {
			p, _ = p.with(scenario.Setting{Key: key, Value: ladder[len(ladder)-1]})
		}
	}
	const otherSeeds = 0.9 // may need a little less
	return int(otherSeeds*s.demandOf(p.Scenario, s.load).Workers) + 1
}

// seekLowest tries numbers from low up to below high. The last that it finds enough is the
// lowest that is. It gallops and then bisects, since that is usually near low.
func seekLowest(low, high int, enough func(int) bool) {
	for stride := 1; low < high; stride *= 2 {
		n := min(low+stride-1, high-1)
		if enough(n) {
			sort.Search(n-low, func(i int) bool { return enough(low + i) })
			return
		}
		low = n + 1
	}
}

// leastChange turns each knob back towards the user's value, as far as p still passes.
func (s *search) leastChange(p point) point {
	for _, change := range p.changes {
		back, ok := p.with(p.own(change.Key))
		if !ok || back.workers() > p.workers() || change.Key == scenario.PoolSize && p.workers() > 0 || change.Key == scenario.Processes {
			continue
		}
		values := between(back, change)
		sort.Search(len(values), func(i int) bool {
			nearer, ok := back.with(scenario.Setting{Key: change.Key, Value: values[i]})
			passes := ok && s.passes(nearer)
			if passes {
				p = nearer
			}
			return passes
		})
	}
	return p
}

// between lists a knob's values from the one that it has in p up to a change, without that.
// Connections are counted one by one, since each costs the database.
func between(p point, change scenario.Setting) []string {
	own := p.own(change.Key).Value
	values := []string{own}
	from, _ := strconv.Atoi(own)
	if to, _ := strconv.Atoi(change.Value); p.isConnections(change.Key) && to > from {
		for n := from + 1; n < to; n++ {
			values = append(values, strconv.Itoa(n))
		}
		return values
	}
	for _, up := range []bool{true, false} {
		ladder := p.Ladder(change.Key, up)
		if i := slices.Index(ladder, change.Value); i >= 0 {
			return append(values, ladder[:i]...)
		}
	}
	return values
}
