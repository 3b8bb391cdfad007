package compare

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
)

// MaxVariants is how many ways a real command may be run.
const MaxVariants = 16

// fewestRounds is how many it takes to stop early. Each look at the figures is another chance of
// a false verdict, so the early ones take only a share of the risk.
const fewestRounds, earlyBoldness = 4, 0.05

// Settled reports whether the rounds of a real command's variants have been enough.
func Settled(reports [][]*report.Report) bool {
	isOpen := func(own []*report.Report) bool {
		return !judgeRounds(reports[0], own, earlyBoldness/float64(len(reports)-1)).IsSettled()
	}
	return len(reports[0]) >= fewestRounds && !slices.ContainsFunc(reports[1:], isOpen)
}

func judgeRounds(before, after []*report.Report, boldness float64) verdict.Result {
	return verdict.Judge(runOfRounds(before, before), runOfRounds(after, before), verdict.Options{Paired: true, Boldness: boldness})
}

func runOfRounds(reports, first []*report.Report) verdict.Run {
	var parts []verdict.Part
	for round, rep := range reports {
		parts = append(parts, withClientsErrors(rep.Run().Whole, rep.Load, first[round].Load))
	}
	return verdict.OfRounds(parts)
}

// withClientsErrors counts errors as the sender saw them, under the first variant's routes. To the
// service, a quick 401 is a success, and a 404 is of no route.
func withClientsErrors(part verdict.Part, load, first *report.Load) verdict.Part {
	sent := map[string]verdict.Reading{}
	for i, kind := range load.Kinds {
		route := first.Kinds[i].Route
		sum := sent[route]
		sum.Requests += kind.Requests.Offered
		sum.Errors += kind.Requests.Missed()
		for status, count := range kind.Statuses {
			if isUsualRedirect := status < http.StatusBadRequest && first.Kinds[i].Statuses[status] > 0; !isUsualRedirect {
				sum.Errors += count
			}
		}
		sent[route] = sum
	}
	part.Tasks = maps.Clone(part.Tasks)
	for route, sum := range sent {
		reading := part.Tasks[route]
		reading.Requests, reading.Errors = sum.Requests, sum.Errors
		part.Tasks[route] = reading
	}
	return part
}

// OfRounds compares at least two variants, each with a report of every round.
func OfRounds(labels []string, reports [][]*report.Report) *Comparison {
	c := &Comparison{Notes: []string{}, ShowsVerdicts: true, rounds: len(reports[0])}
	g := Grid{labels: map[string]bool{}}
	for i, own := range reports {
		g.add(cell{label: labels[i]})
		byLatency := slices.SortedFunc(slices.Values(own), func(a, b *report.Report) int { return cmp.Compare(a.Latency.Mean, b.Latency.Mean) })
		run := Run{Label: g.cells[i].label, Report: byLatency[len(own)/2]}
		if i > 0 {
			run.Result = new(judgeRounds(reports[0], own, 1/float64(len(reports)-1)))
			run.Reasons = reasons(run.Result, reports[0], own)
		}
		c.Runs = append(c.Runs, run)
		for _, doubt := range run.Report.Load.Doubts {
			c.Notes = append(c.Notes, run.Label+": "+doubt)
		}
	}
	place := func(run Run) int {
		if run.Result == nil {
			return 1
		}
		return map[verdict.Verdict]int{verdict.Better: 0, verdict.Same: 2, verdict.Worse: 3}[run.Verdict]
	}
	c.ranked = slices.SortedStableFunc(slices.Values(c.Runs), func(a, b Run) int {
		return cmp.Or(place(a)-place(b), cmp.Compare(a.Report.Latency.Mean, b.Report.Latency.Mean))
	})
	c.Best = c.ranked[0].Label
	if c.rounds < fewestRounds {
		c.Notes = append(c.Notes, fmt.Sprintf("With under %d rounds, only a large difference is clear.", fewestRounds))
	}
	return c
}
