package ui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// The helpPage explains the keys, the panels and the knobs.
type helpPage struct{ panel.Scroll }

func (h *helpPage) draw(box canvas.Canvas, m *model) {
	text := panel.Manual{Introduction: m.mode.introduction, Keys: m.keyTable(box.W - 4)}
	for id, p := range m.mode.panels {
		if m.hasPanel(panelID(id)) {
			text.Panels = append(text.Panels, p.Topic)
		}
	}
	if m.hasKnobs() {
		text.Knobs = m.knobs.List
	}
	panel.Help(box, &text, &h.Scroll)
}

// keyTable has a column for each group of keys or, if those do not fit in the width, as many
// columns as do.
func (m *model) keyTable(width int) string {
	view, groups := m.help, m.keys.full()
	view.FullSeparator = "   "
	table := view.FullHelpView(groups)
	all := slices.DeleteFunc(slices.Concat(groups...), func(b key.Binding) bool { return !b.Enabled() })
	for columns := len(groups) - 1; columns > 0 && lipgloss.Width(table) > width; columns-- {
		rows := (len(all) + columns - 1) / columns
		table = view.FullHelpView(slices.Collect(slices.Chunk(all, rows)))
	}
	return ansi.Strip(table)
}

func (h *helpPage) press(msg tea.KeyMsg, m *model) bool {
	switch keys := newKeyMap(); { // it scrolls even where those keys are refused
	case key.Matches(msg, keys.up):
		h.First--
	case key.Matches(msg, keys.down):
		h.First++
	case msg.Type == tea.KeyPgUp || msg.Type == tea.KeyShiftTab:
		h.First -= h.Rows
	case key.Matches(msg, keys.page):
		h.First += h.Rows
	case key.Matches(msg, keys.help):
		m.setPage(nil)
	default:
		return false
	}
	return true
}
