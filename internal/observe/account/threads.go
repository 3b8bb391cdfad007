package account

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// workingShare is how much of the time a thread must run to be shown as busy.
const workingShare = 0.1

// A lane holds one worker thread after another, so a process that starts a
// thread for each request needs only as many as it has at once.
type lane struct {
	engine.Worker
	thread probe.Thread  // the latest reading
	waited time.Duration // for a core, by all its threads
}

type lanes []lane

// update takes in the threads that are alive, that long after the last time, and returns
// the share of that time for which each lane worked.
func (ls *lanes) update(alive []probe.Thread, elapsed time.Duration) []float32 {
	before := ls.workers()
	for i := range *ls {
		if l := &(*ls)[i]; !slices.ContainsFunc(alive, l.holds) {
			l.State = engine.WorkerStopped
		}
	}
	for _, t := range alive {
		l := ls.place(t)
		worked := max(0, t.Busy-l.thread.Busy).Duration()
		l.Busy, l.State = l.Busy+worked, engine.WorkerIdle
		if float64(worked) > workingShare*float64(elapsed) {
			l.State = engine.WorkerBusy
		}
		l.waited += max(0, t.Waited-l.thread.Waited).Duration()
		l.thread.Waited = max(l.thread.Waited, t.Waited)
		l.thread.Busy, l.thread.CPU = max(l.thread.Busy, t.Busy), t.CPU
	}
	shares := make([]float32, len(*ls))
	for i, l := range *ls {
		shares[i] = min(1, float32(l.Busy-itemOf(before, i).Busy)/float32(max(elapsed, 1)))
	}
	return shares
}

func (l lane) holds(t probe.Thread) bool { return !l.free() && l.thread.ID == t.ID }
func (l lane) free() bool                { return l.State == engine.WorkerStopped }

// place is t's lane, which for a new thread is the first that is free.
func (ls *lanes) place(t probe.Thread) *lane {
	if i := slices.IndexFunc(*ls, func(l lane) bool { return l.holds(t) }); i >= 0 {
		return &(*ls)[i]
	}
	i := slices.IndexFunc(*ls, lane.free)
	if i < 0 {
		i = len(*ls)
		*ls = append(*ls, lane{Worker: engine.Worker{ID: i + 1}})
	}
	l := &(*ls)[i]
	l.thread = probe.Thread{ID: t.ID}
	l.Starts++
	return l
}

func (ls lanes) workers() []engine.Worker {
	workers := make([]engine.Worker, len(ls))
	for i, l := range ls {
		workers[i] = l.Worker
	}
	return workers
}

// byLoop reports whether any lane's work is known only from its loop's utilisation.
func (ls lanes) byLoop() bool {
	return slices.ContainsFunc(ls, func(l lane) bool { return !l.thread.CPU && l.thread.Busy > 0 })
}

// poolSize is how many workers have served requests at once. A pool may end its idle threads, and start others.
func (p *process) poolSize() int {
	answering := p.peer.timeline.Workers()
	return min(answering, cmp.Or(len(p.lanes), answering))
}

// workersAsleep is the share of their tasks' time in which the workers wanted no core, as when they wait for a
// socket or a child process. It is 0 if that is little, or cannot be known.
func (s *service) workersAsleep() float64 {
	const least = 0.3
	var inTasks, awake time.Duration
	for _, p := range s.processes {
		inTasks += p.onWorkers
		var busy time.Duration
		starts := 0
		for _, l := range p.lanes {
			awake += l.waited
			busy += l.Busy
			starts += l.Starts
		}
		if p.lanes.byLoop() || starts == 0 && p.onWorkers > 0 {
			return 0
		}
		// A thread may work on after its last reading, or have none. The CPU time of all but the loop's has that too.
		if p.lastBeat != nil && max(starts, p.peer.timeline.Workers()) > len(p.lanes) {
			busy = max(busy, p.cpu-p.lastBeat.CPU)
		}
		awake += busy
	}
	if asleep := 1 - float64(awake)/float64(max(inTasks, 1)); inTasks > 0 && asleep >= least {
		return asleep
	}
	return 0
}

// countWorkerTime moves the time for which a unit's workers slept from its CPU time to its I/O.
func (p *process) countWorkerTime(unit *timeline.Unit, steps scaledSteps) {
	took := steps.onWorkers()
	if took == 0 {
		return
	}
	p.onWorkers += took
	p.service.whole.tallies.now().onWorkers += took
	parts := &unit.Breakdown.Parts
	asleep := time.Duration(p.service.workersAsleep() * float64(min(took, max(0, parts[engine.PartCPU]-unit.CPU))))
	parts[engine.PartCPU] -= asleep
	parts[engine.PartIO] += asleep
}
