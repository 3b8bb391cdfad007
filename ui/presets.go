package ui

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/runner"
	"github.com/tuneloop/tuneloop/internal/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// A selection is a place in a list that scrolls.
type selection struct{ selected, first int }

// press reports whether the key moved the selection among n items.
func (s *selection) press(msg tea.KeyMsg, keys *keyMap, n int) bool {
	switch {
	case key.Matches(msg, keys.up):
		s.selected = (s.selected + n - 1) % max(n, 1)
	case key.Matches(msg, keys.down):
		s.selected = (s.selected + 1) % max(n, 1)
	default:
		return false
	}
	return true
}

// draw calls row for each item that is in sight, past the selection's mark.
func (s *selection) draw(c canvas.Canvas, n int, row func(c canvas.Canvas, i int, ink canvas.Ink)) {
	s.first = scrollTo(s.first, s.selected, c.H, n)
	for y := range min(c.H, n-s.first) {
		ink := canvas.Plain
		if s.first+y == s.selected {
			ink = canvas.Accent
			c.Put(0, y, "›", ink)
		}
		row(c.Sub(2, y, c.W, 1), s.first+y, ink)
	}
}

// The presetPage opens one of the built-in scenarios.
type presetPage struct {
	selection
	presets []*scenario.Scenario
}

func (p *presetPage) draw(box canvas.Canvas, _ *model) {
	c := box.Box("Presets", canvas.Accent)
	aside(box, "Presets", dim("enter opens one, esc goes back"))
	about := wrap(p.presets[p.selected].About, c.W)
	list := max(1, min(len(p.presets), c.H-len(about)-1))
	p.selection.draw(c.Sub(0, 0, c.W, list), len(p.presets), func(c canvas.Canvas, i int, ink canvas.Ink) {
		c.Text(0, 0, p.presets[i].Name, ink)
		c.Text(18, 0, p.presets[i].About, canvas.Dim)
	})
	for y, text := range about {
		c.Text(0, list+1+y, text, canvas.Plain)
	}
}

func (p *presetPage) press(msg tea.KeyMsg, m *model) bool {
	if !key.Matches(msg, m.keys.enter) {
		return p.selection.press(msg, &m.keys, len(p.presets))
	}
	s, clock := p.presets[p.selected], runner.Clock(m.frame.Source)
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
