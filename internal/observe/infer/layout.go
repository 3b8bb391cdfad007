package infer

import (
	"slices"
	"sort"
	"time"
)

// A link says what one step of a request starts after.
type link struct {
	parallel bool   // it runs beside the steps before, back to the last that does not
	after    uint16 // if so, how many places before it is the one that it waits for, or 0
}

// linkSteps lays out a request's steps, which are in the order of their starts, as the model
// runs them. A step that began with no other under way waits for all before it. Any other
// waits for the one that ended last before it began. One may seem to begin early, by slack.
func linkSteps(steps []interval, slack time.Duration) []link {
	links := make([]link, len(steps))
	var underWay []int // the last to end comes first
	first, lastEnded := 0, -1
	for i, s := range steps {
		for len(underWay) > 0 && steps[underWay[len(underWay)-1]].to <= s.from+slack {
			lastEnded, underWay = underWay[len(underWay)-1], underWay[:len(underWay)-1]
		}
		switch {
		case len(underWay) == 0:
			first = i
		case lastEnded >= first:
			links[i] = link{true, uint16(i - lastEnded)}
		default:
			links[i].parallel = true
		}
		place := sort.Search(len(underWay), func(j int) bool { return steps[underWay[j]].to <= s.to })
		underWay = slices.Insert(underWay, place, i)
	}
	return links
}

// split adds up a request's work on the loop, and its longest chain of other steps.
func (t *stepTable) split(number uint32, onLoop func(*step) bool) (work, elsewhere micros) {
	t.scratch = t.scratch[:0]
	for _, s := range t.stepsOf(number) {
		call := s.call()
		if onLoop(&s) {
			work += s.took
		} else {
			call.Wait = s.took.duration()
		}
		t.scratch = append(t.scratch, call)
	}
	return work, toMicros(t.scratch.Shortest())
}
