package account

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

// Evidence is a copy of what was measured in a window, for advice to be drawn from.
func (b *Book) Evidence(w Window) *diagnose.Evidence {
	s, p := b.service, b.shown()
	names, t := s.tasks.names(b.doubt()), s.whole.tallies.of(w)
	e := &diagnose.Evidence{
		Command: b.options.Command, Span: t.span, Processes: max(s.size(), s.requestLog.processes()), Machine: p.peer.machine,
		Workers: p.poolSize(), Threads: p.peer.timeline.Libuv(), Throttled: p.frozen > (p.now-p.began)/50,
		Heap: s.heapEvidence(names), Errors: t.ended.errors, Died: p.peer.died, Code: t.code, Fixed: t.fixed,
		ThreadHolders: t.calls.threadDelays.bySite(), ConnectionHolders: t.calls.connectionDelays.bySite(),
	}
	e.Heap.Scavenging, e.Heap.Collecting, e.Heap.LongestPause = t.scavenging, t.collecting, t.longestPause

	e.WorkerUse, e.CoreUse = s.uses()
	if workers := e.Workers * e.Processes; workers > 0 && t.span > 0 {
		e.WorkerUse = max(e.WorkerUse, float64(t.onWorkers)/float64(t.span)/float64(workers)) // one that sleeps in a task takes no other
	}
	for _, p := range s.processes {
		if stuck := p.stuck(names); stuck != nil && (e.Stuck == nil || stuck.For > e.Stuck.For) {
			e.Stuck = stuck
		}
	}

	named := newTally()
	for task, own := range t.tasks {
		named.task(slices.Index(names, names[task])).merge(own)
	}
	calls, overstated := t.calls.byTask(names), t.overstated()
	for _, task := range slices.Sorted(maps.Keys(named.tasks)) {
		own := named.tasks[task]
		holds := own.allHolds()
		loop := own.loop - time.Duration(overstated*float64(own.lentLoop)) + max(0, own.adopted.total()-own.lent.total())
		entry := &diagnose.Task{
			Name: names[task], Background: task >= firstUnrouted, Units: own.units, Parts: own.parts, Slow: own.slow, Loop: loop, Held: holds.mean(),
			Backlog: own.backlog, Slots: own.slots,
			Unexplained: own.unexplained, Chunked: own.chunked, Delays: own.delays, Code: own.code, InHolds: own.inHolds, Blocking: holds.total(), Calls: calls[names[task]],
		}
		for _, call := range entry.Calls {
			call.Task = entry
		}
		if task == background {
			entry.LeftBy = s.findings.leavers.routesOf(own.code, names)
		}
		// Where callbacks can be followed, what was not is more of the same routes' work.
		if task == unknown && p.peer.hello.CanFollow {
			e.Unattributed, entry.Delays = own.delays, nil
			if !keepUnexplainedHolds(entry, named) {
				continue
			}
		}
		e.Tasks = append(e.Tasks, entry)
	}
	e.Pools = s.poolEvidence(t, names)
	return e
}

// keepUnexplainedHolds leaves the work of no known task only its holds in functions where no other's
// have been seen, since their examples stand for the rest. It reports whether there are any.
func keepUnexplainedHolds(unowned *diagnose.Task, all *tally) bool {
	explained := map[report.Function]bool{}
	for task, own := range all.tasks {
		for stack := range own.inHolds {
			if task != unknown {
				explained[stack.Site()] = true
			}
		}
	}
	before := unowned.InHolds.Total()
	maps.DeleteFunc(unowned.InHolds, func(stack *stacks.Frame, _ time.Duration) bool { return explained[stack.Site()] })
	kept := 1.0
	if before > 0 {
		kept = float64(unowned.InHolds.Total()) / float64(before)
	}
	unowned.Blocking = time.Duration(kept * float64(unowned.Blocking))
	unowned.Loop, unowned.Code = unowned.Blocking, unowned.InHolds
	return 2*unowned.Blocking > unowned.Held
}

// uses are the shares of the whole run for which the workers were busy, and the cores that the service may use.
func (s *service) uses() (workers, cores float64) {
	w := s.whole
	span := max(w.to.Now-w.from.Now, 1).Seconds()
	for i, worker := range w.to.Workers {
		workers += (worker.Busy - itemOf(w.from.Workers, i).Busy).Seconds() / span / float64(len(w.to.Workers))
	}
	machine := s.processes[0].peer.machine
	return workers, (w.usageTo.cpu - w.usageFrom.cpu).Seconds() / span / cmp.Or(machine.Quota, float64(machine.Cores))
}

// doubt hides a path that may yet turn out to have a value in it, until there is no more to learn.
func (b *Book) doubt() routes.Doubt {
	if b.ending {
		return routes.Keep
	}
	return routes.Hide
}

func (h slotHolder) named(names []string) (named diagnose.Holder) {
	if h.task != background {
		named.Task = names[h.task]
	}
	named.Site, _ = h.from.siteOf(h.place)
	return named
}

// countWaiting adds to a tally the calls that wait for a pool which stands still, and any deadlock that it is in.
func (p *process) countWaiting(t *tally) {
	line := p.peer.timeline
	for own, resource := range p.resources {
		if line.Standstill(own) == 0 {
			continue
		}
		calls, _ := line.Waiting(own)
		waiting := poolTally{asked: calls, refused: calls}
		if found := line.Deadlock(own); found != nil {
			waiting.deadlock = p.deadlock(*found)
		}
		t.addToPool(resource, waiting)
	}
}

func (s *service) poolEvidence(t *tally, names []string) []*diagnose.Pool {
	for _, p := range s.processes {
		p.countWaiting(t)
	}
	pools := make([]*diagnose.Pool, len(s.totals.Resources))
	for i, r := range s.totals.Resources {
		own := t.pools[i]
		pools[i] = &diagnose.Pool{Name: r.Name, Asked: own.asked, Refused: own.refused, Standstill: own.deadlock.length, Unawaited: map[diagnose.Holder]time.Duration{}}
		if own.deadlock.length > 0 {
			pools[i].Nester = own.deadlock.of.named(names)
		}
	}
	for holder, held := range t.unawaited {
		pools[holder.resource].Unawaited[holder.named(names)] += held
	}
	for _, p := range s.processes {
		line := p.peer.timeline
		for own, settings := range line.Pools()[:len(p.resources)] {
			pool := pools[p.resources[own]]
			pool.Size, pool.Inferred = settings.Size, line.IsInferred(own)
			_, waited := line.Waiting(own)
			pool.Waiting += waited
		}
		for _, leak := range line.Leaks() {
			found := diagnose.Leak{Slots: leak.Slots}
			found.Site, _ = p.peer.sources.siteOf(leak.Place)
			if leak.Task != unknown {
				found.Task = names[leak.Task]
			}
			pools[p.resources[leak.Resource]].AddLeak(found)
		}
	}
	return pools
}
