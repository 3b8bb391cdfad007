package ui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/chart"
)

// mainKnobs are always on screen, with the keys that turn them from anywhere.
var mainKnobs = [...]struct{ key, keys string }{
	{scenario.PoolSize, "- +"},
	{scenario.ChunkSize, "[ ]"},
	{scenario.PriorityMix, "m"},
}

// A knobList is the knobs that can change during a run, and the user's place
// among them. The main ones stay put while the rest scroll.
type knobList struct {
	scenario *scenario.Scenario
	knobs    []scenario.Knob
	selected int
	first    int // of the scrolling ones that is shown
	visible  int // how many of those are
	targets  []knobTarget
}

// litTime is how long a knob stands out after it has turned.
const litTime = 1500 * time.Millisecond

// follow binds the list to the frame's scenario.
func (l *knobList) follow(s *scenario.Scenario) {
	if s == l.scenario {
		return
	}
	l.scenario = s
	l.knobs = slices.DeleteFunc(s.Knobs(), func(k scenario.Knob) bool { return !k.Live() })
	slices.SortStableFunc(l.knobs, func(a, b scenario.Knob) int { return rank(a.Key) - rank(b.Key) })
	l.selected = min(l.selected, len(l.knobs)-1)
}

// rank orders the knobs by how often people want them.
func rank(key string) int {
	if strings.HasPrefix(key, "task.") && strings.HasSuffix(key, ".run") {
		key = "run"
	}
	order := []string{
		scenario.PoolSize, scenario.ChunkSize, scenario.PriorityMix, "load.rate", "pool.queue_limit", "run",
		scenario.PriorityMix + ".", "priority.", "loop.", "pool.", "io.", "load.", "machine.", "slo.", "task.",
	}
	if i := slices.Index(order, key); i >= 0 {
		return i
	}
	return slices.IndexFunc(order, func(prefix string) bool { return strings.HasSuffix(prefix, ".") && strings.HasPrefix(key, prefix) })
}

func (l *knobList) current() scenario.Knob { return l.knobs[l.selected] }

func (l *knobList) move(by int) {
	l.selected = ((l.selected+by)%len(l.knobs) + len(l.knobs)) % len(l.knobs)
}

func (l *knobList) choose(key string) {
	if i := slices.IndexFunc(l.knobs, func(k scenario.Knob) bool { return k.Key == key }); i >= 0 {
		l.selected = i
	}
}

// find selects the first knob whose label or key has all the words.
func (l *knobList) find(words []string) bool {
	i := slices.IndexFunc(l.knobs, func(k scenario.Knob) bool {
		name := strings.ToLower(k.Label + " " + k.Key)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, word) })
	})
	if i >= 0 {
		l.selected = i
	}
	return i >= 0
}

// explain is the selected knob's help.
func (l *knobList) explain() span {
	k := l.current()
	if k.Moot != "" {
		return span{k.Label + " has no effect now: " + k.Moot + ".", canvas.Warn}
	}
	return dim(k.Label + ": " + k.Help)
}

// scroll brings the selection into a panel with that many rows.
func (l *knobList) scroll(rows int) {
	const pinned = len(mainKnobs)
	l.visible = max(rows-pinned, 0)
	l.first = scrollTo(l.first, max(l.selected-pinned, 0), l.visible, len(l.knobs)-pinned)
}

// at is the index of the knob on a row of the panel.
func (l *knobList) at(row int) int {
	if row < len(mainKnobs) {
		return row
	}
	return row + l.first
}

func (l *knobList) targetAt(x, y int) *knobTarget {
	if i := slices.IndexFunc(l.targets, func(t knobTarget) bool { return t.row.Holds(x, y) }); i >= 0 {
		return &l.targets[i]
	}
	return nil
}

func justTurned(f *feed.Frame, key string) bool {
	last := f.LastChange()
	return last != nil && f.Snapshot.Now-last.At < litTime && slices.ContainsFunc(last.Diff, func(d scenario.Difference) bool { return d.Key == key })
}

func (l *knobList) draw(box canvas.Canvas, f *feed.Frame) {
	c := box.Box("Knobs", canvas.Faint)
	l.scroll(c.H)
	switch {
	case l.visible == 0 && l.selected >= len(mainKnobs):
		box.Cell(9, 0, box.W-10, " › "+l.current().Label+" "+l.current().String()+" ", canvas.Accent)
	case f.Snapshot.Pending:
		aside(box, "Knobs", span{"waiting for the loop", canvas.Warn})
	default:
		aside(box, "Knobs", dim(fmt.Sprintf("↑↓ %d/%d", l.selected+1, len(l.knobs))))
	}
	for y := 0; y < c.H && l.at(y) < len(l.knobs); y++ {
		l.drawRow(c.Sub(0, y, c.W, 1), l.at(y), f)
	}
}

func (l *knobList) drawRow(c canvas.Canvas, i int, f *feed.Frame) {
	k, target := l.knobs[i], knobTarget{index: i, row: c}
	labelInk, valueInk, sliderInk := canvas.Plain, canvas.Strong, canvas.Dim
	if k.Moot != "" {
		labelInk, valueInk, sliderInk = canvas.Dim, canvas.Dim, canvas.Faint
	}
	if i == l.selected {
		labelInk, sliderInk = canvas.Accent, canvas.Accent
		c.Put(0, 0, "›", canvas.Accent)
	}
	valueAt := 3 + min(max(c.W*35/100, len("priority mix")), 32)
	if i >= len(mainKnobs) {
		valueAt = max(valueAt, min(canvas.Width(k.Label)+3, c.W-len(k.String())))
	}
	drawLabel(c.Sub(2, 0, valueAt-3, 1), k.Label, labelInk)
	end := c.Text(valueAt, 0, k.String(), valueInk)
	if justTurned(f, k.Key) {
		c.Text(valueAt-1, 0, " "+k.String(), canvas.Lit)
		c.Put(end, 0, " ", canvas.Lit)
	}

	const valueWidth, keysWidth = 7, 4
	if k.Key == scenario.PriorityMix {
		c.Cell(end+1, 0, c.W-end-3, l.scenario.MixName(), canvas.Dim)
	} else if x := max(end+1, valueAt+valueWidth); k.Position() >= 0 && c.W-x-keysWidth > 3 {
		target.slider = c.Sub(x, 0, c.W-x-keysWidth, 1)
		chart.Slider(target.slider, k.Position(), sliderInk)
	}
	l.targets = append(l.targets, target)
	if i < len(mainKnobs) && end+keysWidth <= c.W {
		c.Right(c.W, 0, mainKnobs[i].keys, canvas.Accent)
	}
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

func knobStripHeight(width int) int {
	if width < 60 {
		return len(mainKnobs)
	}
	return 1
}

// drawStrip stands in for the panel when something else has the screen.
func (l *knobList) drawStrip(c canvas.Canvas) {
	x, y := 1, 0
	for i, k := range l.knobs {
		if i >= len(mainKnobs) && i != l.selected {
			continue
		}
		label := dim(k.Label + " ")
		if i == l.selected {
			label = span{"›" + label.text, canvas.Accent}
		}
		value := span{k.String(), canvas.Strong}
		l.targets = append(l.targets, knobTarget{index: i, row: c.Sub(x, y, width(label, value), 1)})
		if x = line(c, x, y, label, value) + 2; c.H > 1 {
			x, y = 1, y+1
		}
	}
}
