// Package cure leads from a run's figures to the settings worth trying: from a goal
// that is missed, to the largest cause of that, to the knobs that relieve the cause.
// It runs nothing. Advice takes one such step, and tune takes as many as it needs.
package cure

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const (
	// noticeableLag is the limit for a scenario with no target of its own.
	noticeableLag = 50 * time.Millisecond
	// noticeableWait is what a task with no target may take beyond twice its own time.
	noticeableWait = 20 * time.Millisecond
	// tolerableStarts is how much of a core may go to starting workers again.
	tolerableStarts = 0.1
	// infinite is an excess that no finite figure reaches, however far over it is.
	infinite = 4
)

// A Kind is what a goal measures.
type Kind uint8

// The kinds of goal.
const (
	Lag Kind = iota
	Latency
	Completion // at most 1% of a task's requests miss
	Starts     // workers are not started over and over
	Deadlock
)

// A Goal is one of the scenario's targets or, where it sets none, what anyone would want.
type Goal struct {
	stats.Check
	Kind   Kind
	Task   string // whose requests it is about, or "" for all
	Stated bool   // by the scenario
}

// Stated lists the goals of a verdict.
func Stated(s *scenario.Scenario, verdict stats.Verdict) []Goal {
	var goals []Goal
	for _, check := range verdict.Checks {
		goal := Goal{Check: check, Kind: Latency, Stated: true}
		switch check.ID {
		case stats.LagCheck:
			goal.Kind = Lag
		case stats.DeadlockCheck:
			goal.Kind = Deadlock
		case stats.LatencyCheck:
		default:
			isItsTask := func(t scenario.Task) bool { return stats.TaskTarget{Name: t.Name}.CheckID() == check.ID }
			goal.Task = s.Tasks[slices.IndexFunc(s.Tasks, isItsTask)].Name
		}
		goals = append(goals, goal)
	}
	return goals
}

// Goals lists every goal of a run of s: lag, which delays everyone, and then the
// furthest from being met first.
func Goals(s *scenario.Scenario, f *stats.Figures) []Goal {
	goals := Stated(s, f.SLO)
	assume := func(kind Kind, task string, value, limit stats.Millis, missRate float64) {
		goal := Goal{Kind: kind, Task: task}
		goal.Check = stats.Check{ID: fmt.Sprint(kind, " ", task), Tested: true, Limit: limit, MissRate: missRate}
		if missRate <= stats.AllowedShare {
			goal.Value, goal.Met = &value, value <= limit
		}
		goals = append(goals, goal)
	}
	if s.SLO.LagP99 == 0 {
		assume(Lag, "", f.Lag.P99, stats.Millis(noticeableLag), 0)
	}
	anyStated := s.Targets().Any()
	for _, task := range s.Tasks {
		seen := f.Tasks[task.Name]
		if task.SLO == 0 && s.SLO.LatencyP99 == 0 {
			assume(Completion, task.Name, 0, 1, seen.Requests.MissRate())
		}
		if !anyStated {
			assume(Latency, task.Name, seen.Latency.P99, 2*ownTail(seen)+stats.Millis(noticeableWait), 0)
		}
	}
	if !anyStated {
		assume(Starts, "", stats.Millis(s.Pool.Startup)*stats.Millis(Restarts(f)), stats.Millis(tolerableStarts*float64(f.Duration))+1, 0)
	}
	slices.SortStableFunc(goals, func(a, b Goal) int {
		return cmp.Or(cmp.Compare(a.order(), b.order()), cmp.Compare(b.Excess(), a.Excess()))
	})
	return goals
}

func (g Goal) order() int {
	switch {
	case g.Kind == Deadlock:
		return 0
	case g.Stated && g.Kind == Lag:
		return 1
	case g.Stated:
		return 2
	case g.Kind == Lag:
		return 3
	}
	return 4
}

// ownTail is the work and the I/O of a task's slowest requests, without the cost of yields.
func ownTail(seen stats.Group) stats.Millis {
	if seen.Breakdown == nil {
		return seen.Latency.P99
	}
	own := func(p stats.Parts) float64 { return float64(p[engine.PartCPU] + p[engine.PartIO]) }
	return stats.Millis(own(seen.Breakdown.Tail) * min(1, float64(seen.CPU+seen.IO)/max(own(seen.Breakdown.Mean), 1)))
}

// Restarts counts the workers that were started in a place that had one before.
func Restarts(f *stats.Figures) (n int) {
	for _, w := range f.Workers {
		n += max(w.Restarts, w.Starts-1)
	}
	return n
}

// Tightness is the logarithm of how much of its limit the goal uses, so that it is
// missed above 0. It is the larger of that for its time and for its misses.
func (g Goal) Tightness() float64 {
	used := g.MissRate / stats.AllowedShare
	if g.Value != nil {
		used = max(used, float64(*g.Value)/float64(g.Limit))
	}
	return math.Log(max(used, 1e-3))
}

// Excess says how far the goal is from being met, and is 0 unless it is missed.
func (g Goal) Excess() float64 {
	switch {
	case !g.Missed():
		return 0
	case g.Value == nil:
		return infinite + 10*g.MissRate
	}
	over := math.Log(float64(*g.Value) / float64(g.Limit))
	return infinite * over / (infinite + over)
}

// Find returns the same goal among those of another run. Only a deadlock's may be
// absent, which meets it.
func (g Goal) Find(goals []Goal) Goal {
	if i := slices.IndexFunc(goals, func(other Goal) bool { return other.ID == g.ID }); i >= 0 {
		return goals[i]
	}
	g.Met, g.MissRate = true, 0
	return g
}

// Name is what people call the goal's figure, as "page's p99".
func (g Goal) Name() string {
	switch {
	case g.Kind == Lag:
		return "lag p99"
	case g.Task != "":
		return g.Task + "'s p99"
	}
	return "latency p99"
}

// Outcome is a clause on how the goal fares in a run, as "lag p99 would be 12 ms".
func (g Goal) Outcome(f *stats.Figures) string {
	whose := "requests"
	if g.Task != "" {
		whose = g.Task + "'s requests"
	}
	switch {
	case g.Kind == Starts:
		return fmt.Sprintf("%s would restart, and %s requests would complete a second", format.Count(Restarts(f), "worker"), format.Number(f.Done()))
	case g.Value == nil || g.Kind == Completion:
		return fmt.Sprintf("%s of %s would miss", format.Percent(g.MissRate), whose)
	case f.Batch && g.Kind == Latency:
		return "the batch would be " + f.BatchEnd()
	}
	return fmt.Sprintf("%s would be %v", g.Name(), *g.Value)
}
