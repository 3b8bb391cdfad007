package tune

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/scenario"
	"github.com/tuneloop/tuneloop/internal/show"
	"github.com/tuneloop/tuneloop/internal/stats"
)

// Keys are the settings that the tuner searches, besides where tasks run.
func Keys() []string {
	return []string{scenario.PoolSize, scenario.ChunkSize, "pool.queue_limit", "loop.concurrency", "loop.chunks_per_turn", "pool.batch", "priority.aging", "io.threads"}
}

const (
	// maxMoves is how many tasks, the heaviest, may be moved.
	maxMoves = 8
	// shortestChunk is where smaller chunks stop buying any lag.
	shortestChunk = 200 * time.Microsecond
)

// A dimension is one knob, and the values to try for it, in order.
type dimension struct {
	key    string
	values []string
	own    int // the index of the user's value
	// needs is the placement that some task must have for the knob to matter.
	needs []engine.Placement
	task  int // whose run this is, or -1
}

// A space is everything that may be tried for one scenario.
type space struct {
	base *scenario.Scenario
	dims []dimension // pool size is not among them: the search counts it upward
	// sizeFixed is set when pool size may not change.
	sizeFixed bool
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

// checkOnly refuses keys that the tuner does not search.
func checkOnly(only []string) error {
	for _, key := range only {
		if !slices.Contains(Keys(), key) {
			return fmt.Errorf("--only %s: tune does not search this; use %s", key, show.Or(Keys()))
		}
	}
	return nil
}

// newSpace lays out the knobs that could matter to s, given the traffic seen.
func newSpace(s *scenario.Scenario, seen map[string]stats.Group, only []string, placement bool) *space {
	allowed := func(key string) bool { return len(only) == 0 || slices.Contains(only, key) }
	sp := &space{base: s, sizeFixed: !allowed(scenario.PoolSize)}
	if placement {
		sp.addMoves(seen)
	}
	pool, chunked := []engine.Placement{engine.Pool}, []engine.Placement{engine.Chunked}
	add := func(key string, own int, ladder []int, format func(int) string, needs ...engine.Placement) {
		movable := len(sp.dims) > 0 && sp.dims[0].task >= 0 && needs[0] != engine.Threadpool
		if !allowed(key) || !movable && !s.Uses(needs...) {
			return
		}
		// Zero means no limit, so it lies beyond the largest; for a queue it is none.
		rank := func(n int) uint { return uint(n - 1) }
		if key == "pool.queue_limit" {
			rank = func(n int) uint { return uint(n) }
		}
		ladder = append(ladder, own)
		slices.SortFunc(ladder, func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
		ladder = slices.Compact(ladder)
		d := dimension{key: key, own: slices.Index(ladder, own), needs: needs, task: -1}
		for _, n := range ladder {
			d.values = append(d.values, format(n))
		}
		sp.dims = append(sp.dims, d)
	}
	const ms = int(time.Millisecond)
	if s.Loop.ChunkTime == 0 {
		add(scenario.ChunkSize, s.Loop.ChunkSize, sp.chunkSizes(seen), strconv.Itoa, chunked...)
	}
	add("loop.chunks_per_turn", s.Loop.ChunksPerTurn, []int{1, 2, 4, 0}, strconv.Itoa, chunked...)
	add("loop.concurrency", s.Loop.Concurrency, []int{1, 2, 4, 8, 0}, strconv.Itoa, chunked...)
	add("pool.queue_limit", s.Pool.QueueLimit, []int{10, 20, 50, 100, 200, 500, 1000, 10_000}, strconv.Itoa, pool...)
	add("pool.batch", s.Pool.Batch, []int{1, 2, 5, 10, 20, 50, 100}, strconv.Itoa, pool...)
	if s.UsesPriorities() {
		aging := func(ns int) string { return time.Duration(ns).String() }
		add("priority.aging", int(s.Aging), []int{10 * ms, 50 * ms, 200 * ms, 1000 * ms, 0}, aging, engine.Pool, engine.Chunked, engine.IO)
	}
	add("io.threads", s.IO.Threads, []int{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256}, strconv.Itoa, engine.Threadpool)
	return sp
}

var placements = []engine.Placement{engine.Inline, engine.Chunked, engine.Pool}

// addMoves lets tasks move, unless they are inline and too light to matter.
func (sp *space) addMoves(seen map[string]stats.Group) {
	tasks := sp.base.Tasks
	for i, t := range tasks {
		if own := slices.Index(placements, t.Run); own > 0 || own == 0 && seen[t.Name].CPU.Duration() >= 2*shortestChunk {
			sp.dims = append(sp.dims, dimension{key: scenario.TaskKey(t.Name, "run"), values: []string{"inline", "chunked", "pool"}, own: own, task: i})
		}
	}
	slices.SortStableFunc(sp.dims, func(a, b dimension) int {
		return cmp.Compare(seen[tasks[b.task].Name].CPU, seen[tasks[a.task].Name].CPU)
	})
	sp.dims = sp.dims[:min(len(sp.dims), maxMoves)]
}

// chunkSizes runs from the shortest useful chunk of the dearest items, to one
// chunk for the longest job.
func (sp *space) chunkSizes(seen map[string]stats.Group) (sizes []int) {
	var item time.Duration
	var items int
	for i, t := range sp.base.Tasks {
		if t.Run == engine.Chunked || slices.ContainsFunc(sp.dims, func(d dimension) bool { return d.task == i }) {
			item, items = max(item, seen[t.Name].CPU.Duration()/time.Duration(t.Items)), max(items, t.Items)
		}
	}
	for decade := 1; decade <= items; decade *= 10 {
		for _, size := range []int{decade, 2 * decade, 5 * decade} {
			if size <= items && time.Duration(size)*item >= shortestChunk {
				sizes = append(sizes, size)
			}
		}
	}
	return sizes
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
		if dim := slices.IndexFunc(sp.dims, func(d dimension) bool { return d.task == i }); dim >= 0 {
			t.Run = placements[p.at(dim)]
		}
		if slices.Contains(places, t.Run) {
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
		panic(err) // every value above is in its knob's range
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
