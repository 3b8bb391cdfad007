package account

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// longestSilence is the most time between two messages from a process that is running.
const longestSilence = 150 * time.Millisecond

// own is the state of one process, at its service's latest instant.
func (p *process) own() engine.Snapshot {
	now := engine.Snapshot{Now: p.service.clock, Loop: p.loop, Workers: p.lanes.workers()}
	if p.service.several() {
		// Processes report at different instants, so each is taken to have gone on as it was.
		since := time.Duration(p.pace * float64(min(p.service.clock-p.now, longestSilence)))
		now.Loop.Busy = max(p.loop.Busy+since, p.counted.Loop.Busy)
	}
	now.Resources, now.Throttled = p.peer.timeline.Resources(), p.frozen
	p.showLive(&now)
	return now
}

// snapshot describes several processes as the engine does: together, and each one.
func (s *service) snapshot() engine.Snapshot {
	if !s.several() {
		return s.processes[0].own()
	}
	s.addUp()
	sum := s.totals
	sum.Now, sum.Workers, sum.Resources = s.clock, slices.Clone(sum.Workers), slices.Clone(sum.Resources)
	for _, p := range s.processes {
		one := engine.Process{ID: p.id(), Attempts: p.attempts, Restarts: p.restarts, Busy: p.earlierBusy + p.counted.Loop.Busy}
		if !p.closed {
			one.State, one.Open, one.Lag, one.Own = engine.ProcessServing, p.open, p.loop.Lag, new(p.counted)
			s.addPresent(&sum, one.Own)
		}
		sum.Processes = append(sum.Processes, one)
	}
	return sum
}

// addUp adds to the totals what each process has done since the last time. It follows
// engine/internal/cluster, except that real processes open their pools in any order, so
// resources are matched by name.
func (s *service) addUp() {
	sum, n := &s.totals, time.Duration(max(s.size(), 1))
	addQueue := func(sum, now, was *engine.Stage) {
		sum.Area, sum.Peak = sum.Area+now.Area-was.Area, max(sum.Peak, now.Peak)
	}
	for _, p := range s.processes {
		now, was := p.own(), p.counted
		p.counted = now
		sum.Loop.Busy += (now.Loop.Busy - was.Loop.Busy) / n
		sum.Throttled += (now.Throttled - was.Throttled) / n
		sum.Loop.Alerts += now.Loop.Alerts - was.Loop.Alerts
		addQueue(&sum.Pool, &now.Pool, &was.Pool)
		addQueue(&sum.Chunked, &now.Chunked, &was.Chunked)
		for _, r := range now.Resources {
			i := s.resource(r.Name)
			total, earlier := &sum.Resources[i], itemOf(was.Resources, indexOf(was.Resources, r.Name))
			addQueue(&total.Stage, &r.Stage, &earlier.Stage)
			total.Used += r.Used - earlier.Used
			total.Offered += r.Offered - earlier.Offered
			total.TimedOut += r.TimedOut - earlier.TimedOut
			if !p.closed {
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
func (s *service) addPresent(sum, own *engine.Snapshot) {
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
		addQueue(&sum.Resources[s.resource(r.Name)].Stage, &r.Stage)
	}
	for i, w := range own.Workers {
		all := &sum.Workers[i]
		all.State, all.Holding = max(all.State, w.State), all.Holding+w.Holding
	}
}

// resource is a pool's index in the figures. Processes may come to their pools in any order.
func (s *service) resource(name string) int {
	if indexOf(s.totals.Resources, name) < 0 {
		s.totals.Resources = append(s.totals.Resources, engine.ResourceState{Name: name})
	}
	return indexOf(s.totals.Resources, name)
}

// renumber turns the queues that a result names from the process's into the service's.
func (p *process) renumber(r *engine.Result) {
	shared := func(q *engine.Queue) {
		if i, ok := q.Resource(); ok {
			*q = engine.ResourceQueue(itemOf(p.resources, i))
		}
	}
	shared(&r.Miss.Queue)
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
