package ui

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// A mode is all that the dashboard does differently for one kind of feed.
type mode struct {
	panels  panelSet
	arrange func(m *model, w, h int) []placed // nil if there is room for one panel at most
	seekBar bool

	keys   keyMap
	footer func(*keyMap) []key.Binding // of which a narrow screen drops the end
	// press takes the mode's own keys, before any others, and reports whether it did.
	press func(*model, tea.KeyMsg) bool
	// refused are the keys that cannot act here, and refusal says why.
	refused []key.Binding
	refusal string

	introduction string // to the help
	// welcome is what the status line says of a feed until there is better to say, or "".
	welcome func(*feed.Frame) string
	// alarm is a message that comes before all that the frame has to say, or "".
	alarm func(*feed.Frame) string

	saves      string // what the save key writes
	saveSuffix string // of the file name that it suggests
	savesFrame bool   // a frame holds all that is saved, so a recording does too
}

// modeOf is the mode for a feed, given its first frame.
func modeOf(f *feed.Frame, canOpen bool) *mode {
	var m *mode
	switch f.Source {
	case feed.Watch:
		m = watchMode(f.Scenario.Reach == nil)
		if f.Watched != nil && f.Watched.Attached {
			m.keys.quit.SetHelp("q", "detach")
		}
	case feed.Served:
		m = serveMode()
	default:
		m = runMode()
	}
	m.keys.presets.SetEnabled(canOpen)
	m.keys.clock.SetEnabled(canOpen)
	if f.Replay != nil {
		return replayMode(m)
	}
	return m
}

// refuse takes keys out of use, and out of the footer and the help.
func (m *mode) refuse(why string, keys ...*key.Binding) {
	m.refusal = why
	for _, binding := range keys {
		m.refused = append(m.refused, key.NewBinding(key.WithKeys(binding.Keys()...)))
		binding.SetEnabled(false)
	}
}

// pressMode reports whether the key is one of the mode's own, or one that it refuses.
func (m *model) pressMode(msg tea.KeyMsg) bool {
	switch {
	case m.mode.press(m, msg):
	case key.Matches(msg, m.mode.refused...):
		m.say(canvas.Warn, m.mode.refusal)
	default:
		return false
	}
	return true
}

// turnsKnobs reports whether the feed can be changed.
func (m *mode) turnsKnobs() bool { return m.keys.more.Enabled() }
