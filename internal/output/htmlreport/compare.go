package htmlreport

import (
	"fmt"
	"slices"

	"github.com/tuneloop/tuneloop/internal/advise/compare"
	"github.com/tuneloop/tuneloop/internal/format"
)

// OfComparison is the page for several runs. They must have kept their timelines.
func OfComparison(c *compare.Comparison) *Page {
	best := c.Ranked()[0]
	j := judge(&best.Report.Figures, best.Timeline)
	p := &Page{
		Title:   fmt.Sprintf("%s · %s clock · %s", best.Report.Name, best.Report.Clock, format.Count(len(c.Runs), "run")),
		Summary: c.Rows(),
		Tasks:   c.TaskRows(),
		Notes:   slices.Clone(c.Notes),
		tone:    j.tone(),
	}
	switch {
	case j.Deadlock != "":
		p.Verdict = "Every run that completed a request ended in a deadlock."
	case c.Best == "":
		p.Verdict, p.tone = "No run completed a request.", bad
	case !j.hasSLO():
		p.Verdict = "The best is " + c.Best + ". " + j.headline("")
	case j.SLO.Met:
		p.Verdict = "The best is " + c.Best + ", which meets its SLO." + j.caution()
	case !j.SLO.Missed():
		p.Verdict = "The best is " + c.Best + ", but part of its SLO is untested." + j.caution()
	default:
		p.Verdict = "The best is " + c.Best + ", but it misses its SLO."
	}
	plotted := c.Runs
	if len(plotted) > maxRuns {
		plotted = c.Ranked()[:maxRuns]
		p.Notes = append(p.Notes, fmt.Sprintf("The plots show the best %d runs.", maxRuns))
	}
	for _, run := range plotted {
		p.Runs = append(p.Runs, Run{Label: run.Label, Report: run.Report, Timeline: run.Timeline})
	}
	return p
}
