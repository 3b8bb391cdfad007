package tune

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/scenario"
)

const (
	// maxMoves is how many tasks, the heaviest, may be moved.
	maxMoves = 8
	// shortestChunk is where smaller chunks stop buying any lag.
	shortestChunk = 200 * time.Microsecond

	poolQueueLimit = "pool.queue_limit"
	poolBatch      = "pool.batch"
	largestBatch   = 100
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

// Keys are the settings that the tuner searches, besides where tasks run.
func Keys() []string {
	keys := []string{scenario.PoolSize}
	for _, d := range (&space{base: scenario.New()}).knobs() {
		keys = append(keys, d.key)
	}
	return keys
}

// knobs is every dimension but the moves. One that cannot matter has no needs.
func (sp *space) knobs() []dimension {
	const ms = time.Millisecond
	when := func(matters bool, needs ...engine.Placement) []engine.Placement {
		if !matters {
			return nil
		}
		return needs
	}
	s, pool, chunked := sp.base, when(true, engine.Pool), when(true, engine.Chunked)
	timed := s.Loop.ChunkTime > 0
	return []dimension{
		ladder(scenario.ChunkSize, when(!timed, chunked...), s.Loop.ChunkSize, sp.chunkSizes()...),
		ladder("loop.chunk_time", when(timed, chunked...), s.Loop.ChunkTime, shortestChunk, ms/2, ms, 2*ms, 5*ms, 10*ms, 20*ms, 50*ms, 100*ms),
		ladder("loop.chunks_per_turn", chunked, s.Loop.ChunksPerTurn, 1, 2, 4, 0),
		ladder("loop.concurrency", chunked, s.Loop.Concurrency, 1, 2, 4, 8, 0),
		ladder("loop.queue_limit", when(sp.rejectsChunked(), chunked...), s.Loop.QueueLimit, 10, 100, 1000, 10_000),
		ladder(poolQueueLimit, pool, s.Pool.QueueLimit, 10, 20, 50, 100, 200, 500, 1000, 10_000),
		ladder(poolBatch, pool, s.Pool.Batch, 1, 2, 5, 10, 20, 50, largestBatch),
		ladder("priority.aging", when(s.UsesPriorities(), engine.Pool, engine.Chunked, engine.IO), s.Aging, 10*ms, 50*ms, 200*ms, time.Second, 0),
		ladder("io.threads", when(true, engine.Threadpool), s.IO.Threads, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024),
	}
}

// ladder puts the user's own value in its place among the rungs. A last rung of
// zero means no limit.
func ladder[T int | time.Duration](key string, needs []engine.Placement, own T, rungs ...T) dimension {
	if !slices.Contains(rungs, own) {
		above := slices.IndexFunc(rungs, func(rung T) bool { return rung > own || rung == 0 })
		if above < 0 {
			above = len(rungs)
		}
		rungs = slices.Insert(rungs, above, own)
	}
	d := dimension{key: key, own: slices.Index(rungs, own), needs: needs, task: -1}
	for _, rung := range rungs {
		d.values = append(d.values, fmt.Sprint(rung))
	}
	return d
}

// chunkSizes runs from the shortest useful chunk of the dearest items, to one
// chunk for the longest job.
func (sp *space) chunkSizes() (sizes []int) {
	var item float64
	var items int
	for i, t := range sp.base.Tasks {
		if sp.mayRun(i, engine.Chunked) {
			item, items = max(item, float64(sp.cpu(i))/float64(t.Items)), max(items, t.Items)
		}
	}
	for decade := 1; decade <= items; decade *= 10 {
		for _, size := range []int{decade, 2 * decade, 5 * decade} {
			if size <= items && float64(size)*item >= float64(shortestChunk) {
				sizes = append(sizes, size)
			}
		}
	}
	return sizes
}

func (sp *space) rejectsChunked() bool {
	return slices.ContainsFunc(sp.base.Tasks, func(t scenario.Task) bool {
		return t.Run == engine.Chunked && sp.seen[t.Name].Requests.Rejected > 0
	})
}

// cpu is a task's mean CPU time. A rare task that was not seen may yet come on
// another seed, and has what it declares.
func (sp *space) cpu(task int) time.Duration {
	t := &sp.base.Tasks[task]
	if seen := sp.seen[t.Name]; seen.Requests.Offered > 0 || sp.base.Load.Trace != "" || t.Share == 0 {
		return seen.CPU.Duration()
	}
	return t.CPU
}

var placements = []engine.Placement{engine.Inline, engine.Chunked, engine.Pool}

// moves lets tasks move, unless they are inline and too light to matter.
func (sp *space) moves() (dims []dimension) {
	for i, t := range sp.base.Tasks {
		if own := slices.Index(placements, t.Run); own > 0 || own == 0 && sp.cpu(i) >= 2*shortestChunk {
			dims = append(dims, dimension{key: scenario.TaskKey(t.Name, "run"), values: []string{"inline", "chunked", "pool"}, own: own, task: i})
		}
	}
	slices.SortStableFunc(dims, func(a, b dimension) int { return cmp.Compare(sp.cpu(b.task), sp.cpu(a.task)) })
	return dims[:min(len(dims), maxMoves)]
}
