package tune

import (
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/scenario"
)

// patience is how many larger pools may fail to help before the search stops.
const patience = 2

// fewestWorkers is a bound from the work that must stay on the pool.
func (s *search) fewestWorkers(noPool, pooled point) int {
	lean := func(p point) *scenario.Scenario {
		lean := s.scenario(p)
		if s.searches(poolBatch) {
			lean.Pool.Batch = max(lean.Pool.Batch, largestBatch)
		}
		return lean
	}
	need := s.demandOf(lean(pooled), s.load)
	fewest := need.Workers * 0.9 // other seeds may need a little less
	if noPool != pooled {        // the loop may take up to a core of it
		fewest = min(fewest, s.demandOf(lean(noPool), s.load).Workers+max(0, need.Pool.CPU-1))
	}
	return min(int(fewest)+1, scenario.MaxWorkers)
}

// enough reports whether p passes with that many workers or fewer.
func (s *search) enough(p point, workers int) bool {
	return s.passes(p) && s.cost(p).workers <= workers
}

// countWorkers improves on best by finding the smallest pool that can pass. Too
// large a pool fails too, so it climbs from fewest, in strides that lengthen, and
// then fills in the sizes beside the best one.
func (s *search) countWorkers(best, start point, fewest int) point {
	found := map[int]point{} // the best of each size
	attempt := func(size int) point {
		// What helped the best size so far will probably help this one.
		from := point{size, start.indices}
		if s.uses(best, engine.Pool) && best.indices != from.indices {
			from = s.try(from, point{size, best.indices})
		}
		found[size] = s.descend(from)
		best = s.prefer(best, found[size])
		return found[size]
	}

	var leader point
	for size, futile := fewest, 0; futile <= patience && !s.enough(best, size) && s.err() == nil; {
		p := attempt(size)
		if futile++; size == fewest || s.clearlyBetter(p, leader) {
			futile, leader = 0, p
		}
		if size == scenario.MaxWorkers {
			break
		}
		size = min(size+1+(size-fewest)/2, scenario.MaxWorkers)
	}

	for s.cost(best).workers >= fewest && s.err() == nil {
		below, above := neighbours(found, best.size, fewest)
		switch _, attempted := found[best.size]; {
		case best.size-below > 1:
			attempt((below + best.size) / 2)
		case s.passes(best):
			// A descent can miss what two knobs do together.
			if below < fewest || !s.passes(s.exhaust(found[below])) {
				return best
			}
			best = s.exhaust(found[below])
		case !attempted:
			attempt(best.size)
		case above-best.size > 1:
			attempt((best.size + above) / 2)
		default:
			if best = s.exhaust(best); !s.passes(best) {
				return best
			}
		}
	}
	return best
}

// neighbours are the nearest sizes on either side that need no further attempt.
func neighbours(found map[int]point, size, fewest int) (below, above int) {
	below = fewest - 1
	var larger []int
	for n := range found {
		if n < size {
			below = max(below, n)
		} else if n > size {
			larger = append(larger, n)
		}
	}
	if larger == nil {
		return below, size + 1
	}
	return below, slices.Min(larger)
}
