package timeline

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// maxDrawnLeases is a few seconds of the busiest pool.
const maxDrawnLeases = 1 << 13

// Trace tells a tracer what the loop and each pool did between two instants. A request's
// task, and its wait for a connection, are known only some time after.
func (t *Timeline) Trace(to engine.Tracer, from, until time.Duration) {
	in := period{from, until}
	t.traceLoop(to, in)
	for i := range t.pools.all {
		t.tracePool(to, i, in)
	}
}

// A piece is an unbroken time for which the loop did one thing.
type piece struct {
	period
	activity engine.Activity
}

// pieces joins the slices that one owner had with no break.
func (t *Timeline) pieces(in period) (pieces []piece) {
	var last *slice
	for _, s := range t.slicesIn(in) {
		switch {
		case s.length() == 0 || s.doubtful && s.work == 0:
			continue
		case last != nil && s.owner == last.owner && s.callback == last.callback:
			pieces[len(pieces)-1].to = s.to
		default:
			pieces = append(pieces, piece{s.period, engine.Activity{State: engine.Running, Task: t.taskOf(s.owner, false), Used: 1, Size: 1}})
		}
		last = s
	}
	return pieces
}

func (t *Timeline) traceLoop(to engine.Tracer, in period) {
	at := in.from
	show := func(until time.Duration, activity engine.Activity) {
		until = min(until, in.to)
		if until > at {
			to.Begin(engine.Lane{Kind: engine.LaneLoop}, at, activity)
			at = until
		}
	}
	pauses := t.pauses[sort.Search(len(t.pauses), func(i int) bool { return t.pauses[i].At+t.pauses[i].Took > in.from }):]
	showAroundPauses := func(until time.Duration, activity engine.Activity) {
		for ; len(pauses) > 0 && pauses[0].At < until; pauses = pauses[1:] {
			show(pauses[0].At, activity)
			show(pauses[0].At+pauses[0].Took, engine.Activity{State: engine.Collecting, Task: engine.NoTask, Used: 1, Size: 1})
		}
		show(until, activity)
	}
	idle := engine.Activity{Task: engine.NoTask, Size: 1}
	for _, p := range t.pieces(in) {
		showAroundPauses(p.from, idle)
		showAroundPauses(p.to, p.activity)
	}
	showAroundPauses(in.to, idle)
}

func (t *Timeline) tracePool(to engine.Tracer, pool int, in period) {
	type change struct {
		at                  time.Duration
		task, used, waiting int
	}
	var changes []change
	add := func(p period, c change) {
		if p.overlap(in) > 0 {
			changes = append(changes, change{max(p.from, in.from), c.task, c.used, c.waiting}, change{p.to, c.task, -c.used, -c.waiting})
		}
	}
	ended := t.pools.ended[sort.Search(len(t.pools.ended), func(i int) bool { return t.pools.ended[i].to > in.from }):]
	for _, l := range slices.AppendSeq(slices.Clip(ended), maps.Values(t.pools.leases)) {
		if l.pool == pool && l.asked < in.to {
			add(period{l.asked, l.from}, change{task: engine.NoTask, waiting: 1})
			add(l.period, change{task: t.taskOf(l.owner, false), used: 1})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })

	activity, held := engine.Activity{}, map[int]int{}
	if size := t.pools.all[pool].Size; size < maxSlots {
		activity.Size = size
	}
	for _, c := range changes {
		if c.at >= in.to {
			return
		}
		held[c.task] += c.used
		activity.Used += c.used
		activity.Waiting += c.waiting
		activity.State, activity.Task = engine.Idle, mostHeld(held)
		if activity.Used+activity.Waiting > 0 {
			activity.State = engine.Running
		}
		to.Begin(engine.Lane{Kind: engine.LaneQueue, Index: int(engine.ResourceQueue(pool))}, c.at, activity)
	}
}

// mostHeld is the task that holds the most, and the first among equals.
func mostHeld(held map[int]int) int {
	best, most := engine.NoTask, 0
	for task, n := range held {
		if n > most || n == most && n > 0 && task < best {
			best, most = task, n
		}
	}
	return best
}

// WorkersTask is the task whose calls the workers had between two instants, if only one
// had any. The probe cannot tell which thread answered a call.
func (t *Timeline) WorkersTask(from, to time.Duration) int {
	task := engine.NoTask
	for _, h := range t.holds[engine.QueueWorkers] {
		if h.overlap(period{from, to}) == 0 {
			continue
		}
		holder := t.taskOf(h.owner, false)
		if task != engine.NoTask && task != holder {
			return engine.NoTask
		}
		task = holder
	}
	return task
}

// Unfollowed reports whether some callbacks between two instants have no slice.
func (t *Timeline) Unfollowed(from, to time.Duration) bool {
	for _, w := range slices.Backward(t.loop.windows) {
		if w.to <= from {
			break
		}
		if w.from < to && w.unfollowed {
			return true
		}
	}
	return false
}

// Busiest is the task of the longest slice between two instants, and how much of that lies between them.
func (t *Timeline) Busiest(from, to time.Duration) (task int, took time.Duration) {
	in := period{from, to}
	for _, s := range t.slicesIn(in) {
		if !s.unknown && s.overlap(in) > took {
			task, took = t.taskOf(s.owner, false), s.overlap(in)
		}
	}
	return task, took
}
