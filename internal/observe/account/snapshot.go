package account

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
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
			sum.AddPresent(one.Own)
		}
		sum.Processes = append(sum.Processes, one)
	}
	return sum
}

// addUp adds to the totals what each process has done since the last time.
func (s *service) addUp() {
	for _, p := range s.processes {
		was := p.counted
		p.counted = p.own()
		s.totals.AddTotals(&p.counted, &was, max(s.size(), 1))
	}
}

// resource is a pool's index in the figures. Processes may come to their pools in any order.
func (s *service) resource(name string) int {
	if s.totals.IndexOf(name) < 0 {
		s.totals.Resources = append(s.totals.Resources, engine.ResourceState{Name: name})
	}
	return s.totals.IndexOf(name)
}

// renumber turns the queues that a unit names from the process's into the service's.
func (p *process) renumber(r *timeline.Unit) {
	shared := func(q *engine.Queue) {
		if i, ok := q.Resource(); ok {
			*q = engine.ResourceQueue(itemOf(p.resources, i))
		}
	}
	shared(&r.Miss.Queue)
	for i := range r.Breakdown.Behind {
		shared(&r.Breakdown.Behind[i].Queue)
	}
	for i := range r.Meanwhile.Full {
		shared(&r.Meanwhile.Full[i].Queue)
	}
	for i := 0; r.Trail != nil && i < len(r.Trail.Steps); i++ {
		shared(&r.Trail.Steps[i].Queue)
	}
}

// itemOf is the zero value if the list has no such index.
func itemOf[T any](list []T, i int) (item T) {
	if 0 <= i && i < len(list) {
		item = list[i]
	}
	return item
}
