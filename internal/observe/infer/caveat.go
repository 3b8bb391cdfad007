package infer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/internal/simulate/trial"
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

// A comparison sets one figure of the model beside what was seen.
type comparison struct {
	name  string
	seen  stats.Millis
	model stats.Millis
	of    func(*latencies) stats.Millis
}

// comparisons lists the figures that enough requests have a say in.
func (m *Model) comparisons() []comparison {
	all := []comparison{
		{"p99", m.Fit.Observed.P99, m.Fit.Model.P99, func(l *latencies) stats.Millis { return l.all.Quantile(0.99) }},
		{"p50", m.Fit.Observed.P50, m.Fit.Model.P50, func(l *latencies) stats.Millis { return l.all.Quantile(0.5) }},
		{"lag at p99", m.Lag.Observed.P99, m.Lag.Model.P99, func(l *latencies) stats.Millis { return l.lag.Quantile(0.99) }},
	}
	for i, t := range m.Tasks {
		if !m.watched() || t.background || t.Requests < enoughForP50 || t.Requests == m.Requests {
			continue
		}
		all = append(all, comparison{"p50 for " + t.Name, t.Fit.Observed.P50, t.Fit.Model.P50, func(l *latencies) stats.Millis { return l.tasks[i].Quantile(0.5) }})
		if t.Requests >= enoughForP99 {
			all = append(all, comparison{"p99 for " + t.Name, t.Fit.Observed.P99, t.Fit.Model.P99, func(l *latencies) stats.Millis { return l.tasks[i].Quantile(0.99) }})
		}
	}
	return all
}

// misfits are the figures that are far from what was seen, however the uncertainty falls.
func (m *Model) misfits() []comparison {
	tolerance := float64(inferredTolerance)
	if m.watched() {
		tolerance = measuredTolerance
	}
	farAbove := func(a, b stats.Millis) bool { return float64(a) > tolerance*float64(b)+float64(brief) }
	misfits := slices.DeleteFunc(m.comparisons(), func(c comparison) bool { return !farAbove(c.seen, c.model) && !farAbove(c.model, c.seen) })
	if len(misfits) == 0 || m.uncertainty == 0 {
		return misfits
	}
	rows := m.fitRows()
	var low, high *latencies
	var both sync.WaitGroup
	both.Go(func() { low = m.replay(rows, 1-m.uncertainty) })
	high = m.replay(rows, 1+m.uncertainty)
	both.Wait()
	return slices.DeleteFunc(misfits, func(c comparison) bool {
		return !farAbove(c.seen, max(c.of(low), c.of(high))) && !farAbove(min(c.of(low), c.of(high)), c.seen)
	})
}

// caveat says why the model should not be trusted, or is "". A watched service's names
// only the figures that are wrong, unless something casts doubt on them all.
func (m *Model) caveat() string {
	var doubts []string
	opening := "Do not trust this scenario: "
	if m.watched() {
		doubts = slices.Clone(m.profile.Doubts)
		if len(doubts) == 0 {
			opening = "Do not trust these figures of the scenario: "
		}
	}
	for _, c := range m.misfits() {
		doubts = append(doubts, fmt.Sprintf("its %s is %v, where the real service's was %v", c.name, c.model, c.seen))
	}
	if len(doubts) == 0 {
		return ""
	}
	return opening + strings.Join(doubts[:min(len(doubts), mostDoubts)], "; ") + "."
}

// heavier is how many times the traffic the outlook is for.
const heavier = 1.5

// outlook says how surely the model can answer for more traffic. That a replay agrees says
// little of this, since near saturation a small error in the costs is a large one in latency.
func (m *Model) outlook() string {
	s, rows := m.InMemory()
	s.Load.Scale = heavier
	spread := trial.Spread(context.Background(), s, runner.Options{Trace: rows, Until: rows.Until(outlookRequests, heavier)})
	if spread == nil {
		return ""
	}
	return fmt.Sprintf("At %v times the traffic, %s.", heavier, spread.Describe())
}

// outlookRequests keeps the outlook quick.
const outlookRequests = 10_000
