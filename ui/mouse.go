package ui

import (
	"math"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// point handles the mouse. Over a knob the wheel turns it; elsewhere the wheel is
// the up and down keys.
func (m *model) point(msg tea.MouseMsg) {
	wheel := map[tea.MouseButton]int{tea.MouseButtonWheelUp: +1, tea.MouseButtonWheelDown: -1}[msg.Button]
	held := msg.Button == tea.MouseButtonLeft && msg.Action != tea.MouseActionRelease
	click := held && msg.Action == tea.MouseActionPress
	if click || !held {
		m.dragged = nil
	}
	switch target := m.knobs.targetAt(msg.X, msg.Y); {
	case m.prompt.open():
	case m.dragged != nil:
		m.dragged(msg.X)
	case wheel != 0 && target != nil && m.mode.turnsKnobs():
		m.turn(m.knobs.List[target.Index].Key, wheel)
	case wheel > 0:
		m.route(tea.KeyMsg{Type: tea.KeyUp})
	case wheel < 0:
		m.route(tea.KeyMsg{Type: tea.KeyDown})
	case click:
		m.click(msg.X, msg.Y, target)
	}
}

func (m *model) click(x, y int, knob *panel.KnobTarget) {
	layout := m.layOut()
	detail, isDetail := m.page.(*detailPage)
	switch {
	case layout.seekBar.in(m.screen).Holds(x, y):
		r := m.frame.Replay
		track := panel.SeekTrack(layout.seekBar.in(m.screen), r)
		m.dragged = func(x int) { m.seek(time.Duration(along(track, x) * float64(r.Length))) }
	case isDetail:
		detail.click(x, y)
	case m.frame.Watched != nil && m.clickWatched(x, y):
	case knob != nil:
		m.knobs.Selected, m.knobs.isChosen = knob.Index, true
		m.cursor.goTo(knobsPanel)
		m.explainKnob()
		if key, slider := m.knobs.Current().Key, knob.Slider; m.mode.turnsKnobs() && slider.Holds(x, y) {
			turns := 0
			m.dragged = func(x int) {
				if m.slide(key, along(slider, x)) {
					turns++
					if turns > 1 && len(m.undo) > 1 { // one drag is one undo
						m.undo = m.undo[:len(m.undo)-1]
					}
				}
			}
		}
	case m.process.at(x, y) > 0:
		m.pickProcess(m.process.at(x, y))
	case m.task.taskAt(x, y) != "":
		m.pickTask(m.task.taskAt(x, y))
	case m.page == nil && m.zoom != noPanel && y == layout.body.y:
		m.zoom = noPanel
	case m.page == nil && m.zoom == noPanel:
		for _, p := range m.mode.arrange(m, layout.body.w, layout.body.h) {
			if title := p.in(layout.body.in(m.screen)).Sub(0, 0, p.w, 1); title.Holds(x, y) {
				m.zoom = p.id
			}
		}
	}
	if m.dragged != nil {
		m.dragged(x)
	}
}

// along is how far a column of the screen is across c, from 0 to 1.
func along(c canvas.Canvas, x int) float64 {
	return min(max(float64(x-c.X)/float64(max(c.W-1, 1)), 0), 1)
}

// slide turns a knob to the step that is nearest a position on its slider, and
// reports whether that moved it.
func (m *model) slide(key string, position float64) bool {
	before := m.frame.Scenario
	k, err := before.Clone().Knob(key)
	if err != nil {
		return false
	}
	direction := int(math.Copysign(1, position-k.Position()))
	nearest, distance := k.String(), math.Inf(1)
	for d := math.Abs(position - k.Position()); d < distance; d = math.Abs(position - k.Position()) {
		nearest, distance = k.String(), d
		k.Turn(direction)
	}
	if err := m.change(scenario.Setting{Key: key, Value: nearest}); err != nil {
		m.fail(err)
	}
	return m.frame.Scenario != before
}
