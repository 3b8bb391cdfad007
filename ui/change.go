package ui

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

const maxUndo = 1000

// pressKnob reports whether the key is one that picks or turns a knob.
func (m *model) pressKnob(msg tea.KeyMsg) bool {
	k := m.keys
	switch {
	case key.Matches(msg, k.up):
		m.knobs.Move(-1)
		m.explainKnob()
	case key.Matches(msg, k.down):
		m.knobs.Move(+1)
		m.explainKnob()
	case key.Matches(msg, k.page):
		if msg.Type == tea.KeyShiftTab || msg.Type == tea.KeyPgUp {
			m.knobs.MoveSection(-1)
		} else {
			m.knobs.MoveSection(+1)
		}
		m.explainKnob()
	case key.Matches(msg, k.fold):
		m.knobs.Unfolded = !m.knobs.Unfolded
	case key.Matches(msg, k.less):
		m.turn(m.knobs.Current().Key, -1)
	case key.Matches(msg, k.more):
		m.turn(m.knobs.Current().Key, +1)
	case key.Matches(msg, k.fewerWorkers):
		m.turn(scenario.PoolSize, -1)
	case key.Matches(msg, k.moreWorkers):
		m.turn(scenario.PoolSize, +1)
	case key.Matches(msg, k.smallerChunks):
		m.turn(scenario.ChunkSize, -1)
	case key.Matches(msg, k.largerChunks):
		m.turn(scenario.ChunkSize, +1)
	case key.Matches(msg, k.previousMix):
		m.turn(scenario.PriorityMix, -1)
	case key.Matches(msg, k.nextMix):
		m.turn(scenario.PriorityMix, +1)
	case key.Matches(msg, k.enter):
		m.askForValue()
	case key.Matches(msg, k.find):
		m.askForKnob()
	case key.Matches(msg, k.advice):
		m.takeAdvice()
	case key.Matches(msg, k.undo):
		m.undoLast()
	default:
		return false
	}
	return true
}

func (m *model) explainKnob() { m.notice = notice{m.knobs.explain(), noticeTime} }

func (m *model) turn(key string, direction int) {
	if k, err := m.frame.Scenario.Knob(key); err == nil && k.Inert {
		m.say(canvas.Warn, k.WhyMoot()+".")
		return
	}
	m.knobs.Choose(key)
	setting, err := m.frame.Scenario.Turned(key, direction)
	if k := m.knobs.Current(); err == nil && setting.Value == k.String() {
		m.say(canvas.Dim, k.Label+" goes no further: it takes "+k.Allowed()+".")
		return
	}
	if err == nil {
		err = m.change(setting)
	}
	if err != nil {
		m.fail(err)
	}
}

func (m *model) askForValue() {
	k := m.knobs.Current()
	m.ask(k.Label, "", "Now "+k.String()+". Type "+k.Allowed()+"; esc cancels.", func(text string) error {
		if text == "" {
			return nil
		}
		return m.change(scenario.Setting{Key: k.Key, Value: text})
	})
}

func (m *model) askForKnob() {
	m.ask("Find a knob", "", "Type part of its name or key; esc cancels.", func(text string) error {
		if !m.knobs.find(strings.Fields(strings.ToLower(text))) {
			return errors.New("no knob has that in its name")
		}
		m.explainKnob()
		return nil
	})
}

func (m *model) takeAdvice() {
	a := nextAdvice(m.frame)
	if i := m.cursor.selectedAdvice(); i >= 0 && m.frame.Latest.Advice[i].Step != nil {
		a = m.frame.Latest.Advice[i]
	}
	settings := settingsOf(m.frame, a)
	if settings == nil {
		m.say(canvas.Dim, "No advice names a setting just now.")
		return
	}
	step := cmp.Or(a.Step, new(report.Step))
	m.try(settings, step.After, step.Task)
}

// adopt applies settings that the user did not turn one by one, and names them.
func (m *model) adopt(settings []scenario.Setting) {
	before := m.frame.Scenario
	if err := m.change(settings...); err != nil {
		m.fail(err)
		return
	}
	m.announce("✓ ", before)
}

// announce names the settings that differ from before, and selects the first.
func (m *model) announce(prefix string, before *scenario.Scenario) {
	var changes []string
	m.knobs.isChosen = true
	for _, d := range slices.Backward(before.Diff(m.frame.Scenario)) {
		m.knobs.Choose(d.Key)
		changes = slices.Insert(changes, 0, d.String())
	}
	text := prefix + strings.Join(changes, ", ") + "; u undoes it."
	if k, found := overruled(before, m.frame.Scenario); found {
		m.say(canvas.Warn, k.WhyMoot()+". "+text)
	} else if changes != nil {
		m.say(canvas.Good, text)
	}
}

// overruled finds a changed knob that has no effect, and had none before either.
func overruled(before, after *scenario.Scenario) (scenario.Knob, bool) {
	for _, d := range before.Diff(after) {
		was, _ := before.Knob(d.Key) // both have every key of their Diff
		if k, _ := after.Knob(d.Key); k.Moot != "" && was.Moot != "" {
			return k, true
		}
	}
	return scenario.Knob{}, false
}

// change applies settings as one step that can be undone.
func (m *model) change(settings ...scenario.Setting) error {
	back, err := m.set(settings)
	if len(back) > 0 {
		m.undo = append(m.undo[max(0, len(m.undo)+1-maxUndo):], back)
	}
	return err
}

// set applies settings, and returns those that would take them back.
func (m *model) set(settings []scenario.Setting) (back []scenario.Setting, err error) {
	before := m.frame.Scenario
	after, err := before.With(settings...)
	if err != nil {
		return nil, err
	}
	back = after.SettingsFor(before)
	if len(back) == 0 {
		return nil, nil
	}
	if m.deadlocked() {
		if err := m.startAgain(after); err != nil {
			return nil, err
		}
		return back, nil
	}
	if err := m.feed.Set(after); err != nil {
		return nil, err
	}
	if p, predicts := m.page.(*whatIfPage); predicts {
		m.expect(p.predictionFor(after), "")
	}
	m.refresh()
	m.notice = notice{}
	if k := m.knobs.Current(); k.Moot != "" && slices.ContainsFunc(settings, func(s scenario.Setting) bool { return s.Key == k.Key }) {
		m.explainKnob()
	}
	return back, nil
}

func (m *model) undoLast() {
	if len(m.undo) == 0 {
		m.say(canvas.Dim, "Nothing to undo.")
		return
	}
	last := m.undo[len(m.undo)-1]
	m.undo = m.undo[:len(m.undo)-1]
	m.knobs.Choose(last[0].Key)
	if _, err := m.set(last); err != nil {
		m.fail(err)
	}
}
