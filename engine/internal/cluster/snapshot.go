package cluster

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// totals keep a cluster's running totals growing, while processes come and go.
type totals struct {
	past     engine.Snapshot         // the totals up to the last change of processes
	since    map[int]engine.Snapshot // by ID, each running process as it then was
	pastBusy map[int]time.Duration   // by ID
}

// rebase closes the books on the processes that were running, and opens them for those that are.
func (t *totals) rebase(processes []*process) {
	sum := t.sum(processes)
	t.past, t.since, t.pastBusy = engine.Snapshot{}, map[int]engine.Snapshot{}, map[int]time.Duration{}
	t.past.AddTotals(&sum, new(engine.Snapshot), 1)
	for _, p := range sum.Processes {
		t.pastBusy[p.ID] = p.Busy
		if p.Own != nil {
			t.since[p.ID] = *p.Own
		}
	}
}

// Snapshot describes the processes together, and each one.
func (c *Cluster) Snapshot(now time.Duration) engine.Snapshot {
	snap := c.totals.sum(c.processes)
	snap.Now, snap.Deadlock, snap.Clients, snap.Uncounted = now, c.deadlock, c.clients.totals, c.totals.past.Uncounted
	for i, r := range c.settings.Resources {
		if i == len(snap.Resources) { // no process has yet run
			snap.Resources = append(snap.Resources, engine.ResourceState{})
		}
		snap.Resources[i].Name, snap.Resources[i].Size = r.Name, r.Size
	}
	return snap
}

func (t *totals) sum(processes []*process) (sum engine.Snapshot) {
	sum.AddTotals(&t.past, new(engine.Snapshot), 1)
	for _, p := range processes {
		state := engine.Process{ID: p.id, State: p.state, Open: p.open, Attempts: p.attempts, Restarts: p.restarts, Busy: t.pastBusy[p.id]}
		if p.instance != nil {
			state.Own = new(p.instance.Snapshot())
			state.Lag = state.Own.Loop.Lag
			sum.AddPresent(state.Own)
			// The first process has totals from before there were any books.
			if was, known := t.since[p.id]; known || t.since == nil && p.id == 1 {
				sum.AddTotals(state.Own, &was, max(len(t.since), 1))
				state.Busy += state.Own.Loop.Busy - was.Loop.Busy
			}
		}
		sum.Processes = append(sum.Processes, state)
	}
	return sum
}
