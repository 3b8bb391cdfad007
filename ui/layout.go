package ui

import (
	"slices"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// The model's layout depends on the window's size and the number of tasks and resources alone, so
// nothing moves while a run goes on.

type rect struct{ x, y, w, h int }

func (r rect) in(c canvas.Canvas) canvas.Canvas { return c.Sub(r.x, r.y, r.w, r.h) }

// A frameLayout is the window less its last line, which is the footer's.
type frameLayout struct{ header, body, status, seekBar rect }

func (m *model) layOut() frameLayout {
	w, h := m.screen.W, m.screen.H
	if h < 7 {
		return frameLayout{body: rect{0, 0, w, max(h-1, 1)}}
	}
	status, seekBar := 1, 0
	if h >= 24 || h >= 20 && m.options.Script != nil {
		status = 2
	}
	if m.mode.seekBar {
		seekBar = 1
	}
	body := h - 2 - status - seekBar
	return frameLayout{rect{0, 0, w, 1}, rect{0, 1, w, body}, rect{0, 1 + body, w, status}, rect{0, h - 2, w, seekBar}}
}

func arrangeRun(m *model, w, h int) []placed {
	f, below := m.frame, eventsPanel
	if panel.HasCauses(f) {
		below = causesPanel
	}
	return arrange(w, h, len(f.Scenario.Tasks), below)
}

type placed struct {
	id panelID
	rect
}

// drawKey puts the digit that zooms on the panel before its title.
func (p placed) drawKey(body canvas.Canvas) {
	p.in(body).Put(1, 0, [panelIDs]string{"", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹", "⁰"}[p.id], canvas.Accent)
}

// narrow is the width below which there is one column of panels.
const narrow = 72

// A slot is a panel's claim on a column's height.
type slot struct {
	id     panelID
	height int
}

// arrange places as many panels as the body has room for, dropping the least important
// first. It returns nil if there is no room even for two. below is the panel that goes under
// the rows of the tasks.
func arrange(w, h, tasks int, below panelID) []placed {
	const border, knobs, top, queue = 2, 5, 8, 6 // the least heights
	left := split(w)
	pair := func(y, h int, first, second panelID) []placed {
		return []placed{{first, rect{0, y, left, h}}, {second, rect{left, y, w - left, h}}}
	}
	switch {
	case w < narrow && h >= knobs+2*top+queue:
		return stack(rect{0, 0, w, h}, slot{lagPanel, top}, slot{timelinePanel, top}, slot{threadsPanel, h - 2*top - knobs}, slot{knobsPanel, 0})
	case w < narrow && h >= knobs+top+4:
		return stack(rect{0, 0, w, h}, slot{lagPanel, top}, slot{threadsPanel, h - top - knobs}, slot{knobsPanel, 0})
	case h < knobs+queue:
		return nil
	case w < narrow:
		return stack(rect{0, 0, w, h}, slot{lagPanel, h - knobs}, slot{knobsPanel, 0})
	case h < top+queue+knobs:
		upper := min(top+2, h-knobs)
		return append(pair(0, upper, lagPanel, timelinePanel), pair(upper, h-upper, knobsPanel, threadsPanel)...)
	case h < 31:
		upper := max(top, h*43/100)
		return slices.Concat(pair(0, upper, lagPanel, timelinePanel), pair(upper, queue, queuePanel, threadsPanel),
			pair(upper+queue, h-upper-queue, knobsPanel, tasksPanel))
	}

	upper, threads := h*2/5, h/5
	y := upper + threads
	rest := h - y
	right := []slot{{tasksPanel, min(tasks+border, rest*2/3)}, {below, 0}}
	return slices.Concat(pair(0, upper, lagPanel, timelinePanel), []placed{{threadsPanel, rect{0, upper, w, threads}}},
		stack(rect{0, y, left, rest}, slot{knobsPanel, rest - queue}, slot{queuePanel, 0}), stack(rect{left, y, w - left, rest}, right...))
}

// split is the width of the left column.
func split(w int) int { return max(w*35/100, min(w*44/100, 42)) }

// stack lays slots out from the top. The last takes what is left.
func stack(in rect, slots ...slot) []placed {
	places, y := make([]placed, len(slots)), 0
	for i, s := range slots {
		if i == len(slots)-1 {
			s.height = in.h - y
		}
		places[i] = placed{s.id, rect{in.x, in.y + y, in.w, s.height}}
		y += s.height
	}
	return places
}

// besideTimeline keeps the run in sight if there is room, and returns the rest.
func besideTimeline(c canvas.Canvas, f *feed.Frame) canvas.Canvas {
	const needed, least = 19, 9
	if c.H < needed+least {
		return c
	}
	top := min(c.H-needed, c.H/2)
	panel.Lag(c.Sub(0, 0, split(c.W), top), f)
	panel.Timeline(c.Sub(split(c.W), 0, c.W, top), f)
	return c.Sub(0, top, c.W, c.H)
}
