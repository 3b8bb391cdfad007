package account

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// workingShare is how much of the time a thread must run to be shown as busy.
const workingShare = 0.1

// A lane holds one worker thread after another, so a process that starts a
// thread for each request needs only as many as it has at once.
type lane struct {
	engine.Worker
	thread probe.Thread // the latest reading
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
