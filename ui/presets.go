package ui

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// A selection is a place in a list, which the up and down keys move.
type selection struct{ panel.Selection }

// press reports whether the key moved the selection among n items.
func (s *selection) press(msg tea.KeyMsg, keys *keyMap, n int) bool {
	switch {
	case key.Matches(msg, keys.up):
		s.Selected = (s.Selected + n - 1) % max(n, 1)
	case key.Matches(msg, keys.down):
		s.Selected = (s.Selected + 1) % max(n, 1)
	default:
		return false
	}
	return true
}

// The presetPage opens one of the built-in scenarios.
type presetPage struct {
	selection
	presets []*scenario.Scenario
}

func (p *presetPage) draw(box canvas.Canvas, _ *model) { panel.Presets(box, p.presets, &p.Selection) }

func (p *presetPage) press(msg tea.KeyMsg, m *model) bool {
	if !key.Matches(msg, m.keys.enter) {
		return p.selection.press(msg, m.keys, len(p.presets))
	}
	s, clock := p.presets[p.Selected], runner.Clock(m.frame.Source)
	if s.NeedsVirtual() {
		clock = runner.Virtual
	}
	if err := m.open(s, clock); err != nil {
		m.fail(err)
	} else {
		m.options.File = nil // this is no longer its scenario
	}
	return true
}
