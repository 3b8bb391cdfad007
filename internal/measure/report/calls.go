package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// SiteOf is the code that makes a call.
func SiteOf(c stats.Call) Function { return Function{Name: c.Function, File: c.File, Line: c.Line} }

// Times is how many of a call a request makes, like "40×".
func Times(c stats.Call) string {
	if c.PerRequest >= 10 {
		return fmt.Sprintf("%.0f×", c.PerRequest)
	}
	return strconv.FormatFloat(c.PerRequest, 'g', 2, 64) + "×"
}

// CallRows is a table of the first few of a task's calls, with no header. It leaves out those that take next to nothing.
func CallRows(calls []stats.Call, most int) (rows [][]string) {
	const least = stats.Millis(50 * time.Microsecond)
	for _, c := range calls[:min(len(calls), most)] {
		if c.Time() < max(least, calls[0].Time()/100) {
			break
		}
		name, queued := c.Name, format.None
		if c.NewConnections >= 0.5 {
			name += ", on a new connection"
		}
		if c.Queued.Mean >= least {
			queued = c.Queued.Mean.String()
		}
		rows = append(rows, []string{format.Text(name), format.Text(SiteOf(c).Label()), Times(c), queued, c.Wait.Mean.String()})
	}
	return rows
}

// CallsText is the table of what each task waits for.
func CallsText(byTask map[string][]stats.Call) string {
	const perTask = 5
	rows := [][]string{{"waits for", "made in", "a request", "queued", "waited"}}
	var statements strings.Builder
	for _, task := range slices.Sorted(maps.Keys(byTask)) {
		own := CallRows(byTask[task], perTask)
		if own != nil {
			rows = append(rows, []string{format.Text(task), "", "", "", ""})
		}
		for i, row := range own {
			row[0] = "  " + row[0]
			rows = append(rows, row)
			if c := byTask[task][i]; len(c.Statement) > len(c.Name) {
				fmt.Fprintf(&statements, "%s: %s\n", format.Text(task), format.Text(c.Statement))
			}
		}
	}
	if len(rows) == 1 {
		return ""
	}
	return format.Table(rows, 2) + statements.String()
}

func (r *Report) calls() string {
	byTask := map[string][]stats.Call{}
	for name, task := range r.Tasks {
		byTask[name] = task.Calls
	}
	return CallsText(byTask)
}
