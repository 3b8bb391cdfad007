package record

import (
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
)

// mostOwnLanes is how many loops, workers and resources a cluster may have in all, for each
// process's own state to be recorded.
const mostOwnLanes = 512

// ownStates is what the dashboard shows of each process alone, or nil. It has no running
// totals, which differ in every frame and so do not compress.
func ownStates(cluster *engine.Snapshot) (states []*engine.Snapshot) {
	if !keepsOwnStates(cluster) {
		return nil
	}
	for _, p := range cluster.Processes {
		if p.Own == nil {
			states = append(states, nil)
			continue
		}
		own := *p.Own
		own.Now, own.Loop.Busy, own.Throttled = 0, 0, 0
		own.Workers, own.Resources = slices.Clone(own.Workers), slices.Clone(own.Resources)
		for i := range own.Workers {
			own.Workers[i].Busy, own.Workers[i].Completed = 0, 0
		}
		for i := range own.Resources {
			own.Resources[i].Used, own.Resources[i].Offered = 0, 0
		}
		for _, stage := range own.Queues() {
			stage.Area = 0
		}
		states = append(states, &own)
	}
	return states
}

func keepsOwnStates(cluster *engine.Snapshot) bool {
	return feed.Members(cluster) != nil && len(cluster.Processes)*(1+len(cluster.Workers)+len(cluster.Resources)) <= mostOwnLanes
}

// restoreOwnStates reports false if they cannot be those processes'.
func restoreOwnStates(processes []engine.Process, states []*engine.Snapshot) bool {
	if len(states) > len(processes) {
		return false
	}
	for i, own := range states {
		processes[i].Own = own
	}
	return true
}
