// Package timeline works out what each unit of a process did, and what it waited for.
//
// The probe cuts the loop's busy time into slices, and says of each whose it was and
// what woke the loop. A unit's slices in one callback are a visit. Between its
// visits it is waiting, and whatever ends the wait says for what. From that come its
// calls, the steps that a scenario can replay, and the breakdown of its latency.
package timeline

import (
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// What a timeline remembers.
const (
	maxSlices    = 1 << 15
	maxPauses    = 1 << 12
	maxWindows   = 1 << 11
	maxHolds     = 1 << 10           // of each queue
	maxOpen      = 2 * probe.MaxOpen // units, as messages can be lost
	maxSources   = 1 << 14
	maxJustEnded = 1 << 10
)

// Tasks numbers the routes of units.
type Tasks interface {
	// Count gives the task of a unit that has ended.
	Count(r Route, status int) int
	// Peek gives that of one that is open. Only one that matters may take a new number.
	Peek(r Route, matters bool) int
	// Background is the task of work that is no unit's, and Unknown that of work which was not followed.
	Background() int
	Unknown() int
}

// Arrivals tells when a client's port sent what was read between two instants, if the kernel was asked in time.
// Otherwise it tells an instant at which nothing had yet been sent, which may be long before.
type Arrivals func(port int, after, by time.Duration) (at time.Duration, known bool)

// A Timeline is the recent past of one process. It is not safe for concurrent use.
type Timeline struct {
	tasks    Tasks
	arrivals Arrivals
	now      time.Duration // the latest instant that it has been told of

	loop       loop
	pauses     []Pause
	open       map[probe.UnitID]*unit
	justEnded  map[probe.UnitID]*unit // that were followed, and may yet ask for a slot
	unfollowed struct {
		open  int
		since time.Duration // when the latest became so
	}
	firstUnit time.Duration // when that began
	latest    *unit         // that began, while nothing else is known to have had the loop since
	holds     map[engine.Queue][]*hold
	waits     map[waitKey]*infer.Waits
	pools     pools
	peers     peers
	places    places
	shared    map[string]*Place // the answers to other units' calls, by name
	pipelines pipelines
	hidden    map[string]*hiddenQueue
	soleCalls map[string]string // by a hidden queue's key, the name of all such calls, or "" if they have several
	threads   threads

	update  Update
	unowned []UnownedHold // until they are taken
	suspect int
}

// Update is what a timeline has learnt from some facts.
type Update struct {
	Begun      int // how many units
	Ended      []Unit
	Pauses     []Pause
	SlotWaits  []SlotWait
	Background []Work
	Unawaited  []Unawaited
	Deadlocks  []Deadlock
	Spells     []Spell
}

type period struct{ from, to time.Duration }

func (p period) length() time.Duration { return p.to - p.from }

func (p period) overlap(q period) time.Duration { return max(0, min(p.to, q.to)-max(p.from, q.from)) }

// A hold is a unit's use of a connection or a thread.
type hold struct {
	period     // to is engine.Never until it ends
	owner      *unit
	call       *Place // that had one of libuv's threads, or nil
	background bool   // it is known to be no unit's
	isAssumed  bool   // its unit was only timed
}

// New returns an empty timeline. arrivals may be nil.
func New(tasks Tasks, arrivals Arrivals) *Timeline {
	return &Timeline{
		tasks: tasks, arrivals: arrivals, suspect: tasks.Unknown(),
		open: map[probe.UnitID]*unit{}, justEnded: map[probe.UnitID]*unit{}, holds: map[engine.Queue][]*hold{}, waits: map[waitKey]*infer.Waits{},
		pools:  pools{numbered: map[int]int{}, leases: map[int64]*lease{}, pooled: map[int64]bool{}},
		places: places{byID: map[int]*Place{}, answered: map[int64]*Place{}},
		shared: map[string]*Place{}, pipelines: newPipelines(), hidden: map[string]*hiddenQueue{},
		soleCalls: map[string]string{},
		peers:     peers{bySource: map[int64]*peer{}},
		threads:   threads{libuv: usualLibuv, waits: map[int64]period{}, freeSince: map[int64]time.Duration{}},
	}
}

// Successor is a timeline of the same process whose instants are earlier by shift. It knows
// what still stands, such as the pools and their leases, and nothing of the past.
func (t *Timeline) Successor(tasks Tasks, arrivals Arrivals, shift time.Duration) *Timeline {
	next := New(tasks, arrivals)
	next.loop.following, next.loop.totals = t.loop.following, t.loop.totals
	next.peers.bySource, next.peers.all = t.peers.bySource, t.peers.all
	next.threads.libuv = t.threads.libuv
	next.places, next.soleCalls = t.places, t.soleCalls
	for key, q := range t.hidden {
		next.hidden[key] = q.successor(shift)
	}
	next.pools = t.pools.successor(shift)
	for id, u := range t.open {
		next.open[id] = &unit{route: u.route, arrived: u.arrived - shift, began: u.began - shift}
	}
	return next
}

// Add takes in the next facts.
func (t *Timeline) Add(facts probe.Facts) {
	for _, fact := range facts {
		switch f := fact.(type) {
		case *probe.Beat:
			t.beat(f)
		case *probe.Following:
			t.follow(f)
		case *probe.Woke:
			t.woke(f)
		case *probe.Ran:
			t.ran(f)
		case *probe.Peer:
			t.peers.name(f)
		case *probe.Began:
			t.begin(f)
		case *probe.Routed:
			t.route(f)
		case *probe.Fetched:
			t.fetch(f)
		case *probe.Abandoned:
			t.abandon(f)
		case *probe.Ended:
			t.end(f)
		case *probe.Queue:
			t.pools.configure(f, t.now)
		case *probe.Asked:
			t.ask(f)
		case *probe.Granted:
			t.grant(f)
		case *probe.Released:
			t.release(f)
		case *probe.Place:
			t.places.add(f)
		case *probe.SiteFrame:
			t.places.addFrame(f)
		case *probe.Called:
			t.called(f)
		case *probe.TakenUp:
			t.takeUp(f)
		case *probe.Paused:
			t.pause(f)
		case *probe.Listed:
			t.list(f)
		}
	}
}

// Take returns what has been learnt since it was last called.
func (t *Timeline) Take() Update {
	update := t.update
	t.update = Update{}
	return update
}

// Open is how many units have yet to end, and have a client that waits.
func (t *Timeline) Open() (n int) {
	for _, u := range t.open {
		if u.abandoned == 0 {
			n++
		}
	}
	return n
}

// Lose says that some facts are missing, so that nothing under way can be relied on to end.
func (t *Timeline) Lose() {
	clear(t.open)
	clear(t.threads.waits)
	t.unfollowed.open = 0
	t.loop.present.hasGap = true
	t.pools.forgetLeases(t.now)
}

// Close ends the callback and the units that were under way when the process ended, at an instant.
// It forgets those that spare accepts, by their task and their age.
func (t *Timeline) Close(at time.Duration, blocked bool, spare func(task int, age time.Duration) bool) {
	if blocked && t.loop.following {
		t.ran(&probe.Ran{Until: at, Owner: t.loop.running})
	}
	for resource := range t.pools.all {
		t.noteDeadlock(resource)
	}
	for _, id := range slices.Sorted(maps.Keys(t.open)) {
		if u := t.open[id]; u.abandoned > 0 || !spare(t.taskOf(u, false), at-u.began) {
			t.end(&probe.Ended{At: at, Unit: id})
		}
	}
	t.Flush()
}

func (t *Timeline) hold(q engine.Queue, h *hold) {
	t.holds[q] = keepAbout(append(t.holds[q], h), maxHolds)
}

// keepAbout keeps from n to 2n of a list's last elements, so that it seldom copies.
func keepAbout[T any](list []T, n int) []T {
	if len(list) < 2*n {
		return list
	}
	return slices.Delete(list, 0, len(list)-n)
}
