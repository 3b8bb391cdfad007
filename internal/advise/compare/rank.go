package compare

import (
	"fmt"
	"slices"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
)

// judge orders at least one run, and names the best.
func judge(runs []Run, notes []string) *Comparison {
	c := &Comparison{Runs: runs, Notes: append([]string{}, notes...)}
	oneSLO := !slices.ContainsFunc(runs, func(run Run) bool { return !sameTargets(run.Report.SLO, runs[0].Report.SLO) })
	if !oneSLO {
		c.Notes = append(c.Notes, "These runs have different SLOs, so the best is chosen on the figures alone.")
	}
	c.ranked = slices.SortedStableFunc(slices.Values(runs), func(a, b Run) int {
		return verdict.Order(&a.Report.Figures, &b.Report.Figures, oneSLO)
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
