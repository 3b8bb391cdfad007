package panel

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// A taskRow is one task, or one route of a watched process.
type taskRow struct {
	stats.Group
	index  int
	name   string
	causes []stats.Cause
	frame  *feed.Frame
}

// A taskColumn is one figure of a task. A narrow panel drops the last first.
type taskColumn struct {
	heading string
	order   int // from the left
	cell    func(*taskRow) span
}

const columnWidth = 8

var (
	p99Column    = taskColumn{"p99", 4, (*taskRow).p99}
	missedColumn = taskColumn{"missed", 5, (*taskRow).missed}
	runColumn    = taskColumn{"run", 0, (*taskRow).where}
	rateColumn   = taskColumn{"rate", 1, (*taskRow).rate}
	p50Column    = taskColumn{"p50", 3, func(r *taskRow) span { return span{r.Latency.P50.Of(r.Requests), canvas.Plain} }}
	cpuColumn    = taskColumn{"cpu", 2, func(r *taskRow) span { return dim(r.CPU.String()) }}
)

func (r *taskRow) check() stats.Check {
	checks := r.frame.Latest.Figures.SLO.Checks
	if i := slices.IndexFunc(checks, func(c stats.Check) bool { return c.ID == stats.TaskTarget{Name: r.name}.CheckID() }); i >= 0 {
		return checks[i]
	}
	return stats.Check{}
}

// faults says why the task misses its SLO, if it does: its requests are slow, too many of them
// miss, or both.
func (r *taskRow) faults() (slow, misses bool) {
	check := r.check()
	if !check.Missed() {
		return false, false
	}
	over := r.Latency.P99 > check.Limit
	misses = r.Requests.Missed() > 0 && (check.Value == nil || !over)
	return over || !misses, misses
}

func (r *taskRow) p99() span {
	text := r.Latency.P99.Of(r.Requests)
	switch slow, _ := r.faults(); {
	case slow:
		return span{"✗" + text, canvas.Bad}
	case r.check().Met:
		return span{text, canvas.Good}
	}
	return span{text, canvas.Plain}
}

// onlyFigure is for a row with no room for its misses: its p99, unless they alone are at fault.
func (r *taskRow) onlyFigure() span {
	if slow, misses := r.faults(); misses && !slow {
		return span{"✗misses", canvas.Bad}
	}
	return r.p99()
}

func (r *taskRow) missed() span {
	if r.Requests.Missed() == 0 {
		return span{"·", canvas.Faint}
	}
	text := format.Percent(r.Requests.MissRate())
	if _, misses := r.faults(); misses {
		text = "✗" + text
	}
	return span{text, canvas.Bad}
}

func (r *taskRow) where() span {
	where := r.frame.Scenario.Tasks[r.index].Where()
	if where == engine.Threadpool.String() {
		return dim("libuv")
	}
	return dim(where)
}

func (r *taskRow) rate() span {
	return span{format.Number(r.frame.Latest.Figures.Rate(r.Requests.Offered)) + "/s", canvas.Plain}
}

// taskRows has a row for each task that the figures have.
func taskRows(f *feed.Frame) (rows []taskRow) {
	names := f.Tasks()
	for i, name := range names {
		group, seen := f.Latest.Figures.Tasks[name]
		if f.Watched != nil && (!seen || slices.Index(names, name) < i) {
			continue
		}
		row := taskRow{Group: group, index: i, name: name, frame: f}
		if group.Breakdown != nil {
			row.causes = group.Breakdown.Causes()
		}
		rows = append(rows, row)
	}
	return rows
}

