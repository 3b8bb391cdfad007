package infer

import (
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

const (
	// Background is the route of work that belongs to no request, and so does not grow with the traffic.
	Background = "background"
	// BackgroundCalls is that of such work's calls through pools.
	BackgroundCalls = "background calls"
	// Leftover is that of the work which requests leave behind them, and which does grow.
	Leftover = "background after requests"
)

// longSuffixes name the tasks that are split from one of background work, the longest first.
var longSuffixes = [...]string{" long", " long 2", " long 3"}

const (
	// longRatio is how many times longer than the rest long work is, in the mean.
	longRatio = 3
	// fewestRuns is how many times background work must come to be taken to go on coming.
	fewestRuns = 3
)

// splitBackground gives long background work tasks of its own, and finds the periods.
// In one mean with the slivers, a timer that stalls the loop would vanish.
func (a *analysis) splitBackground() {
	for i, t := range a.tasks {
		a.tasks[i].background = t.Name == Background || t.Name == BackgroundCalls || t.Name == Leftover
		if t.Name == Background || t.Name == BackgroundCalls {
			a.splitLong(i)
		}
	}
	for i := range a.tasks {
		if a.tasks[i].background && a.tasks[i].Name != Leftover {
			a.tasks[i].every = a.period(i)
		}
	}
}

func (a *analysis) splitLong(rest int) {
	for _, suffix := range longSuffixes {
		least, found := leastLong(a.durations(rest))
		if !found {
			return
		}
		long := Task{Name: a.tasks[rest].Name + suffix, background: true}
		for i := range a.requests {
			if r := &a.requests[i]; int(r.route) == rest && r.took >= least {
				r.route = uint32(len(a.tasks))
				long.Requests++
			}
		}
		a.tasks[rest].Requests -= long.Requests
		a.tasks = append(a.tasks, long)
	}
}

func (a *analysis) durations(route int) (took []micros) {
	for _, r := range a.requests {
		if int(r.route) == route {
			took = append(took, r.took)
		}
	}
	return took
}

// leastLong cuts durations in two where that leaves the least variance (Otsu's method).
// It returns the first above the cut, if those stall the loop and stand apart.
func leastLong(took []micros) (least micros, found bool) {
	slices.Sort(took)
	var total, below, best float64
	for _, d := range took {
		total += float64(d)
	}
	for i := 1; i < len(took); i++ {
		below += float64(took[i-1])
		shorter, longer := float64(i), float64(len(took)-i)
		low, high := below/shorter, (total-below)/longer
		if between := shorter * longer * (high - low) * (high - low); between > best {
			best, least = between, took[i]
			found = least.duration() >= engine.LagInterval && high >= longRatio*low
		}
	}
	return least, found
}

// period is the time from one of a route's runs to the next on the same loop: the usual one
// if they keep to it, and otherwise the mean. It is 0 if they are too few to tell.
func (a *analysis) period(route int) time.Duration {
	if a.tasks[route].Requests < fewestRuns {
		return 0
	}
	var gaps []time.Duration
	var watched time.Duration
	for loop := range a.loops() {
		watched += loop[len(loop)-1].end - loop[0].start()
		var last *request
		for i := range loop {
			if r := &loop[i]; int(r.route) == route {
				if last != nil {
					gaps = append(gaps, r.start()-last.start())
				}
				last = r
			}
		}
	}
	every := watched / time.Duration(a.tasks[route].Requests)
	slices.Sort(gaps)
	// The mean is off by the parts of a period before the first run and after the last.
	if n := len(gaps); n > 0 && gaps[n*3/4]-gaps[n/4] <= gaps[n/2]/8 && (gaps[n/2]-every).Abs() <= every/3 {
		every = gaps[n/2]
	}
	return min(max(every.Round(time.Millisecond), time.Millisecond), maxDuration)
}

// recurrence is a sentence about a background task's period, or "".
func (t *Task) recurrence() string {
	if t.every == 0 {
		return ""
	}
	return fmt.Sprintf(" It came about every %v, and keeps to that at any load.scale.", t.every)
}
