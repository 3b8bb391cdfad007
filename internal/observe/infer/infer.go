package infer

import (
	"slices"
	"time"
)

const (
	// blur is how far apart two logged times may be and still be one instant:
	// logs round to milliseconds, and a loop takes a moment to turn.
	blur = 1500 * time.Microsecond
	// brief is the duration under which a route's effect on others is lost in it.
	brief = 2 * blur
	// enough is the fewest requests that a verdict or an estimate rests on.
	enough = 3
	// significant is how many standard errors rule out chance.
	significant = 3
)

// infer decides for each route whether it holds the loop. Each step leaves alone
// what a firmer one has decided.
func (a *analysis) infer() {
	if a.timing == Exact {
		a.floor = a.leastOverlapped()
		a.judgeByOverlap()
	} else {
		a.floor = a.quantiles(0.05)
		a.judgeByOrder()
	}
	a.guess()
}

// open reports whether a route is still to be decided, and slow enough to be.
func (a *analysis) open(route int) bool {
	return a.tasks[route].Basis == "" && a.floor[route] >= brief
}

// blocks reports whether a route is known to hold the loop for long enough to
// keep others waiting.
func (a *analysis) blocks(route int) bool { return a.tasks[route].holds > brief }

// loopTime is how many seconds all the loops had between them.
func (a *analysis) loopTime() (seconds float64) {
	for loop := range a.loops() {
		seconds += secondsOf(loop)
	}
	return seconds
}

// secondsOf is how long a loop's log lasts, with one to spare for its rounding.
func secondsOf(loop []request) float64 {
	return max(loop[len(loop)-1].end-loop[0].start(), 0).Seconds() + 1
}

// quantiles is a quantile of each route's durations.
func (a *analysis) quantiles(share float64) []time.Duration {
	durations := make([][]micros, len(a.tasks))
	for _, r := range a.requests {
		durations[r.route] = append(durations[r.route], r.took)
	}
	return quantileOfEach(durations, share)
}

func quantileOfEach(durations [][]micros, share float64) []time.Duration {
	quantiles := make([]time.Duration, len(durations))
	for i, d := range durations {
		quantiles[i] = quantile(d, share)
	}
	return quantiles
}

// quantile sorts durations. It is 0 if there are none.
func quantile(durations []micros, share float64) time.Duration {
	if len(durations) == 0 {
		return 0
	}
	slices.Sort(durations)
	return durations[int(share*float64(len(durations)))].duration()
}

// guess settles the routes that left no evidence. Most time in most services is
// I/O, so they wait, with two exceptions that may fill up to half the loop's time.
// Brief routes have no time for I/O, and the suspect is taken to hold the loop.
func (a *analysis) guess() {
	upper := a.quantiles(0.75)
	suspect, room := a.suspect(upper), a.loopTime()/2
	claim := func(route int) bool {
		need := upper[route].Seconds() * float64(a.tasks[route].Requests)
		if need > room {
			return false
		}
		room -= need
		return true
	}
	const nothing = "nothing shows whether it keeps other requests waiting"
	for i := range a.tasks {
		switch t := &a.tasks[i]; {
		case t.Basis != "":
		case upper[i] < brief && claim(i):
			t.decide(brief, Brief, "it is too quick to tell, or to have waited for much")
		case upper[i] < brief:
			t.decide(never, Brief, "it is too quick to tell, and too frequent to be all CPU time")
		case i == suspect && claim(i):
			t.decide(throughout, Guessed, nothing+", but it is the slowest route with a steady duration")
		default:
			t.decide(never, Guessed, nothing+", and most routes do not")
		}
	}
}

// suspect is the slowest open route with a steady duration, or -1. The same work
// takes the same time, and a model that wrongly blocks is safer than one that
// wrongly never does. There is none if another route blocks, or if requests
// overlapped so much that one that did would have shown itself.
func (a *analysis) suspect(upper []time.Duration) int {
	var inFlight float64
	for _, r := range a.requests {
		inFlight += r.duration().Seconds()
	}
	if inFlight > a.loopTime() {
		return -1
	}
	route := -1
	for i, t := range a.tasks {
		if a.blocks(i) {
			return -1
		}
		steady := t.Requests >= enough && upper[i]-a.floor[i] <= a.floor[i]/4
		if a.open(i) && steady && (route < 0 || a.floor[i] > a.floor[route]) {
			route = i
		}
	}
	return route
}
