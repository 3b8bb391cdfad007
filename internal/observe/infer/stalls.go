package infer

import (
	"math"
	"slices"
	"time"
)

// stalls is how long each request was delayed by others that held the loop.
func (a *analysis) stalls() []micros {
	stalls := make([]micros, len(a.requests))
	median, rest := a.quantiles(0.5), stalls
	for loop := range a.loops() {
		if a.timing == Exact {
			a.unswap(loop)
			a.stallsByOverlap(loop, rest)
		} else {
			a.stallsByOrder(loop, rest, median)
		}
		rest = rest[len(loop):]
	}
	return stalls
}

// unswap moves each request that holds the loop ahead of any that finished too
// late for it to have done its work since. They overtook it after the server.
func (a *analysis) unswap(loop []request) {
	for i, r := range loop {
		if !a.blocks(int(r.route)) || a.tasks[r.route].timed || r.duration() < brief {
			continue
		}
		to := i
		for to > 0 && r.end-loop[to-1].end <= blur && !a.blocks(int(loop[to-1].route)) {
			to--
		}
		r.took, r.end = r.took-toMicros(r.end-loop[to].end), loop[to].end
		copy(loop[to+1:], loop[to:i])
		loop[to] = r
	}
}

// stallsByOverlap gives each request that holds the loop its time there: at most
// the time since the one before it finished. From those it works out the stalls.
//
// What holds the loop in the middle of a wait delays nothing. A request's wait has
// begun once a newer request has finished, and is not over while newer waits end.
func (a *analysis) stallsByOverlap(loop []request, stalls []micros) {
	held := make([]time.Duration, len(loop)+1) // by all the requests before each
	newest := make([]time.Duration, len(loop)) // the latest start, up to each
	waited, lastWait := 0, 0                   // the last wait to end, before this instant and at all
	for i := range loop {
		r := &loop[i]
		t := &a.tasks[r.route]
		if !t.timed {
			r.loop = toMicros(min(silenceBefore(loop, i), t.holds))
		}
		held[i+1] = held[i]
		if r.loop.duration() > brief {
			held[i+1] += r.loop.duration()
		}
		newest[i] = r.start()
		if i > 0 {
			newest[i] = max(newest[i], newest[i-1])
		}
		if r.end-loop[lastWait].end > brief {
			waited = lastWait
		}
		if t.holds == never && a.floor[r.route] > blur {
			lastWait = i
		}

		first := firstAfter(loop[:i], r.start()+blur/2)
		stall := held[i] - held[first]
		if newer := r.start() + blur; loop[waited].start() >= newer {
			begun, _ := slices.BinarySearch(newest[first:i], newer)
			stall -= max(0, held[waited]-held[first+begun])
		}
		stalls[i] = min(r.took, toMicros(stall))
	}
}

// stallsByOrder blames the loop for each run of late requests behind one that
// holds it. After a hold far longer than a route's wait, it also blames it for
// those that had the wait still to do, and so come after some punctual ones. How
// long they stalled is not known, so it may be as long as the holds that they can have met.
func (a *analysis) stallsByOrder(loop []request, stalls []micros, median []time.Duration) {
	rate := float64(len(loop)) / secondsOf(loop)
	hold, punctual := time.Duration(0), math.Inf(1) // the last, and how many since
	held := make([]time.Duration, len(loop)+1)      // by all the requests before each
	lastEnd := make([]time.Duration, len(loop))     // the latest, up to each
	for i := range loop {
		r := &loop[i]
		held[i+1], lastEnd[i] = held[i], r.end
		if i > 0 {
			lastEnd[i] = max(r.end, lastEnd[i-1])
		}
		switch wait := median[r.route]; {
		case !a.late(r):
			punctual++
		case punctual == 0, hold > 4*wait && punctual <= 2*rate*wait.Seconds():
			first, _ := slices.BinarySearch(lastEnd[:i], r.start()-time.Second)
			stalls[i] = min(r.took, toMicros(held[i]-held[first]))
		}
		if a.blocks(int(r.route)) {
			hold, punctual = r.duration(), 0
			held[i+1] += hold
		}
	}
}
