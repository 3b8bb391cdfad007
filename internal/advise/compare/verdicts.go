package compare

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
)

// A Judgement is the verdict on one run, for a person.
type Judgement struct {
	Sentence string
	Rows     [][]string // with a header, or nil
	Reasons  []string
}

// IsAnyWorse reports whether a run is clearly worse than the first.
func (c *Comparison) IsAnyWorse() bool {
	return slices.ContainsFunc(c.Runs[1:], func(run Run) bool { return run.Verdict == verdict.Worse })
}

// Judgements has one for each run after the first, if they are to be shown.
func (c *Comparison) Judgements() (all []Judgement) {
	if !c.ShowsVerdicts {
		return nil
	}
	for _, run := range c.Runs[1:] {
		sentence := fmt.Sprintf("%s is %s than %s", run.Label, run.Verdict, c.Runs[0].Label)
		if run.Verdict == verdict.Same {
			sentence = run.Label + " is not clearly different from " + c.Runs[0].Label
		}
		if c.rounds > 0 {
			sentence += ", after " + format.Count(c.rounds, "round")
		}
		if leading := run.Leading(run.Verdict); leading != nil {
			sentence += ": " + leading[0].String()
		} else if len(run.Changes) == 0 {
			sentence += ": they have no figure in common"
		}
		all = append(all, Judgement{sentence + ".", changeRows(run.Result), run.Reasons})
	}
	return all
}

// changeRows has every figure of a few routes. Of many, it has only those of the routes that differ.
func changeRows(r *verdict.Result) [][]string {
	const few = 32
	rows := [][]string{{"", "", "before", "after", "ratio", ""}}
	for i, c := range r.Changes {
		if c.Before == 0 && c.After == 0 || len(r.Changes) > few && r.Of(c.Task) == verdict.Same {
			continue
		}
		name := cmp.Or(c.Task, "the process")
		if slices.ContainsFunc(rows, func(row []string) bool { return row[0] == name }) && i > 0 {
			name = ""
		}
		ratio, word := ratioOf(c), string(c.Verdict)
		if ratio == "" && c.Verdict == verdict.Same {
			word = "not known"
		}
		rows = append(rows, []string{name, c.Figure.Label(), c.Figure.Format(c.Before), c.Figure.Format(c.After), ratio, word})
	}
	if len(rows) == 1 {
		return nil
	}
	return rows
}

// ratioOf is "" if its interval is too wide to say anything.
func ratioOf(c verdict.Change) string {
	const wide = 100
	if c.High > wide*wide*c.Low {
		return ""
	}
	bound := func(x float64) string {
		if x >= 10 {
			return format.Number(x)
		}
		return fmt.Sprintf("%.2f", x)
	}
	return bound(c.Low) + " to " + bound(c.High)
}

// A cost is what a mean request of a route spends on one call, or in one function.
type cost struct {
	count float64 // of a call
	time  time.Duration
	place string
}

// costsOf are a route's in some reports, by the names of its calls and functions, since lines and folders may differ.
func costsOf(route string, reports []*report.Report) map[string]cost {
	requests := 0
	for _, rep := range reports {
		requests += rep.Tasks[route].Requests.Offered
	}
	costs := map[string]cost{}
	add := func(name string, count float64, took time.Duration, at report.Function) {
		c := costs[name]
		costs[name] = cost{c.count + count/float64(requests), c.time + took/time.Duration(requests), cmp.Or(c.place, at.ShortPlace())}
	}
	for _, rep := range reports {
		offered := float64(rep.Tasks[route].Requests.Offered)
		for _, call := range rep.Tasks[route].Calls {
			add(call.Name, call.PerRequest*offered, time.Duration(call.PerRequest*offered*float64(call.Wait.Mean)), report.SiteOf(call))
			if call.Resource != "" {
				add("waiting for "+call.Resource, 0, time.Duration(call.PerRequest*offered*float64(call.Queued.Mean)), report.Function{})
			}
		}
		for _, h := range rep.Hotspots {
			if f := cmp.Or(h.Caller, h.Function); h.Task == route && requests > 0 {
				add(f.Name+" in "+filepath.Base(f.File), 0, h.Self.Duration(), f)
			}
		}
	}
	return costs
}

// reasons name, for each route that differs, the call or the function that has changed most in that direction.
func reasons(r *verdict.Result, before, after []*report.Report) (all []string) {
	const most = 8
	for _, change := range slices.Concat(r.Leading(verdict.Worse), r.Leading(verdict.Better)) {
		if reason := reasonFor(change, costsOf(change.Task, before), costsOf(change.Task, after)); reason != "" && len(all) < most {
			all = append(all, change.Task+": "+reason+".")
		}
	}
	return all
}

func reasonFor(change verdict.Change, was, now map[string]cost) string {
	const leastShare = 0.3 // of the change
	sign := map[verdict.Verdict]float64{verdict.Worse: 1, verdict.Better: -1}[change.Verdict]
	names := slices.Sorted(maps.Keys(was))
	names = append(names, slices.Sorted(maps.Keys(now))...)
	if names == nil {
		return ""
	}
	largest := func(of func(cost) float64) (string, float64) {
		name := slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(sign*(of(now[a])-of(was[a])), sign*(of(now[b])-of(was[b]))) })
		return name, sign * (of(now[name]) - of(was[name]))
	}
	at := func(name string) string {
		if place := cmp.Or(now[name].place, was[name].place); place != "" {
			name, _, _ = strings.Cut(name, " in ")
			return name + " (" + place + ")"
		}
		return name
	}
	if name, more := largest(func(c cost) float64 { return c.count }); more >= 0.5 && was[name].count == 0 {
		return fmt.Sprintf("%s is a new call, made %s a request", at(name), times(now[name].count))
	} else if more >= 0.5 {
		return fmt.Sprintf("%s is called %s a request, and was %s", at(name), times(now[name].count), times(was[name].count))
	}
	name, more := largest(func(c cost) float64 { return c.time.Seconds() * 1000 })
	if more <= 0 || change.Figure != verdict.P99 && more < leastShare*sign*(change.After-change.Before) {
		return ""
	}
	return fmt.Sprintf("%s went from about %s to %s a request", at(name), format.Duration(was[name].time), format.Duration(now[name].time))
}

func times(count float64) string { return verdict.Calls.Format(count) + "×" }
