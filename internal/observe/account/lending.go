package account

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// leastSurplus is how much longer than its example a unit must have waited for I/O, for that to be no chance.
const leastSurplus = 50 * time.Millisecond

// lend gives a unit the work of its nearest example. With none, all that is known is that it took
// that time. The steps that it returns are scaled down, if they would not fit in that time.
func (p *process) lend(from *examples, unit *timeline.Unit) scaledSteps {
	took, example := unit.At-unit.Began, from.nearest(unit)
	if example == nil {
		unit.Steps = []infer.Step{{Activity: infer.Activity{Kind: infer.Wait}, Took: took}}
		return unscaled(unit.Steps)
	}
	unit.Steps, unit.CPU, unit.Wait = example.Steps, example.CPU, example.Wait
	unit.Unexplained = example.Unexplained
	if canHaveHeldLike(example, unit) {
		unit.Held, unit.Holds = example.Held, example.Holds
	}
	unit.Breakdown = breakdownLike(example, unit)
	ours, theirs := &unit.Breakdown.Parts, &example.Breakdown.Parts

	longerInQueue := ours[engine.PartResource] - theirs[engine.PartResource]
	p.addSlotWaits(p.peer.timeline.AssumeLeases(unit, example, longerInQueue))
	p.addUnawaited(p.peer.timeline.LeftBehind(unit, example))
	unit.Calls = from.callsLike(example, longerInQueue)

	needed := theirs[engine.PartCPU] + theirs[engine.PartIO]
	scale := min(1, float32(took)/float32(max(needed, 1)))
	steps := scaledSteps{steps: example.Steps, onLoop: scale, elsewhere: scale, away: max(0, needed-example.CPU)}
	switch surplus := ours[engine.PartIO] - theirs[engine.PartIO]; {
	case surplus < max(leastSurplus, theirs[engine.PartIO]):
	case waitsOnce(example):
		unit.Calls[0].Waited += surplus
		unit.Calls[0].To += surplus
		steps.elsewhere = float32(ours[engine.PartIO]) / float32(theirs[engine.PartIO])
	default:
		unit.Unexplained += surplus
	}
	return steps
}

// callsLike is a copy of an example's calls, of which the one that queued longest for a slot queues so much longer.
func (e *examples) callsLike(example *timeline.Unit, longerInQueue time.Duration) []timeline.Call {
	calls := slices.Clone(example.Calls)
	var longest *timeline.Call
	for i := range calls {
		call := &calls[i]
		call.NewConnection = e.connects[call.Place.Name]
		if call.Resource != "" && (longest == nil || call.Queued > longest.Queued) {
			longest = call
		}
	}
	if longest != nil {
		longest.Queued = max(0, longest.Queued+longerInQueue)
	}
	return calls
}

// waitsOnce reports whether a unit has one call over a socket, and nothing else to wait for.
func waitsOnce(unit *timeline.Unit) bool {
	waits := 0
	for _, step := range unit.Steps {
		if !step.OnLoop() {
			waits++
		}
	}
	return waits == 1 && len(unit.Calls) == 1 && unit.Calls[0].Place.Protocol != 0 && unit.Wait > 0 && !unit.HasHiddenLeases()
}

// An allotment gives out some time among the parts of a breakdown, until none is left.
type allotment struct {
	parts  [engine.Parts]time.Duration
	behind []engine.Behind
	left   time.Duration
}

func (a *allotment) spend(part engine.Part, most time.Duration) time.Duration {
	spent := min(max(most, 0), a.left)
	a.parts[part] += spent
	a.left -= spent
	return spent
}

func (a *allotment) wait(b engine.Behind) {
	b.For = a.spend(b.Queue.Part(), b.For)
	a.behind = timeline.AddBehind(a.behind, b)
}

// hinder returns how much it has spent.
func (a *allotment) hinder(h timeline.Hindrance) time.Duration {
	before := a.left
	a.spend(engine.PartGC, h.Paused)
	a.spend(engine.PartCores, h.AwaitingCore)
	for _, behind := range h.Behind {
		a.wait(behind)
	}
	a.wait(engine.Behind{Queue: engine.QueueLoop, Task: int32(h.Suspect), For: h.Unowned})
	return before - a.left
}

// blameLike puts the rest of each wait down to those that an example waited for, unless that waited far less.
func (a *allotment) blameLike(example *engine.Breakdown) {
	rest := a.parts
	for _, known := range a.behind {
		rest[known.Queue.Part()] -= known.For
	}
	for _, entry := range example.Behind {
		part := entry.Queue.Part()
		if rest[part] > 2*example.Parts[part] {
			entry.Task = unknown
		}
		entry.For = time.Duration(float64(entry.For) * float64(rest[part]) / float64(max(example.Parts[part], 1)))
		a.behind = timeline.AddBehind(a.behind, entry)
	}
}

// breakdownLike gives a unit its example's own time. The rest goes to what is known to have kept units waiting meanwhile.
func breakdownLike(example, unit *timeline.Unit) engine.Breakdown {
	m, theirs := unit.Meanwhile, &example.Breakdown.Parts
	a := allotment{left: unit.Began - unit.Due}
	a.hinder(m.Before)
	a.spend(engine.PartLoop, a.left)

	a.left = unit.At - unit.Began
	for _, part := range []engine.Part{engine.PartCPU, engine.PartIO, engine.PartHandOff} {
		a.spend(part, theirs[part])
	}
	longest := engine.PartIO // of the queues that the example met
	queues := []engine.Part{engine.PartResource, engine.PartPool, engine.PartThreadpool}
	for _, queue := range queues {
		if theirs[queue] > theirs[engine.PartLoop] && (longest == engine.PartIO || theirs[queue] > theirs[longest]) {
			longest = queue
		}
	}
	if longest != engine.PartIO { // one in a queue is not waiting for the loop
		m.During.Paused, m.During.AwaitingCore = theirs[engine.PartGC], theirs[engine.PartCores]
		m.During.Behind = slices.DeleteFunc(m.During.Behind, func(b engine.Behind) bool { return b.For < engine.LagInterval })
	}
	m.During.Unowned -= example.Held // that may have been its own
	hindered := a.hinder(m.During)

	for _, queue := range queues {
		a.spend(queue, theirs[queue])
	}
	for _, pool := range m.Full {
		if slices.ContainsFunc(example.Calls, func(c timeline.Call) bool { return c.Resource == pool.Name }) {
			a.wait(engine.Behind{Queue: pool.Queue, Task: unknown, For: pool.For - a.parts[engine.PartResource]})
		}
	}
	if longest == engine.PartIO {
		// While the loop sleeps at times, it keeps a unit waiting only briefly after each call.
		brief := time.Duration(len(example.Steps)) * engine.LagInterval / 2
		a.spend(engine.PartLoop, min(m.Awake-hindered, max(0, m.Saturated-hindered)+brief))
	} else {
		a.spend(engine.PartLoop, theirs[engine.PartLoop]-hindered)
	}
	a.spend(longest, a.left)

	a.blameLike(&example.Breakdown)
	return timeline.NewBreakdown(a.parts, a.behind)
}
