package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// nodeFigures are what real Node did with a scenario: the median of several
// runs, and the range of the middle three.
type nodeFigures struct {
	stats.Figures
	Spread stats.Figures `json:"spread"`
}

// A recordedCase is a scenario, NAME.toml, and its recording, NAME.node.json.
type recordedCase struct {
	dir, name string
	compare   func(*result)
}

// findCases lists the named cases in dir and its folder of services, or all of them.
func findCases(dir string, names ...string) ([]recordedCase, error) {
	var all []recordedCase
	for _, c := range []recordedCase{
		{dir: dir, compare: (*result).compareSingleStage},
		{dir: filepath.Join(dir, "service"), compare: (*result).compareService},
	} {
		paths, err := filepath.Glob(filepath.Join(c.dir, "*.node.json"))
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			c.name = strings.TrimSuffix(filepath.Base(path), ".node.json")
			all = append(all, c)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no recordings", dir)
	}
	if len(names) == 0 {
		return all, nil
	}
	var chosen []recordedCase
	for _, name := range names {
		i := slices.IndexFunc(all, func(c recordedCase) bool { return c.name == name })
		if i < 0 {
			return nil, fmt.Errorf("%s has no recording named %q", dir, name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// run runs the scenario and sets each figure beside Node's.
func (c recordedCase) run(clock runner.Clock) (*result, error) {
	data, err := os.ReadFile(filepath.Join(c.dir, c.name+".node.json"))
	if err != nil {
		return nil, err
	}
	var r result
	if err := json.Unmarshal(data, &r.node); err != nil {
		return nil, err
	}
	s, _, err := scenario.ReadFile(filepath.Join(c.dir, c.name+".toml"))
	if err != nil {
		return nil, err
	}
	report, err := runner.Run(context.Background(), s, runner.Options{Clock: clock})
	if err != nil {
		return nil, err
	}
	r.model = &report.Figures
	c.compare(&r)
	return &r, nil
}
