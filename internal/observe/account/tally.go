package account

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// A tally adds up what advice is drawn from, for some stretch of time.
type tally struct {
	span      time.Duration // in which there was traffic
	busy      time.Duration // the loops' time, as measured
	onWorkers time.Duration // in their tasks, asleep or not
	fixed     time.Duration // the loops' work that would come with no traffic
	tasks     map[int]*taskTally
	pools     map[int]poolTally // by the service's index
	// unawaited is how long slots were held for what no unit waited for.
	unawaited map[slotHolder]time.Duration
	calls     *callTable
	code      stacks.Times // all the samples, whether or not their callbacks were followed
	ended     errorCount

	scavenging, collecting, longestPause time.Duration
}

type taskTally struct {
	units         int
	parts         [engine.Parts]time.Duration
	slow          diagnose.Slow
	loop, chunked time.Duration
	lentLoop      time.Duration // the part of loop that is by examples
	unexplained   time.Duration
	backlog       time.Duration // of its jobs
	slots         int           // of their worker
	// holds are those that were followed. The others are known by examples, and by their samples.
	holds, lent, adopted holds
	delays               map[engine.Queue]time.Duration // of requests, behind this task
	code, inHolds        stacks.Times                   // the second is within long holds
}

type poolTally struct {
	asked, refused int
	deadlock       deadlock // the longest
}

type deadlock struct {
	of     slotHolder
	length time.Duration
}

// A slotHolder is a task's uses of a pool from one place.
type slotHolder struct {
	resource, task int
	place          *timeline.Place
	from           *sources
}

// holds are the long ones. They add up to a mean that is weighted by time. They are in seconds.
type holds struct{ sum, squares float64 }

func (h *holds) add(d time.Duration) {
	if d >= diagnose.LongHold {
		h.sum += d.Seconds()
		h.squares += d.Seconds() * d.Seconds()
	}
}

func (h holds) plus(other holds) holds { return holds{h.sum + other.sum, h.squares + other.squares} }

// allHolds goes by whichever way knows of more. Examples miss a rare hold, and samples a short one.
func (t *taskTally) allHolds() holds {
	if t.adopted.sum > t.lent.sum {
		return t.holds.plus(t.adopted)
	}
	return t.holds.plus(t.lent)
}

func (h holds) total() time.Duration { return time.Duration(h.sum * float64(time.Second)) }

func (h holds) mean() time.Duration {
	if h.sum == 0 {
		return 0
	}
	return time.Duration(h.squares / h.sum * float64(time.Second))
}

func newTally() *tally {
	return &tally{tasks: map[int]*taskTally{}, pools: map[int]poolTally{}, unawaited: map[slotHolder]time.Duration{}, calls: newCallTable(), code: stacks.Times{}}
}

func (t *tally) task(task int) *taskTally {
	if t.tasks[task] == nil {
		t.tasks[task] = &taskTally{delays: map[engine.Queue]time.Duration{}, code: stacks.Times{}, inHolds: stacks.Times{}}
	}
	return t.tasks[task]
}

func (t *tally) addUnit(unit *timeline.Unit, isLent bool, from *sources) {
	own := t.task(unit.Task)
	own.units++
	own.loop += unit.CPU
	own.unexplained += unit.Unexplained
	own.backlog += unit.Backlog
	own.slots = unit.Slots
	counted := &own.holds
	if isLent {
		own.lentLoop += unit.CPU
		counted = &own.lent
	}
	for _, hold := range unit.Holds {
		counted.add(hold)
	}
	for part, d := range unit.Breakdown.Parts {
		own.parts[part] += d
	}
	if unit.At-unit.Due >= diagnose.SlowUnit {
		own.slow.Add(diagnose.Slow{Units: 1, Parts: unit.Breakdown.Parts})
	}
	for _, step := range unit.Steps {
		if step.Kind == infer.Chunks {
			own.chunked += step.Took
		}
	}
	for _, behind := range unit.Breakdown.Behind {
		if behind.For > 0 {
			t.task(int(behind.Task)).delays[behind.Queue] += behind.For
		}
	}
	t.calls.add(unit, from)
}

// addHold counts a use of the loop that is in no unit.
func (t *tally) addHold(task int, d time.Duration) {
	t.task(task).loop += d
	t.task(task).holds.add(d)
}

func (t *tally) addBackground(cause timeline.Cause, d time.Duration) {
	t.addHold(background, d)
	if cause == timeline.Unprompted {
		t.fixed += d
	}
}

func (t *tally) addSlotWait(resource int, wasFull bool) {
	more := poolTally{asked: 1}
	if wasFull {
		more.refused = 1
	}
	t.addToPool(resource, more)
}

func (t *tally) addToPool(resource int, more poolTally) {
	pool := t.pools[resource]
	pool.asked += more.asked
	pool.refused += more.refused
	if more.deadlock.length > pool.deadlock.length {
		pool.deadlock = more.deadlock
	}
	t.pools[resource] = pool
}

func (t *tally) addUnawaited(holder slotHolder, held time.Duration) {
	if t.unawaited[holder] > 0 || len(t.unawaited) < maxCallRows {
		t.unawaited[holder] += held
	}
}

