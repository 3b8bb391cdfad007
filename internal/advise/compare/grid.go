package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// maxRuns is how many runs one comparison may have.
const maxRuns = 1000

// A Reader loads a scenario by name, with overrides in the form KEY=VALUE.
type Reader func(name string, overrides []string) (s *scenario.Scenario, warnings []string, err error)

// A Grid is each of some scenarios, with each combination of some values.
type Grid struct {
	// Warnings hold for every combination. What is moot in one run may be the point
	// of another.
	Warnings []string

	cells  []cell
	labels map[string]bool
	varied []string // keys
}

type cell struct {
	label     string
	scenario  *scenario.Scenario // nil for a recording
	recording Run
}

// NewGrid takes at least one name. One that is among the recordings is a single run,
// and any other is read as a scenario. Each of vary is KEY=A,B,C.
func NewGrid(names, vary []string, recordings map[string]Run, read Reader) (*Grid, error) {
	g := &Grid{labels: map[string]bool{}}
	combinations, err := g.combine(vary, maxRuns/len(names))
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if recording, found := recordings[name]; found {
			g.add(cell{label: name, recording: recording})
			continue
		}
		warned := map[string]int{}
		for _, combination := range combinations {
			s, warnings, err := read(name, combination)
			if err != nil {
				return nil, err
			}
			for _, warning := range warnings {
				warned[warning]++
				if warned[warning] == len(combinations) {
					g.Warnings = append(g.Warnings, warning)
				}
			}
			if len(names) > 1 || len(vary) == 0 {
				combination = append([]string{name}, combination...)
			}
			g.add(cell{label: strings.Join(combination, " "), scenario: s})
		}
	}
	return g, nil
}

var errTooMany = fmt.Errorf("too many runs; compare takes up to %d, or %d of a real command", maxRuns, MaxVariants)

// Combinations lists every one of some values, as in NewGrid, up to a limit.
func Combinations(vary []string, limit int) ([][]string, error) {
	return new(Grid).combine(vary, limit)
}

// combine lists every combination of values, as overrides.
func (g *Grid) combine(vary []string, limit int) ([][]string, error) {
	if limit == 0 {
		return nil, errTooMany
	}
	combinations := [][]string{nil}
	for _, text := range vary {
		setting, err := scenario.ParseSetting(text)
		if err != nil || g.varies(setting) {
			return nil, fmt.Errorf("--vary %s: write each key once, as KEY=A,B,C, like pool.size=1,2,4", text)
		}
		g.varied = append(g.varied, setting.Key)
		values := strings.Split(setting.Value, ",")
		if len(combinations)*len(values) > limit {
			return nil, errTooMany
		}
		var longer [][]string
		for _, combination := range combinations {
			for _, value := range values {
				longer = append(longer, append(slices.Clip(combination), setting.Key+"="+strings.TrimSpace(value)))
			}
		}
		combinations = longer
	}
	return combinations, nil
}

func (g *Grid) varies(setting scenario.Setting) bool {
	return slices.ContainsFunc(g.varied, func(key string) bool { return strings.EqualFold(key, setting.Key) })
}

// add numbers a label that is taken, as when a live run is repeated to see its noise.
func (g *Grid) add(c cell) {
	label := c.label
	for n := 2; g.labels[c.label]; n++ {
		c.label = fmt.Sprintf("%s (%d)", label, n)
	}
	g.labels[c.label] = true
	g.cells = append(g.cells, c)
}

// scenarios are those of the runs that are not recordings.
func (g *Grid) scenarios() (all []*scenario.Scenario) {
	for _, c := range g.cells {
		if c.scenario != nil {
			all = append(all, c.scenario)
		}
	}
	return all
}

// Traces are the paths of the traces that the runs read.
func (g *Grid) Traces() (paths []string) {
	for _, s := range g.scenarios() {
		if path := s.TracePath(); path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}
