package service

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// backlogLimit bounds the queues that Node itself lets grow until memory runs
// out. A request past it is rejected.
const backlogLimit = 100_000

// A queue holds waiting jobs, first in first out within each priority. Its user
// enforces its limit.
type queue struct {
	lines     [engine.Priorities]line
	len, peak int
	pushed    uint64
	area      float64 // request-nanoseconds, up to changedAt
	changedAt time.Duration
}

type line struct {
	head, tail *job
	len        int
}

// A place links a job into a queue.
type place struct {
	queue      *queue
	prev, next *job
	since      time.Duration
	ticket     uint64 // the order of joining
}

func (q *queue) push(j *job, now time.Duration) {
	l := &q.lines[j.Priority]
	q.pushed++
	j.place = place{queue: q, prev: l.tail, since: now, ticket: q.pushed}
	if l.tail == nil {
		l.head = j
	} else {
		l.tail.place.next = j
	}
	l.tail = j
	q.grow(l, +1, now)
}

func (q *queue) remove(j *job, now time.Duration) *job {
	l, p := &q.lines[j.Priority], &j.place
	if p.prev == nil {
		l.head = p.next
	} else {
		p.prev.place.next = p.next
	}
	if p.next == nil {
		l.tail = p.prev
	} else {
		p.next.place.prev = p.prev
	}
	p.queue = nil
	q.grow(l, -1, now)
	return j
}

func (q *queue) grow(l *line, by int, now time.Duration) {
	q.area, q.changedAt = q.areaAt(now), now
	l.len += by
	q.len += by
	q.peak = max(q.peak, q.len)
}

func (q *queue) areaAt(now time.Duration) float64 {
	// The outer conversion forbids a fused multiply-add, which would round
	// differently on some processors.
	return q.area + float64(float64(q.len)*float64(now-q.changedAt))
}

// pop removes the most urgent job. With aging, a job rises one priority for
// each such period it has waited; among equals the longest wait wins.
func (q *queue) pop(now, aging time.Duration) *job {
	return q.popBest(now, func(j *job) int64 {
		if aging == 0 {
			return int64(j.Priority)
		}
		return max(0, int64(j.Priority)-int64((now-j.place.since)/aging))
	})
}

// popOldest removes the job that has waited longest, whatever its priority.
func (q *queue) popOldest(now time.Duration) *job {
	return q.popBest(now, func(*job) int64 { return 0 })
}

func (q *queue) popBest(now time.Duration, rank func(*job) int64) *job {
	var best *job
	var bestRank int64
	for i := range q.lines {
		j := q.lines[i].head
		if j == nil {
			continue
		}
		if r := rank(j); best == nil || r < bestRank || r == bestRank && j.place.ticket < best.place.ticket {
			best, bestRank = j, r
		}
	}
	return q.remove(best, now)
}

// last is the newest job of the lowest priority, or nil.
func (q *queue) last() *job {
	for i := len(q.lines) - 1; i >= 0; i-- {
		if j := q.lines[i].tail; j != nil {
			return j
		}
	}
	return nil
}

func (q *queue) stage(now time.Duration, running, limit int) engine.Stage {
	s := engine.Stage{Running: running, Limit: limit, Peak: q.peak, Area: q.areaAt(now) / float64(time.Second)}
	for p, l := range q.lines {
		if s.Waiting[p] = l.len; l.len > 0 {
			s.Oldest[p] = now - l.head.place.since
		}
	}
	return s
}
