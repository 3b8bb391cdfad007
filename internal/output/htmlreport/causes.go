package htmlreport

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// leastLabelled is the share of a bar that has room for a part's name.
const leastLabelled = 0.12

// causes is the part of a page that says where the time went. What the runs do not
// know of is empty.
type causes struct {
	Parts                    []legendEntry // those in any bar
	Tasks                    []taskCauses
	Resources, Processes, GC table
}

type legendEntry struct {
	Part    engine.Part
	Meaning string
}

// taskCauses is one task in one run.
type taskCauses struct {
	Title, Sentence string
	Bars            []bar
}

type bar struct {
	Label    string
	Total    stats.Millis
	Segments []segment
}

type segment struct {
	Part         engine.Part
	Percent      float64
	Label, Title string
}

// causesOf puts a task's runs next to each other.
func causesOf(runs []Run) causes {
	c := causes{Resources: joinRuns(runs, (*report.Report).ResourceRows), Processes: joinRuns(runs, (*report.Report).ProcessRows), GC: joinRuns(runs, gcRows)}
	tasks := map[string]stats.Group{}
	for _, run := range runs {
		maps.Copy(tasks, run.Report.Tasks)
	}
	for _, name := range slices.Sorted(maps.Keys(tasks)) {
		for _, run := range runs {
			group, title := run.Report.Tasks[name], name
			if len(runs) > 1 {
				title += " · " + run.Label
			}
			if clauses := group.Explain(); clauses != nil {
				bars := slices.Concat(barOf("mean", group.Breakdown.Mean), barOf("tail", group.Breakdown.Tail))
				c.Tasks = append(c.Tasks, taskCauses{title, strings.Join(clauses, "; ") + ".", bars})
			}
		}
	}
	c.Parts = legend(c.Tasks)
	return c
}

// barOf is one bar, or none if the parts took no time.
func barOf(label string, parts stats.Parts) []bar {
	for part, d := range parts { // as a recording does, so that its page is the run's
		parts[part] = stats.Millis(d.Duration().Round(time.Microsecond))
	}
	b := bar{Label: label, Total: parts.Total()}
	if b.Total <= 0 {
		return nil
	}
	for part := range engine.Part(engine.Parts) {
		share := float64(parts[part]) / float64(b.Total)
		s := segment{Part: part, Percent: 100 * share, Title: fmt.Sprintf("%s: %v, %s", stats.PartName(part), parts[part], format.Percent(share))}
		if share >= leastLabelled {
			s.Label = part.String() + " " + format.Percent(share)
		}
		if share > 0 {
			b.Segments = append(b.Segments, s)
		}
	}
	return []bar{b}
}

func legend(tasks []taskCauses) (entries []legendEntry) {
	var drawn [engine.Parts]bool
	for _, task := range tasks {
		for _, b := range task.Bars {
			for _, s := range b.Segments {
				drawn[s.Part] = true
			}
		}
	}
	for part := range engine.Part(engine.Parts) {
		if drawn[part] {
			entries = append(entries, legendEntry{part, stats.PartName(part)})
		}
	}
	return entries
}

// gcRows is the table of the collector's pauses, with a header, or nil.
func gcRows(rep *report.Report) [][]string {
	gc := rep.GC
	if gc.Minor+gc.Major == 0 {
		return nil
	}
	return [][]string{
		{"", "minor", "major", "p50", "p99", "max"},
		{"pauses", strconv.Itoa(gc.Minor), strconv.Itoa(gc.Major), gc.Pause.P50.String(), gc.Pause.P99.String(), gc.Pause.Max.String()},
	}
}

// joinRuns makes one table of each run's. If there are several runs, a column names them.
func joinRuns(runs []Run, rowsOf func(*report.Report) [][]string) table {
	if len(runs) == 1 {
		return table{rowsOf(runs[0].Report), 1}
	}
	joined := table{Left: 2}
	for _, run := range runs {
		for y, row := range rowsOf(run.Report) {
			if y > 0 {
				joined.Rows = append(joined.Rows, slices.Insert(row, 0, run.Label))
			} else if joined.Rows == nil {
				joined.Rows = [][]string{slices.Insert(row, 0, "Run")}
			}
		}
	}
	return joined
}
