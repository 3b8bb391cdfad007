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
	// leastColdness is the least that the first stretch must cost beyond the later ones, for there to have been a cold start.
	leastColdness = 0.12
	// mostCorrected is the most that a stretch may cost beyond them, and still be saved.
	mostCorrected = 0.3
	// A machine's speed varies by about the first from run to run. The second is for want of any evidence.
	leastUncertainty, blindUncertainty = 0.05, 0.2
)

// A costCurve is how the cost of requests changed over a run.
type costCurve struct {
	starts []time.Duration // of each stretch
	excess []float64       // the logarithm of how many times their routes' later cost its requests had
	// backlogged is how many at the start had requests pile up in their sockets. Those are then read in batches, which hides what they cost.
	backlogged int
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
		costs[i] = math.Log(float64(req.work() + time.Microsecond))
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
	if len(r.turns) == 0 { // or a cure may be what ended it
		c.backlogged = backloggedStretches(requests)
	}
	return c
}

// backloggedStretches is how many at the start left a tenth of their requests unread for longer than the later
// half did any but a hundredth, though they came no faster. It takes the requests in order.
func backloggedStretches(requests []logged) (count int) {
	const slack, faster = 2 * time.Millisecond, 1.3
	later := requests[len(requests)/2:]
	laterTail, laterRate := unreadAt(later, 0.99), rateOf(later)
	for ; count < stretches/2; count++ {
		own := requests[count*len(requests)/stretches : (count+1)*len(requests)/stretches]
		if unreadAt(own, 0.9) <= laterTail+slack || rateOf(own) > faster*laterRate {
			break
		}
	}
	return count
}

// unreadAt is a quantile of how long some requests lay in their sockets.
func unreadAt(requests []logged, share float64) time.Duration {
	waits := make([]time.Duration, len(requests))
	for i, req := range requests {
		waits[i] = req.unread
	}
	slices.Sort(waits)
	return waits[int(share*float64(len(waits)-1))]
}

// rateOf is how many of some requests, which are in order, came in a second.
func rateOf(requests []logged) float64 {
	return float64(len(requests)-1) / (requests[len(requests)-1].start - requests[0].start).Seconds()
}

// coldStretches is how many at the start are unlike the later half, while V8 compiles the code and caches fill.
func (c costCurve) coldStretches() int { return max(c.dearStretches(), c.backlogged) }

// dearStretches is how many at the start cost clearly more.
func (c costCurve) dearStretches() (cold int) {
	if c.excess == nil {
		return 0
	}
	if c.excess[0] <= max(leastColdness, 2*deviation(c.excess[stretches/2:])) {
		return 0
	}
	trend := c.trend()
	for cold = 1; cold < stretches/2 && trend[cold] > mostCorrected; {
		cold++
	}
	return cold
}

// trend is the nearest curve to the excess that never rises. One stretch may be cheap or dear by chance.
func (c costCurve) trend() []float64 {
	var trend []float64
	for rest := c.excess; len(rest) > 0; {
		length := 1
		for n := 2; n <= len(rest); n++ {
			if mean(rest[:n]) >= mean(rest[:length]) {
				length = n
			}
		}
		trend = append(trend, slices.Repeat([]float64{mean(rest[:length])}, length)...)
		rest = rest[length:]
	}
	return trend
}

// corrections are the part of the excess that warmUp takes out, for each stretch of the earlier half.
func (c costCurve) corrections() []float64 {
	corrections := c.trend()[:stretches/2]
	for i, excess := range corrections {
		corrections[i] = max(0, excess)
	}
	return corrections
}

// warmUp takes out of the earlier requests what they cost beyond the later ones. A process takes long to warm
// up wholly, and to leave all that time out would lose much of the traffic, with any bursts in it.
func (r *requestLog) warmUp(c costCurve) {
	corrections := c.corrections()
	for i := range r.requests {
		req := &r.requests[i]
		next, _ := slices.BinarySearch(c.starts, req.start+1)
		if 0 < next && next <= len(corrections) && !req.isBackground() {
			req.scaleHold(math.Exp(-corrections[next-1]))
		}
	}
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
	saved, cold := slices.Clone(c.excess), c.coldStretches()
	if cold > 0 {
		for i, correction := range c.corrections() {
			saved[i] -= correction
		}
	}
	return math.Round(100*min(max(deviation(saved[cold:]), leastUncertainty), 0.5)) / 100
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
