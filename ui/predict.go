package ui

import (
	"context"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
)

// A realFeed is that of a real process, whose frames have its settings but not its traffic.
type realFeed interface {
	// Predict makes a model of the process.
	Predict() (*scenario.Scenario, *trace.Trace, error)
	// Expect is [feed.History.Expect].
	Expect(predicted *stats.Figures, task string)
}

// predict works in the background on the scenario for what is on the screen. Its trace is nil unless it is in no file.
func predict[T any](m *model, work func(context.Context, *scenario.Scenario, *trace.Trace) (T, error)) *background[T] {
	process, isReal := m.feed.(realFeed)
	if !isReal {
		s := m.frame.ToPredict()
		return inBackground(func(ctx context.Context) (T, error) { return work(ctx, s, nil) })
	}
	return inBackground(func(ctx context.Context) (value T, err error) {
		s, rows, err := process.Predict()
		if err != nil {
			return value, err
		}
		return work(ctx, s, rows)
	})
}

// try adopts settings for which the model predicts those figures, which may be nil.
func (m *model) try(settings []scenario.Setting, predicted *stats.Figures, task string) {
	before := m.frame.Scenario
	m.adopt(settings)
	if m.frame.Scenario != before {
		m.expect(predicted, task)
	}
}

// expect has a real process's latest change judged against a prediction, if there is one.
// The status line then tells of that, and of nothing else.
func (m *model) expect(predicted *stats.Figures, task string) {
	if process, isReal := m.feed.(realFeed); isReal && predicted != nil {
		process.Expect(predicted, task)
		m.notice = notice{}
	}
}

// sameSettings reports whether a prediction for one scenario holds for another.
func sameSettings(a, b *scenario.Scenario) bool {
	return a == b || a != nil && a.SameShape(b) && a.Diff(b) == nil
}
