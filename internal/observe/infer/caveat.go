package infer

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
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
	// crowded is the share of the time from which waiting for a core may explain a misfit.
	crowded = 0.05
)

// A comparison is one figure that the model must have right.
type comparison struct {
	name string
	of   func(*latencies) stats.Millis
}

// comparisons lists the figures that enough requests have a say in.
func (m *Model) comparisons(r *replayed) []comparison {
	all := []comparison{
		{"p99", func(l *latencies) stats.Millis { return l.all.Quantile(0.99) }},
		{"p50", func(l *latencies) stats.Millis { return l.all.Quantile(0.5) }},
	}
	if r.hasLag {
		all = append(all, comparison{"lag at p99", func(l *latencies) stats.Millis { return l.lag.Quantile(0.99) }})
	}
	answered := make([]int, len(m.Tasks))
	for _, row := range r.rows {
		if !row.missed {
			answered[row.task]++
		}
	}
	for i, t := range m.Tasks {
		if !m.watched() || t.background || answered[i] < enoughForP50 || t.Requests == m.Requests {
			continue
		}
		all = append(all, comparison{"p50 for " + t.Name, func(l *latencies) stats.Millis { return l.tasks[i].Quantile(0.5) }})
		if answered[i] >= enoughForP99 {
			all = append(all, comparison{"p99 for " + t.Name, func(l *latencies) stats.Millis { return l.tasks[i].Quantile(0.99) }})
		}
	}
	return all
}

// misfits are the figures that are far from what was seen, however the uncertainty falls.
func (m *Model) misfits(r *replayed) []comparison {
	tolerance := float64(inferredTolerance)
	if m.watched() {
		tolerance = measuredTolerance
	}
	farAbove := func(a, b stats.Millis) bool { return float64(a) > tolerance*float64(b)+float64(brief) }
	fitsBetween := func(low, high *latencies) func(comparison) bool {
		return func(c comparison) bool {
			seen := c.of(r.observed)
			return !farAbove(seen, max(c.of(low), c.of(high))) && !farAbove(min(c.of(low), c.of(high)), seen)
		}
	}
	misfits := slices.DeleteFunc(m.comparisons(r), fitsBetween(r.modelled, r.modelled))
	if len(misfits) == 0 || m.uncertainty == 0 {
		return misfits
	}
	var low, high *latencies
	var both sync.WaitGroup
	both.Go(func() { low = m.replay(r.rows, 1-m.uncertainty) })
	high = m.replay(r.rows, 1+m.uncertainty)
	both.Wait()
	return slices.DeleteFunc(misfits, fitsBetween(low, high))
}

// caveat says why the model should not be trusted, or is "". A watched service's names
// only the figures that are wrong, unless something casts doubt on them all.
func (m *Model) caveat(r *replayed) string {
	var doubts []string
	opening := "Do not trust this scenario: "
	if m.watched() {
		doubts = slices.Concat(m.profile.Doubts, m.pollingDoubts(r.rows))
		if len(doubts) == 0 {
			opening = "Do not trust these figures of the scenario: "
		}
	}
	when := ""
	if m.hasColdStart {
		when = " once warm"
	}
	for _, c := range m.misfits(r) {
		doubts = append(doubts, fmt.Sprintf("its %s is %v, where the real service's was %v%s", c.name, c.of(r.modelled), c.of(r.observed), when))
	}
	if len(doubts) == 0 {
		return ""
	}
	caveat := opening + strings.Join(doubts[:min(len(doubts), mostDoubts)], "; ") + "."
	if m.watched() && m.profile.AwaitingCore >= crowded {
		caveat += " The loop waited for a core " + format.Percent(m.profile.AwaitingCore) + " of the time, and the model has only a rough account of other programs. Watch again with cores to spare."
	}
	return caveat
}

// pollingDoubts name the routes that spend much of their time sleeping in a loop. The model replays those sleeps, and lacks what they wait for.
func (m *Model) pollingDoubts(rows []row) (doubts []string) {
	const leastShare = 0.3
	polling, took := make([]time.Duration, len(m.Tasks)), make([]time.Duration, len(m.Tasks))
	fewest := slices.Repeat([]int{math.MaxInt}, len(m.Tasks))
	most := make([]int, len(m.Tasks))
	for _, r := range rows {
		stages, sleeps := m.Tasks[r.task].Stages, 0
		for _, call := range m.calls(r).Unqueued() {
			if stages[call.Stage].activity.Call == Timer {
				sleeps++
				polling[r.task] += call.Wait
			}
		}
		took[r.task] += r.took.duration()
		fewest[r.task], most[r.task] = min(fewest[r.task], sleeps), max(most[r.task], sleeps)
	}
	for i, t := range m.Tasks {
		if most[i]-fewest[i] >= enough && float64(polling[i]) > leastShare*float64(took[i]) {
			doubts = append(doubts, t.Name+" polls or retries, and would do more or less of that under other traffic")
		}
	}
	return doubts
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
