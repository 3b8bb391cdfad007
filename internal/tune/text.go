package tune

import (
	"fmt"
	"strings"

	"github.com/tuneloop/tuneloop/internal/report"
	"github.com/tuneloop/tuneloop/internal/show"
)

// Verdict is the answer in a few sentences.
func (r *Result) Verdict() string {
	switch {
	case r.Met && len(r.Changes) == 0:
		return "The settings meet the SLO as they are, and no fewer workers would."
	case r.Met:
		return "These settings meet the SLO with the fewest workers and the least change."
	case r.Replicas > 1:
		return fmt.Sprintf("No settings meet the SLO in one process. %s %d replicas would, each as below.", r.Reason, r.Replicas)
	}
	return "No settings meet the SLO, in one process or in many. " + r.Reason
}

// Remarks are what else there is to know of the answer, a sentence or two each.
func (r *Result) Remarks() (remarks []string) {
	if r.Placement != nil {
		remarks = append(remarks, "One process would do if tasks moved, which means a code change ("+strings.Join(r.Placement, ", ")+"). --placement searches such moves.")
	}
	if h := r.Headroom; h != nil {
		bound := "up to"
		if h.AtLeast {
			bound = "at least to"
		}
		remarks = append(remarks, fmt.Sprintf("Headroom: they hold %s %s requests a second, %g times the present traffic.", bound, show.Number(h.Rate), h.Factor))
	}
	tried := "Tried " + show.Count(r.Candidates, "setting")
	switch {
	case len(r.Confirmed) > 0 && r.Tuned.Load.Trace != "":
		tried += ". The trace is the same on every seed, so check the answer against another one"
	case len(r.Confirmed) > 0:
		tried += fmt.Sprintf("; confirmed on %d seeds that the search did not use", len(r.Confirmed))
	}
	return append(remarks, tried+".")
}

// Rows is the table of settings and figures, before and after, with a header.
func (r *Result) Rows() [][]string {
	after := "after"
	if r.Replicas > 1 {
		after = "each replica"
	} else if !r.Met {
		after = "nearest"
	}
	rows := [][]string{{"", "before", after}}
	for _, change := range r.Changes {
		rows = append(rows, []string{change.Key, change.From, change.To})
	}
	add := func(name string, cell func(*report.Report) string) {
		rows = append(rows, []string{name, cell(r.Before), cell(r.After)})
	}
	add("lag p99", func(r *report.Report) string { return r.Lag.P99.String() })
	add("latency p99", func(r *report.Report) string { return r.Latency.P99.String() })
	for _, task := range r.Tuned.Tasks {
		if task.SLO > 0 {
			add(task.Name+" p99", func(r *report.Report) string { return r.Tasks[task.Name].Latency.P99.String() })
		}
	}
	add("missed", func(r *report.Report) string { return show.Percent(r.Requests.MissRate()) })
	add("SLO", func(r *report.Report) string { return r.SLO.String() })
	return rows
}

// Text is the result for a person.
func (r *Result) Text() string {
	text := r.Before.Title() + "\n\n" + show.Paragraph("", r.Verdict()) + "\n" + show.Table(r.Rows(), 1) + "\n"
	for _, remark := range r.Remarks() {
		text += show.Paragraph("", remark)
	}
	if r.Met && len(r.Changes) > 0 {
		var settings []string
		for _, change := range r.Changes {
			settings = append(settings, change.Key+"="+change.To)
		}
		text += "\n" + report.SetFlags(settings) + "\n"
	}
	if r.Replicas == 0 && len(r.After.Advice) > 0 {
		text += show.Paragraph("Advice: ", r.After.Advice[0].Text)
	}
	return text
}
