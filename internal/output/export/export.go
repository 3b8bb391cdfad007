// Package export writes a scenario's settings as an ES module for Node and
// Piscina: a header, the settings as constants, and the code that obeys them.
package export

import (
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// Options choose the kind of module.
type Options struct {
	// Live gives the module every export, and lets the probe of watch change its
	// settings. Without the probe they stay as exported.
	Live bool
}

// Module returns the source of the module for s. The figures in its header come
// from predict, which is given s without its steps, so that they are the figures
// of the settings exported.
func Module(s *scenario.Scenario, options Options, predict func(*scenario.Scenario) (*report.Report, error)) (string, error) {
	steady := s.Clone()
	steady.Steps = nil
	prediction, err := predict(steady)
	if err != nil {
		return "", err
	}
	return module{s, prediction, options.Live}.source(), nil
}

// A module is a scenario, and what is predicted of it.
type module struct {
	*scenario.Scenario
	prediction *report.Report
	live       bool
}

// source puts poolOptions last, because it may use a class, and those are not
// hoisted.
func (m module) source() string {
	return strings.Join(slices.Concat([]string{m.header(), m.constants()}, m.parts(), []string{m.poolOptions()}), "\n")
}

// guards reports whether the module has guard.
func (m module) guards() bool { return m.live || m.guarded() }

// guarded reports whether tasks need more than pool.run gives them. With no
// minimum, Piscina leaves its queue waiting when the last worker crashes.
func (m module) guarded() bool {
	return m.Pool.HasTimeout() || m.Pool.Retries > 0 || m.Settings().Pool.MinSize == 0
}

// gated reports whether chunked requests may have to wait for a place.
func (m module) gated() bool { return m.live || m.Loop.Concurrency > 0 }

// admits reports whether the module has admit.
func (m module) admits() bool { return m.live || m.refuses() }

// refuses reports whether the settings may refuse a request before it begins.
func (m module) refuses() bool {
	return m.Loop.ShedLag > 0 || slices.ContainsFunc(m.Tasks, func(t scenario.Task) bool { return t.Concurrency > 0 })
}

func (m module) sheds() bool { return m.live || m.Loop.ShedLag > 0 }

// queues reports whether the module needs a priority queue for any purpose.
func (m module) queues() bool { return m.prioritized() || m.guards() || m.gated() }

// isRanked reports whether a task has a priority that the application must mark. A timer's
// work on the loop waits in none of the module's queues.
func isRanked(t scenario.Task) bool {
	isTimer := t.Background && t.Stages == nil && t.Run == engine.Inline
	return t.Priority != scenario.FromMix && !isTimer
}

// prioritized reports whether any request may be other than normal. Only the run
// knows that of a trace.
func (m module) prioritized() bool {
	for p := range engine.Priority(engine.Priorities) {
		own := func(t scenario.Task) bool { return isRanked(t) && t.Priority == scenario.Priority(p) }
		used := m.Mix[p] > 0 || slices.ContainsFunc(m.Tasks, own) || m.prediction.Priorities[p.String()].Requests.Offered > 0
		if used && p != engine.Normal {
			return true
		}
	}
	return m.live
}
