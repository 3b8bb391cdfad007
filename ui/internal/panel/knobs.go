package panel

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/chart"
)

// A KnobTarget is where a knob was drawn, for the mouse to find.
type KnobTarget struct {
	Index       int
	Row, Slider canvas.Canvas
}

// litTime is how long a knob stands out after it has turned.
const litTime = 1500 * time.Millisecond

func justTurned(f *feed.Frame, key string) bool {
	last := f.LastChange()
	return last != nil && f.Snapshot.Now-last.At < litTime && slices.ContainsFunc(last.Diff, func(d scenario.Difference) bool { return d.Key == key })
}

// Draw is a row for each knob that is in sight.
func (l *Knobs) Draw(box canvas.Canvas, f *feed.Frame) (targets []KnobTarget) {
	const title = "Knobs"
	c := box.Box(title, canvas.Faint)
	rows := l.scroll(c.H)
	switch {
	case l.visible == 0 && l.Selected >= len(mainKnobs):
		box.Cell(9, 0, box.W-10, " › "+l.Current().Label+" "+l.Current().String()+" ", canvas.Accent)
	case f.Snapshot.Pending:
		aside(box, title, span{"waiting for the loop", canvas.Warn})
	case l.Unfolded:
		aside(box, title, dim("f folds"))
	default:
		aside(box, title, dim(fmt.Sprintf("f unfolds %d", l.countFolded())))
	}
	for i := range min(c.H, len(mainKnobs)) {
		targets = append(targets, l.drawRow(box.Sub(1, 1+i, c.W+1, 1), i, f))
	}
	for y, row := range rows {
		y += len(mainKnobs)
		if row.heading {
			drawHeading(c.Sub(0, y, c.W, 1), l.section(row.index), row.folded)
		} else {
			targets = append(targets, l.drawRow(box.Sub(1, 1+y, c.W+1, 1), row.index, f))
		}
	}
	footnote(box, l.note(targets))
	return targets
}

func (l *Knobs) countFolded() (n int) {
	for i := range l.List {
		if l.folded(i) {
			n++
		}
	}
	return n
}

// note is what most needs saying below the knobs that are in sight.
func (l *Knobs) note(inSight []KnobTarget) []span {
	k, star := l.Current(), l.index(l.star)
	switch {
	case k.Moot != "":
		return []span{dim(k.Moot)}
	case star >= 0 && !slices.ContainsFunc(inSight, func(t KnobTarget) bool { return t.Index == star }):
		return []span{{"★ ", canvas.Warn}, dim(l.List[star].Label)}
	case k.Section() != "":
		return []span{dim("group: " + k.Section())}
	case k.Key == scenario.PoolSize:
		return []span{dim("pool size is worker threads")}
	case star >= 0:
		return []span{{"★ ", canvas.Warn}, dim("relieves the bottleneck")}
	}
	return []span{dim("/ finds a knob")}
}

func drawHeading(c canvas.Canvas, section string, folded int) {
	chart.Gauge(c, 0, canvas.Faint)
	if folded > 0 {
		c = c.Sub(0, 0, c.Right(c.W, 0, fmt.Sprintf(" %d folded", folded), canvas.Faint), 1)
	}
	c.Text(0, 0, section+" ", canvas.Dim)
}

// drawRow uses the box's margin too, which is the first column of wide.
func (l *Knobs) drawRow(wide canvas.Canvas, i int, f *feed.Frame) KnobTarget {
	c := wide.Sub(1, 0, wide.W, 1)
	k, target := l.List[i], KnobTarget{Index: i, Row: c}
	labelInk, valueInk, sliderInk := canvas.Plain, canvas.Strong, canvas.Dim
	if k.Moot != "" {
		labelInk, valueInk, sliderInk = canvas.Dim, canvas.Dim, canvas.Faint
	}
	if k.Key == l.star {
		c.Put(0, 0, "★", canvas.Warn)
	}
	if i == l.Selected {
		labelInk, sliderInk = canvas.Accent, canvas.Accent
		if k.Key == l.star {
			wide.Put(0, 0, "›", canvas.Accent)
		} else {
			c.Put(0, 0, "›", canvas.Accent)
		}
	}
	valueAt := 3 + min(max(c.W*33/100, len("priority mix")), 32)
	usualValueAt := valueAt // which sliders line up by
	if i >= len(mainKnobs) {
		valueAt = max(valueAt, min(canvas.Width(k.Label)+3, c.W-len(k.String())))
	}
	drawLabel(c.Sub(2, 0, valueAt-3, 1), k.Label, labelInk)
	end := c.Text(valueAt, 0, k.String(), valueInk)
	if justTurned(f, k.Key) {
		c.Text(valueAt-1, 0, " "+k.String(), canvas.Lit)
		c.Put(end, 0, " ", canvas.Lit)
	}

	const keysWidth, narrow, roomy = 4, 36, 56
	threads, valueWidth := "worker", len("99 workers ")
	if c.W >= roomy {
		threads, valueWidth = "worker thread", len("99 worker threads ")
	} else if c.W < narrow && k.Key != scenario.PoolSize {
		valueWidth = len("100000 ")
	}
	note := ""
	switch {
	case k.Key == scenario.PriorityMix:
		note = f.Scenario.MixName()
	case k.Key == scenario.PoolSize:
		_, note, _ = strings.Cut(format.Count(f.Scenario.Pool.Size, threads), " ")
	case k.Moot != "" && i >= len(mainKnobs):
		note = "no effect"
	}
	if end+len(note)+3 <= c.W {
		c.Text(end+1, 0, note, canvas.Dim)
	}
	if x := max(end+1, usualValueAt+valueWidth); k.Position() >= 0 && c.W-x-keysWidth > 3 && (note == "" || k.Key == scenario.PoolSize) {
		target.Slider = c.Sub(x, 0, c.W-x-keysWidth, 1)
		chart.Slider(target.Slider, k.Position(), sliderInk)
	}
	if i < len(mainKnobs) && end+keysWidth <= c.W {
		c.Right(c.W, 0, mainKnobs[i].keys, canvas.Accent)
	}
	return target
}

// drawLabel shortens a label in the middle: its last word tells one of a task's
// knobs from another.
func drawLabel(c canvas.Canvas, label string, ink canvas.Ink) {
	space := strings.LastIndex(label, " ")
	if canvas.Width(label) <= c.W || space < 0 {
		c.Text(0, 0, label, ink)
		return
	}
	room := c.Right(c.W, 0, label[space:], ink)
	c.Cell(0, 0, room, canvas.Shorten(label[:space], room), ink)
}

// StripHeight is how many rows DrawStrip needs.
func (l *Knobs) StripHeight(width int) int {
	if width < 60 && !l.Unpinned {
		return len(mainKnobs)
	}
	return 1
}

// DrawStrip stands in for the panel when something else has the screen.
func (l *Knobs) DrawStrip(c canvas.Canvas) (targets []KnobTarget) {
	x, y := 1, 0
	for i, k := range l.List {
		if i >= l.pinned() && i != l.Selected {
			continue
		}
		label := dim(k.Label + " ")
		if k.Key == l.star {
			label.text = "★ " + label.text
		}
		if i == l.Selected {
			label = span{"›" + label.text, canvas.Accent}
		}
		value := span{k.String(), canvas.Strong}
		targets = append(targets, KnobTarget{Index: i, Row: c.Sub(x, y, width(label, value), 1)})
		x = line(c, x, y, label, value) + 2
		if c.H > 1 {
			x, y = 1, y+1
		}
	}
	return targets
}
