package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

func (m Machine) String() string {
	if m.Quota > 0 {
		return fmt.Sprintf("%s, quota %g", format.Count(m.Cores, "core"), m.Quota)
	}
	return format.Count(m.Cores, "core")
}

// Title names the run in one line.
func (r *Report) Title() string {
	how := r.Clock + " clock"
	if r.Probe != nil {
		how = "real service"
	}
	return format.Text(fmt.Sprintf("%s · %s · %v · %v", r.Name, how, r.Machine, r.Duration))
}

// Verdict is a few sentences on the whole run.
func (r *Report) Verdict() string {
	text := fmt.Sprintf("%s Lag p99 is %v, and latency p99 %s. Requests: %s.", r.Summary, r.Lag.P99, r.Latency.P99.Of(r.Requests), r.Outcomes())
	if len(r.SLO.Checks) > 0 {
		text = "SLO " + r.SLO.String() + ". " + text
	}
	return strings.Join(strings.Fields(text), " ")
}

// Text is the report for a person.
func (r *Report) Text() string {
	sections := []string{
		r.Title() + "\n",
		r.advice(),
		format.Table(r.DistRows(), 1),
		r.summary(),
		format.Table(r.TaskRows(), 2),
		r.causes(),
		r.calls(),
		r.stalls(),
		format.Table(r.ResourceRows(), 1),
		format.Table(r.ProcessRows(), 1),
		format.Table(r.priorityRows(), 1),
		r.slo(),
		r.remarks(),
	}
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n")
}

// DistRows is the table of lag and latency, with a header.
func (r *Report) DistRows() [][]string {
	row := func(name string, d stats.Dist) []string {
		return []string{name, d.Mean.String(), d.P50.String(), d.P90.String(), d.P99.String(), d.Max.String()}
	}
	return [][]string{
		{"", "mean", "p50", "p90", "p99", "max"},
		row("event-loop lag", r.Lag),
		row("as Node reports it", r.NodeDelay),
		row("latency", r.Latency),
	}
}

func (r *Report) summary() string {
	text := format.Paragraph("Requests  ", r.Outcomes())
	loop := format.Percent(r.LoopUtilization) + " busy, " + format.Count(r.LagAlerts, "lag alert")
	if r.Throttled > 0 {
		loop += ", frozen by the CPU quota " + format.Percent(r.Throttled) + " of the time"
	}
	text += format.Paragraph("Loop      ", loop)
	if attempts := r.AttemptsMade(); attempts != "" {
		text += format.Paragraph("Attempts  ", attempts)
	}
	if gc := r.GC; gc.Minor+gc.Major > 0 {
		text += format.Paragraph("GC        ", fmt.Sprintf("%d minor and %d major pauses; p50 %v, max %v", gc.Minor, gc.Major, gc.Pause.P50, gc.Pause.Max))
	}
	if workers := r.workers(); workers != "" {
		text += format.Paragraph("Workers   ", workers)
	}
	if p := r.Process; p != nil {
		text += format.Paragraph("Process   ", fmt.Sprintf("%.0f%% of a core; at most %s resident, %s of heap", 100*p.CPU, format.Bytes(p.MaxRSS), format.Bytes(p.MaxHeap)))
	}
	text += r.Load.text()
	var queues []string
	for name, q := range r.Queues() {
		if q.Max > 0 {
			queues = append(queues, fmt.Sprintf("%s mean %s, max %d", name, format.Number(q.Mean), q.Max))
		}
	}
	if queues != nil {
		text += format.Paragraph("Queues    ", strings.Join(queues, "; "))
	}
	return text
}

// Outcomes says what became of the requests.
func (r *Report) Outcomes() string {
	c := r.Requests
	text := fmt.Sprintf("%d offered, %d completed", c.Offered, c.Completed)
	names := []string{"rejected", "timed out", "failed", "degraded", "unfinished"}
	for i, n := range []int{c.Rejected, c.TimedOut, c.Failed, c.Degraded, c.Unfinished} {
		if n > 0 {
			text += fmt.Sprintf(", %d %s", n, names[i])
		}
	}
	if r.Batch {
		return text + "; the batch is " + r.BatchEnd()
	}
	return text + "; " + format.Number(r.Done()) + " completed a second"
}

func (r *Report) workers() string {
	var busy float64
	var starts int
	for _, w := range r.Workers {
		busy, starts = busy+w.Utilization, starts+w.Starts
	}
	if busy == 0 && r.Crashes == 0 {
		return ""
	}
	text := fmt.Sprintf("%d, %s busy on average", len(r.Workers), format.Percent(busy/float64(len(r.Workers))))
	names := []string{"cold starts", "crashes", "retries"}
	for i, n := range []int{starts, r.Crashes, r.Retries} {
		if n > 0 {
			text += fmt.Sprintf("; %s: %d", names[i], n)
		}
	}
	return text
}

