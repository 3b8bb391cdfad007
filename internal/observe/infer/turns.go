package infer

import (
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine/virtual"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// A Turn is the settings that a real process had from some time on.
type Turn struct {
	At     time.Time
	Values scenario.Values
}

// present are the settings that the process has now.
func (m *Model) present() scenario.Values {
	values := scenario.Values{}
	for _, turn := range m.turns {
		maps.Copy(values, turn.Values)
	}
	maps.Copy(values, m.settings)
	return values
}

// initial is the scenario with each setting as it was first known.
func (m *Model) initial() *scenario.Scenario {
	values := scenario.Values{}
	for _, turn := range slices.Backward(m.turns) {
		maps.Copy(values, turn.Values)
	}
	s := m.scenario()
	s.Take(values)
	return s
}

// replayTurns runs e, which began with s, up to the last turn that can bear on a request due by until, making each as it was made.
func (m *Model) replayTurns(e *virtual.Engine, s *scenario.Scenario, until time.Duration) {
	for _, turn := range m.turns {
		e.RunUntil(min(max(turn.At.Sub(m.origin), e.Now()), until+maxDuration))
		s = s.Clone()
		s.Take(turn.Values)
		e.Apply(s.Settings())
	}
}
