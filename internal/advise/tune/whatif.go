package tune

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
)

const (
	// maxTurns is how far a knob is turned in search of round values.
	maxTurns = 1024
	// maxSweep is the most values that are predicted on each side of the present one.
	maxSweep = 16
	// sweepPatience is how many values in a row may gain nothing before a side ends.
	sweepPatience = 4
)

// A Prediction is what some neighbouring values of a knob would do, which is much the same.
type Prediction struct {
	Values []string
	Report *report.Report // of the present value if it is among them, or else the first
	Knee   string         // the one among them past which little more is gained, or ""
}

// WhatIf predicts the values around a knob's present one, in order, going each way for as
// long as that helps. It returns at most n predictions, of which no neighbours are alike.
// The scenario's trace is opened, unless it is given.
func WhatIf(ctx context.Context, s *scenario.Scenario, t *trace.Trace, key string, n, threads int) ([]Prediction, error) {
	k, err := s.Knob(key)
	if err != nil {
		return nil, err
	}
	l, err := newLab(ctx, s, t, threads)
	if err != nil {
		return nil, err
	}
	defer l.close()
	now := l.report(s, l.full)
	if now == nil {
		return nil, l.Err()
	}

	ordered := k.Position() >= 0
	reached := map[string]bool{k.String(): true} // a choice wraps around
	variants := [][]variant{turns(s, k.Key, +1, reached), turns(s, k.Key, -1, reached)}
	var sides [2][]Prediction
	l.Each(len(sides), func(i int) { sides[i] = l.sweep(now, variants[i], ordered) })
	if err := l.Err(); err != nil {
		return nil, err
	}
	above, below := sides[0], sides[1]
	slices.Reverse(below)
	rows := merge(slices.Concat(below, []Prediction{{Values: []string{k.String()}, Report: now}}, above), now)
	present := slices.IndexFunc(rows, func(p Prediction) bool { return p.Report == now })
	if ordered {
		markKnee(rows, present)
	}
	return trim(rows, present, n), nil
}

// sweep predicts variants in turn. If they are ordered, it stops once several have gained
// nothing, unless the knob has yet to have any effect.
func (l *lab) sweep(now *report.Report, variants []variant, ordered bool) (predictions []Prediction) {
	last, futile := now, 0
	for _, v := range variants {
		r := l.report(v.scenario, l.full)
		if r == nil {
			break
		}
		predictions = append(predictions, Prediction{Values: []string{v.value}, Report: r})
		if alike(r, now) || !alike(r, last) && compareRuns(r, last) < 0 {
			futile = 0
		} else {
			futile++
		}
		if ordered && futile == sweepPatience {
			break
		}
		last = r
	}
	return predictions
}

// merge joins neighbours that are alike. now is the report of the present value.
func merge(all []Prediction, now *report.Report) (rows []Prediction) {
	for _, p := range all {
		for len(rows) > 0 && alike(rows[len(rows)-1].Report, p.Report) {
			earlier := rows[len(rows)-1]
			rows, p.Values = rows[:len(rows)-1], append(earlier.Values, p.Values...)
			if p.Report != now {
				p.Report = earlier.Report
			}
		}
		rows = append(rows, p)
	}
	return rows
}

// trim leaves the n rows that are nearest to the present one or to the knee.
func trim(rows []Prediction, present, n int) (kept []Prediction) {
	knee := slices.IndexFunc(rows, func(p Prediction) bool { return p.Knee != "" })
	if knee < 0 {
		knee = present
	}
	distance := func(i int) int { return min(max(i-present, present-i), max(i-knee, knee-i)) }
	places := make([]int, len(rows))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return distance(a) - distance(b) })
	for _, i := range slices.Sorted(slices.Values(places[:min(n, len(places))])) {
		kept = append(kept, rows[i])
	}
	return kept
}

// A variant is a scenario with one value of a knob.
type variant struct {
	value    string
	scenario *scenario.Scenario
}

// turns is each new round value that a knob takes as it is turned one way.
func turns(s *scenario.Scenario, key string, direction int, reached map[string]bool) (variants []variant) {
	k, _ := s.Clone().Knob(key) // the caller found it
	last := s
	for turn := 0; turn < maxTurns && len(variants) < maxSweep; turn++ {
		k.Turn(direction)
		value := k.String()
		if reached[value] {
			break
		}
		reached[value] = true
		if !isRound(value) {
			continue
		}
		next, err := s.With(scenario.Setting{Key: key, Value: value})
		if err != nil || !worthPredicting(s, last, next) {
			break
		}
		variants, last = append(variants, variant{value, next}), next
	}
	return variants
}

// isRound thins out the values of a knob that turns by one, to steps of about a quarter.
func isRound(value string) bool {
	_, err := strconv.Atoi(value)
	return err != nil || slices.Contains([]string{"", "1", "12", "15", "2", "25", "3", "4", "5", "6", "8"}, strings.TrimRight(value, "0"))
}

// worthPredicting ends two ranges early: chunk size once a chunk holds any job
// whole, and the rate once a run would be slow to simulate.
func worthPredicting(s, last, next *scenario.Scenario) bool {
	if next.Loop.ChunkSize > last.Loop.ChunkSize {
		return slices.ContainsFunc(slices.Collect(s.Work()), func(w scenario.Work) bool { return w.Items > last.Loop.ChunkSize })
	}
	return rateOf(next) <= max(2*rateOf(s), mostRequests/s.Load.Duration.Seconds())
}
