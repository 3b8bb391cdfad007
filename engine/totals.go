package engine

import (
	"slices"
	"time"
)

// AddTotals adds what one of n processes has done between two of its snapshots.
func (s *Snapshot) AddTotals(now, was *Snapshot, n int) {
	mean := func(now, was time.Duration) time.Duration { return (now - was) / time.Duration(n) }
	s.Loop.Busy += mean(now.Loop.Busy, was.Loop.Busy)
	s.Loop.Alerts += now.Loop.Alerts - was.Loop.Alerts
	s.Throttled += mean(now.Throttled, was.Throttled)

	s.Pool.addTotals(now.Pool, was.Pool)
	s.Chunked.addTotals(now.Chunked, was.Chunked)
	s.Threadpool.addTotals(now.Threadpool, was.Threadpool)
	s.IO.addTotals(now.IO, was.IO)
	for _, r := range now.Resources {
		total, earlier := s.resource(r.Name), itemOf(was.Resources, was.IndexOf(r.Name))
		total.addTotals(r.QueueState, earlier.QueueState)
		total.Used += r.Used - earlier.Used
		total.Offered += r.Offered - earlier.Offered
		total.TimedOut += r.TimedOut - earlier.TimedOut
	}

	s.Workers = grown(s.Workers, len(now.Workers))
	for i, w := range now.Workers {
		total, earlier := &s.Workers[i], itemOf(was.Workers, i)
		total.ID = w.ID
		total.Busy += mean(w.Busy, earlier.Busy)
		total.Completed += w.Completed - earlier.Completed
		total.Restarts += w.Restarts - earlier.Restarts
		total.Starts += w.Starts - earlier.Starts
	}

	s.Stalls.Tasks = grown(s.Stalls.Tasks, len(now.Stalls.Tasks))
	for i, weight := range now.Stalls.Tasks {
		s.Stalls.Tasks[i] += weight - itemOf(was.Stalls.Tasks, i)
	}
	s.Stalls.GC += now.Stalls.GC - was.Stalls.GC
	s.Stalls.Cores += now.Stalls.Cores - was.Stalls.Cores
	s.Stalls.Spawn += now.Stalls.Spawn - was.Stalls.Spawn
}

// AddPresent adds what one of several processes is doing now.
func (s *Snapshot) AddPresent(own *Snapshot) {
	s.Pending = s.Pending || own.Pending
	s.Spawned += own.Spawned
	s.Deferred += own.Deferred
	if loop := &s.Loop; own.Loop.Lag >= loop.Lag {
		loop.Phase, loop.Idle, loop.Request, loop.Held, loop.Lag = own.Loop.Phase, own.Loop.Idle, own.Loop.Request, own.Loop.Held, own.Loop.Lag
	}
	s.Loop.Shedding = s.Loop.Shedding || own.Loop.Shedding

	s.Pool.addPresent(own.Pool)
	s.Chunked.addPresent(own.Chunked)
	s.Threadpool.addPresent(own.Threadpool)
	s.IO.addPresent(own.IO)
	for _, r := range own.Resources {
		total := s.resource(r.Name)
		total.addPresent(r.QueueState)
		total.Size = r.Size
	}

	s.Workers = grown(s.Workers, len(own.Workers))
	for i, w := range own.Workers {
		place := &s.Workers[i]
		if place.Holding == 0 && (w.Holding > 0 || w.State >= place.State) {
			place.ID, place.State, place.Retiring, place.Request = w.ID, w.State, w.Retiring, w.Request
		}
		place.Holding += w.Holding
	}
}

// IndexOf is the place of a resource among a snapshot's, or -1.
func (s *Snapshot) IndexOf(resource string) int {
	return slices.IndexFunc(s.Resources, func(r ResourceState) bool { return r.Name == resource })
}

// resource adds one if it is new. It goes by the name, since real processes open their pools in any order.
func (s *Snapshot) resource(name string) *ResourceState {
	if s.IndexOf(name) < 0 {
		s.Resources = append(s.Resources, ResourceState{Name: name})
	}
	return &s.Resources[s.IndexOf(name)]
}

func (q *QueueState) addTotals(now, was QueueState) {
	q.Area += now.Area - was.Area
	q.Peak = max(q.Peak, now.Peak)
}

func (q *QueueState) addPresent(own QueueState) {
	q.Running += own.Running
	q.Limit += own.Limit
	for p := range q.Waiting {
		q.Waiting[p] += own.Waiting[p]
		q.Oldest[p] = max(q.Oldest[p], own.Oldest[p])
	}
}

// grown is a list with at least n items.
func grown[T any](list []T, n int) []T { return append(list, make([]T, max(n-len(list), 0))...) }

// itemOf is the zero value if the list has no such index.
func itemOf[T any](list []T, i int) (item T) {
	if 0 <= i && i < len(list) {
		item = list[i]
	}
	return item
}
