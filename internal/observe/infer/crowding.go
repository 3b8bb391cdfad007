package infer

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"
)

const (
	// fewestToFit is how many calls a server's limit may be inferred from.
	fewestToFit = 30
	// mostToFit keeps the search quick.
	mostToFit = 20_000
	// clearlyBetter is the most of the calls' scatter that may be left, for a limit to be believed.
	clearlyBetter = 0.75
	asGood        = 1.05
)

// limits are those that are tried.
var limits = []int{1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64}

// A served is one call to a server.
type served struct {
	interval
	step    *step
	kind    [2]uint32 // its route and its activity
	process uint16
	isLent  bool // its times are only like the real ones
}

// servedBy lists the calls to each resource, in the order of their starts.
func (a *analysis) servedBy(resources int, resourceOf func(*request, *step) int) [][]served {
	calls := make([][]served, resources)
	for r, s := range a.allSteps(a.requests) {
		if i := resourceOf(r, s); i >= 0 && s.took > 0 {
			calls[i] = append(calls[i], served{s.within(r), s, [2]uint32{r.route, uint32(s.activity)}, r.process, r.isLent})
		}
	}
	for _, list := range calls {
		slices.SortFunc(list, func(a, b served) int { return cmp.Compare(a.from, b.from) })
	}
	return calls
}

// scatter is how far calls of one kind differ in some time, on a logarithmic scale. Each kind
// counts by its share of all the time, since those are the calls that crowd a server.
func scatter(calls []served, times []time.Duration) (total float64) {
	type moments struct{ n, sum, squares, weight float64 }
	kinds := map[[2]uint32]*moments{}
	for i, call := range calls {
		if call.isLent {
			continue
		}
		if kinds[call.kind] == nil {
			kinds[call.kind] = new(moments)
		}
		m, x := kinds[call.kind], math.Log(float64(max(times[i], 0)+50*time.Microsecond))
		m.n, m.sum, m.squares, m.weight = m.n+1, m.sum+x, m.squares+x*x, m.weight+(call.to-call.from).Seconds()
	}
	for _, m := range kinds {
		total += m.weight * max(0, m.squares/m.n-m.sum*m.sum/(m.n*m.n))
	}
	return total
}

// bestLimit is the one under which calls of a kind have the most nearly equal times, or 0 if
// none explains them clearly better than no limit does.
func bestLimit(calls []served, candidates []int, timesUnder func(calls []served, limit int) []time.Duration) (best int) {
	if len(calls) < fewestToFit {
		return 0
	}
	calls = calls[:min(len(calls), mostToFit)]
	least := clearlyBetter * scatter(calls, timesUnder(calls, math.MaxInt))
	for _, limit := range candidates {
		if times := timesUnder(calls, limit); times != nil {
			// A server that was always crowded fits any smaller limit as well.
			if left := scatter(calls, times); left < least || best > 0 && left < asGood*least {
				best, least = limit, min(least, left)
			}
		}
	}
	return best
}

// An edge is the start or the end of a call.
type edge struct {
	at   time.Duration
	call int
	step int // +1 or -1
}

func edgesOf(calls []served) []edge {
	edges := make([]edge, 0, 2*len(calls))
	for i, call := range calls {
		edges = append(edges, edge{call.from, i, +1}, edge{call.to, i, -1})
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Or(cmp.Compare(a.at, b.at), a.step-b.step) })
	return edges
}

// fitCapacity finds how many calls a server runs at full speed, from how their times grew with
// the number under way. It then gives each call the time that it would take alone.
func (r *Resource) fitCapacity(calls []served) {
	edgesFor := map[int][]edge{}
	work := func(calls []served, capacity int) []time.Duration {
		if edgesFor[len(calls)] == nil {
			edgesFor[len(calls)] = edgesOf(calls)
		}
		times, underWay := make([]time.Duration, len(calls)), 0
		var last, done time.Duration
		for _, e := range edgesFor[len(calls)] {
			done += time.Duration(float64(e.at-last) / max(1, float64(underWay)/float64(capacity)))
			last, underWay = e.at, underWay+e.step
			times[e.call] -= time.Duration(e.step) * done
			r.seen = max(r.seen, underWay)
		}
		return times
	}
	work(calls, math.MaxInt)
	r.capacity = bestLimit(calls, limits[:sort.SearchInts(limits, r.seen)], work)
	if r.capacity == 0 {
		return
	}
	for i, alone := range work(calls, r.capacity) {
		calls[i].step.took = toMicros(alone)
	}
}

// findWaitsForSlots looks for a pool whose waits have no spans. Some drivers' spans have that
// wait in them, and others' begin after it.
func findWaitsForSlots(calls []served) {
	if slices.ContainsFunc(calls, func(call served) bool { return call.step.queued > 0 }) {
		return
	}
	size := bestLimit(calls, limits, timesAfterQueueing)
	if size == 0 {
		return
	}
	for i, took := range timesAfterQueueing(calls, size) {
		s := calls[i].step
		s.queued = s.took - min(s.took, toMicros(took))
		s.from, s.took = s.from+s.queued, s.took-s.queued
	}
}

// timesAfterQueueing are the calls' times from when a pool of that size would have served them.
// It is nil if too many ended before that.
func timesAfterQueueing(calls []served, size int) []time.Duration {
	times, impossible := make([]time.Duration, len(calls)), 0
	ends := map[uint16][]time.Duration{} // of each process's latest calls, in order
	for i, call := range calls {
		busy := ends[call.process]
		for len(busy) > 0 && busy[0] <= call.from {
			busy = busy[1:]
		}
		began := call.from
		if len(busy) >= size {
			began, busy = busy[0], busy[1:]
		}
		if times[i] = call.to - began; times[i] < -blur {
			impossible++
		}
		place, _ := slices.BinarySearch(busy, call.to)
		ends[call.process] = slices.Insert(busy, place, call.to)
	}
	if impossible > len(calls)/100 {
		return nil
	}
	return times
}

// claimWaitsBefore takes a request's own time before a call as a wait for a slot, if such times
// end just as other requests' calls to that resource do, far more often than by chance.
func (a *analysis) claimWaitsBefore(calls []served, resource stageID) {
	if len(calls) < fewestToFit || slices.ContainsFunc(calls, func(call served) bool { return call.step.queued > 0 }) {
		return
	}
	ends := make([]time.Duration, len(calls))
	for i, call := range calls {
		ends[i] = call.to
	}
	slices.Sort(ends)
	followsAnEnd := func(at time.Duration) bool {
		i, _ := slices.BinarySearch(ends, at-blur)
		return i < len(ends) && ends[i] <= at+tick
	}
	type pair struct{ own, call *step }
	var handedOver []pair
	long, byChance := 0, 0
	for i := range a.requests {
		steps := a.stepsOf(a.requests[i].steps)
		for j := 1; j < len(steps); j++ {
			own, call := &steps[j-1], &steps[j]
			if call.stage != resource || own.stage >= firstResource || own.took.duration() <= 2*brief {
				continue
			}
			long++
			if in := own.within(&a.requests[i]); followsAnEnd(in.to) {
				handedOver = append(handedOver, pair{own, call})
			}
			if followsAnEnd(own.within(&a.requests[i]).to - 2*brief) {
				byChance++
			}
		}
	}
	if len(handedOver) < max(fewestToFit/3, 2*byChance, long*3/4) {
		return
	}
	for _, p := range handedOver {
		p.call.queued, p.own.took = p.own.took, 0
	}
}
