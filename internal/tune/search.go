package tune

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/scenario"
)

const (
	// thorough is how many of the cheapest settings for one pool size are tried
	// outright. A space no larger than this is searched exactly.
	thorough = 150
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
	unused  int                // the first seed that has not been drawn
	rulings map[point][]ruling // one for each seed, up to the first that failed
}

func (l *lab) newSearch(base *scenario.Scenario, ld load, scope Scope) *search {
	s := &search{space: newSpace(base, l.seen.Tasks, scope), lab: l, load: ld, unused: base.Seed, rulings: map[point][]ruling{}}
	s.seeds = s.draw(searchSeeds)
	return s
}

// draw returns seeds that it has not returned before, from the scenario's own on.
func (s *search) draw(n int) (seeds []int) {
	for range n {
		seeds, s.unused = append(seeds, s.unused), s.unused+1
	}
	return seeds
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

func (s *search) passes(p point) bool { return s.badness(p) == 0 }

// failure is the seed on which p failed, and what went wrong.
func (s *search) failure(p point) (seed int, faults []string) {
	last := len(s.rulings[p]) - 1
	return s.seeds[last], s.rulings[p][last].faults
}

// prefer chooses between two points that have been tried. Of two that fail it
// keeps the first, unless the difference is more than noise.
func (s *search) prefer(p, q point) point {
	if p != q && (s.passes(p) || s.passes(q) || s.clearlyBetter(q, p)) {
		return s.try(p, q)
	}
	return p
}

// clearlyBetter compares two points that fail.
func (s *search) clearlyBetter(p, q point) bool {
	a, b := s.rulings[p], s.rulings[q]
	return len(a) > len(b) || len(a) == len(b) && a[len(a)-1].badness < 0.98*b[len(b)-1].badness
}

// try judges those of some distinct points that need it, and returns the best: the
// least bad, then the cheapest.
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

// run returns the cheapest point that passes, or else the nearest miss.
func (s *search) run() (best point, passed bool) {
	best = s.try(s.own())
	noPool, pooled := s.starts()
	if !s.uses(noPool, engine.Pool) {
		best = s.prefer(best, s.exhaust(s.descend(noPool)))
	}
	switch {
	case !s.uses(pooled, engine.Pool):
	case !s.sizeFixed:
		best = s.countWorkers(best, pooled, s.fewestWorkers(noPool, pooled))
	case !s.enough(best, pooled.size):
		best = s.prefer(best, s.exhaust(s.descend(pooled)))
	}
	if !s.passes(best) {
		return best, false
	}
	return s.cheapen(best), true
}

// starts are two first guesses: with as little on the pool as may be, and with
// something on it if anything may be.
func (s *search) starts() (noPool, pooled point) {
	noPool, pooled = s.own(), s.own()
	for i, d := range s.dims {
		if d.task >= 0 {
			pooled = pooled.with(i, slices.Index(placements, engine.Pool))
			noPool = noPool.with(i, min(d.own, slices.Index(placements, engine.Chunked)))
		}
	}
	if s.uses(s.own(), engine.Pool) {
		pooled = s.own()
	}
	return noPool, pooled
}

// exhaust tries every point with p's workers, if p fails and they are few.
func (s *search) exhaust(p point) point {
	if s.passes(p) {
		return p
	}
	if all := s.cheapest(p, thorough+1); len(all) <= thorough {
		return s.prefer(p, s.try(all...))
	}
	return p
}

// descend turns one knob at a time to its best value, until p passes or no turn
// helps. It keeps the number of workers.
func (s *search) descend(p point) point {
	p = s.try(s.tidy(p))
	workers := s.cost(p).workers
	for dim, unmoved := 0, 0; unmoved < len(s.dims) && !s.passes(p); dim = (dim + 1) % len(s.dims) {
		points := []point{p}
		for _, q := range s.along(p, dim) {
			if q = s.tidy(q); q != p && s.cost(q).workers == workers && !s.sameRun(p, q, dim) {
				points = append(points, q)
			}
		}
		if best := s.try(points...); s.badness(best) < s.badness(p) {
			if s.passes(best) || s.clearlyBetter(best, p) { // noise is not worth another round
				unmoved = 0
			}
			p = best
		}
		unmoved++
	}
	return p
}

// sameRun reports whether q would fail just as p did: they differ in a queue limit,
// and the queue reached neither.
func (s *search) sameRun(p, q point, dim int) bool {
	d := s.dims[dim]
	if d.key != poolQueueLimit {
		return false
	}
	lower, _ := strconv.Atoi(d.values[min(p.at(dim), q.at(dim))])
	return s.rulings[p][len(s.rulings[p])-1].longestQueue < lower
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
		if best := s.try(some...); s.passes(best) {
			return best
		}
	}
	return known
}
