// Package dashboard holds what the command tells package ui. It is here so that
// ui, which anyone may import, exports nothing that could never be withdrawn.
package dashboard

import (
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/runner"
	"github.com/tuneloop/tuneloop/internal/scenario"
)

// Options say how the dashboard looks, and what it can do beyond its feed.
type Options struct {
	Theme string
	ASCII bool
	// Warnings are shown when it opens.
	Warnings []string
	// Presets are what the picker offers.
	Presets func() []*scenario.Scenario
	// Open starts another feed, for a preset or the other clock. It is nil if the
	// dashboard must stay on its first.
	Open func(*scenario.Scenario, runner.Clock) (feed.Feed, error)
}
