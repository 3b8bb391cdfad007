package observed

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/show"
)

const (
	// blur is how far apart two logged times may be and still be one instant:
	// logs round to milliseconds, and a loop takes a moment to turn.
	blur = 1500 * time.Microsecond
	// brief is the duration under which a route's effect on others is lost in it.
	brief = 2 * blur
	// enough is the fewest requests that a verdict or an estimate rests on.
	enough = 3
)

// infer decides for each route whether it holds the loop. Each step leaves alone
// what a firmer one has decided.
func (a *analysis) infer() {
	a.useMeasurements()
	if a.timing == Exact {
		a.floor = a.leastOverlapped()
		a.judgeByOverlap()
	} else {
		a.floor = a.quantiles(0.1, func(*request) bool { return true })
		a.judgeByOrder()
	}
	a.guess()
}

// open reports whether a route is still to be decided, and slow enough to be.
func (a *analysis) open(route int) bool {
	return a.tasks[route].Basis == "" && a.floor[route] >= brief
}

// quantiles is a quantile of each route's durations, over the requests that
// count. It is 0 for a route with none.
func (a *analysis) quantiles(share float64, counts func(*request) bool) []time.Duration {
	durations := make([][]micros, len(a.tasks))
	for i := range a.requests {
		if r := &a.requests[i]; counts(r) {
			durations[r.route] = append(durations[r.route], r.took)
		}
	}
	return quantileOfEach(durations, share)
}

func quantileOfEach(durations [][]micros, share float64) []time.Duration {
	quantiles := make([]time.Duration, len(durations))
	for i, d := range durations {
		if slices.Sort(d); len(d) > 0 {
			quantiles[i] = d[int(share*float64(len(d)))].duration()
		}
	}
	return quantiles
}

// useMeasurements settles the routes whose time on the loop is known, and gives
// their unmeasured requests the mean of the rest.
func (a *analysis) useMeasurements() {
	sums := make([]struct{ n, loop, took int64 }, len(a.tasks))
	for _, r := range a.requests {
		if s := &sums[r.route]; r.measured {
			s.n, s.loop, s.took = s.n+1, s.loop+int64(r.loop), s.took+int64(r.took)
		}
	}
	for i := range a.requests {
		r := &a.requests[i]
		if s := sums[r.route]; s.n > 0 && !r.measured {
			r.loop = min(micros(s.loop/s.n), r.took)
		}
	}
	for i, s := range sums {
		if t := &a.tasks[i]; s.n > 0 && t.Basis == "" {
			loop, took := micros(s.loop/s.n).duration(), micros(s.took/s.n).duration()
			t.decide(loop >= brief || 2*loop >= took, Measured, "over %s it spent a mean of %s on the loop, out of %s",
				show.Count(int(s.n), "request"), show.Duration(loop), show.Duration(took))
		}
	}
}

// guess settles the routes that left no evidence. Most time in most services is
// I/O, so they wait, with two exceptions while the loop has room for them. Brief
// routes have no time for I/O. And if nothing else holds the loop, the slowest
// route with a steady duration is taken to: the same work takes the same time,
// and a model that wrongly blocks is safer than one that wrongly never does.
func (a *analysis) guess() {
	all := func(*request) bool { return true }
	lower, upper := a.quantiles(0.25, all), a.quantiles(0.75, all)

	var room time.Duration
	for loop := range a.loops() {
		room += max(loop[len(loop)-1].end-loop[0].start(), time.Second) / 2
	}
	claim := func(route int) bool {
		need := float64(upper[route]) * float64(a.tasks[route].Requests)
		if need > float64(room) {
			return false
		}
		room -= time.Duration(need)
		return true
	}

	suspect, blocked := -1, false
	for i, t := range a.tasks {
		blocked = blocked || t.holds && a.floor[i] >= brief
		steady := t.Requests >= enough && upper[i]-lower[i] <= lower[i]/5
		if a.open(i) && steady && (suspect < 0 || a.floor[i] > a.floor[suspect]) {
			suspect = i
		}
	}
	const nothing = "the log does not show whether it keeps other requests waiting"
	for i := range a.tasks {
		switch t := &a.tasks[i]; {
		case t.Basis != "":
		case upper[i] < brief && claim(i):
			t.decide(true, Brief, "it is too quick to tell, or to have waited for much")
		case upper[i] < brief:
			t.decide(false, Brief, "it is too quick to tell, and too frequent to be all CPU time")
		case i == suspect && !blocked && claim(i):
			t.decide(true, Guessed, nothing+", but it is the slowest route with a steady duration")
		default:
			t.decide(false, Guessed, nothing+", and most routes do not")
		}
	}
}
