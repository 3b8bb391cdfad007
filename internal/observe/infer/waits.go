package infer

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const (
	// DistinctCalls is how many of a request's calls to one target are each taken to be
	// of a kind of their own. Any more are alike, as those of a loop are.
	DistinctCalls = 8
	// sure is the most lag that a wait may have in it, and still be taken as it is.
	sure = 250 * time.Microsecond
	// rememberedWaits is enough for a median, and quick to sort.
	rememberedWaits = 128
)

// Waits are those of one kind of call. Replies that found the loop free tell how long
// the others took. The zero Waits are ready to use.
type Waits struct {
	recent   []time.Duration // that are sure, as a ring
	added    int
	sorted   []time.Duration // the same, or empty until they are needed
	shortest time.Duration   // of the others, with their lag
}

// Add notes a wait, of which unsure may have been lag.
func (w *Waits) Add(took, unsure time.Duration) {
	switch {
	case unsure > sure:
		if w.shortest == 0 || took < w.shortest {
			w.shortest = took
		}
		return
	case len(w.recent) < rememberedWaits:
		w.recent = append(w.recent, took)
	default:
		w.recent[w.added%rememberedWaits] = took
	}
	w.added++
	w.sorted = w.sorted[:0]
}

// Likely is the length of a wait without its lag: the median of the sure waits that it
// could have been, or else as near to a usual one as it can be.
func (w *Waits) Likely(took, unsure time.Duration) time.Duration {
	if unsure <= sure {
		return took
	}
	least := took - unsure
	if len(w.recent) == 0 {
		return max(least, min(w.shortest, least+unsure/2))
	}
	if len(w.sorted) == 0 {
		w.sorted = append(w.sorted, w.recent...)
		slices.Sort(w.sorted)
	}
	from, _ := slices.BinarySearch(w.sorted, least)
	to, _ := slices.BinarySearch(w.sorted, took+1)
	if from < to {
		return w.sorted[(from+to)/2]
	}
	return min(max(w.sorted[len(w.sorted)/2], least), took)
}

// settleWaits takes the lag out of each step that is unsure, going by the same step
// of its route's other requests.
func (a *analysis) settleWaits(waits func(*request, *step) bool) {
	type place struct {
		route uint32
		stage stageID
		nth   uint8
	}
	each := func(visit func(place, *step)) {
		for i := range a.requests {
			var seen [scenario.MaxStages]uint8
			steps := a.stepsOf(a.requests[i].steps)
			for j := range steps {
				if s := &steps[j]; waits(&a.requests[i], s) {
					visit(place{a.requests[i].route, s.stage, seen[s.stage]}, s)
					seen[s.stage] = min(seen[s.stage]+1, DistinctCalls)
				}
			}
		}
	}
	known := map[place]*Waits{}
	each(func(p place, s *step) {
		if known[p] == nil {
			known[p] = new(Waits)
		}
		known[p].Add(s.took.duration(), s.unsure.duration())
	})
	each(func(p place, s *step) {
		s.took, s.unsure = toMicros(known[p].Likely(s.took.duration(), s.unsure.duration())), 0
	})
}
