package panel

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/chart"
)

// Sides is two runs at one instant: before a change, and after it.
type Sides struct {
	Frames  [2]*feed.Frame // nil until they have begun
	Advised bool           // the change is advice that has not been taken
	Stale   bool           // the settings have changed again since
	Err     error
}

// A side is one of the two, with the other to scale its charts by.
type side struct {
	*feed.Frame
	other   *feed.Frame
	isAfter bool
}

// Draw splits c between the two sides, above the verdict.
func (s *Sides) Draw(c canvas.Canvas) {
	const title = "Side by side"
	before, after := s.Frames[0], s.Frames[1]
	switch {
	case s.Err != nil:
		c.Box(title, canvas.Accent).Text(0, 0, "✗ "+s.Err.Error(), canvas.Bad)
		return
	case before == nil:
		c.Box(title, canvas.Accent).Text(0, 0, "simulating…", canvas.Dim)
		return
	}
	diff := before.Scenario.Diff(after.Scenario)
	titles := [2]string{"Before", "After"}
	if s.Advised {
		titles = [2]string{"Now", "With the advice"}
	}
	verdictHeight, half := 1, c.W/2
	if c.H >= 16 {
		verdictHeight = 2
	}
	h := c.H - verdictHeight
	side{before, after, false}.draw(c.Sub(0, 0, half, h), titles[0], diff)
	side{after, before, true}.draw(c.Sub(c.W-half, 0, half, h), titles[1], diff)
	centre(c, h, s.verdict(diff, c.W)...)
	centre(c, h+1, dim(s.method(diff)))
}

func centre(c canvas.Canvas, y int, spans ...span) {
	line(c, max(c.W-width(spans...), 0)/2, y, spans...)
}

func (s side) draw(box canvas.Canvas, title string, diff []scenario.Difference) {
	const leastHeatMap, roomy = 4, 24
	verdict := s.Latest.Figures.SLO
	c := box.Box(title, verdictInk(verdict))
	switch {
	case s.Snapshot.Deadlock != "":
		aside(box, title, span{"■ DEADLOCK", canvas.Alarm})
	case verdict.Missed():
		aside(box, title, span{"✗ SLO missed", canvas.Alarm})
	case verdict.Met && len(verdict.Checks) > 0:
		aside(box, title, span{"✓ SLO met", canvas.Good})
	}

	top, figuresHeight, gap := 1, 2, 0
	if c.H >= roomy {
		top, gap = 2, 1
		if c.Look.Gradients && c.W >= 54 {
			figuresHeight, gap = 1+chart.DigitHeight, c.H/(2*roomy)
		}
	}
	s.drawSettings(c.Sub(0, 0, c.W, top), diff)
	s.drawFigures(c.Sub(0, top, c.W, figuresHeight))
	c = c.Sub(0, top+figuresHeight+gap, c.W, c.H)

	tasks, taskHeight := len(s.Scenario.Tasks), 1
	if 2*tasks+1 <= c.H*2/5 {
		taskHeight = 2
	}
	tasksHeight := min(tasks*taskHeight+1, c.H/2)
	if c.H < 2*leastHeatMap {
		tasksHeight = 0
	}
	s.drawLag(c.Sub(0, 0, c.W, c.H-tasksHeight-gap))
	s.drawTasks(c.Sub(0, c.H-tasksHeight, c.W, tasksHeight), taskHeight)
}

// drawSettings gives this side's value of as many of the changed knobs as fit.
func (s side) drawSettings(c canvas.Canvas, diff []scenario.Difference) {
	if diff == nil {
		c.Text(0, 0, "the present settings", canvas.Dim)
	}
	const gap, moreWidth = 2, len(" +99")
	x, y := 0, 0
	for i, d := range diff {
		label, value := span{cmp.Or(d.Label, d.Key) + " ", canvas.Plain}, span{d.From, canvas.Strong}
		if s.isAfter {
			value = span{" " + d.To + " ", canvas.Lit}
		}
		// Both sides list the same knobs, so each allows for the longer value.
		room := width(label) + max(canvas.Width(d.From), canvas.Width(d.To)+2)
		if i > 0 && x+room+moreWidth > c.W {
			x, y = 0, y+1
		}
		if y >= c.H {
			c.Right(c.W, c.H-1, fmt.Sprintf(" +%d", len(diff)-i), canvas.Dim)
			return
		}
		line(c, x, y, label, value)
		x += room + gap
	}
}