var groupHeader = []string{"offered", "missed", "p50", "p99", "max", "wait p99"}

func groupCells(g stats.Group) []string {
	cells := []string{strconv.Itoa(g.Requests.Offered), strconv.Itoa(g.Requests.Missed())}
	if g.Requests.Completed == 0 {
		return append(cells, format.None, format.None, format.None, format.None)
	}
	return append(cells, g.Latency.P50.String(), g.Latency.P99.String(), g.Latency.Max.String(), g.Wait.P99.String())
}

// TaskRows is the table of tasks, with a header.
func (r *Report) TaskRows() [][]string {
	if r.Process != nil {
		return r.routeRows()
	}
	rows := [][]string{append([]string{"Task", "run"}, groupHeader...)}
	for _, name := range slices.Sorted(maps.Keys(r.Tasks)) {
		rows = append(rows, append([]string{name, r.where(name)}, groupCells(r.Tasks[name])...))
	}
	return rows
}

// where is where a task runs. One with stages has no run of its own.
func (r *Report) where(task string) string {
	run, _ := r.Settings["task."+task+".run"].(string)
	return cmp.Or(run, "stages")
}

// causes has a line for each task on where the time of its slowest requests went, and
// one on why it missed any.
func (r *Report) causes() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(r.Tasks)) {
		for _, line := range r.Tasks[name].Explain() {
			text.WriteString(format.Text(name+": "+line) + "\n")
		}
	}
	return text.String()
}

// ResourceRows is the table of resources, with a header, or nil.
func (r *Report) ResourceRows() [][]string {
	if len(r.Resources) == 0 {
		return nil
	}
	rows := [][]string{{"Resource", "size", "busy", "wait p50", "wait p99", "timed out"}}
	for _, name := range slices.Sorted(maps.Keys(r.Resources)) {
		use := r.Resources[name]
		rows = append(rows, []string{name, strconv.Itoa(use.Size), format.Percent(use.Utilization), use.Wait.P50.String(), use.Wait.P99.String(), strconv.Itoa(use.TimedOut)})
	}
	return rows
}

// routeRows is TaskRows for a watched process, whose waits cannot be seen. Its
// time on the loop is known only if it was profiled.
func (r *Report) routeRows() [][]string {
	if len(r.Tasks) == 0 {
		return nil
	}
	row := func(method, path string, cells []string, loop string) []string {
		return slices.Concat([]string{method, path}, cells[:len(cells)-1], []string{loop})
	}
	rows := [][]string{row("Route", "", groupHeader, "loop")}
	for _, name := range slices.Sorted(maps.Keys(r.Tasks)) {
		g, loop := r.Tasks[name], format.None
		if g.CPU > 0 {
			loop = g.CPU.String()
		}
		method, path, isRoute := strings.Cut(name, " ")
		if !isRoute {
			method, path = "", name
		}
		rows = append(rows, row(method, path, groupCells(g), loop))
	}
	return rows
}

// priorityRows is empty unless there are priorities to compare.
func (r *Report) priorityRows() [][]string {
	rows := [][]string{append([]string{"Priority"}, groupHeader...)}
	for p := range engine.Priority(engine.Priorities) {
		if g := r.Priorities[p.String()]; g.Requests.Offered > 0 {
			rows = append(rows, append([]string{p.String()}, groupCells(g)...))
		}
	}
	if len(rows) <= 2 {
		return nil
	}
	return rows
}

func (r *Report) slo() string {
	if len(r.SLO.Checks) == 0 {
		return ""
	}
	text := "SLO " + r.SLO.String() + "\n"
	for _, check := range r.SLO.Checks {
		text += format.Paragraph("  "+check.Mark()+" ", check.String())
	}
	return text
}

// advice leads the report.
func (r *Report) advice() string {
	var text strings.Builder
	if r.Summary != "" {
		text.WriteString(format.Paragraph("", r.Summary))
	}
	for i, a := range r.Advice {
		prefix := "Advice: "
		if r.Summary != "" {
			prefix = fmt.Sprintf("%2d. ", i+1)
		}
		indent := strings.Repeat(" ", len(prefix))
		text.WriteString(format.Paragraph(prefix, a.Text))
		if a.File != "" { // unwrapped, so that a terminal can open the file
			text.WriteString(indent + format.Text(a.Label()) + "\n")
		}
		if a.Set != nil {
			text.WriteString(indent + SetFlags(a.Set) + "\n")
		}
	}
	return text.String()
}

func (r *Report) remarks() string {
	var text strings.Builder
	for _, note := range r.Notes {
		text.WriteString(format.Paragraph("Note: ", note))
	}
	return text.String()
}

// SetFlags writes KEY=VALUE settings as they would be typed at a shell.
func SetFlags(settings []string) string {
	flags := make([]string, len(settings))
	for i, setting := range settings {
		flags[i] = "--set " + format.Text(shellescape.Quote(setting))
	}
	return strings.Join(flags, " ")
}
