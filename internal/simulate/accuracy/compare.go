package main

import (
	"maps"
	"math"
	"slices"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// A comparison is one figure, from Node and from tuneloop.
type comparison struct {
	name                           string
	node, spread, model, tolerance float64
	millis                         bool // it is a time, not a count or a share
}

func (c comparison) within() bool { return c.used() <= 1 }

// used is how much of the tolerance the difference takes up.
func (c comparison) used() float64 { return math.Abs(c.model-c.node) / c.tolerance }

// relativeError is the difference as a share of Node's figure.
func (c comparison) relativeError() float64 { return math.Abs(c.model-c.node) / c.node }

// A tolerance allows the larger of a relative and an absolute difference, plus
// the spread among Node's own runs.
type tolerance struct{ relative, absolute float64 }

// A result is a scenario as Node ran it and as tuneloop did, with the figures
// that are compared.
type result struct {
	node    *nodeFigures
	model   *stats.Figures
	figures []comparison
}

// compareSingleStage holds a recording of one-stage requests to its tolerances.
func (r *result) compareSingleStage() {
	middle, tail := tolerance{0.15, 1.5}, tolerance{0.30, 5}
	r.addDist("lag", middle, tail, func(f *stats.Figures) stats.Dist { return f.Lag })
	r.addTime("Node's delay p99", tail, func(f *stats.Figures) stats.Millis { return f.NodeDelay.P99 })
	r.add("utilization", tolerance{0, 0.04}, func(f *stats.Figures) float64 { return f.LoopUtilization })
	r.add("rejected", tolerance{0.05, 3}, func(f *stats.Figures) float64 { return float64(f.Requests.Rejected) })
	r.addTasks(0, middle, tail)
}

// compareService holds a recording of a whole service to its tolerances, which
// are wider because a client timed each request over HTTP.
func (r *result) compareService() {
	middle, tail := tolerance{0.15, 2}, tolerance{0.30, 6}
	if r.node.Lag.P99 > 0 { // it was recorded only for one process with patient clients
		r.addDist("lag", middle, tail, func(f *stats.Figures) stats.Dist { return f.Lag })
	}
	r.add("timed out", tolerance{0.15, 5}, func(f *stats.Figures) float64 { return float64(f.Requests.TimedOut) })
	if r.node.Attempts > r.node.Requests.Offered {
		r.add("attempts", tolerance{0.10, 0}, func(f *stats.Figures) float64 { return float64(f.Attempts) })
	}
	r.addTasks(10, middle, tail)
}

// addTasks compares the latency of each task that Node completed often enough.
func (r *result) addTasks(leastCompleted int, middle, tail tolerance) {
	for _, task := range slices.Sorted(maps.Keys(r.node.Tasks)) {
		if r.node.Tasks[task].Requests.Completed >= leastCompleted {
			r.addDist(task, middle, tail, func(f *stats.Figures) stats.Dist { return f.Tasks[task].Latency })
		}
	}
}

func (r *result) addDist(name string, middle, tail tolerance, dist func(*stats.Figures) stats.Dist) {
	r.addTime(name+" mean", middle, func(f *stats.Figures) stats.Millis { return dist(f).Mean })
	r.addTime(name+" p50", middle, func(f *stats.Figures) stats.Millis { return dist(f).P50 })
	r.addTime(name+" p99", tail, func(f *stats.Figures) stats.Millis { return dist(f).P99 })
}

func (r *result) addTime(name string, allowed tolerance, figure func(*stats.Figures) stats.Millis) {
	r.add(name, allowed, func(f *stats.Figures) float64 { return figure(f).Float() })
	r.figures[len(r.figures)-1].millis = true
}

func (r *result) add(name string, allowed tolerance, figure func(*stats.Figures) float64) {
	c := comparison{name: name, node: figure(&r.node.Figures), spread: figure(&r.node.Spread), model: figure(r.model)}
	c.tolerance = max(allowed.relative*c.node, allowed.absolute) + c.spread
	r.figures = append(r.figures, c)
}
