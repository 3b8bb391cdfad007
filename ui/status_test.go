package ui

import (
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

func TestAnOldCaptionGivesWayToACaveat(t *testing.T) {
	s := shop(t)
	s.Steps = []scenario.Step{{Say: "Look here."}}
	u := sitDown(t, s, 120, 40)
	u.feed = edited{u.feed, func(f *feed.Frame) { f.Caveat = "Take care." }}
	u.wait(time.Second)
	u.sees("Look here")
	u.wait(aboutTime)
	u.sees("Take care")
}

// An edited feed has each of its frames changed.
type edited struct {
	feed.Feed
	edit func(*feed.Frame)
}

func (e edited) Frame() *feed.Frame {
	f := e.Feed.Frame()
	f.Snapshot.Loop.Request.ID = 0 // so that no request is blamed
	e.edit(f)
	return f
}

func TestALongStatusIsReadFromItsStart(t *testing.T) {
	testenv.Slow(t)
	for _, before := range []time.Duration{time.Second, pageTime, 2 * pageTime} {
		u := sitDown(t, shop(t), 80, 24)
		u.wait(before)
		u.feed = edited{u.feed, func(f *feed.Frame) {
			f.Caveat = "It starts at " + f.Snapshot.Now.String() + strings.Repeat(" and goes on", 14) + " to its end."
		}}
		u.wait(frameInterval)
		u.sees("It starts at")
		u.wait(pageTime)
		u.sees(`…(and|goes|on) .*\n.*to its end\.`)
	}
}

func TestLongAdviceKeepsItsCureAndItsKey(t *testing.T) {
	testenv.Slow(t)
	const cause, cure = "The cause takes a great many words to tell, far more of them than one line has room for. ", "With pool size 2, p99 would be 9 ms."
	for _, height := range []int{16, 24} {
		u := sitDown(t, shop(t, "about="), 80, height)
		u.feed = edited{u.feed, func(f *feed.Frame) {
			f.Latest.Advice = []report.Advice{report.Advice{Cause: cause + cause + cause, Cure: cure, Set: []string{"pool.size=2"}}.Worded()}
		}}
		for range 3 {
			u.wait(pageTime)
			u.sees(cure, `a applies it\.`)
		}
	}
}

func TestCrowdedCoresBringAnOfferOfTheVirtualClock(t *testing.T) {
	const caveat = "Other programs took 1.0 of this machine's 2 cores, so lag, latency and advice are in doubt."
	u := sitDown(t, shop(t), 80, 24)
	u.feed = edited{u.feed, func(f *feed.Frame) { f.Caveat, f.Crowded = caveat, true }}
	for range 3 {
		u.wait(pageTime)
		u.sees("Other programs took", `in doubt\. c restarts on the virtual clock`)
	}
	u.keys.clock.SetEnabled(false) // as it is while serving
	u.sees("Other programs took")
	u.seesNo("c restarts")
}

func TestTheTerminalIsTakenBackOnceForEachStop(t *testing.T) {
	u := sitDown(t, shop(t), 120, 40)
	u.Update(tea.KeyMsg{Type: tea.KeyCtrlZ})
	if _, cmd := u.Update(continuedMsg{}); cmd != nil {
		t.Error("it was taken back after ctrl+z, when Bubble Tea does that")
	}
	if _, cmd := u.Update(continuedMsg{}); cmd == nil {
		t.Error("it was not taken back after a stop from outside")
	}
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
