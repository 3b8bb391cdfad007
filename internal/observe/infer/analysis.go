package infer

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// An analysis is the work of making one Model.
type analysis struct {
	timing    Timing
	requests  []request // by loop, and then in the order that they finished
	tasks     []Task
	asideFrom []uint32 // the route of each task that holds quick answers
	stepTable
	activities activityTable
	own        []*[firstResource]ownTime // by route; nil for one that makes no calls
	// floor is what each route takes on a good day, with nothing in its way.
	floor []time.Duration
}

// analysis shares the log's steps, and will change them.
func (l *Log) analysis() *analysis {
	a := &analysis{timing: l.Timing, stepTable: l.stepTable, activities: l.activities}
	a.requests = a.sorted(l.requests, l.loopOfEach())
	for _, name := range l.routes.assign(a.requests) {
		a.tasks = append(a.tasks, Task{Name: name, opensConnections: l.routes.opensConnections(name)})
	}
	for _, r := range a.requests {
		a.tasks[r.route].Requests++
		if r.answer.isTimeout() {
			a.tasks[r.route].TimedOut++
		}
	}
	return a
}

// sorted returns a copy. It keeps the log's own order where the times do not
// settle it, since programs log requests as they finish.
func (a *analysis) sorted(requests []request, loopOf []uint16) []request {
	type place struct {
		at      time.Duration
		index   uint32
		process uint16
	}
	// With the index as a last key, a quick sort does the work of a stable one.
	places := make([]place, len(requests))
	for i := range requests {
		places[i] = place{a.logged(&requests[i]), uint32(i), loopOf[requests[i].process]}
	}
	slices.SortFunc(places, func(p, q place) int {
		switch {
		case p.process != q.process:
			return cmp.Compare(p.process, q.process)
		case p.at != q.at:
			return cmp.Compare(p.at, q.at)
		}
		return cmp.Compare(p.index, q.index)
	})
	sorted := make([]request, len(places))
	for i, p := range places {
		sorted[i] = requests[p.index]
		sorted[i].process = p.process
	}
	return sorted
}

// logged is the instant that places r among the others.
func (a *analysis) logged(r *request) time.Duration {
	at := r.end
	if a.timing == Exact {
		return at
	}
	if a.timing == StartSecond {
		at = r.start()
	}
	return at - (at%time.Second+time.Second)%time.Second
}

// loops yields the requests of each loop in turn. Only those can have been in
// each other's way.
func (a *analysis) loops() iter.Seq[[]request] {
	return runs(a.requests, func(r *request) uint16 { return r.process })
}

// runs yields each stretch of requests that have the same key.
func runs[K comparable](requests []request, key func(*request) K) iter.Seq[[]request] {
	return func(yield func([]request) bool) {
		for from, i := 0, 1; i <= len(requests); i++ {
			if i == len(requests) || key(&requests[i]) != key(&requests[from]) {
				if !yield(requests[from:i]) {
					return
				}
				from = i
			}
		}
	}
}
