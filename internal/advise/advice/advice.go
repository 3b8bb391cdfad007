// Package advice says why a run misses its goals, and what to change. It offers only
// settings that it has tried on the virtual clock, on the same requests.
package advice

import (
	"fmt"
	"math"
	"slices"

	"github.com/tuneloop/tuneloop/internal/advise/cure"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/demand"
)

// For returns the advice on the figures of a run of s, the most pressing first. Each
// target that is not met gets a line on why, with those of the cures that are for it.
// cures may be nil.
func For(s *scenario.Scenario, f *stats.Figures, cures *Cures) []report.Advice {
	var cured, rest []report.Advice
	given := func(set []string) bool {
		return slices.ContainsFunc(cured, func(a report.Advice) bool { return set != nil && slices.Equal(a.Set, set) })
	}
	for _, goal := range goalsToAdvise(cure.Goals(s, f)) {
		if !goal.Tested {
			rest = append(rest, about(goal, "untested", "No request came to test "+goal.Name()+".", "Run for longer, or give it more traffic."))
			continue
		}
		why, offers := goal.Diagnose(s, f).Text, cures.offers(goal)
		switch {
		case offers != nil && given(offers[0].set):
			rest = append(rest, about(goal, "where-time-went", why, format.Capitalised(offers[0].text)))
		case offers != nil:
			for i, o := range offers {
				a := about(goal, o.id, "", "Or, "+o.text)
				if i == 0 {
					a = about(goal, o.id, why, format.Capitalised(o.text))
				}
				a.Set = o.set
				if !given(o.set) {
					cured = append(cured, a)
				}
			}
		case goal.Stated || goal.Kind == cure.Lag || goal.Kind == cure.Completion: // others are worth a line only with a cure
			rest = append(rest, about(goal, "where-time-went", why+cures.whyNone(goal), ""))
		}
	}
	if a, over := overCapacity(s, f); over && len(cured)+len(rest) > 0 {
		cured = append(cured, a)
	}
	all := []report.Advice{}
	for _, a := range append(cured, rest...) {
		if !slices.ContainsFunc(all, func(earlier report.Advice) bool { return earlier.Text == a.Text }) {
			all = append(all, a)
		}
	}
	return all
}

// goalsToAdvise is the goals that are not met, less those that can wait: while a stated one is
// missed, the others; and while everyone lags or requests miss, mere waste.
func goalsToAdvise(goals []cure.Goal) []cure.Goal {
	weight := func(g cure.Goal) int {
		switch {
		case g.Stated:
			return 2
		case g.Kind == cure.Lag || g.Kind == cure.Completion:
			return 1
		}
		return 0
	}
	heaviest := 0
	for _, g := range goals {
		if g.Missed() {
			heaviest = max(heaviest, weight(g))
		}
	}
	return slices.DeleteFunc(slices.Clone(goals), func(g cure.Goal) bool { return g.Met || weight(g) < heaviest })
}

// about is advice with a goal's figures.
func about(goal cure.Goal, id, cause, remedy string) report.Advice {
	a := report.Advice{ID: id, Cause: cause, Cure: remedy, Value: round(goal.MissRate), Threshold: stats.AllowedShare, Unit: "share"}
	if goal.Value != nil {
		a.Value, a.Threshold, a.Unit = goal.Value.Float(), goal.Limit.Float(), "ms"
	}
	return a.Worded()
}

func round(x float64) float64 { return math.Round(x*1000) / 1000 }

// overCapacity takes no trial, since no setting can cure it.
func overCapacity(s *scenario.Scenario, f *stats.Figures) (report.Advice, bool) {
	d := demand.Least(s, f.Tasks, demand.Span(s, f))
	excess := d.Excess(s)
	if excess == "" {
		return report.Advice{}, false
	}
	remedy := fmt.Sprintf("It needs at least %d replicas", d.Machines(s))
	if s.Machine.Quota > 0 && d.Cores() < float64(s.Cores()*s.MachineCount()) {
		remedy += ", or a higher machine.cpu_quota"
	}
	a := report.Advice{ID: "over-capacity", Value: round(d.Cores()), Threshold: round(s.Capacity()), Unit: "cores"}
	a.Cause, a.Cure = format.Capitalised(excess)+": no setting can serve it all.", remedy+"."
	return a.Worded(), true
}
