package account

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// mostExamples is how many of a route's followed units are kept.
const mostExamples = 32

// examples are the latest units of one route that were followed to their end.
type examples struct {
	units   []timeline.Unit
	added   int
	longest time.Duration // of all that completed
}

func (e *examples) add(unit timeline.Unit) {
	if unit.CutShort {
		return
	}
	unit.Trail, e.longest = nil, max(e.longest, unit.At-unit.Began)
	if len(e.units) < mostExamples {
		e.units = append(e.units, unit)
	} else {
		e.units[e.added%mostExamples] = unit
	}
	e.added++
}

// isMostlyOffLoop reports whether other threads have most of their CPU time.
func (e *examples) isMostlyOffLoop() bool {
	var onLoop, all time.Duration
	for _, unit := range e.units {
		all += unit.Breakdown.Parts[engine.PartCPU]
		for _, step := range unit.Steps {
			if step.OnLoop() {
				onLoop += step.Took
			}
		}
	}
	return 2*onLoop < all
}

// lendTo gives a unit that was only timed the work of the example that took most nearly
// as long. With none, all that is known is that it took that time. The steps that it returns
// are scaled down, if they would not fit in that time.
func (e *examples) lendTo(unit *timeline.Unit) scaledSteps {
	took := unit.At - unit.Began
	var nearest *timeline.Unit
	for i := range e.units {
		other := &e.units[i]
		if nearest == nil || (other.At-other.Began-took).Abs() < (nearest.At-nearest.Began-took).Abs() {
			nearest = other
		}
	}
	if nearest == nil {
		unit.Steps = []infer.Step{{Activity: infer.Activity{Kind: infer.Wait}, Took: took}}
		return unscaled(unit.Steps)
	}
	unit.Steps, unit.Calls, unit.CPU, unit.Wait = nearest.Steps, nearest.Calls, nearest.CPU, nearest.Wait
	unit.Held, unit.Holds = nearest.Held, nearest.Holds
	unit.Breakdown = breakdownLike(nearest, unit)
	needed := nearest.Breakdown.Parts[engine.PartCPU] + nearest.Breakdown.Parts[engine.PartIO]
	scale := min(1, float32(took)/float32(max(needed, 1)))
	return scaledSteps{steps: nearest.Steps, onLoop: scale, elsewhere: scale, away: max(0, needed-nearest.CPU)}
}

// breakdownLike gives a unit its example's own time. The rest goes to what is known to have kept units waiting meanwhile.
func breakdownLike(example, unit *timeline.Unit) engine.Breakdown {
	var b engine.Breakdown
	m, theirs, left := unit.Meanwhile, &example.Breakdown.Parts, unit.At-unit.Began
	spend := func(part engine.Part, most time.Duration) time.Duration {
		spent := min(max(most, 0), left)
		b.Parts[part] += spent
		left -= spent
		return spent
	}
	for _, part := range []engine.Part{engine.PartCPU, engine.PartIO, engine.PartHandOff, engine.PartGC, engine.PartCores} {
		spend(part, theirs[part])
	}
	unowned := spend(engine.PartLoop, m.Held-b.Parts[engine.PartCPU]) + m.HeldBefore
	b.Parts[engine.PartLoop] += unit.Began - unit.Due

	longest := engine.PartIO // of the queues that the example met
	for _, queue := range []engine.Part{engine.PartResource, engine.PartPool, engine.PartThreadpool} {
		spend(queue, theirs[queue])
		if theirs[queue] > theirs[engine.PartLoop] && (longest == engine.PartIO || theirs[queue] > theirs[longest]) {
			longest = queue
		}
	}
	var queued time.Duration
	if slices.ContainsFunc(example.Calls, func(c timeline.Call) bool { return c.Resource != "" }) {
		queued = spend(engine.PartResource, m.Queued-b.Parts[engine.PartResource])
	}
	if longest == engine.PartIO {
		spend(engine.PartLoop, m.Awake-m.Held)
	}
	spend(longest, left)

	behind := []engine.Behind{{Queue: engine.QueueLoop, Task: unknown, For: unowned}, {Queue: m.Queue, Task: unknown, For: queued}}
	explained := b.Parts
	explained[engine.PartLoop] -= unowned
	explained[engine.PartResource] -= queued
	for _, entry := range example.Breakdown.Behind {
		part := entry.Queue.Part()
		if part != engine.PartLoop && explained[part] > 2*theirs[part] {
			entry.Task = unknown // the example met another queue than this
		}
		entry.For = time.Duration(float64(entry.For) * float64(explained[part]) / float64(max(theirs[part], 1)))
		behind = append(behind, entry)
	}
	copy(b.Behind[:], slices.DeleteFunc(behind, func(entry engine.Behind) bool { return entry.For <= 0 }))
	return b
}
