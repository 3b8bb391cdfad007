package infer

import (
	"slices"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// tabulateCalls gives each task the table of what its spans show it to wait for.
func (a *analysis) tabulateCalls(resources []Resource) {
	type kind struct {
		route    uint32
		activity uint16
	}
	tallies := map[kind]*stats.CallTally{}
	for r, s := range a.allSteps(a.requests) {
		if s.stage < firstResource {
			continue
		}
		key := kind{r.route, s.activity}
		if tallies[key] == nil {
			tallies[key] = new(stats.CallTally)
		}
		tallies[key].Add(stats.CallSample{Resource: resources[s.stage-firstResource].Name, Queued: s.queued.duration(), Waited: s.took.duration()})
	}
	for key, tally := range tallies {
		task := &a.tasks[key.route]
		task.Calls = append(task.Calls, tally.Call(a.activities.of(&step{activity: key.activity}).Call, task.Requests))
	}
	for _, task := range a.tasks {
		slices.SortFunc(task.Calls, stats.CompareCalls)
	}
}
