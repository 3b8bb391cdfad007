package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// judge orders at least one run, and names the best.
func judge(runs []Run, notes []string) *Comparison {
	c := &Comparison{Runs: runs, Notes: append([]string{}, notes...)}
	oneSLO := !slices.ContainsFunc(runs, func(run Run) bool { return !sameTargets(run.Report.SLO, runs[0].Report.SLO) })
	if !oneSLO {
		c.Notes = append(c.Notes, "These runs have different SLOs, so the best is chosen on the figures alone.")
	}
	c.ranked = slices.SortedStableFunc(slices.Values(runs), func(a, b Run) int {
		return slices.Compare(rank(a.Report, oneSLO), rank(b.Report, oneSLO))
	})
	for _, run := range runs {
		if r := run.Report; r.Deadlock != "" {
			c.Notes = append(c.Notes, fmt.Sprintf("%s ended in a deadlock after %v: %s.", run.Label, r.Duration, r.Deadlock))
		}
	}
	switch best := c.ranked[0]; {
	case best.Report.Deadlock != "":
		c.Notes = append(c.Notes, "A run that deadlocks cannot be best, so none is.")
	case best.Report.Requests.Completed == 0:
		c.Notes = append(c.Notes, "No run completed a request, so none is best.")
	default:
		c.Best = best.Label
	}
	return c
}

func sameTargets(a, b stats.Verdict) bool {
	targets := func(v stats.Verdict) []stats.Check {
		return slices.DeleteFunc(slices.Clone(v.Checks), func(c stats.Check) bool { return c.ID == stats.DeadlockCheck })
	}
	return slices.EqualFunc(targets(a), targets(b), func(a, b stats.Check) bool { return a.ID == b.ID && a.Limit == b.Limit })
}

// rank is lower for a better run. Misses come before the SLO, since turning work
// away meets any target for lag. They count in whole percents, as p99 allows one.
func rank(r *report.Report, bySLO bool) []float64 {
	if r.Deadlock != "" { // its figures are only of the time before
		return []float64{math.MaxFloat64}
	}
	if r.Requests.Completed == 0 { // its latencies of 0 are no figures at all
		return []float64{math.Inf(1)}
	}
	missed, over := max(1, math.Ceil(100*r.Requests.MissRate())), 0.0
	if bySLO {
		over = overshoot(r.SLO)
	}
	// Lag and latency trade against each other, so weigh their ratios alike.
	return []float64{missed, over, (1 + r.Lag.P99.Float()) * (1 + r.Latency.P99.Float())}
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
