package timeline

import (
	"slices"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

const (
	// maxSlots is the most that a scenario's resource may have, and so stands for no limit.
	maxSlots = 10_000
	// maxTimeout is the longest that one may have.
	maxTimeout = 24 * time.Hour
)

// libraries are those of js/adapters.cjs. No other text of a probe's becomes a key.
var libraries = []string{"pg", "knex", "mysql"}

type pools struct {
	all       []*pool
	out       map[int64]*lease // by ID, until each is released
	ended     []*lease         // the latest
	pooled    map[int64]bool   // the sockets of pools' connections
	countedAt time.Duration
}

type pool struct {
	engine.ResourceState
	library string
	timeout time.Duration
}

// A lease is one use of a pool's connection. Its hold begins when it got that.
type lease struct {
	hold
	pool   int
	asked  time.Duration
	socket int64 // or 0, if that is not known
}

// A SlotWait is a wait for a pool's connection.
type SlotWait struct {
	Resource   int
	At, Waited time.Duration
}

func (t *Timeline) addLeases(p *Part) (waits []SlotWait) {
	t.configurePools(p)
	for _, told := range p.Leases {
		got := t.since(told.Got)
		l := &lease{hold{period: period{got, got}}, told.Pool, t.since(told.Asked), told.Socket}
		if told.Owner != nobody {
			l.owner = t.request(told.Owner)
			if len(l.owner.leases) < maxVisits {
				l.owner.leases = append(l.owner.leases, l)
			}
		}
		pool := t.all[l.pool]
		if l.asked >= 0 {
			pool.Area += (got - l.asked).Seconds()
			waits = append(waits, SlotWait{l.pool, got, got - l.asked})
		}
		if told.Failed && pool.timeout > 0 && got-l.asked >= pool.timeout-time.Millisecond {
			pool.TimedOut++
		}
		if told.Failed || len(t.out) == maxOpen {
			t.ended = keepAbout(append(t.ended, l), maxDrawnLeases)
			continue
		}
		if len(t.pooled) == maxSources {
			clear(t.pooled)
		}
		l.to, t.out[told.ID], t.pooled[l.socket] = engine.Never, l, true
		t.hold(engine.ResourceQueue(l.pool), &l.hold)
	}
	for _, release := range p.Releases {
		if l := t.out[release.ID]; l != nil {
			delete(t.out, release.ID)
			t.release(l, max(l.from, t.since(release.At)))
		}
	}
	return waits
}

func (t *Timeline) release(l *lease, at time.Duration) {
	l.to = at
	t.ended = keepAbout(append(t.ended, l), maxDrawnLeases)
	pool := t.all[l.pool]
	pool.Used += l.overlap(period{0, at}).Seconds()
	if l.owner == nil && l.from >= 0 {
		t.finished = append(t.finished, Work{l.from, infer.Step{Activity: infer.Activity{Kind: infer.Query, Target: pool.Name}, Took: l.length()}})
	}
}

func (t *Timeline) configurePools(p *Part) {
	if len(t.slices) > 0 {
		t.count(t.slices[len(t.slices)-1].to)
	}
	for i, told := range p.Pools {
		size := told.Size
		if size <= 0 || size > maxSlots {
			size = maxSlots
		}
		if i == len(t.all) {
			t.addPool(told.Library, told.Ordinal)
			t.all[i].Offered = float64(size) * t.countedAt.Seconds()
		}
		pool := t.all[i]
		pool.Size, pool.Waiting[engine.Normal], pool.Peak = size, max(0, told.Waiting), max(0, told.Peak)
		pool.timeout = time.Duration(min(max(told.Timeout, 0), maxTimeout.Microseconds())) * time.Microsecond
	}
}

// addPool names a pool after its library, as pg and then pg_2.
func (p *pools) addPool(library string, ordinal int) {
	if !slices.Contains(libraries, library) {
		library = "pool"
	}
	name, alike := library, 0
	for _, other := range p.all {
		if other.library == library {
			alike++
		}
	}
	if ordinal <= 0 {
		ordinal = alike + 1
	}
	if ordinal > 1 {
		name += "_" + strconv.Itoa(ordinal)
	}
	p.all = append(p.all, &pool{ResourceState: engine.ResourceState{Name: name}, library: library})
}

func (p *pools) count(now time.Duration) {
	for _, pool := range p.all {
		pool.Offered += float64(pool.Size) * max(0, now-p.countedAt).Seconds()
	}
	p.countedAt = max(p.countedAt, now)
}

// Resources are the pools as they are now.
func (p *pools) Resources() []engine.ResourceState {
	var states []engine.ResourceState
	for _, pool := range p.all {
		states = append(states, pool.ResourceState)
	}
	for _, l := range p.out {
		states[l.pool].Running++
		states[l.pool].Used += l.overlap(period{0, p.countedAt}).Seconds()
	}
	return states
}

// Pools are their settings.
func (p *pools) Pools() (settings []engine.Resource) {
	for _, pool := range p.all {
		settings = append(settings, engine.Resource{Name: pool.Name, Size: pool.Size, Timeout: pool.timeout})
	}
	return settings
}
