package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// A ledger gives each instant of a request to one part, from its start onwards.
type ledger struct {
	parts   [engine.Parts]time.Duration
	t       *Timeline
	at, end time.Duration
	behind  []engine.Behind
	trail   *trail
}

// breakdown puts each gap between visits down to whatever ended it. So among parallel
// calls it follows the one that was answered next.
func (t *Timeline) breakdown(r *request, calls []*call, p period) (engine.Breakdown, *engine.Trail) {
	l := ledger{trail: newTrail(calls), t: t, at: p.from, end: p.to}
	for i := range r.visits {
		v := &r.visits[i]
		if v.isStray {
			continue
		}
		if c := v.call; c != nil {
			l.trail.enter(c.Name())
			if c.lease != nil && v == c.first {
				l.queue(engine.ResourceQueue(c.lease.pool), min(c.lease.from, v.from))
			}
			l.call(c, v)
		} else if lease := r.awaitedLease(v); lease != nil {
			l.queue(engine.ResourceQueue(lease.pool), v.from)
		}
		l.loop(v.from)

		l.trail.enter(ownCode)
		l.visit(v)
	}
	// It was never answered.
	if i := slices.IndexFunc(r.leases, func(l *lease) bool { return l.from > p.to }); i >= 0 {
		l.queue(engine.ResourceQueue(r.leases[i].pool), p.to)
	}
	if r.excess > 0 { // it had too many visits to keep, and the rest are not told apart
		l.spend(engine.PartCPU, l.at+r.excess)
	}
	l.trail.enter("wait")
	l.spend(engine.PartIO, p.to)
	return NewBreakdown(l.parts, l.behind), &l.trail.Trail
}

// AddBehind keeps one entry for each task in each queue.
func AddBehind(all []engine.Behind, more engine.Behind) []engine.Behind {
	if more.For <= 0 {
		return all
	}
	if i := slices.IndexFunc(all, func(b engine.Behind) bool { return b.Queue == more.Queue && b.Task == more.Task }); i >= 0 {
		all[i].For += more.For
		return all
	}
	return append(all, more)
}

// NewBreakdown keeps the longest of behind, which it sorts.
func NewBreakdown(parts [engine.Parts]time.Duration, behind []engine.Behind) engine.Breakdown {
	b := engine.Breakdown{Parts: parts}
	slices.SortStableFunc(behind, func(a, b engine.Behind) int { return cmp.Compare(b.For, a.For) })
	copy(b.Behind[:], behind)
	return b
}

// visit counts the probe's time with the rest of that in which the request did not have the loop.
func (l *ledger) visit(v *visit) {
	p := l.advance(v.to)
	left := p.length()
	for _, own := range [...]struct {
		part engine.Part
		took time.Duration
	}{{engine.PartCPU, v.driver + v.own}, {engine.PartGC, v.paused}, {engine.PartCores, v.stolen}} {
		l.add(own.part, p, min(left, own.took))
		left -= min(left, own.took)
	}
	l.addWait(engine.QueueLoop, p, left)
}

// call accounts for the time until the reply that v reads had come.
func (l *ledger) call(c *call, v *visit) {
	part := engine.PartIO
	switch c.Kind {
	case infer.Worker:
		l.queue(engine.QueueWorkers, c.began)
		part = engine.PartCPU
	case infer.Spawn:
		l.spend(engine.PartHandOff, c.began)
		part = engine.PartCPU
	case infer.Compute:
		l.queue(engine.QueueThreadpool, c.began)
		part = engine.PartCPU
	case infer.File:
		l.queue(engine.QueueThreadpool, c.began)
	default:
	}
	if v == c.first {
		l.spend(part, c.ready)
	} else {
		l.spend(part, l.at+v.sleptSince(l.at))
	}
}

// advance returns the time that is still to account for, up to an instant.
func (l *ledger) advance(until time.Duration) period {
	p := period{l.at, max(l.at, min(until, l.end))}
	l.at = p.to
	return p
}

func (l *ledger) spend(part engine.Part, until time.Duration) {
	p := l.advance(until)
	l.add(part, p, p.length())
}

// add gives a part some of a period.
func (l *ledger) add(part engine.Part, p period, d time.Duration) {
	l.parts[part] += d
	l.trail.add(part, 0, p, d)
}

// addWait is add for time in a queue.
func (l *ledger) addWait(q engine.Queue, p period, d time.Duration) {
	l.parts[q.Part()] += d
	l.trail.add(q.Part(), q, p, d)
}

// loop accounts for time in which the request was ready to go on.
func (l *ledger) loop(until time.Duration) {
	p := l.advance(until)
	if p.length() == 0 {
		return
	}
	stolen := min(l.t.AwaitingCore(p.from, p.to), p.length())
	paused := min(l.t.pausedIn(p), p.length()-stolen)
	l.add(engine.PartCores, p, stolen)
	l.add(engine.PartGC, p, paused)
	left := p.length() - stolen - paused
	l.addWait(engine.QueueLoop, p, left)
	for _, s := range l.t.slicesIn(p) {
		held := min(s.share(s.work, p), left)
		task := l.t.taskOfSlice(s, held >= lump)
		if s.isUnownedHold() {
			task = l.t.suspect
		}
		l.blame(engine.QueueLoop, task, held)
		left -= held
	}
	l.blame(engine.QueueLoop, l.t.suspect, min(l.t.silentHoldsIn(p), left))
}

// queue shares a wait among those that held what it was for.
func (l *ledger) queue(q engine.Queue, until time.Duration) {
	p := l.advance(until)
	if p.length() == 0 {
		return
	}
	l.addWait(q, p, p.length())
	var total time.Duration
	for _, h := range l.t.holds[q] {
		total += h.overlap(p)
	}
	if resource, isPool := q.Resource(); total == 0 && isPool && l.t.IsInferred(resource) { // those before it were not followed
		l.blame(q, l.t.tasks.Unknown(), p.length())
	}
	for _, h := range l.t.holds[q] {
		if held := h.overlap(p); held > 0 {
			task := l.t.taskOf(h.owner, held >= lump)
			if h.owner == nil && !h.background {
				task = l.t.tasks.Unknown()
			}
			l.blame(q, task, time.Duration(float64(p.length())*float64(held)/float64(total)))
		}
	}
}

func (l *ledger) blame(q engine.Queue, of int, d time.Duration) {
	if d == 0 {
		return
	}
	task := int32(of)
	l.trail.blame(task, d)
	l.behind = AddBehind(l.behind, engine.Behind{Queue: q, Task: task, For: d})
}
