package timeline

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

const (
	// maxSlots is the most that a scenario's resource may have, and so stands for no limit.
	maxSlots = 10_000
	// maxTimeout is the longest that one may have.
	maxTimeout = 24 * time.Hour
)

// IsPoolName reports whether a probe's name for a queue is fit to be part of a key.
var IsPoolName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,50}$`).MatchString

type pools struct {
	all       []*pool
	numbered  map[int]int      // the index of each of the probe's, by its number
	leases    map[int64]*lease // by ID, until each ends
	ended     []*lease         // the latest
	pooled    map[int64]bool   // the sockets of pools' connections
	countedAt time.Duration
}

type pool struct {
	engine.ResourceState
	timeout time.Duration
	// The longest that a slot has been kept, and kept after its unit's end.
	longestHold, longestOverstay time.Duration
	longestLeftBehind            time.Duration  // of the leases that units have lately left behind
	lastReturn                   time.Duration  // of a slot
	nesting                      map[int]*Place // the tasks that ask for a slot while they keep one, and where
	nextJudged                   time.Duration  // when a timeout may next be looked into
	wasDeadlocked                bool
	// queueing are the latest times in which some call found every slot taken. The last ends at engine.Never while one does.
	queueing []period
}

// noteQueue is called when a lease has been asked for, granted or lost.
func (p *pool) noteQueue(at time.Duration) {
	last := len(p.queueing) - 1
	switch wasQueueing, isQueueing := last >= 0 && p.queueing[last].to == engine.Never, p.Len() > 0 && p.Running+p.Len() > p.Size; {
	case isQueueing && !wasQueueing:
		p.queueing = keepAbout(append(p.queueing, period{at, engine.Never}), maxHolds)
	case wasQueueing && !isQueueing:
		p.queueing[last].to = at
	}
}

// queuedIn is how much of a period is in those times.
func (p *pool) queuedIn(in period) (total time.Duration) {
	for _, queueing := range slices.Backward(p.queueing) {
		if queueing.to <= in.from {
			break
		}
		total += queueing.overlap(in)
	}
	return total
}

// A lease is one use of a pool's connection. Its hold begins when it got that, and
// until then at engine.Never.
type lease struct {
	hold
	pool        int
	asked       time.Duration
	socket      int64  // or 0, if that is not known
	place       *Place // where it was asked for, or nil
	timedOut    bool
	wasFull     bool // every slot was taken when it was asked for
	isForgotten bool // its end was lost

	isLeftBehind bool       // by a unit that was followed
	isInSteps    bool       // up to that unit's end
	left         *Unawaited // what has been told of it
}

// A SlotWait is a wait for a pool's connection.
type SlotWait struct {
	Resource   int
	At, Waited time.Duration
	WasFull    bool
}

func (p *pools) configure(f *probe.Queue, now time.Duration) {
	index, known := p.numbered[f.Number]
	if !known {
		if index = p.add(f.Name, 0); index < 0 {
			return
		}
		p.numbered[f.Number] = index
	}
	p.count(now)
	pool := p.all[index]
	isNew := pool.Size == 0
	pool.Size, pool.timeout = f.Size, min(f.Timeout, maxTimeout)
	if f.Size <= 0 || f.Size > maxSlots {
		pool.Size = maxSlots
	}
	if isNew {
		pool.Offered = float64(pool.Size) * p.countedAt.Seconds()
	}
}

// add returns a new pool's index, or -1 if a scenario could not have it.
func (p *pools) add(name string, size int) int {
	isTaken := slices.ContainsFunc(p.all, func(other *pool) bool { return other.Name == name })
	if len(p.all) == scenario.MaxResources || !IsPoolName(name) || isTaken {
		return -1
	}
	p.all = append(p.all, &pool{ResourceState: engine.ResourceState{Name: name, Size: size}})
	return len(p.all) - 1
}

// count brings the pools' totals up to an instant.
func (p *pools) count(now time.Duration) {
	elapsed := max(0, now-p.countedAt).Seconds()
	p.countedAt = max(p.countedAt, now)
	for _, pool := range p.all {
		pool.Offered += elapsed * float64(pool.Size)
		pool.Used += elapsed * float64(min(pool.Running, pool.Size))
		pool.Area += elapsed * float64(pool.Len())
	}
}

func (p *pools) successor(shift time.Duration) pools {
	next := pools{numbered: p.numbered, leases: map[int64]*lease{}, pooled: p.pooled}
	for _, old := range p.all {
		fresh := &pool{ResourceState: engine.ResourceState{Name: old.Name, Size: old.Size}, timeout: old.timeout}
		fresh.Running, fresh.Waiting = old.Running, old.Waiting
		fresh.noteQueue(0)
		next.all = append(next.all, fresh)
	}
	for id, l := range p.leases {
		carried := &lease{hold: hold{period: l.period}, pool: l.pool, asked: max(0, l.asked-shift), socket: l.socket}
		if l.from != engine.Never {
			carried.from = max(0, l.from-shift)
		}
		next.leases[id] = carried
	}
	return next
}

// forgetLeases is for when the end of any of them may have been lost.
func (p *pools) forgetLeases(now time.Duration) {
	p.count(now)
	for l := range maps.Values(p.leases) {
		l.from, l.to, l.isForgotten = min(l.from, now), now, true
	}
	clear(p.leases)
	for _, pool := range p.all {
		pool.Running, pool.Waiting[engine.Normal] = 0, 0
		pool.noteQueue(now)
	}
}

func (t *Timeline) ask(f *probe.Asked) {
	p := &t.pools
	index, known := p.numbered[f.Queue]
	if !known || len(p.leases) == maxOpen || p.leases[f.Lease] != nil {
		return
	}
	owner := cmp.Or(t.open[f.Unit], t.justEnded[f.Unit])
	l := &lease{hold: hold{period: period{engine.Never, engine.Never}, owner: owner}, pool: index, asked: f.At, place: t.places.byID[f.Place]}
	switch {
	case owner == nil:
		l.background = t.loop.following && t.loop.running == probe.Nobody && !t.hasUnfollowed()
	case len(owner.leases)+len(owner.laterLeases) >= maxSlicesOfUnit:
	case owner.ended == 0:
		t.noteNesting(l)
		owner.leases = append(owner.leases, l)
	case owner.counted:
		l.isLeftBehind = owner.followed
	default:
		owner.laterLeases = append(owner.laterLeases, l)
	}
	p.count(f.At)
	p.leases[f.Lease] = l
	l.wasFull = p.all[l.pool].Running+p.all[l.pool].Len() >= p.all[l.pool].Size
	p.all[l.pool].Waiting[engine.Normal]++
	p.all[l.pool].noteQueue(f.At)
	t.noteSign(f.At)
}

func (t *Timeline) grant(f *probe.Granted) {
	p := &t.pools
	l := p.leases[f.Lease]
	if l == nil || l.from != engine.Never {
		return
	}
	p.count(f.At)
	if f.Failed && t.now >= p.all[l.pool].nextJudged {
		t.noteDeadlock(l.pool)
	}
	pool := p.all[l.pool]
	pool.Waiting[engine.Normal]--
	pool.Peak = max(pool.Peak, pool.Len())
	l.from, l.socket = max(f.At, l.asked), f.Socket
	if l.asked >= 0 {
		t.update.SlotWaits = append(t.update.SlotWaits, SlotWait{l.pool, l.from, l.from - l.asked, l.wasFull})
	}
	if f.Failed {
		l.to = l.from
		l.timedOut = pool.timeout > 0 && l.from-l.asked >= pool.timeout-2*time.Millisecond
		if l.timedOut {
			pool.TimedOut++
		}
		p.end(f.Lease)
		pool.noteQueue(f.At)
		return
	}
	if len(p.pooled) == maxSources {
		clear(p.pooled)
	}
	pool.Running++
	pool.noteQueue(f.At)
	p.pooled[l.socket] = true
	t.hold(engine.ResourceQueue(l.pool), &l.hold)
}

func (t *Timeline) release(f *probe.Released) {
	p := &t.pools
	l := p.leases[f.Lease]
	if l == nil || l.from == engine.Never {
		return
	}
	p.count(f.At)
	p.all[l.pool].Running--
	t.noteSign(f.At)
	l.to = max(l.from, f.At)
	p.all[l.pool].noteReturn(l)
	p.end(f.Lease)
	t.noteUnawaited(l)
}

func (p *pools) end(id int64) {
	p.ended = keepAbout(append(p.ended, p.leases[id]), maxDrawnLeases)
	delete(p.leases, id)
}

// Resources are the pools as they are now.
func (t *Timeline) Resources() (states []engine.ResourceState) {
	for _, pool := range t.pools.all {
		state := pool.ResourceState
		state.Peak = max(state.Peak, state.Len())
		states = append(states, state)
	}
	return states
}

// Pools are their settings.
func (t *Timeline) Pools() (settings []engine.Resource) {
	for _, pool := range t.pools.all {
		settings = append(settings, engine.Resource{Name: pool.Name, Size: pool.Size, Timeout: pool.timeout})
	}
	return settings
}
