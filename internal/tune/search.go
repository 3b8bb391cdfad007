package tune

import (
	"cmp"
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/scenario"
)

const (
	// thorough is how many of the cheapest settings for one pool size are tried
	// outright. A space no larger than this is searched exactly.
	thorough = 150
	// patience is how many more workers may fail to help before the search stops.
	patience = 2
	// batch is how many settings are tried at once. It does not follow the number
	// of cores, so that the count of candidates does not either.
	batch = 16
)

// A search looks for the cheapest point of a space that passes on every seed.
type search struct {
	*space
	*lab
	load    load
	seeds   []int
	rulings map[point][]ruling // one for each seed, up to the first that failed
}

// badness is 0 for a point that passes. Failing on a later seed beats failing on
// an earlier one.
func (s *search) badness(p point) float64 {
	rulings := s.rulings[p]
	if last := rulings[len(rulings)-1]; last.faults != nil {
		return 1000*float64(len(s.seeds)-len(rulings)) + last.badness
	}
	return 0
}

func (s *search) faults(p point) []string { return s.rulings[p][len(s.rulings[p])-1].faults }

// clearlyBetter compares two points that fail.
func (s *search) clearlyBetter(p, q point) bool {
	a, b := s.rulings[p], s.rulings[q]
	return len(a) > len(b) || len(a) == len(b) && a[len(a)-1].badness < 0.98*b[len(b)-1].badness
}

// try judges the points that need it, and returns the best: the least bad, then
// the cheapest.
func (s *search) try(points ...point) point {
	rulings := make([][]ruling, len(points))
	s.each(len(points), func(i int, b *bench) {
		done := s.rulings[points[i]]
		if done == nil {
			s.tried.Add(1)
		}
		for len(done) < len(s.seeds) && (len(done) == 0 || done[len(done)-1].faults == nil) {
			done = append(done, b.judge(s.scenario(points[i]), s.load, s.seeds[len(done)]))
		}
		rulings[i] = done
	})
	for i, p := range points {
		s.rulings[p] = rulings[i]
	}
	return slices.MinFunc(points, func(a, b point) int { return cmp.Or(cmp.Compare(s.badness(a), s.badness(b)), s.compare(a, b)) })
}

// run counts workers upward, and returns the answer for the first number that
// has one. If none has, it returns the nearest miss.
func (s *search) run() (best point, passed bool) {
	best, futile := s.try(s.own()), 0
	var leader point
	for i, start := range s.starts() {
		p := s.descend(start)
		if s.badness(p) == 0 {
			return s.cheapen(p), true
		}
		if small := s.cheapest(p, thorough+1); len(small) <= thorough {
			if p = s.try(small...); s.badness(p) == 0 {
				return p, true
			}
		}
		if s.badness(best) == 0 && s.cost(best).workers <= s.cost(p).workers {
			break
		}
		best = s.try(best, p)
		if futile++; i == 0 || s.clearlyBetter(p, leader) {
			futile, leader = 0, p
		}
		if futile > patience && s.badness(best) > 0 || s.err() != nil {
			break
		}
	}
	return best, s.badness(best) == 0
}

// starts is a first guess for each number of workers that could be enough.
func (s *search) starts() (starts []point) {
	noPool, allPool := s.own(), s.own()
	for i, d := range s.dims {
		if d.task >= 0 {
			allPool = allPool.with(i, slices.Index(placements, engine.Pool))
			noPool = noPool.with(i, min(d.own, slices.Index(placements, engine.Chunked)))
		}
	}
	if !s.uses(noPool, engine.Pool) {
		starts = append(starts, noPool)
	}
	pooled := s.own()
	if !s.uses(pooled, engine.Pool) {
		pooled = allPool
	}
	if !s.uses(pooled, engine.Pool) {
		return starts
	}
	if s.sizeFixed {
		return append(starts, pooled)
	}
	// Fewer workers than the work that must stay on the pool can never keep up,
	// unless the loop takes some of it.
	need := s.demandOf(s.scenario(pooled), s.load)
	fewest := need.Workers * 0.9 // batching and other seeds may need a little less
	if noPool != allPool {
		fewest = min(fewest, s.demandOf(s.scenario(noPool), s.load).Workers+max(0, need.Pool.CPU-1))
	}
	for size := min(int(fewest)+1, scenario.MaxWorkers); size <= scenario.MaxWorkers; size++ {
		starts = append(starts, point{size, pooled.indices})
	}
	return starts
}

// descend turns one knob at a time to its best value, until p passes or no turn
// helps. It keeps the number of workers.
func (s *search) descend(p point) point {
	p = s.try(s.tidy(p))
	workers := s.cost(p).workers
	for dim, unmoved := 0, 0; unmoved < len(s.dims) && s.badness(p) > 0; dim = (dim + 1) % len(s.dims) {
		points := []point{p}
		for _, q := range s.along(p, dim) {
			if q = s.tidy(q); q != p && s.cost(q).workers == workers {
				points = append(points, q)
			}
		}
		if best := s.try(points...); s.badness(best) < s.badness(p) {
			p, unmoved = best, 0
		}
		unmoved++
	}
	return p
}

// cheapen finds the least change that passes with p's workers, given that p does.
func (s *search) cheapen(p point) point {
	for previous := (point{}); p != previous; {
		previous = p
		for dim := range s.dims {
			p = s.firstPassing(s.along(p, dim), p)
		}
	}
	return s.firstPassing(s.cheapest(p, thorough), p)
}

// firstPassing returns the cheapest of the points that passes and is cheaper than
// known, or else known.
func (s *search) firstPassing(points []point, known point) point {
	var cheaper []point
	for _, p := range points {
		if p = s.tidy(p); s.cost(p).compare(s.cost(known)) < 0 {
			cheaper = append(cheaper, p)
		}
	}
	slices.SortFunc(cheaper, s.compare)
	for some := range slices.Chunk(slices.Compact(cheaper), batch) {
		if best := s.try(some...); s.badness(best) == 0 {
			return best
		}
	}
	return known
}
