package watch

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// longestSilence is the most time between two messages from a process that is running.
const longestSilence = 150 * time.Millisecond

// own is the state of one process, at its cluster's latest instant.
func (a *account) own() engine.Snapshot {
	now := engine.Snapshot{Now: a.clock, Loop: a.loop, Workers: a.lanes.workers()}
	if a.several() {
		// Processes report at different instants, so each is taken to have gone on as it was.
		since := time.Duration(a.pace * float64(min(a.clock-a.now, longestSilence)))
		now.Loop.Busy = max(a.loop.Busy+since, a.counted.Loop.Busy)
	}
	if a.timeline != nil {
		now.Resources = a.timeline.Resources()
	}
	a.showLive(&now)
	return now
}

// snapshot describes several processes as the engine does: together, and each one.
func (c *cluster) snapshot() engine.Snapshot {
	if !c.several() {
		return c.accounts[0].own()
	}
	c.addUp()
	sum := c.totals
	sum.Now, sum.Workers, sum.Resources = c.clock, slices.Clone(sum.Workers), slices.Clone(sum.Resources)
	for _, a := range c.accounts {
		p := engine.Process{ID: a.id(), Attempts: a.attempts, Restarts: a.restarts, Busy: a.earlierBusy + a.counted.Loop.Busy}
		if !a.closed {
			p.State, p.Open, p.Lag, p.Own = engine.ProcessServing, a.latest.Open, a.loop.Lag, new(a.counted)
			c.addPresent(&sum, p.Own)
		}
		sum.Processes = append(sum.Processes, p)
	}
	return sum
}

// addUp adds to the totals what each process has done since the last time. It follows
// engine/internal/cluster, except that real processes open their pools in any order, so
// resources are matched by name.
func (c *cluster) addUp() {
	sum, n := &c.totals, time.Duration(max(c.size(), 1))
	addQueue := func(sum, now, was *engine.Stage) {
		sum.Area, sum.Peak = sum.Area+now.Area-was.Area, max(sum.Peak, now.Peak)
	}
	for _, a := range c.accounts {
		now, was := a.own(), a.counted
		a.counted = now
		sum.Loop.Busy += (now.Loop.Busy - was.Loop.Busy) / n
		sum.Loop.Alerts += now.Loop.Alerts - was.Loop.Alerts
		addQueue(&sum.Pool, &now.Pool, &was.Pool)
		addQueue(&sum.Chunked, &now.Chunked, &was.Chunked)
		for _, r := range now.Resources {
			i := c.resource(r.Name)
			total, earlier := &sum.Resources[i], itemOf(was.Resources, indexOf(was.Resources, r.Name))
			addQueue(&total.Stage, &r.Stage, &earlier.Stage)
			total.Used += r.Used - earlier.Used
			total.Offered += r.Offered - earlier.Offered
			total.TimedOut += r.TimedOut - earlier.TimedOut
			if !a.closed {
				total.Size = r.Size
			}
		}
		for i, w := range now.Workers {
			if i == len(sum.Workers) {
				sum.Workers = append(sum.Workers, engine.Worker{ID: w.ID})
			}
			earlier := itemOf(was.Workers, i)
			sum.Workers[i].Busy += (w.Busy - earlier.Busy) / n
			sum.Workers[i].Starts += w.Starts - earlier.Starts
		}
	}
}

// addPresent adds what one process is doing now.
func (c *cluster) addPresent(sum, own *engine.Snapshot) {
	sum.Loop.Lag, sum.Loop.Shedding = max(sum.Loop.Lag, own.Loop.Lag), sum.Loop.Shedding || own.Loop.Shedding
	addQueue := func(sum, own *engine.Stage) {
		sum.Running, sum.Limit = sum.Running+own.Running, sum.Limit+own.Limit
		for p := range sum.Waiting {
			sum.Waiting[p], sum.Oldest[p] = sum.Waiting[p]+own.Waiting[p], max(sum.Oldest[p], own.Oldest[p])
		}
	}
	addQueue(&sum.Pool, &own.Pool)
	addQueue(&sum.Chunked, &own.Chunked)
	for _, r := range own.Resources {
		addQueue(&sum.Resources[c.resource(r.Name)].Stage, &r.Stage)
	}
	for i, w := range own.Workers {
		all := &sum.Workers[i]
		all.State, all.Holding = max(all.State, w.State), all.Holding+w.Holding
	}
}

// resource is a pool's index in the figures. Processes may come to their pools in any order.
func (c *cluster) resource(name string) int {
	if indexOf(c.totals.Resources, name) < 0 {
		c.totals.Resources = append(c.totals.Resources, engine.ResourceState{Name: name})
	}
	return indexOf(c.totals.Resources, name)
}

// renumber turns the queues that a result names from the process's into the cluster's.
func (a *account) renumber(r *engine.Result) {
	shared := func(q *engine.Queue) {
		if i, ok := q.Resource(); ok {
			*q = engine.ResourceQueue(itemOf(a.resources, i))
		}
	}
	for i := range r.Breakdown.Behind {
		shared(&r.Breakdown.Behind[i].Queue)
	}
	for i := 0; r.Trail != nil && i < len(r.Trail.Steps); i++ {
		shared(&r.Trail.Steps[i].Queue)
	}
}

func indexOf(resources []engine.ResourceState, name string) int {
	return slices.IndexFunc(resources, func(r engine.ResourceState) bool { return r.Name == name })
}

// itemOf is the zero value if the list has no such index.
func itemOf[T any](list []T, i int) (item T) {
	if 0 <= i && i < len(list) {
		item = list[i]
	}
	return item
}
