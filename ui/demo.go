package ui

import (
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// A demo is a script that works the dashboard, until the user takes over.
type demo struct {
	steps    []scenario.Step
	caption  string
	said, of int // how many steps with a caption have come, of how many
}

func newDemo(steps []scenario.Step) *demo {
	if len(steps) == 0 {
		return nil
	}
	d := &demo{steps: steps}
	for _, step := range steps {
		if step.Say != "" {
			d.of++
		}
	}
	return d
}

// playSteps carries out those that are due.
func (m *model) playSteps() {
	for d := m.demo; d != nil && len(d.steps) > 0 && d.steps[0].At <= m.frame.Snapshot.Now && !m.demoWaits(); {
		step := d.steps[0]
		d.steps = d.steps[1:]
		if step.Say != "" {
			d.said++
			d.caption = fmt.Sprintf("%d/%d  %s", d.said, d.of, step.Say)
		}
		for _, setting := range step.Set {
			m.knobs.Choose(setting.Key)
			m.knobs.Reveal()
		}
		err := m.change(step.Set...)
		if step.Press != "" && !m.prompt.open() {
			m.presenter.note(keyNamed(step.Press))
			m.route(keyNamed(step.Press))
			m.prompt = prompt{} // a script cannot answer one
		}
		m.notice = notice{}
		if err != nil {
			m.fail(err)
		}
		m.refresh()
	}
}

func keyNamed(name string) tea.KeyMsg {
	for _, special := range []tea.KeyType{tea.KeyEnter, tea.KeyEsc} {
		if special.String() == name {
			return tea.KeyMsg{Type: special}
		}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
}

// demoWaits reports whether the demo stands still for a page that is at work, so
// that each take is the same on a slow machine as on a fast one.
func (m *model) demoWaits() bool {
	working, ok := m.page.(interface{ finished() bool })
	return m.inVirtualDemo() && ok && !working.finished()
}

func (m *model) inVirtualDemo() bool {
	return m.demo != nil && m.frame.Source == string(runner.Virtual)
}

// takeOver ends any demo, and leaves the run to the user.
func (m *model) takeOver() {
	if m.demo == nil {
		return
	}
	m.demo = nil
	if m.notice.ink != canvas.Bad {
		m.say(canvas.Plain, "You have taken over from the demo. ? explains the screen.")
	}
}
