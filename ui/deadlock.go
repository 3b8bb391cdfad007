package ui

import (
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// deadlocked reports whether the run has ended in a deadlock, and another can follow it.
func (m *model) deadlocked() bool {
	return m.frame.Snapshot.Deadlock != "" && m.options.Open != nil
}

func (m *model) deadlockMessage() message {
	text := "■ Deadlock: " + m.frame.Snapshot.Deadlock + "."
	if m.deadlocked() {
		text += " Turn a knob, such as a resource's timeout, to start again."
	}
	return message{text, canvas.Alarm}
}

// startAgain opens a run of s, and keeps the user's place among the knobs and what
// they can undo.
func (m *model) startAgain(s *scenario.Scenario) error {
	s.Steps = nil // they would turn the knobs back
	knobs, undo := m.knobs.Knobs, m.undo
	if err := m.open(s, runner.Clock(m.frame.Source)); err != nil {
		return err
	}
	knobs.Fill(m.knobs.List)
	m.knobs.Knobs, m.undo = knobs, undo
	m.say(canvas.Good, "✓ The run has started again with the new settings.")
	return nil
}