// worstFirst puts first those that miss their SLO. After that the slowest come first.
func worstFirst(rows []taskRow) []taskRow {
	harm := func(r *taskRow) int {
		if r.check().Missed() {
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(rows), func(a, b taskRow) int {
		return cmp.Or(cmp.Compare(harm(&b), harm(&a)), cmp.Compare(b.Latency.P99, a.Latency.P99))
	})
}

// TaskNames lists the tasks that have a row.
func TaskNames(f *feed.Frame) (names []string) {
	if f.Watched != nil {
		return RouteNames(f)
	}
	for _, row := range taskRows(f) {
		names = append(names, row.name)
	}
	return names
}

// WorstTask is the one that most needs explaining, or "".
func WorstTask(f *feed.Frame) string {
	if f.Watched != nil {
		return cmp.Or(slices.DeleteFunc(RouteNames(f), func(name string) bool { return name == infer.Background })...) // which has no request to explain
	}
	if rows := worstFirst(taskRows(f)); len(rows) > 0 {
		return rows[0].name
	}
	return ""
}

// rowsThatFit are all the rows in their order, or else the worst and the selected one.
func rowsThatFit(rows []taskRow, room int, selected string) []taskRow {
	if len(rows) <= room {
		return rows
	}
	rows = worstFirst(rows)
	if i := slices.IndexFunc(rows, func(r taskRow) bool { return r.name == selected }); i >= room && room > 0 {
		rows[room-1] = rows[i]
	}
	return rows[:room]
}

// A TaskTarget is where a click selects a task.
type TaskTarget struct {
	Name string
	Row  canvas.Canvas
}

// target marks a row of a box in its margin if it is the selected task's, and returns it.
func target(box canvas.Canvas, y int, name, selected string) TaskTarget {
	row := box.Sub(1, 1+y, box.W-2, 1)
	if name == selected {
		row.Put(0, 0, "›", canvas.Accent)
	}
	return TaskTarget{name, row}
}

// Tasks is a row for each task or, if they do not fit, for the worst.
func Tasks(box canvas.Canvas, f *feed.Frame, selected string) (targets []TaskTarget) {
	title, columns := "Tasks", []taskColumn{p99Column, missedColumn, runColumn, rateColumn, p50Column, cpuColumn}
	const swatchWidth, wordsWidth, leastBar, widestBar = 2, 25, 10, 32
	rows := taskRows(f)
	if room := max(box.H-2, 0); len(rows) > room {
		title = fmt.Sprintf("Worst %d/%d", room, len(rows))
		rows = rowsThatFit(rows, room, selected)
	}
	c := box.Box(title, canvas.Faint)
	if frozen := f.Latest.Figures.Throttled; frozen > 0 {
		footnote(box, []span{{"frozen by the CPU quota " + format.Percent(frozen) + " of the time", canvas.Bad}})
	}
	nameWidth, whyWidth := len(title)-swatchWidth, 0
	for _, row := range rows {
		nameWidth = max(nameWidth, min(canvas.Width(row.name), c.W/4))
	}
	if HasCauses(f) {
		whyWidth = leastBar + 1 + wordsWidth
	}
	whyAt := swatchWidth + nameWidth + 1
	figuresAt := drawColumns(box, rows, columns, c.W-whyAt-whyWidth)

	why, m := c.Sub(whyAt, 0, figuresAt-whyAt, c.H), marksOf(c, f)
	barWidth := min(max(why.W-wordsWidth-1, 0), max(why.W/4, leastBar), widestBar)
	if whyWidth == 0 {
		nameWidth = figuresAt - swatchWidth
	} else if heading := " where its slowest 1% spend their time "; why.W >= len(heading) {
		box.Text(2+whyAt-1, 0, heading, canvas.Dim)
	}
	for y, row := range rows {
		name := span{canvas.Shorten(row.name, nameWidth), canvas.Plain}
		if HasCauses(f) {
			targets = append(targets, target(box, y, row.name, selected))
			if row.name == selected {
				name.ink = canvas.Strong
			}
		}
		line(c, 0, y, m.swatch(row.index), name)
		if len(row.causes) > 0 {
			m.drawTail(why.Sub(0, y, barWidth, 1), row.index, row.causes)
			x := min(barWidth, 1) + barWidth
			line(why, x, y, m.causeWords(&row, why.W-x)...)
		}
	}
	return targets
}

// drawColumns puts the first column, and as many more as there is room for, on the right
// of a box. It returns where they start.
func drawColumns(box canvas.Canvas, rows []taskRow, all []taskColumn, room int) int {
	c := box.Sub(2, 1, box.W-4, box.H-2)
	columns := slices.Clone(all[:min(max(room/columnWidth, 1), len(all))])
	if !slices.ContainsFunc(columns, func(c taskColumn) bool { return c.heading == missedColumn.heading }) {
		columns[0].cell = (*taskRow).onlyFigure
	}
	slices.SortFunc(columns, func(a, b taskColumn) int { return b.order - a.order })
	end := c.W
	for _, column := range columns {
		box.Right(end+3, 0, " "+column.heading+" ", canvas.Dim)
		for y := range rows {
			cell := column.cell(&rows[y])
			c.Right(end, y, cell.text, cell.ink)
		}
		end -= columnWidth
	}
	return end
}
