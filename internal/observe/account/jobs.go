package account

import (
	"cmp"
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
)

// mostCallsOfJob ends a run of background calls that never pauses.
const mostCallsOfJob = 1000

// joinBackgroundCalls makes one run of those that overlap or follow at once, as a timer's job makes them.
// Apart, they would be saved as evenly spread, and would never fill a pool.
func (r *requestLog) joinBackgroundCalls() {
	calls := slices.DeleteFunc(slices.Clone(r.requests), func(req logged) bool { return !req.isBackgroundCall() })
	slices.SortStableFunc(calls, func(a, b logged) int { return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.start, b.start)) })

	var runs []logged
	for _, call := range calls {
		if n := len(runs); n == 0 || !runs[n-1].goesOnIn(call) {
			runs = append(runs, logged{scaledSteps: unscaled(nil), start: call.start, task: background, place: call.place})
		}
		run, step := &runs[len(runs)-1], call.steps[0]
		step.Began = step.To - step.Took - step.From + call.start - run.start
		run.steps = append(run.steps, step)
		run.took = max(run.took, call.period().to-run.start)
	}
	r.requests = append(slices.DeleteFunc(r.requests, logged.isBackgroundCall), runs...)
}

func (r logged) goesOnIn(call logged) bool {
	return r.place == call.place && call.start <= r.period().to+engine.LagInterval && len(r.steps) < mostCallsOfJob
}

func (r logged) isBackgroundCall() bool {
	return r.isBackground() && r.cause == timeline.Unprompted && !r.steps[0].OnLoop()
}
