package ui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

const maxUndo = 1000

// pressKnob reports whether the key is one that picks or turns a knob.
func (m *model) pressKnob(msg tea.KeyMsg) bool {
	k := &m.keys
	switch {
	case key.Matches(msg, k.up):
		m.pick(-1)
	case key.Matches(msg, k.down):
		m.pick(+1)
	case key.Matches(msg, k.page):
		if by := max(m.knobs.visible, 5); msg.Type == tea.KeyShiftTab || msg.Type == tea.KeyPgUp {
			m.pick(-by)
		} else {
			m.pick(by)
		}
	case key.Matches(msg, k.less):
		m.turn(m.knobs.current().Key, -1)
	case key.Matches(msg, k.more):
		m.turn(m.knobs.current().Key, +1)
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
	case key.Matches(msg, k.undo):
		m.undoLast()
	default:
		return false
	}
	return true
}

func (m *model) pick(by int) {
	m.knobs.move(by)
	m.notice = notice{m.knobs.explain(), noticeTime}
}

func (m *model) turn(key string, direction int) {
	m.knobs.choose(key)
	setting, err := m.frame.Scenario.Turned(key, direction)
	if k := m.knobs.current(); err == nil && setting.Value == k.String() {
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
	k := m.knobs.current()
	m.ask(k.Label, "", "Now "+k.String()+". Type "+k.Allowed()+"; esc cancels.", func(text string) error {
		if text == "" {
			return nil
		}
		return m.change(scenario.Setting{Key: k.Key, Value: text})
	})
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
	if back = after.SettingsFor(before); len(back) == 0 {
		return nil, nil
	}
	if err := m.feed.Set(after); err != nil {
		return nil, err
	}
	m.refresh()
	m.notice = notice{}
	if k := m.knobs.current(); k.Moot != "" && slices.ContainsFunc(settings, func(s scenario.Setting) bool { return s.Key == k.Key }) {
		m.notice = notice{m.knobs.explain(), noticeTime}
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
	m.knobs.choose(last[0].Key)
	if _, err := m.set(last); err != nil {
		m.fail(err)
	}
}
