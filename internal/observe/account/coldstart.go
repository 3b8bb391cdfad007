package account

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// stretches is how many the requests are divided into, to see how their cost changes.
	stretches = 20
	// fewestInStretch keeps a few requests from deciding anything.
	fewestInStretch = 10
	// leastColdness is the least that a stretch must cost beyond the later ones to be cold.
	leastColdness = 0.12
	// A machine's speed varies by about the first from run to run. The second is for want of any evidence.
	leastUncertainty, blindUncertainty = 0.05, 0.2
)

// A costCurve is how the cost of requests changed over a run.
type costCurve struct {
	starts []time.Duration // of each stretch
	excess []float64       // the logarithm of how many times their routes' later cost its requests had
}

// costCurve is empty if there are too few requests.
func (r *requestLog) costCurve() (c costCurve) {
	requests := slices.DeleteFunc(slices.Clone(r.requests), func(req logged) bool { return req.isBackground() || req.missed })
	if len(requests) < stretches*fewestInStretch {
		return c
	}
	slices.SortFunc(requests, func(a, b logged) int { return cmp.Compare(a.start, b.start) })
	costs := make([]float64, len(requests))
	var usual, counts [firstUnrouted]float64
	for i, req := range requests {
		costs[i] = math.Log(float64(req.hold() + time.Microsecond))
		if i >= len(requests)/2 {
			usual[req.task] += costs[i]
			counts[req.task]++
		}
	}
	// Each request counts by its route's usual cost, since a cheap route that is slow to warm up changes nothing.
	var weight float64
	c.starts, c.excess = make([]time.Duration, stretches), make([]float64, stretches)
	for i, req := range slices.Backward(requests) {
		stretch := i * stretches / len(requests)
		c.starts[stretch] = req.start
		if counts[req.task] > 0 {
			mean := usual[req.task] / counts[req.task]
			c.excess[stretch] += math.Exp(mean) * (costs[i] - mean)
			weight += math.Exp(mean) / stretches
		}
	}
	for stretch := range c.excess {
		c.excess[stretch] /= weight
	}
	return c
}

// coldStretches is how many at the start cost clearly more than the later half does. That
// is while V8 compiles the code, and caches fill.
func (c costCurve) coldStretches() (cold int) {
	if c.excess == nil {
		return 0
	}
	limit := max(leastColdness, 2*deviation(c.excess[stretches/2:]))
	if c.excess[0] <= limit {
		return 0
	}
	// One stretch may be cheap by chance, so it takes two.
	for cold = 1; cold < stretches/2 && (c.excess[cold]+c.excess[cold+1])/2 > limit; {
		cold++
	}
	return cold
}

// warmFrom is when the cold start was over, and how many times as much its requests cost.
func (c costCurve) warmFrom() (at time.Duration, coldness float64, found bool) {
	cold := c.coldStretches()
	if cold == 0 {
		return 0, 0, false
	}
	return c.starts[cold], math.Exp(mean(c.excess[:cold])), true
}

// uncertainty is the share by which another run's costs may differ from the warm ones.
func (c costCurve) uncertainty() float64 {
	if c.excess == nil {
		return blindUncertainty
	}
	return math.Round(100*min(max(deviation(c.excess[c.coldStretches():]), leastUncertainty), 0.5)) / 100
}

func mean(values []float64) (mean float64) {
	for _, v := range values {
		mean += v / float64(len(values))
	}
	return mean
}

func deviation(values []float64) float64 {
	middle, squares := mean(values), 0.0
	for _, v := range values {
		squares += (v - middle) * (v - middle)
	}
	return math.Sqrt(squares / float64(len(values)-1))
}
