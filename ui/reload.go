package ui

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// reload follows the user's edits of the scenario file. A bad one leaves the run
// as it is, and its error on the screen until the next.
func (m *model) reload() {
	if m.options.File == nil {
		return
	}
	saved, err := m.options.File.Poll(m.applyEdit)
	if saved {
		m.badEdit = err
	}
	if err != nil {
		m.notice = notice{}
	}
}

// applyEdit sets only the keys that were edited, so knobs turned since stay.
func (m *model) applyEdit(edit *dashboard.Edit) error {
	path := m.options.File.Path
	switch restart := needsRestart(edit); {
	case restart && m.options.Open == nil:
		return errors.New(path + ": this edit cannot be made while serving; start again to use it")
	case restart:
		err := m.open(withTurnedKnobs(edit, m.frame.Scenario), runner.Clock(m.frame.Source))
		if err == nil {
			m.say(canvas.Good, "✓ "+path+" changed more than knobs, so the run has started again.")
		}
		return err
	}
	before := m.frame.Scenario
	if err := m.change(edit.From.SettingsFor(edit.To)...); err != nil {
		return err
	}
	if m.frame.Scenario != before {
		m.announce("✓ Reloaded "+path+": ", before)
	} else if m.notice.left <= 0 {
		m.say(canvas.Dim, "Reloaded "+path+", and no setting changed; any --set overrides it.")
	}
	return nil
}

func needsRestart(edit *dashboard.Edit) bool {
	if !edit.From.SameShape(edit.To) || !reflect.DeepEqual(edit.From.Steps, edit.To.Steps) {
		return true
	}
	return slices.ContainsFunc(edit.From.Diff(edit.To), func(d scenario.Difference) bool {
		k, err := edit.To.Knob(d.Key)
		return err != nil || k.Restarts()
	})
}

// withTurnedKnobs is the edited scenario, with what the user has turned since and
// the edit has left alone.
func withTurnedKnobs(edit *dashboard.Edit, now *scenario.Scenario) *scenario.Scenario {
	s := edit.To
	if len(edit.From.Steps) > 0 {
		return s // they turned knobs too, and will again
	}
	for _, turned := range edit.From.Diff(now) {
		if k, err := s.Knob(turned.Key); err == nil && k.Live() && k.String() == turned.From {
			with, _ := s.With(scenario.Setting{Key: turned.Key, Value: turned.To})
			s = cmp.Or(with, s)
		}
	}
	return s
}
