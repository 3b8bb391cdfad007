package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// A knobList is the knobs that can change during a run.
type knobList struct {
	panel.Knobs
	scenario *scenario.Scenario
	isChosen bool               // the user has picked or turned one
	targets  []panel.KnobTarget // on the latest screen
}

// follow binds the list to the frame's scenario, and stars the knob that its advice turns.
func (l *knobList) follow(f *feed.Frame) {
	star := ""
	if settings := advised(f); settings != nil {
		star = settings[0].Key
	}
	if f.Scenario != l.scenario {
		l.fill(f.Scenario)
	}
	if l.Star(star) {
		l.fill(f.Scenario)
	}
}

func (l *knobList) fill(s *scenario.Scenario) {
	knobs := slices.DeleteFunc(s.Knobs(), func(k scenario.Knob) bool { return !k.Live() || k.Inert })
	l.scenario, l.Unpinned = s, s.Reach != nil
	if !l.Unpinned {
		l.Fill(knobs)
		return
	}
	slices.SortStableFunc(knobs, func(a, b scenario.Knob) int { return cmp.Or(placeOf(a)-placeOf(b), a.Rank()-b.Rank()) })
	l.Fill(knobs)
	if !l.isChosen { // a pool shows only once it is used
		l.Selected = 0
	}
}

// placeOf orders a real service's knobs: its traffic, its pools, the rest, and the targets.
func placeOf(k scenario.Knob) int {
	switch {
	case k.Key == "load.rate":
		return 0
	case strings.HasPrefix(k.Key, "resource."):
		return 1
	case strings.HasPrefix(k.Key, "slo."):
		return 3
	}
	return 2
}

// nextAdvice is a frame's most pressing advice. Under watch it is the first that can be applied.
func nextAdvice(f *feed.Frame) report.Advice {
	for _, a := range f.Latest.Advice {
		if a.Step != nil || f.Watched == nil {
			return a
		}
	}
	return report.Advice{}
}

// advised is the settings of that, if it names any.
func advised(f *feed.Frame) []scenario.Setting { return settingsOf(f, nextAdvice(f)) }

// settingsOf is what applying some advice would set. A real process takes one step at a time.
func settingsOf(f *feed.Frame, a report.Advice) (settings []scenario.Setting) {
	texts := a.Set
	if a.Step != nil {
		texts = []string{a.Step.Setting}
	} else if f.Watched != nil {
		return nil
	}
	for _, text := range texts {
		if setting, err := scenario.ParseSetting(text); err == nil {
			settings = append(settings, setting)
		}
	}
	return settings
}

// find selects the first knob whose label or key has all the words. One that has no effect
// comes after those that do, unless the words are its whole label.
func (l *knobList) find(words []string) bool {
	matches := func(k scenario.Knob) bool {
		name := strings.ToLower(k.Label + " " + k.Key)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, word) })
	}
	for _, wanted := range []func(scenario.Knob) bool{
		func(k scenario.Knob) bool { return strings.EqualFold(k.Label, strings.Join(words, " ")) },
		func(k scenario.Knob) bool { return k.Moot == "" && matches(k) },
		matches,
	} {
		if i := slices.IndexFunc(l.List, wanted); i >= 0 {
			l.Selected = i
			return true
		}
	}
	return false
}

// explain is the selected knob's help.
func (l *knobList) explain() message {
	k := l.Current()
	if k.Moot != "" {
		return message{k.WhyMoot() + ".", canvas.Warn}
	}
	return message{k.Label + ": " + k.Help, canvas.Dim}
}

func (l *knobList) targetAt(x, y int) *panel.KnobTarget {
	if i := slices.IndexFunc(l.targets, func(t panel.KnobTarget) bool { return t.Row.Holds(x, y) }); i >= 0 {
		return &l.targets[i]
	}
	return nil
}

// hasKnobs is false for a process that is only watched.
func (m *model) hasKnobs() bool { return m.frame.Watched == nil || m.frame.Scenario.Reach != nil }
