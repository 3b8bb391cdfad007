// Package htmlreport writes a report as one HTML file that needs nothing else: no
// script, no font and no network.
package htmlreport

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// maxRuns is how many runs can be told apart in one plot.
const maxRuns = 8

//go:embed page.html
var source string

var layout = template.Must(template.New("page").Funcs(template.FuncMap{
	"text": format.Text, "setFlags": report.SetFlags, "left": func(n int, rows [][]string) table { return table{rows, n} },
}).Parse(source))

// A Page is a verdict, and the runs that bear it out.
type Page struct {
	Title   string
	Verdict string     // a sentence or two
	Summary [][]string // a table with a header, or nil
	Tasks   [][]string // another
	Notes   []string
	Runs    []Run // from 1 to maxRuns

	tone tone // the verdict's
}

// A Run is a report, and how it came about.
type Run struct {
	Label    string
	Report   *report.Report
	Timeline *feed.Timeline
}

// A table has a header, and starts with that many columns of words.
type table struct {
	Rows [][]string
	Left int
}

// Of is the page for a single run.
func Of(rep *report.Report, timeline *feed.Timeline) *Page {
	p := &Page{Title: rep.Title(), Runs: []Run{{rep.Name, rep, timeline}}}
	whole, final := judge(&rep.Figures, timeline), judge(timeline.Latest(), timeline)
	switch changes := timeline.Changes(); {
	case rep.Deadlock != "":
		p.Verdict, p.tone = "The run ended in a deadlock.", bad
	case rep.Summary != "" && !whole.hasSLO():
		p.Verdict, p.tone = rep.Summary, fair
		if rep.Headroom != nil {
			p.tone = good
		}
	case len(changes) > 0 && changes[len(changes)-1].After.Measured:
		// The whole run's verdict counts the time before the cure.
		overall := whole.level.String()
		if whole.hasSLO() {
			overall = rep.SLO.String()
		}
		p.Verdict, p.tone = final.headline(" with the final settings; "+overall+" over the whole run"), final.tone()
		for _, check := range final.SLO.Checks {
			p.Notes = append(p.Notes, fmt.Sprintf("In the last %v, %v.", final.Duration, check))
		}
		p.Notes = append(p.Notes, "Over the whole run, changes and all:")
	default:
		p.Verdict, p.tone = whole.headline(""), whole.tone()
	}
	return p
}

// Encode writes the page.
func (p *Page) Encode() []byte {
	data := struct {
		*Page
		Tone           tone
		Stretch        string // that a point stands for, in a long run
		Timelines      []plot
		Percentiles    plot
		Changes        [][]string
		Causes         causes
		Stalls, Calls  table
		Flames         []flame
		Settings, Rest [][]string
	}{Page: p, Tone: p.tone, Timelines: timelines(p.Runs), Percentiles: percentiles(p.Runs), Changes: changeRows(p.Runs), Causes: causesOf(p.Runs)}
	data.Stalls, data.Calls, data.Flames = stalls(p.Runs), calls(p.Runs), flames(p.Runs)
	data.Settings, data.Rest = settingRows(p.Runs)
	if step := p.Runs[0].Timeline.Step(); step > feed.Beat {
		data.Stretch = format.Duration(step)
	}
	var html bytes.Buffer
	if err := layout.Execute(&html, data); err != nil {
		panic(err) // the template is wrong
	}
	return html.Bytes()
}

// changeRows is the table of changes, numbered as their marks are, or nil.
func changeRows(runs []Run) (rows [][]string) {
	for _, run := range runs {
		for i, c := range run.Timeline.Changes() {
			var diff []string
			for _, d := range c.Diff {
				diff = append(diff, d.String())
			}
			what := cmp.Or(strings.Join(diff, ", "), c.String())
			if len(runs) > 1 {
				what = run.Label + ": " + what
			}
			effect := func(figure func(*feed.Summary) string) string {
				if !c.Before.Measured || !c.After.Measured {
					return format.None
				}
				return figure(&c.Before) + " → " + figure(&c.After)
			}
			rows = append(rows, []string{
				strconv.Itoa(i + 1), format.Clock(c.At), what,
				effect(func(s *feed.Summary) string { return s.Lag.String() }),
				effect(func(s *feed.Summary) string { return s.Latency.String() }),
				effect(func(s *feed.Summary) string { return format.Percent(s.MissRate) }),
			})
		}
	}
	if rows == nil {
		return nil
	}
	return slices.Insert(rows, 0, []string{"", "at", "change", "lag p99", "latency p99", "missed"})
}

// limit is the target of the SLO's check with that ID, or 0.
func limit(rep *report.Report, id string) stats.Millis {
	for _, check := range rep.SLO.Checks {
		if check.ID == id {
			return check.Limit
		}
	}
	return 0
}
