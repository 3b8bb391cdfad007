package account

import (
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// hasShed reports whether shedding has been on at any time.
func (r *requestLog) hasShed() bool {
	return slices.ContainsFunc(r.turns, func(turn infer.Turn) bool {
		lag, _ := time.ParseDuration(turn.Values[scenario.ShedLag]) // it is absent until admit is used
		return lag > 0
	})
}

// spareFromShedding makes critical the routes that are outside admit, since the model would
// shed any others. It returns notes on that. A route that queues by priority keeps its own.
func (r *requestLog) spareFromShedding(names, admitted []string, settings scenario.Values) (notes []string) {
	if len(admitted) == 0 {
		return nil
	}
	for _, name := range admitted {
		if !slices.Contains(names, name) {
			return []string{fmt.Sprintf("admit was given the name %q, which is no route's. In this scenario its cap limits no request, and shedding refuses any.", name)}
		}
	}
	ranked := map[int]bool{} // by each task that has requests
	for _, req := range r.requests {
		if !req.isBackground() {
			ranked[req.task] = ranked[req.task] || slices.ContainsFunc(req.steps, func(s infer.Step) bool { return s.Kind == infer.Worker || s.Kind == infer.Chunks })
		}
	}
	for task, route := range names {
		if isRanked, seen := ranked[task]; seen && !isRanked && !slices.Contains(admitted, route) {
			settings[scenario.TaskKey(route, "priority")] = engine.Critical.String()
			notes = []string{"Routes outside admit are saved as critical, since nothing sheds them. Any that use workers or chunks keep their priority."}
		}
	}
	return notes
}
