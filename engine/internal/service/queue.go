package service

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// backlogLimit bounds the queues that Node itself lets grow until memory runs
// out. A request past it is rejected.
const backlogLimit = 100_000

// A queue holds waiting operations, first in first out within each priority. Its user
// enforces its limit.
type queue struct {
	id engine.Queue
	occupancy
	lines     [engine.Priorities]line
	len, peak int
	pushed    uint64
	area      float64 // request-nanoseconds, up to changedAt
	changedAt time.Duration
}

type line struct {
	head, tail *operation
	len        int
}

// A queueLink is an operation's position in a queue.
type queueLink struct {
	queue      *queue
	prev, next *operation
	since      time.Duration
	ticket     uint64 // the order of joining
}

func (q *queue) push(op *operation, now time.Duration) {
	l := &q.lines[op.r.Priority]
	q.pushed++
	if q.len == 0 {
		q.holders.forgetBefore(now)
	}
	if q.id != engine.QueueLoop {
		op.enter(queued)
	}
	op.link = queueLink{queue: q, prev: l.tail, since: now, ticket: q.pushed}
	if l.tail == nil {
		l.head = op
	} else {
		l.tail.link.next = op
	}
	l.tail = op
	q.grow(l, +1, now)
}

func (q *queue) remove(op *operation, now time.Duration) *operation {
	l, p := &q.lines[op.r.Priority], &op.link
	op.enter(ready)
	if p.prev == nil {
		l.head = p.next
	} else {
		p.prev.link.next = p.next
	}
	if p.next == nil {
		l.tail = p.prev
	} else {
		p.next.link.prev = p.prev
	}
	p.queue = nil
	q.grow(l, -1, now)
	return op
}

func (q *queue) grow(l *line, by int, now time.Duration) {
	q.record(now)
	q.area, q.changedAt = q.areaAt(now), now
	l.len += by
	q.len += by
	q.peak = max(q.peak, q.len)
	q.trace()
}

func (q *queue) areaAt(now time.Duration) float64 { return q.area + area(q.len, now-q.changedAt) }

// area is a count times a span. The outer conversion forbids a fused multiply-add,
// which would round differently on some processors.
func area(n int, span time.Duration) float64 { return float64(float64(n) * float64(span)) }

// pop removes the most urgent operation. With aging, an operation rises one priority for
// each such period it has waited; among equals the longest wait wins.
func (q *queue) pop(now, aging time.Duration) *operation {
	return q.popBest(now, func(op *operation) int64 {
		if aging == 0 {
			return int64(op.r.Priority)
		}
		return max(0, int64(op.r.Priority)-int64((now-op.link.since)/aging))
	})
}

// popOldest removes the operation that has waited longest, whatever its priority.
func (q *queue) popOldest(now time.Duration) *operation {
	return q.popBest(now, func(*operation) int64 { return 0 })
}

func (q *queue) popBest(now time.Duration, rank func(*operation) int64) *operation {
	var best *operation
	var bestRank int64
	for i := range q.lines {
		op := q.lines[i].head
		if op == nil {
			continue
		}
		if r := rank(op); best == nil || r < bestRank || r == bestRank && op.link.ticket < best.link.ticket {
			best, bestRank = op, r
		}
	}
	return q.remove(best, now)
}

// last is the newest operation of the lowest priority, or nil.
func (q *queue) last() *operation {
	for i := len(q.lines) - 1; i >= 0; i-- {
		if op := q.lines[i].tail; op != nil {
			return op
		}
	}
	return nil
}

func (q *queue) stage(now time.Duration, running, limit int) engine.QueueState {
	s := engine.QueueState{Running: running, Limit: limit, Peak: q.peak, Area: q.areaAt(now) / float64(time.Second)}
	for p, l := range q.lines {
		s.Waiting[p] = l.len
		if l.len > 0 {
			s.Oldest[p] = now - l.head.link.since
		}
	}
	return s
}
