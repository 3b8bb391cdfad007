package ui

import (
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// A panelID is the digit that zooms on a panel.
type panelID int

const (
	noPanel panelID = iota
	lagPanel
	timelinePanel
	threadsPanel
	queuePanel
	tasksPanel
	eventsPanel
	knobsPanel
	causesPanel
	advicePanel
	outputPanel // its digit is 0
	panelIDs
)

// A panelSet is what a mode draws for each digit.
type panelSet [panelIDs]panelKind

type panelKind struct {
	panel.Topic
	draw func(*model, canvas.Canvas) // nil if the mode has no such panel
	// needs reports whether a frame has what the panel shows. If it is nil, they all do.
	needs func(*feed.Frame) bool
}

// framePanel is a panel that shows the frame and nothing else.
func framePanel(title string, draw func(canvas.Canvas, *feed.Frame), help string) panelKind {
	return panelKind{Topic: panel.Topic{Term: title, Meaning: help}, draw: func(m *model, c canvas.Canvas) { draw(c, m.focused()) }}
}

func (m *model) hasPanel(id panelID) bool {
	p := m.mode.panels[id]
	return p.draw != nil && (p.needs == nil || p.needs(m.frame))
}

func runPanels() panelSet {
	return panelSet{
		lagPanel: framePanel("Event-loop lag", panel.Lag,
			"How much of the time the loop was how late, now and before your last change. Under 10 ms is normal; over 50 ms, users notice. Bars are on a square-root scale. Node's own monitor counts a long stall once, so it can read far lower."),
		timelinePanel: framePanel("Lag over time", timelineOrPhases,
			"Every lag sample of up to a minute: the longer higher up, on a logarithmic scale, and the commoner stronger. Below it are latency at p99 (what the unluckiest 1% see), requests waiting, and requests completed and missed. ▲ marks a change."),
		threadsPanel: threadsKind(panel.Lanes),
		queuePanel: framePanel("Queue", panel.Queue,
			"Requests waiting for their turn, by priority: how many, the longest wait, and the latency of those that finished."),
		tasksPanel: taskPanel("Tasks", panel.Tasks,
			"Each kind of request, and where its slowest 1% spend their time: ■ its own CPU time, ━ its own I/O, ═ waiting, in the colour of the task that it waits behind, and • anything else. ✗ marks the figure by which one misses its SLO, the target set for it."),
		eventsPanel: framePanel("Events", panel.Events,
			"What happened to requests that were rejected, retried, timed out or held the loop, and full garbage collections: a few of each kind a second."),
		knobsPanel: {
			Topic: panel.Topic{Term: "Knobs", Meaning: "The settings that you can change while it runs. ★ marks the one that relieves the bottleneck. Those that have no effect are folded; f shows them. Click one to pick it, then scroll over it or drag its slider. Click any panel's title to zoom on it."},
			draw: func(m *model, c canvas.Canvas) {
				m.knobs.targets = append(m.knobs.targets, m.knobs.Draw(c, m.frame)...)
			},
		},
		causesPanel: {
			Topic: panel.Topic{Term: "Slowest", Meaning: "The selected task's slowest recent request, from left to right in time: each stage, each wait, and the task that it waited behind. J and K, or a click, select another task. Zoom on it for every part of each task's slowest 1%, why requests missed, and each resource."},
			draw:  (*model).drawWaterfall, needs: panel.HasCauses,
		},
	}
}

// timelineOrPhases shows the loop's queues while the user steps through its phases.
func timelineOrPhases(c canvas.Canvas, f *feed.Frame) {
	if f.Queues != nil {
		panel.Phases(c, f)
	} else {
		panel.Timeline(c, f)
	}
}
