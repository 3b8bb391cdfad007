package ui

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// threadsKind is the panel that draws a mode's lanes through the lens.
func threadsKind(lanes func(*feed.Frame) panel.LaneSet) panelKind {
	return panelKind{
		Topic: panel.Topic{Term: "Threads", Meaning: "What the loop and each worker ran, in the colour of its task, and how full each resource was. " +
			"A column is as tall as its time was busy. ─ is a worker held by I/O, ▒ a thread with no core, and ░ one frozen by a CPU quota. " +
			"In a grid: ● busy, ○ idle, ◐ held by I/O, ◆ its result is unread, ▲ starting, ✗ died, · stopped. " +
			"A cluster has a lane for each process: ● serving, ■ blocked, ◐ draining, ✗ killed. { and }, or a click, select one for its own panels."},
		draw: func(m *model, c canvas.Canvas) {
			f := m.focused()
			m.process.targets = panel.Threads(c, f, lanes(f), &m.lens)
		},
	}
}

// pressLens takes the keys that move about in the threads' time.
func (m *model) pressLens(msg tea.KeyMsg) bool {
	k := m.keys
	switch {
	case key.Matches(msg, k.closer):
		m.lens.Zoom(m.frame, -1)
	case key.Matches(msg, k.wider):
		m.lens.Zoom(m.frame, +1)
	case key.Matches(msg, k.earlier):
		m.holdStill()
		m.lens.Pan(m.frame, -1)
	case key.Matches(msg, k.later):
		m.lens.Pan(m.frame, +1)
	case key.Matches(msg, k.worstStall):
		m.showNextStall()
	default:
		return false
	}
	if m.page != nil || m.zoom != noPanel {
		m.setPage(nil)
		m.zoom = threadsPanel
	}
	return true
}

// holdStill pauses the feed, since the past of one that goes on would slip away.
func (m *model) holdStill() {
	if !m.frame.Paused {
		m.do(feed.Pause)
		m.refresh()
	}
}

func (m *model) showNextStall() {
	for range m.focused().Stalls {
		m.holdStill()
		keys := " x goes to the next worst, and space goes on."
		if m.frame.Detail != nil {
			keys = " enter opens its flame graph," + keys
		}
		m.say(canvas.Plain, m.lens.NextStall(m.focused())+keys)
		return
	}
	m.say(canvas.Dim, "No stall of "+format.Duration(feed.LeastStall)+" or more is on record.")
}
