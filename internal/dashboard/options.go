// Package dashboard holds what the command tells package ui. It is here so that
// ui, which anyone may import, exports nothing that could never be withdrawn.
package dashboard

import (
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// Options say how the dashboard looks, and what it can do beyond its feed.
type Options struct {
	Theme     string
	ASCII     bool
	Presenter bool // show the keys that are pressed
	// Warnings are shown when it opens.
	Warnings []string
	// Presets are what the picker offers.
	Presets func() []*scenario.Scenario
	// Open starts another feed, for a preset or the other clock. It is nil if the
	// dashboard must stay on its first.
	Open func(*scenario.Scenario, runner.Clock) (feed.Feed, error)
	// File, if set, is where the first feed's scenario came from.
	File *File
	// InUse are the files that the command is reading or writing, which a save must spare.
	InUse []string
	// Script is a demo's steps, which the dashboard plays as a user would. The
	// first feed's scenario has none of its own.
	Script []scenario.Step

	// Tap and Mirror, if set, are shown each frame and each screen.
	Tap    feed.Tap
	Mirror func(at time.Duration, width, height int, view string) error
}

// A Take is a dashboard with no terminal and no user, for a Mirror.
type Take struct {
	Width, Height int
	Length        time.Duration
}
