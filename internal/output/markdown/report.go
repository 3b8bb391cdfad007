package markdown

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/source"
)

// These keep a report within two screens.
const (
	entriesWithSource = 4
	linesOfSource     = 5
	mostRoutes        = 10
)

// Report is the verdict on a run, its advice with the source of each entry, and its routes.
func Report(rep *report.Report) []byte {
	var d document
	d.block("# " + plain(rep.Title()))
	d.block(plain(rep.Verdict()))
	for i, a := range rep.Advice {
		d.entry(i+1, a)
	}
	d.table(routeRows(rep), 2, mostRoutes)
	d.notes(rep.Notes)
	return d.bytes()
}

func (d *document) entry(number int, a report.Advice) {
	text := fmt.Sprintf("**%d.** %s", number, plain(a.Text))
	if a.Set != nil {
		text += " " + inlineCode(report.SetFlags(a.Set))
	}
	if a.File != "" {
		text += " (" + inlineCode(a.Place()) + ")"
	}
	d.block(text)
	if number > entriesWithSource || a.Line == 0 {
		return
	}
	var lines []string
	for _, line := range source.SharedExcerpt(a.File, a.Line-1, a.Line+linesOfSource-2) {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%4d  %s", line.Number, format.Text(line.String())), " "))
	}
	if code := strings.Join(lines, "\n"); code != "" {
		d.block(fence(code, 3) + strings.TrimLeft(path.Ext(a.File), ".cm") + "\n" + code + "\n" + fence(code, 3))
	}
}

// routeRows has first the routes in which clients spent the most time.
func routeRows(rep *report.Report) [][]string {
	spent := func(name string) float64 {
		return rep.Tasks[name].Latency.Mean.Float() * float64(rep.Tasks[name].Requests.Offered)
	}
	rows := [][]string{{"Route", "Most of its time", "Requests", "Missed", "p50", "p99"}}
	for _, name := range slices.SortedFunc(maps.Keys(rep.Tasks), func(a, b string) int { return cmp.Or(cmp.Compare(spent(b), spent(a)), cmp.Compare(a, b)) }) {
		g := rep.Tasks[name]
		rows = append(rows, []string{
			name, g.LargestCause(), strconv.Itoa(g.Requests.Offered), strconv.Itoa(g.Requests.Missed()), g.Latency.P50.Of(g.Requests), g.Latency.P99.Of(g.Requests),
		})
	}
	return rows
}