func (t *tally) addPause(pause timeline.Pause) {
	if pause.Major {
		t.collecting, t.longestPause = t.collecting+pause.Took, max(t.longestPause, pause.Took)
	} else {
		t.scavenging += pause.Took
	}
}

// overstated is the share of the examples' work that the loops cannot have done. An example is often from a cold start.
func (t *tally) overstated() float64 {
	all, lent := t.scavenging+t.collecting, time.Duration(0)
	for _, own := range t.tasks {
		all += own.loop
		lent += own.lentLoop
	}
	return min(max(0, float64(all-t.busy)/float64(max(lent, 1))), 1)
}

func (t *tally) merge(other *tally) {
	t.span += other.span
	t.busy += other.busy
	t.onWorkers += other.onWorkers
	t.fixed += other.fixed
	t.ended = errorCount{t.ended.units + other.ended.units, t.ended.errors + other.ended.errors}
	t.scavenging, t.collecting = t.scavenging+other.scavenging, t.collecting+other.collecting
	t.longestPause = max(t.longestPause, other.longestPause)
	for task, theirs := range other.tasks {
		t.task(task).merge(theirs)
	}
	for resource, theirs := range other.pools {
		t.addToPool(resource, theirs)
	}
	for holder, d := range other.unawaited {
		t.addUnawaited(holder, d)
	}
	t.calls.merge(other.calls)
	for stack, d := range other.code {
		t.code[stack] += d
	}
}

func (t *taskTally) merge(other *taskTally) {
	t.units, t.loop, t.chunked = t.units+other.units, t.loop+other.loop, t.chunked+other.chunked
	t.lentLoop += other.lentLoop
	t.slow.Add(other.slow)
	t.unexplained += other.unexplained
	t.backlog += other.backlog
	t.slots = max(t.slots, other.slots)
	t.holds, t.lent, t.adopted = t.holds.plus(other.holds), t.lent.plus(other.lent), t.adopted.plus(other.adopted)
	for part, d := range other.parts {
		t.parts[part] += d
	}
	for queue, d := range other.delays {
		t.delays[queue] += d
	}
	for stack, d := range other.code {
		t.code[stack] += d
	}
	for stack, d := range other.inHolds {
		t.inHolds[stack] += d
	}
}

func (t *taskTally) addSample(stack *stacks.Frame, d time.Duration, inLongHold bool) {
	t.code[stack] += d
	if inLongHold {
		t.inHolds[stack] += d
	}
}

// A Window is the part of a run that some evidence is of.
type Window int

// The windows. The first two begin no earlier than the latest change or reset.
const (
	Moment      Window = iota // the last five to ten seconds
	Lately                    // about the last forty
	SinceChange               // of a knob that acts
	Whole
)

// How many tallies the short windows have.
const momentTallies, lateTallies = 2, 8

// tallySpan is that of each of the tallies that make up a window.
const tallySpan = 5 * time.Second

// tallies are those of a whole run.
type tallies struct {
	beforeChange, earlier *tally
	recent                []*tally      // the last is being added to
	since                 time.Duration // when that began
}

func newTallies() *tallies {
	return &tallies{beforeChange: newTally(), earlier: newTally(), recent: []*tally{newTally()}}
}

func (ts *tallies) now() *tally { return ts.recent[len(ts.recent)-1] }

// advance begins another tally if it is time to.
func (ts *tallies) advance(now time.Duration) {
	if now-ts.since >= tallySpan {
		ts.keep(lateTallies-1, now)
	}
}

// keep leaves only the last few tallies in the windows, and begins another.
func (ts *tallies) keep(few int, now time.Duration) {
	for len(ts.recent) > few {
		ts.earlier.merge(ts.recent[0])
		ts.recent = slices.Delete(ts.recent, 0, 1)
	}
	ts.recent, ts.since = append(ts.recent, newTally()), now
}

func (ts *tallies) noteChange(now time.Duration) {
	ts.keep(0, now)
	ts.beforeChange.merge(ts.earlier)
	ts.earlier = newTally()
}

// errors are those of the window Lately.
func (ts *tallies) errors() (sum errorCount) {
	for _, t := range ts.recent {
		sum = errorCount{sum.units + t.ended.units, sum.errors + t.ended.errors}
	}
	return sum
}

func (ts *tallies) in(w Window) []*tally {
	switch w {
	case Moment:
		return keepLast(ts.recent, momentTallies)
	case Lately:
		return ts.recent
	case SinceChange:
		return append([]*tally{ts.earlier}, ts.recent...)
	default:
		return append([]*tally{ts.beforeChange, ts.earlier}, ts.recent...)
	}
}

// of is a new tally of a window.
func (ts *tallies) of(w Window) *tally {
	sum := newTally()
	for _, part := range ts.in(w) {
		sum.merge(part)
	}
	return sum
}

// calls is only that part of it.
func (ts *tallies) calls(w Window) *callTable {
	sum := newCallTable()
	for _, part := range ts.in(w) {
		sum.merge(part.calls)
	}
	return sum
}
