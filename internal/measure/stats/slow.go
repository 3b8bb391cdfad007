package stats

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// slowRequests keep enough of a task's completed requests to tell its tail.
type slowRequests interface {
	// add notes a request. It returns where its breakdown goes, or nil if that is not kept.
	add(completion) *engine.Breakdown
	// tail returns those at or above p99, of the requests that ended after since.
	tail(since time.Duration) []*timed
	reset()
}

// A completion is a request that completed.
type completion struct {
	id          uint64
	at, latency time.Duration
}

type timed struct {
	completion
	engine.Breakdown
}

// slowestOf returns the tail of n requests, given the slowest of them.
func slowestOf(requests []*timed, n int) []*timed {
	slices.SortStableFunc(requests, func(a, b *timed) int { return cmp.Compare(b.latency, a.latency) })
	return requests[:min(len(requests), tailLength(n))]
}

// mostSlow is how many requests a whole run keeps. It holds the exact tail of a hundred
// times as many.
const mostSlow = 512

// slowest keeps the slowest requests of a run. When its tail outgrows that, it goes on
// with a random half of the requests, then a quarter, and so on.
type slowest struct {
	kept     fastestFirst
	counted  int    // requests, kept or not
	skipBits uint64 // a request is counted if its hash has none of these
}

func (s *slowest) counts(id uint64) bool { return id*0x9e3779b97f4a7c15&s.skipBits == 0 }

func (s *slowest) add(c completion) *engine.Breakdown {
	if s.counted == 100*(mostSlow-1) {
		s.halve()
	}
	if !s.counts(c.id) {
		return nil
	}
	s.counted++
	if len(s.kept) < mostSlow {
		t := &timed{completion: c}
		heap.Push(&s.kept, t)
		return &t.Breakdown
	}
	fastest := s.kept[0]
	if c.latency <= fastest.latency {
		return nil
	}
	fastest.completion = c
	heap.Fix(&s.kept, 0)
	return &fastest.Breakdown
}

func (s *slowest) halve() {
	s.skipBits = s.skipBits>>1 | 1<<63
	s.counted /= 2
	for _, t := range s.kept {
		if !s.counts(t.id) {
			t.latency = -1 // it is the next to be replaced
		}
	}
	heap.Init(&s.kept)
}

func (s *slowest) tail(time.Duration) []*timed {
	return slowestOf(slices.DeleteFunc(slices.Clone(s.kept), func(t *timed) bool { return t.latency < 0 }), s.counted)
}

func (s *slowest) reset() { *s = slowest{} }

// fastestFirst is a [heap.Interface].
type fastestFirst []*timed

func (h fastestFirst) Len() int           { return len(h) }
func (h fastestFirst) Less(i, j int) bool { return h[i].latency < h[j].latency }
func (h fastestFirst) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *fastestFirst) Push(t any)        { *h = append(*h, t.(*timed)) }
func (h *fastestFirst) Pop() any          { panic("a request is only ever replaced") }

// latest keeps the latest requests, for a window.
type latest struct {
	requests []timed // a ring, once it has reached limit
	next     int
	limit    int
}

func (l *latest) add(c completion) *engine.Breakdown {
	if len(l.requests) < l.limit {
		l.requests = append(l.requests, timed{})
	}
	t := &l.requests[l.next]
	t.completion, l.next = c, (l.next+1)%l.limit
	return &t.Breakdown
}

func (l *latest) tail(since time.Duration) []*timed {
	n := 0
	for i := range l.requests {
		if l.requests[i].at > since {
			n++
		}
	}
	// A heap of the tail's own length spares sorting them all at every beat.
	var tail fastestFirst
	for i := range l.requests {
		switch t := &l.requests[i]; {
		case t.at <= since:
		case len(tail) < tailLength(n):
			heap.Push(&tail, t)
		case t.latency > tail[0].latency:
			tail[0] = t
			heap.Fix(&tail, 0)
		}
	}
	return tail
}

func (l *latest) reset() { l.requests, l.next = l.requests[:0], 0 }
