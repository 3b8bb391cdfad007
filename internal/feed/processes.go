package feed

import (
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// Members are the processes that have not been stopped, or nil unless there are several.
func Members(snap *engine.Snapshot) []engine.Process {
	members := slices.DeleteFunc(slices.Clone(snap.Processes), func(p engine.Process) bool { return p.State == engine.ProcessStopped })
	if len(members) < 2 {
		return nil
	}
	return members
}

// Focus returns the frame with one process's loop, lag, workers, queues and resources in
// place of the cluster's. Requests and timelines stay the cluster's. It returns f itself if no
// process has that ID.
func (f *Frame) Focus(id int) *Frame {
	if id < 1 || id > len(f.Snapshot.Processes) {
		return f
	}
	focused := *f
	focused.Focused, focused.Snapshot = id, ownSnapshot(&f.Snapshot, &f.Snapshot.Processes[id-1])

	var figures stats.Process
	if all := f.Latest.Figures.Processes; id <= len(all) {
		figures = all[id-1]
	}
	var detail stats.ProcessDetail
	if all := f.Latest.Details; id <= len(all) {
		detail = all[id-1]
	}
	latest := &focused.Latest
	latest.Shape, latest.Figures.Lag, latest.Figures.LoopUtilization = detail.Shape, figures.Lag, figures.LoopUtilization
	latest.Figures.Workers = make([]stats.Worker, len(detail.Workers))
	for i, busy := range detail.Workers {
		latest.Figures.Workers[i] = stats.Worker{ID: i + 1, Utilization: busy}
	}
	if id <= len(latest.Loops) {
		latest.Loop = latest.Loops[id-1]
	}
	return &focused
}

// ownSnapshot has only the loop's lag if the rest is not known.
func ownSnapshot(cluster *engine.Snapshot, p *engine.Process) engine.Snapshot {
	own := engine.Snapshot{Loop: engine.LoopState{Lag: p.Lag}}
	switch {
	case p.Own != nil:
		own = *p.Own
	case p.State == engine.ProcessRestarting: // it keeps its lanes, all empty
		for _, w := range cluster.Workers {
			own.Workers = append(own.Workers, engine.Worker{ID: w.ID})
		}
		for _, r := range cluster.Resources {
			own.Resources = append(own.Resources, engine.ResourceState{Name: r.Name, Size: r.Size})
		}
	}
	own.Now, own.Deadlock, own.Processes = cluster.Now, cluster.Deadlock, cluster.Processes
	return own
}
