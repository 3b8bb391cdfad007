// Package compare runs several settings on identical requests, and sets their
// reports, and those of recordings, side by side.
package compare

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
)

// A Comparison is what compare --json prints.
type Comparison struct {
	Runs  []Run    `json:"runs"`
	Best  string   `json:"best"` // a label, or "" if each run deadlocked or completed nothing
	Notes []string `json:"notes"`

	// ShowsVerdicts has them in the text too.
	ShowsVerdicts bool `json:"-"`

	ranked   []Run // the best first
	recorded bool  // some run is a recording
	rounds   int   // of a real command, or 0
}

// A Run is one scenario with one set of values, or one recording.
type Run struct {
	Label  string         `json:"label"` // unique
	Report *report.Report `json:"report"`
	// Each run after the first has a verdict, against that.
	*verdict.Result
	Reasons []string `json:"reasons,omitempty"` // what changed with it

	Timeline *feed.Timeline `json:"-"` // nil without [Options.Timelines]
}

// Ranked is the runs, the best first.
func (c *Comparison) Ranked() []Run { return c.ranked }

// Rows is the table, with a header.
func (c *Comparison) Rows() [][]string {
	rows := [][]string{{"", "lag p99", "p50", "p99", "done/s", "missed", "SLO", ""}}
	batches := !slices.ContainsFunc(c.Runs, func(run Run) bool { return !run.Report.Batch })
	if batches {
		rows[0][4] = "the batch is"
	}
	for _, run := range c.Runs {
		r, mark, done := run.Report, "", format.Number(run.Report.Done())
		if batches {
			done = r.BatchEnd()
		}
		if run.Label == c.Best {
			mark = "← best"
		} else if r.Deadlock != "" {
			mark = "deadlock"
		}
		rows = append(rows, []string{run.Label, r.Lag.P99.String(), r.Latency.P50.Of(r.Requests), r.Latency.P99.Of(r.Requests), done, format.Percent(r.Requests.MissRate()), r.SLO.String(), mark})
	}
	return rows
}

// Text is the comparison for a person.
func (c *Comparison) Text() string {
	var sections []string
	if c.rounds == 0 {
		sections = []string{format.Table(c.Rows(), 1), c.chart()}
	}
	if rows := c.TaskRows(); rows != nil {
		sections = append(sections, format.Table(rows, 1))
	}
	for _, j := range c.Judgements() {
		sections = append(sections, format.Paragraph("", j.Sentence)+format.Table(j.Rows, 2))
		for _, reason := range j.Reasons {
			sections[len(sections)-1] += format.Paragraph("  ", reason)
		}
	}
	text := strings.Join(sections, "\n")
	for _, note := range c.Notes {
		text += "\n" + format.Paragraph("Note: ", note)
	}
	return text
}

// chart draws lag and latency back to back, to show what one costs in the other.
func (c *Comparison) chart() string {
	const cells = 16
	var lag, latency stats.Millis
	for _, run := range c.Runs {
		lag, latency = max(lag, run.Report.Lag.P99), max(latency, run.Report.Latency.P99)
	}
	bar := func(value, most stats.Millis) string {
		return strings.Repeat("▆", int(math.Ceil(cells*float64(value)/float64(max(most, 1)))))
	}
	sides := func(left, right string) string {
		return strings.Repeat(" ", cells-ansi.StringWidth(left)) + left + " │ " + right
	}
	rows := [][]string{{"", sides("lag p99", "latency p99")}}
	for _, run := range c.Runs {
		rows = append(rows, []string{run.Label, sides(bar(run.Report.Lag.P99, lag), bar(run.Report.Latency.P99, latency))})
	}
	return format.Table(rows, 2)
}

// WriteCSV writes a row for each run.
func (c *Comparison) WriteCSV(w io.Writer) error {
	rows := [][]string{{"label", "lag_p50_ms", "lag_p99_ms", "latency_p50_ms", "latency_p99_ms", "throughput_rps", "loop_utilization", "offered", "completed", "missed", "slo_met", "best"}}
	for _, run := range c.Runs {
		r, row := run.Report, []string{format.Cell(run.Label)}
		for _, x := range []float64{r.Lag.P50.Float(), r.Lag.P99.Float(), r.Latency.P50.Float(), r.Latency.P99.Float(), r.Throughput, r.LoopUtilization} {
			row = append(row, strconv.FormatFloat(x, 'f', -1, 64))
		}
		if r.Requests.Completed == 0 {
			row[3], row[4] = "", "" // there is no latency
		}
		for _, x := range []any{r.Requests.Offered, r.Requests.Completed, r.Requests.Missed(), r.SLO.Met, run.Label == c.Best} {
			row = append(row, fmt.Sprint(x))
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}
