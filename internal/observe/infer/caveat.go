package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

const (
	// How many times larger or smaller than what was seen a model's figure may be,
	// besides a brief time. More is asked of one that was measured.
	inferredTolerance = 2
	measuredTolerance = 1.5
	// The fewest requests of a route that its p50, and its p99, say anything of.
	enoughForP50, enoughForP99 = 10, 200
	// mostDoubts keeps a caveat short enough to read, and for a scenario to hold.
	mostDoubts = 3
)

// caveat says why the model should not be trusted, or is "".
func (m *Model) caveat() string {
	var doubts []string
	tolerance := float64(inferredTolerance)
	if m.profile != nil {
		doubts, tolerance = slices.Clone(m.profile.Doubts), measuredTolerance
	}
	compare := func(figure string, seen, model stats.Millis) bool {
		differs := float64(max(seen, model)) > tolerance*float64(min(seen, model))+float64(brief)
		if differs {
			doubts = append(doubts, fmt.Sprintf("its %s is %v, where the real service's was %v", figure, model, seen))
		}
		return differs
	}
	if !compare("p99", m.Fit.Observed.P99, m.Fit.Model.P99) {
		compare("p50", m.Fit.Observed.P50, m.Fit.Model.P50)
	}
	compare("lag at p99", m.Lag.Observed.P99, m.Lag.Model.P99)
	for _, t := range m.Tasks {
		if !m.watched || t.background || t.Requests < enoughForP50 || t.Requests == m.Requests {
			continue
		}
		if !compare("p50 for "+t.Name, t.Fit.Observed.P50, t.Fit.Model.P50) && t.Requests >= enoughForP99 {
			compare("p99 for "+t.Name, t.Fit.Observed.P99, t.Fit.Model.P99)
		}
	}
	if len(doubts) == 0 {
		return ""
	}
	return "Do not trust this scenario: " + strings.Join(doubts[:min(len(doubts), mostDoubts)], "; ") + "."
}
