package tune

import (
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// A floor observes a run, and counts the requests whose own work and I/O take
// longer than the SLO allows. Nothing that a scheduler does can save those.
type floor struct {
	runner.OnEvent
	targets stats.Targets
	// For each task: all its requests, and those over the service's limit and its own.
	offered, overAll, overOwn []int
}

func newFloor(targets stats.Targets) *floor {
	n := len(targets.Tasks)
	return &floor{func(engine.Event) {}, targets, make([]int, n), make([]int, n), make([]int, n)}
}

// Ended implements engine.Observer.
func (f *floor) Ended(r engine.Result) {
	own := shortest(r.Request)
	over := func(limit time.Duration) bool { return limit > 0 && own > limit }
	f.offered[r.Task]++
	if over(f.targets.Latency) {
		f.overAll[r.Task]++
	}
	if over(f.targets.Tasks[r.Task].Latency) {
		f.overOwn[r.Task]++
	}
}

// shortest is the least time that a request can take: of parallel calls, only the longest counts.
func shortest(r engine.Request) time.Duration {
	if r.Calls == nil {
		return r.CPU + r.Wait
	}
	return r.Calls.Shortest()
}

// tooSlow says so if the SLO is below the floor, and is otherwise "".
func (f *floor) tooSlow() string {
	say := func(over, of int, whose string, limit time.Duration) string {
		return fmt.Sprintf("%s of %s take over %s with no queue at all, and p99 allows 1%%: make them faster, or raise the limit",
			format.Percent(float64(over)/float64(of)), whose, format.Duration(limit))
	}
	var offered, over int
	for i, task := range f.targets.Tasks {
		if stats.TooMany(f.overOwn[i], f.offered[i]) {
			return say(f.overOwn[i], f.offered[i], task.Name+"'s requests", task.Latency)
		}
		offered, over = offered+f.offered[i], over+f.overAll[i]
	}
	if stats.TooMany(over, offered) {
		worst := f.targets.Tasks[slices.Index(f.overAll, slices.Max(f.overAll))]
		return say(over, offered, "requests (mostly "+worst.Name+")", f.targets.Latency)
	}
	return ""
}

// belowIdleLag says so if the target for lag is less than an idle loop has, which
// is what more replicas and moved tasks would tend to.
func (t *tuner) belowIdleLag() string {
	idle := t.s.Clone()
	idle.Steps, idle.Load = nil, scenario.Load{Scale: 1, Duration: 10 * time.Second}
	for i := range idle.Tasks {
		idle.Tasks[i].Every = 0
	}
	r := t.report(idle, load{factor: 1})
	if r == nil || t.targets.Lag == 0 || r.Lag.P99.Duration() <= t.targets.Lag {
		return ""
	}
	return sentence("even an idle loop has a lag p99 of %v, since Node's timers count whole milliseconds: raise slo.lag_p99 above that", r.Lag.P99)
}