func (s side) drawFigures(c canvas.Canvas) {
	now, was := &s.Latest.Figures, &s.other.Latest.Figures
	whose, group, other := "latency", stats.Group{Requests: now.Requests, Latency: now.Latency}, stats.Group{Requests: was.Requests, Latency: was.Latency}
	if task := s.headlineTask(); task != "" {
		whose, group, other = task, now.Tasks[task], was.Tasks[task]
	}
	latency := span{group.Latency.P99.Of(group.Requests), canvas.Violet}
	missed := span{format.Percent(now.Requests.MissRate()), canvas.Dim}
	if now.Requests.Missed() > 0 {
		missed.ink = canvas.Bad
	}
	column := c.W * 3 / 8
	for i, figure := range []struct {
		label        string
		value, shift span
	}{
		{"lag p99", lagFigure(s.Frame, now.Lag.P99), shift(was.Lag.P99, now.Lag.P99)},
		{canvas.Shorten(whose, max(column-len(" p99 "), 1)) + " p99", latency, latencyShift(other, group)},
		{"missed", missed, span{}},
	} {
		cell := c.Sub(i*column, 0, column, c.H)
		if !s.isAfter {
			figure.shift = span{}
		}
		if cell.H > chart.DigitHeight {
			line(cell, 0, 0, dim(figure.label), figure.shift)
			chart.Digits(cell.Sub(0, 1, cell.W, cell.H), figure.value.text, figure.value.ink)
		} else {
			cell.Text(0, 0, figure.label, canvas.Dim)
			line(cell, 0, 1, figure.value, figure.shift)
		}
	}
}

func (s side) before() *feed.Frame {
	if s.isAfter {
		return s.other
	}
	return s.Frame
}

// headlineTask is the task that was furthest from its target, or "" if the target that
// matters is for all requests.
func (s side) headlineTask() (name string) {
	f, furthest := s.before(), -1.0
	if f.Scenario.SLO.LatencyP99 > 0 {
		return ""
	}
	for i := range f.Scenario.Tasks {
		task := &f.Scenario.Tasks[i]
		if task.SLO == 0 {
			continue
		}
		if share := float64(f.Latest.Figures.Tasks[task.Name].Latency.P99) / float64(task.SLO); share > furthest {
			name, furthest = task.Name, share
		}
	}
	return name
}

// latencyShift claims no gain for a change that makes more requests miss.
func latencyShift(before, after stats.Group) span {
	if after.Latency.P99 < before.Latency.P99 && after.Requests.MissRate() > before.Requests.MissRate()+noticeableMisses {
		return span{}
	}
	return shift(before.Latency.P99, after.Latency.P99)
}

// drawLag is a heat map above its time axis.
func (s side) drawLag(c canvas.Canvas) {
	const labelWidth = len("SLO 100 ms ")
	labels, heat := c.Sub(0, 0, labelWidth-1, c.H-1), c.Sub(labelWidth, 0, c.W, c.H-1)
	if heat.W == 0 {
		return
	}
	longer := s.Frame // the other may have ended in a deadlock
	if s.other.Latest.At > s.Latest.At {
		longer = s.other
	}
	times := newAxis(longer, heat.W)
	drawHeatMap(labels, heat, s.Frame, times, s.other)
	border := c.Sub(labelWidth, c.H-1, heat.W, 1)
	chart.Gauge(border, 0, canvas.Faint)
	times.drawTicks(border, s.Frame)
	c.Right(labelWidth-1, c.H-1, "lag", canvas.Dim)
}

// drawTasks shows the same tasks as the other side does. A task's bar is as long as its p99,
// against the longer of its two.
func (s side) drawTasks(c canvas.Canvas, taskHeight int) {
	const p99Width, shiftWidth = 8, 6
	rows, others := taskRows(s.Frame), taskRows(s.other)
	order := taskRows(s.before())
	heading := "each task's slowest 1%"
	if room := max(c.H-1, 0) / taskHeight; len(order) > room {
		heading = fmt.Sprintf("worst %d of %d tasks", room, len(order))
		order = worstFirst(order)[:room]
	}
	c.Text(0, 0, heading, canvas.Dim)
	nameWidth, m := 0, marksOf(c, s.Frame)
	for _, row := range order {
		nameWidth = max(nameWidth, min(canvas.Width(row.name), c.W/4))
	}
	barAt := nameWidth + 3
	for i, task := range order {
		row, other := &rows[task.index], &others[task.index]
		at := c.Sub(0, 1+i*taskHeight, c.W, taskHeight)
		line(at, 0, 0, m.swatch(row.index), span{canvas.Shorten(row.name, nameWidth), canvas.Plain})
		longest := max(row.Latency.P99, other.Latency.P99, 1)
		length := max(int(float64(c.W-barAt-p99Width-shiftWidth)*float64(row.Latency.P99)/float64(longest)), 1)
		m.drawTail(at.Sub(barAt, 0, length, 1), row.index, row.causes)
		figures := []span{row.p99()}
		if s.isAfter {
			figures = append(figures, latencyShift(other.Group, row.Group))
		}
		missed := span{" " + row.missed().text + " missed", canvas.Bad}
		x := barAt + length + 1
		switch {
		case row.Requests.Missed() == 0:
		case x+width(figures...)+width(missed) <= c.W:
			figures = append(figures, missed)
		case taskHeight == 1 && row.onlyFigure() != row.p99():
			figures = []span{row.onlyFigure()}
		}
		line(at, x, 0, figures...)
		if row.Requests.Missed() > 0 && taskHeight > 1 && !slices.Contains(figures, missed) {
			at = at.Sub(0, 0, at.Right(at.W, 1, missed.text, missed.ink), at.H)
		}
		if len(row.causes) > 0 {
			words := m.causeWords(row, at.W-barAt)
			for j := range words[:min(len(words), 2)] {
				words[j].ink = canvas.Dim
			}
			line(at, barAt, 1, words...)
		}
	}
}
