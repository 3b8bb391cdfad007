package tune

import (
	"context"
	"slices"

	"github.com/tuneloop/tuneloop/internal/report"
	"github.com/tuneloop/tuneloop/internal/scenario"
)

// A Prediction is what one value of a knob would do.
type Prediction struct {
	Value  string
	Report *report.Report
}

// WhatIf predicts up to n values of a knob, those nearest its present one, in
// order.
func WhatIf(ctx context.Context, s *scenario.Scenario, key string, n, threads int) ([]Prediction, error) {
	k, err := s.Knob(key)
	if err != nil {
		return nil, err
	}
	l, err := newLab(ctx, s, threads)
	if err != nil {
		return nil, err
	}
	defer l.close()

	values, scenarios := []string{k.String()}, []*scenario.Scenario{s}
	// extend adds the next value at one end, if there is a new one.
	extend := func(end, at, direction int) bool {
		setting, err := scenarios[end].Turned(key, direction)
		if err != nil || len(values) == n || slices.Contains(values, setting.Value) {
			return false
		}
		next, err := s.With(setting)
		if err == nil {
			values, scenarios = slices.Insert(values, at, setting.Value), slices.Insert(scenarios, at, next)
		}
		return err == nil
	}
	for more := true; more; {
		more = extend(len(values)-1, len(values), +1)
		more = extend(0, 0, -1) || more
	}

	predictions := make([]Prediction, len(values))
	l.each(len(values), func(i int, _ *bench) { predictions[i] = Prediction{values[i], l.report(scenarios[i], l.full)} })
	return predictions, l.err()
}
