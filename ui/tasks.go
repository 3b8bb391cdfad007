package ui

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// worstStays is how long the worst task stays selected, so that two which are as bad as
// each other do not take turns too fast to read.
const worstStays = 4 * time.Second

// A taskChoice is the task whose waterfall is shown: the worst, until the user picks one.
type taskChoice struct {
	name    string
	picked  bool
	since   time.Duration
	targets []panel.TaskTarget // as last drawn
}

func (t *taskChoice) follow(f *feed.Frame, shown time.Duration) {
	// Early in a run the worst is not yet clear, so it stays for less.
	due := shown-t.since >= min(worstStays, f.Snapshot.Now/4)
	if t.name != "" && slices.Contains(f.Tasks(), t.name) && (t.picked || !due) {
		return
	}
	t.name, t.picked, t.since = panel.WorstTask(f), false, shown
}

// pickNextTask moves down the list of tasks or, for -1, up it. If the waterfall is out of
// sight, it first shows the selected task's.
func (m *model) pickNextTask(by int) {
	if m.frame.Watched == nil && !m.showsWaterfall() {
		by = 0
	}
	if names := panel.TaskNames(m.frame); len(names) > 0 {
		m.pickTask(names[(max(slices.Index(names, m.task.name), 0)+by+len(names))%len(names)])
	}
}

// pickTask zooms on the waterfall if it is not in sight.
func (m *model) pickTask(name string) {
	if m.frame.Watched != nil { // where enter opens it
		m.task.name, m.task.picked = name, true
		m.cursor.goTo(routesPanel)
		return
	}
	if !m.hasPanel(causesPanel) {
		m.say(canvas.Dim, "This recording does not have the requests' stages.")
		return
	}
	m.task.name, m.task.picked = name, true
	if !m.showsWaterfall() {
		m.setPage(nil)
		m.zoom = causesPanel
	}
}

func (m *model) showsWaterfall() bool {
	if m.page != nil || m.zoom != noPanel {
		return m.page == nil && m.zoom == causesPanel
	}
	body := m.layOut().body
	return slices.ContainsFunc(m.mode.arrange(m, body.w, body.h), func(p placed) bool { return p.id == causesPanel })
}

// taskAt is the task whose row has that cell of the screen, or "".
func (t *taskChoice) taskAt(x, y int) string {
	if i := slices.IndexFunc(t.targets, func(target panel.TaskTarget) bool { return target.Row.Holds(x, y) }); i >= 0 {
		return t.targets[i].Name
	}
	return ""
}

// taskPanel is a list of tasks, in which one is selected.
func taskPanel(title string, draw func(canvas.Canvas, *feed.Frame, string) []panel.TaskTarget, help string) panelKind {
	return panelKind{Topic: panel.Topic{Term: title, Meaning: help}, draw: func(m *model, c canvas.Canvas) {
		m.task.targets = append(m.task.targets, draw(c, m.frame, m.task.name)...)
	}}
}

// drawWaterfall has every task's tail below it when it is zoomed on, if there is room.
func (m *model) drawWaterfall(c canvas.Canvas) {
	const least = 7
	if m.zoom != causesPanel || c.H < 2*least+2 {
		panel.Waterfall(c, m.frame, m.task.name)
		return
	}
	top := 0
	if need := panel.WaterfallHeight(m.frame, m.task.name); need > 0 {
		top = min(max(need, c.H/2), c.H-least)
		panel.Waterfall(c.Sub(0, 0, c.W, top), m.frame, m.task.name)
	}
	m.task.targets = append(m.task.targets, panel.Causes(c.Sub(0, top, c.W, c.H), m.frame, m.task.name)...)
}
