package account

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
)

// mostExamples is how many of a route's followed units are kept.
const mostExamples = 32

// examples are the latest units of one route that were followed to their end.
type examples struct {
	units   []timeline.Unit
	added   int
	longest time.Duration // of all that completed
	// connects says of each call whether it opened a connection in the latest unit to make it. An older one may be from a cold start.
	connects          map[string]bool
	hasMetHiddenQueue bool
}

func (e *examples) add(unit timeline.Unit) {
	if unit.CutShort {
		return
	}
	if unit.HasHiddenLeases() && !e.hasMetHiddenQueue { // the earlier ones are from before that was found
		*e = examples{longest: e.longest, hasMetHiddenQueue: true}
	}
	if e.connects == nil || len(e.connects) > maxCallRows {
		e.connects = map[string]bool{}
	}
	for _, call := range unit.Calls {
		e.connects[call.Place.Name] = call.NewConnection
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

// nearest is the example that took most nearly as long as a unit, or nil if there is none. Any that it can be like comes first.
func (e *examples) nearest(unit *timeline.Unit) (nearest *timeline.Unit) {
	least := engine.Never
	for i := range e.units {
		other := &e.units[i]
		distance := (other.At - other.Began - (unit.At - unit.Began)).Abs()
		if !canHaveHeldLike(other, unit) {
			distance += engine.Never / 2
		}
		if distance < least {
			nearest, least = other, distance
		}
	}
	return nearest
}

// canHaveHeldLike is false if an example blocked the loop, as the first to load a module does, and nothing did while a unit was open.
func canHaveHeldLike(example, unit *timeline.Unit) bool {
	return example.Held < diagnose.LongHold || example.Held <= 2*unit.Meanwhile.LongestHold
}
