package verdict

import (
	"math"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// Simulated runs meet the very same requests, so their figures need no intervals.

// sameMisses is the largest difference between two shares of requests that counts as none.
const sameMisses = 0.005

// Order puts the better of two simulated runs first. Their SLOs count only if they are the same.
func Order(a, b *stats.Figures, bySLO bool) int {
	return slices.Compare(rank(a, bySLO), rank(b, bySLO))
}

// rank is lower for a better run. Misses come before the SLO, since turning work
// away meets any target for lag. They count in whole percents, as p99 allows one.
func rank(f *stats.Figures, bySLO bool) []float64 {
	if f.Deadlock != "" { // its figures are only of the time before
		return []float64{math.MaxFloat64}
	}
	if f.Requests.Completed == 0 { // its latencies of 0 are no figures at all
		return []float64{math.Inf(1)}
	}
	missed, over := max(1, math.Ceil(100*f.Requests.MissRate())), 0.0
	if bySLO {
		over = overshoot(f.SLO)
	}
	return []float64{missed, over, slowness(f), float64(f.Lag.P99)}
}

// overshoot is how far a run is from its SLO, in steps of about a tenth so that
// noise does not decide. It is 0 only if no target is missed.
func overshoot(v stats.Verdict) float64 {
	const infinite = 100 // more than any finite figure is over by
	var over float64
	for _, check := range v.Checks {
		if check.Value == nil {
			over += infinite
		} else if check.Missed() {
			over += math.Log(float64(*check.Value) / float64(check.Limit))
		}
	}
	return math.Ceil(10 * over)
}

// slowness weighs a halving of lag like a halving of latency, until lag is too short to matter.
func slowness(f *stats.Figures) float64 {
	return float64(max(f.Lag.P99.Duration(), stats.FairLag)) * float64(f.Latency.P99)
}

// Alike reports whether nobody would choose between two simulated runs by their overall figures.
func Alike(a, b *stats.Figures) bool {
	near := func(a, b stats.Millis) bool {
		return max(a, b)-min(a, b) <= max(min(a, b)/10, stats.Millis(time.Millisecond))
	}
	return near(a.Lag.P99, b.Lag.P99) && near(a.Latency.P99, b.Latency.P99) && targetsMissed(a) == targetsMissed(b) &&
		math.Abs(a.Requests.MissRate()-b.Requests.MissRate()) <= sameMisses
}

// NearlyAsGood reports whether a simulated run has most of what the best one gains.
func NearlyAsGood(f, best *stats.Figures) bool {
	const nearly = 1.3
	return f.Requests.MissRate() <= best.Requests.MissRate()+sameMisses && targetsMissed(f) <= targetsMissed(best) && slowness(f) <= nearly*slowness(best)
}

func targetsMissed(f *stats.Figures) (n int) {
	for _, check := range f.SLO.Checks {
		if check.Missed() {
			n++
		}
	}
	return n
}
