package ui

import (
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/scenario"
)

type doubted struct{ feed.Feed }

func (d doubted) Frame() *feed.Frame {
	f := d.Feed.Frame()
	f.Caveat = "Take care."
	return f
}

func TestAnOldCaptionGivesWayToACaveat(t *testing.T) {
	s := shop(t)
	s.Steps = []scenario.Step{{Say: "Look here."}}
	u := sitDown(t, s, 120, 40)
	u.feed = doubted{u.feed}
	u.wait(time.Second)
	u.sees("Look here")
	u.wait(aboutTime)
	u.sees("Take care")
}

func TestCtrlZPausesTheRunUntilItIsBack(t *testing.T) {
	for _, paused := range []bool{false, true} {
		u := sitDown(t, shop(t), 120, 40)
		if paused {
			u.hit("space")
		}
		u.Update(tea.KeyMsg{Type: tea.KeyCtrlZ})
		u.wait(time.Second)
		stood := u.frame.Snapshot.Now == 0
		u.Update(tea.ResumeMsg{})
		u.wait(time.Second)
		if !stood || u.frame.Paused != paused {
			t.Errorf("paused before: %v, meanwhile: %v, after: %v", paused, stood, u.frame.Paused)
		}
	}
}
