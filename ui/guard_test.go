package ui

import (
	"testing"
	"testing/synctest"

	tea "github.com/charmbracelet/bubbletea"
)

// A stalling model lists the keys that it is given, and waits for its release at a full stop.
type stalling struct {
	keys    string
	release chan struct{}
}

func (*stalling) Init() tea.Cmd  { return nil }
func (s *stalling) View() string { return s.keys }

func (s *stalling) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if key, ok := msg.(tea.KeyMsg); ok {
		s.keys += key.String()
		if key.String() == "." {
			<-s.release
		}
	}
	return s, nil
}

func typed(key rune) tea.Msg { return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{key}} }

func TestQuittingEndsAModelThatIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &stalling{release: make(chan struct{})}
		defer close(model.release)
		g := &guard{model: model}
		g.Update(typed('.'))
		g.Update(typed('x'))
		for _, quit := range []tea.Msg{typed('q'), tea.KeyMsg{Type: tea.KeyCtrlC}} {
			if _, cmd := g.Update(quit); cmd == nil || cmd() != (tea.QuitMsg{}) {
				t.Errorf("%v does not quit", quit)
			}
		}
		if !g.isStuck() {
			t.Error("the model is not known to be stuck")
		}
	})
}

func TestAModelThatWasOnlySlowMissesNoKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &stalling{release: make(chan struct{})}
		g := &guard{model: model}
		for _, key := range "a.bc" {
			g.Update(typed(key))
		}
		close(model.release)
		g.Update(recheckMsg{})
		if g.View() != "a.bc" || g.isStuck() {
			t.Errorf("the model had the keys %q", g.View())
		}
	})
}
