package main

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/runner"
	"github.com/tuneloop/tuneloop/internal/scenario"
	"github.com/tuneloop/tuneloop/internal/stats"
)

// A recording is what real Node did with a scenario: the median of several
// runs, and the range of the middle three.
type recording struct {
	stats.Figures
	Spread stats.Figures `json:"spread"`
}

// A comparison is one figure, from Node and from tuneloop.
type comparison struct {
	name                   string
	node, model, tolerance float64
}

func (c comparison) within() bool { return c.used() <= 1 }

// used is how much of the tolerance the difference takes up.
func (c comparison) used() float64 { return math.Abs(c.model-c.node) / c.tolerance }

// caseNames lists the recordings in dir.
func caseNames(dir string) ([]string, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.node.json"))
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(filepath.Base(path), ".node.json")
	}
	slices.Sort(paths)
	return paths, err
}

// runCase runs one recorded scenario and sets each figure beside Node's.
func runCase(dir, name string, clock runner.Clock) ([]comparison, error) {
	data, err := os.ReadFile(filepath.Join(dir, name+".node.json"))
	if err != nil {
		return nil, err
	}
	var node recording
	if err := json.Unmarshal(data, &node); err != nil {
		return nil, err
	}
	s, _, err := scenario.ReadFile(filepath.Join(dir, name+".toml"))
	if err != nil {
		return nil, err
	}
	report, err := runner.Run(context.Background(), s, runner.Options{Clock: clock})
	if err != nil {
		return nil, err
	}
	return compare(&node, &report.Figures), nil
}

// compare allows each figure the larger of a relative and an absolute
// difference, plus the spread among Node's own runs.
func compare(node *recording, model *stats.Figures) []comparison {
	var all []comparison
	add := func(name string, relative, absolute float64, figure func(*stats.Figures) float64) {
		want := figure(&node.Figures)
		all = append(all, comparison{name, want, figure(model), max(relative*want, absolute) + figure(&node.Spread)})
	}
	addDist := func(name string, dist func(*stats.Figures) stats.Dist) {
		add(name+" mean", 0.15, 1.5, func(f *stats.Figures) float64 { return dist(f).Mean.Float() })
		add(name+" p50", 0.15, 1.5, func(f *stats.Figures) float64 { return dist(f).P50.Float() })
		add(name+" p99", 0.30, 5, func(f *stats.Figures) float64 { return dist(f).P99.Float() })
	}
	addDist("lag", func(f *stats.Figures) stats.Dist { return f.Lag })
	add("Node's delay p99", 0.30, 5, func(f *stats.Figures) float64 { return f.NodeDelay.P99.Float() })
	add("utilization", 0, 0.04, func(f *stats.Figures) float64 { return f.LoopUtilization })
	add("rejected", 0.05, 3, func(f *stats.Figures) float64 { return float64(f.Requests.Rejected) })
	for _, task := range slices.Sorted(maps.Keys(node.Tasks)) {
		addDist(task, func(f *stats.Figures) stats.Dist { return f.Tasks[task].Latency })
	}
	return all
}
