package service

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// A resource is a connection pool, after pg's: first in, first out, and a freed slot
// goes to the next in line before its last user goes on.
type resource struct {
	engine.Resource
	s        *Service
	server   *server
	index    int
	waiting  queue
	keepers  []*request
	timedOut int

	used, offered float64 // slot-nanoseconds, up to countedAt
	countedAt     time.Duration
}

func (r *resource) reconfigure(settings engine.Resource) {
	r.count()
	r.server.advance(r.s.now())
	r.Resource, r.server.capacity = settings, settings.Capacity
	r.refill()
}

// acquire runs op once it has a slot.
func (r *resource) acquire(op *operation) {
	now := r.s.now()
	op.keep = op.stage.Keep
	switch {
	case slices.Contains(op.r.kept, r):
		op.run()
	case r.waiting.held < r.Size:
		r.grant(op, 0)
		op.run()
	case r.waiting.len >= backlogLimit:
		op.done(queueFull(r.waiting.id, "too many wait for "+r.Name))
	default:
		op.resource = r
		r.waiting.push(op, now)
		if r.Timeout > 0 {
			r.s.loop.SetTimer(&op.timeout, now+r.Timeout)
		} else if len(op.r.kept) > 0 && len(r.keepers) >= r.Size {
			r.s.findDeadlock()
		}
	}
}

func (r *resource) grant(op *operation, waited time.Duration) {
	r.count()
	r.waiting.hold(op.owner(), +1, r.countedAt)
	r.tell(waited)
	op.resource = r
	if op.keep {
		op.resource = nil
		op.r.kept = append(op.r.kept, r)
		r.keepers = append(r.keepers, op.r)
	}
}

func (r *resource) release(o owner) {
	r.count()
	r.waiting.hold(o, -1, r.countedAt)
	r.refill()
}

func (r *resource) releaseKept(keeper *request) {
	r.keepers = without(r.keepers, keeper)
	r.release(owner(keeper.Task))
}

func (r *resource) refill() {
	for r.waiting.len > 0 && r.waiting.held < r.Size {
		now := r.s.now()
		op := r.waiting.popOldest(now)
		op.timeout.Cancel()
		r.grant(op, now-op.link.since)
		r.s.loop.NextTick(op.next("slot", (*operation).run))
	}
}

func (r *resource) expire(op *operation) {
	r.timedOut++
	r.tell(r.s.now() - op.link.since)
	e := timedOut(engine.ReasonSlotTimeout, "timeout while waiting for "+r.Name)
	e.miss.Queue = r.waiting.id
	op.withdraw(e)
}

func (r *resource) tell(waited time.Duration) {
	if observer := r.s.slotObserver; observer != nil {
		observer.SlotWait(r.index, r.s.now(), waited)
	}
}

// count brings the totals up to the present.
func (r *resource) count() {
	now := r.s.now()
	r.used, r.offered = r.totalsAt(now)
	r.countedAt = now
}

// totalsAt counts a slot that outlives a shrink as one that the resource has.
func (r *resource) totalsAt(now time.Duration) (used, offered float64) {
	return r.used + area(r.waiting.held, now-r.countedAt), r.offered + area(max(r.Size, r.waiting.held), now-r.countedAt)
}

func (r *resource) describe(now time.Duration) engine.ResourceState {
	used, offered := r.totalsAt(now)
	return engine.ResourceState{
		Name: r.Name, Size: r.Size, QueueState: r.waiting.stage(now, r.waiting.held, backlogLimit),
		Used: used / float64(time.Second), Offered: offered / float64(time.Second), TimedOut: r.timedOut,
	}
}
