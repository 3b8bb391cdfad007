package ui

import (
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

const shortSeek, longSeek = 5 * time.Second, time.Minute

// A seeker is the feed of frames that have a Replay.
type seeker interface{ Seek(time.Duration) }

// replayMode is for a recording of a feed that had another mode. It swaps the keys that
// can do nothing for those that move about.
func replayMode(m *mode) *mode {
	k, fresh := &m.keys, newKeyMap()
	k.quit, k.pause, k.slower, k.faster, k.step = fresh.quit, fresh.pause, fresh.slower, fresh.faster, fresh.step
	k.step.SetHelp(".", "step")
	k.save.SetEnabled(m.savesFrame)
	m.refuse("This is a recording, and cannot be changed.", append(k.changeKeys(), &k.reset)...)
	for _, binding := range []*key.Binding{&k.rewind, &k.forward, &k.farBack, &k.farOn, &k.first, &k.last, &k.nextChange, &k.previousChange} {
		binding.SetEnabled(true)
	}
	m.footer = func(k *keyMap) []key.Binding {
		return []key.Binding{k.help, k.quit, k.open, k.pause, k.rewind, k.nextChange, k.slower, k.history, k.zoom, k.save, k.farBack}
	}
	press := m.press
	m.press = func(m *model, msg tea.KeyMsg) bool { return m.pressReplay(msg) || press(m, msg) }
	m.seekBar, m.welcome = true, saysNothing
	m.introduction = "This is a recording. " + loopAndLag
	return m
}

func (m *model) pressReplay(msg tea.KeyMsg) bool {
	r, k := m.frame.Replay, m.keys
	switch {
	case key.Matches(msg, k.rewind):
		m.seek(r.At - shortSeek)
	case key.Matches(msg, k.forward):
		m.seek(r.At + shortSeek)
	case key.Matches(msg, k.farBack):
		m.seek(r.At - longSeek)
	case key.Matches(msg, k.farOn):
		m.seek(r.At + longSeek)
	case key.Matches(msg, k.first):
		m.seek(0)
	case key.Matches(msg, k.last):
		m.seek(r.Length)
	case key.Matches(msg, k.nextChange, k.previousChange):
		m.jump(r, key.Matches(msg, k.nextChange))
	case key.Matches(msg, k.slower, k.faster, k.step):
		m.pressRun(msg)
	default:
		return false
	}
	return true
}

func (m *model) seek(to time.Duration) {
	m.feed.(seeker).Seek(to)
	m.notice = notice{}
}

func (m *model) jump(r *feed.Replay, forward bool) {
	// Going back skips a change that has only just been passed, or a recording
	// that is playing would never get behind it.
	next, _ := slices.BinarySearch(r.Changes, r.At+1)
	passed, _ := slices.BinarySearch(r.Changes, r.At-time.Second)
	switch {
	case forward && next == len(r.Changes):
		m.say(canvas.Dim, "There is no later change.")
	case forward:
		m.seek(r.Changes[next])
	case passed == 0:
		m.seek(0)
	default:
		m.seek(r.Changes[passed-1])
	}
}
