package infer

import (
	"slices"
	"sort"
	"time"
)

// A link says what one step of a request starts after.
type link struct {
	parallel bool   // it runs beside the steps before, back to the last that does not
	inherits bool   // the slot of the one that it waits for
	after    uint16 // if so, how many places before it is the one that it waits for, or 0
}

// linkSteps lays out a request's steps, which are in the order of their starts, as the model
// runs them. A step that began with no other under way waits for all before it. Any other
// waits for the one that ended last before it began. One may seem to begin early, by slack.
//
// Steps with the same number in leases, if that is not 0, use one slot, which is passed on from each to the next.
func linkSteps(steps []interval, slack time.Duration, leases []uint16) []link {
	links, earlier := make([]link, len(steps)), earlierOfLease(leases)
	passing := make([]bool, len(steps)) // some slot is on its way to this step or a later one
	for i, from := range earlier {
		for j := from + 1; from >= 0 && j <= i; j++ {
			passing[j] = true
		}
	}
	var underWay []int // the last to end comes first
	first, lastEnded := 0, -1
	for i, s := range steps {
		for len(underWay) > 0 && steps[underWay[len(underWay)-1]].to <= s.from+slack {
			lastEnded, underWay = underWay[len(underWay)-1], underWay[:len(underWay)-1]
		}
		switch {
		case len(underWay) == 0 && !passing[i]:
			first = i
		case lastEnded >= first:
			links[i] = link{parallel: true, after: uint16(i - lastEnded)}
		default:
			links[i].parallel = true
		}
		place := sort.Search(len(underWay), func(j int) bool { return steps[underWay[j]].to <= s.to })
		underWay = slices.Insert(underWay, place, i)
	}
	for i, from := range earlier {
		passSlot(links, from, i)
	}
	return links
}

// earlierOfLease gives each step the index of the last one before it to have its lease, or -1.
func earlierOfLease(leases []uint16) []int {
	earlier, last := make([]int, len(leases)), map[uint16]int{}
	for i, lease := range leases {
		earlier[i] = last[lease] - 1
		if lease != 0 {
			last[lease] = i + 1
		}
	}
	return earlier
}

// passSlot has one step's slot go to another through those between, if the one leads to the other.
func passSlot(links []link, from, to int) {
	at := to
	for from >= 0 && at > from && links[at].after > 0 {
		at -= int(links[at].after)
	}
	for i := to; at == from && i > from; i -= int(links[i].after) {
		links[i].inherits = true
	}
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
		if call.Until {
			call.Wait -= work.duration()
		}
		t.scratch = append(t.scratch, call)
	}
	return work, toMicros(t.scratch.Shortest())
}
