package tune

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/scenario"
	"github.com/tuneloop/tuneloop/internal/stats"
)

// A space is everything that may be tried for one scenario.
type space struct {
	base *scenario.Scenario // without the steps that would override the search
	seen map[string]stats.Group
	dims []dimension // pool size is not among them: the search counts it upward
	// sizeFixed is set when pool size may not change.
	sizeFixed bool
	// unscripted are the keys that were taken out of the steps.
	unscripted []string
	// later is where the remaining steps move each task.
	later map[int][]engine.Placement
}

// newSpace lays out the knobs that could matter to s, given the traffic seen.
func newSpace(s *scenario.Scenario, seen map[string]stats.Group, scope Scope) *space {
	sp := &space{base: s, seen: seen, sizeFixed: !scope.allows(scenario.PoolSize)}
	if scope.Placement {
		sp.dims = sp.moves()
		sp.unscript()
	}
	sp.later = laterPlaces(sp.base)
	for _, d := range sp.knobs() {
		if scope.allows(d.key) && sp.mayUse(d.needs...) {
			sp.dims = append(sp.dims, d)
		}
	}
	sp.unscript()
	return sp
}

// searches reports whether the search decides a key's value.
func (sp *space) searches(key string) bool {
	return key == scenario.PoolSize && !sp.sizeFixed || slices.ContainsFunc(sp.dims, func(d dimension) bool { return d.key == key })
}

// mayRun reports whether a task is ever in one of the places, at any point.
func (sp *space) mayRun(task int, places ...engine.Placement) bool {
	return overlap(places, sp.later[task]) || slices.Contains(places, sp.base.Tasks[task].Run) || sp.moveOf(task) >= 0 && overlap(places, placements)
}

func (sp *space) mayUse(places ...engine.Placement) bool {
	for task := range sp.base.Tasks {
		if sp.mayRun(task, places...) {
			return true
		}
	}
	return false
}

// moveOf is the dimension that says where a task runs, or -1.
func (sp *space) moveOf(task int) int {
	return slices.IndexFunc(sp.dims, func(d dimension) bool { return d.task == task })
}

func overlap(a, b []engine.Placement) bool {
	return slices.ContainsFunc(a, func(p engine.Placement) bool { return slices.Contains(b, p) })
}

// A point is a pool size, then an index into each dimension's values. It is a
// string so that it can be a map's key.
type point struct {
	size    int
	indices string
}

func (p point) at(dim int) int { return int(p.indices[dim]) }

func (p point) with(dim, index int) point {
	indices := []byte(p.indices)
	indices[dim] = byte(index)
	return point{p.size, string(indices)}
}

// own is the user's settings.
func (sp *space) own() point {
	indices := make([]byte, len(sp.dims))
	for i, d := range sp.dims {
		indices[i] = byte(d.own)
	}
	return point{sp.base.Pool.Size, string(indices)}
}

func (sp *space) uses(p point, places ...engine.Placement) bool {
	for i, t := range sp.base.Tasks {
		if dim := sp.moveOf(i); dim >= 0 {
			t.Run = placements[p.at(dim)]
		}
		if slices.Contains(places, t.Run) || overlap(places, sp.later[i]) {
			return true
		}
	}
	return false
}

// tidy puts back the knobs that make no difference at p.
func (sp *space) tidy(p point) point {
	for i, d := range sp.dims {
		if d.needs != nil && p.at(i) != d.own && !sp.uses(p, d.needs...) {
			p = p.with(i, d.own)
		}
	}
	if !sp.uses(p, engine.Pool) {
		p.size = sp.base.Pool.Size
	}
	return p
}

func (sp *space) scenario(p point) *scenario.Scenario {
	settings := []scenario.Setting{{Key: scenario.PoolSize, Value: strconv.Itoa(p.size)}}
	for i, d := range sp.dims {
		if p.at(i) != d.own {
			settings = append(settings, scenario.Setting{Key: d.key, Value: d.values[p.at(i)]})
		}
	}
	s, err := sp.base.With(settings...)
	if err != nil {
		panic(err) // every value of a dimension is in its knob's range
	}
	return s
}

// A cost orders settings that all pass: fewest workers, then fewest tasks moved,
// then fewest knobs changed, then the shortest way from the user's own.
type cost struct{ workers, moves, changes, distance int }

func (c cost) compare(d cost) int {
	return cmp.Or(c.workers-d.workers, c.moves-d.moves, c.changes-d.changes, c.distance-d.distance)
}

func (sp *space) cost(p point) (c cost) {
	if sp.uses(p, engine.Pool) {
		c.workers = p.size
	}
	for i, d := range sp.dims {
		steps := max(p.at(i)-d.own, d.own-p.at(i))
		if c.distance += steps; steps > 0 && d.task >= 0 {
			c.moves++
		} else if steps > 0 {
			c.changes++
		}
	}
	return c
}

func (sp *space) compare(a, b point) int {
	return cmp.Or(sp.cost(a).compare(sp.cost(b)), strings.Compare(a.indices, b.indices))
}

// cheapest lists the points with p's workers that change fewest knobs, by cost.
// If there are at most limit in all, it lists every one.
func (sp *space) cheapest(p point, limit int) []point {
	workers, own := sp.cost(p).workers, sp.own()
	own.size = p.size
	found := map[point]bool{}
	for ring := []point{own}; len(ring) > 0 && len(found) < limit; ring = sp.changeOneMore(ring, 20*limit) {
		for _, q := range ring {
			if q = sp.tidy(q); sp.cost(q).workers == workers {
				found[q] = true
			}
		}
	}
	all := slices.SortedFunc(maps.Keys(found), sp.compare)
	return all[:min(len(all), limit)]
}

// changeOneMore changes a later knob than each point has so far, which reaches
// every combination once.
func (sp *space) changeOneMore(ring []point, limit int) (next []point) {
	for _, p := range ring {
		for dim := len(sp.dims) - 1; dim >= 0 && p.at(dim) == sp.dims[dim].own && len(next) < limit; dim-- {
			next = append(next, sp.along(p, dim)...)
		}
	}
	return next
}

// along is every other value of one knob.
func (sp *space) along(p point, dim int) (points []point) {
	for i := range sp.dims[dim].values {
		if i != p.at(dim) {
			points = append(points, p.with(dim, i))
		}
	}
	return points
}
