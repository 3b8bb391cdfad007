// Package timeline works out what each request of a profiled process did, and
// what it waited for.
//
// The probe cuts the loop's busy time into slices, and says of each whose it was and
// what woke the loop. A request's slices in one callback are a visit. Between its
// visits it is waiting, and whatever ends the wait says for what. From that come its
// calls, the steps that a scenario can replay, and the breakdown of its latency.
package timeline

import (
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// What a timeline remembers.
const (
	maxSlices  = 1 << 16
	maxPauses  = 1 << 12
	maxHolds   = 1 << 10 // of each queue
	maxOpen    = 1 << 17 // requests; twice what a probe follows, as messages can be lost
	maxVisits  = 2000    // of one request; the last takes in any more
	maxSources = 1 << 14
)

// awake is the longest gap between two slices in which the loop did not sleep.
const awake = 50 * time.Microsecond

// A Timeline is the recent past of one process. It is not safe for concurrent use.
type Timeline struct {
	origin         time.Duration // on the process's clock; the timeline's times count from it
	backgroundTask int
	unnamedTask    int

	slices []slice
	pauses []Pause
	reads  []time.Duration // when each request was first seen
	open   map[int64]*request
	holds  map[engine.Queue][]*hold
	waits  map[waitKey]*infer.Waits

	callback callback // the latest

	pools
	peers
	threads
	background
}

type period struct{ from, to time.Duration }

func (p period) length() time.Duration { return p.to - p.from }

func (p period) overlap(q period) time.Duration { return max(0, min(p.to, q.to)-max(p.from, q.from)) }

type slice struct {
	period
	owner *request // nil for background work, and the probe's own
	first bool     // of its callback
}

// A Pause is one of the garbage collector's.
type Pause struct {
	At, Took time.Duration
	Major    bool
	// InSteps marks a scavenge that came while a driver parsed a reply. A large reply causes
	// the longest scavenges, since its rows are all still alive, and they lengthen just the
	// stall that no setting can split. So such a pause stays in the driver's step.
	InSteps bool
}

// A callback is one from the loop, with the microtasks that follow it.
type callback struct {
	number int
	kind   kind
	source int64
	peer   int
	spell  time.Duration // since when the loop had not slept; what woke it came no earlier
}

// A visit is a request's part of one callback.
type visit struct {
	callback
	period
	asked       time.Duration // when the request made the call that this answers, or 0
	began       time.Duration // when a thread took that call up, or 0
	driver, own time.Duration // its time on the loop, without the collector's pauses
	paused      time.Duration
	scavenged   time.Duration // the part of paused that is [Pause.InSteps]

	call *call // that it answers
}

type request struct {
	task   int
	visits []visit
	leases []*lease
	lists  []list
}

// A hold is a request's use of a connection or a thread.
type hold struct {
	period // to is engine.Never until it ends
	owner  *request
}

// New returns a timeline that begins at origin. Breakdowns blame one task for
// background work, and another for requests that have no name yet.
func New(origin time.Duration, backgroundTask, unnamedTask int) *Timeline {
	return &Timeline{
		origin: origin, backgroundTask: backgroundTask, unnamedTask: unnamedTask,
		open: map[int64]*request{}, holds: map[engine.Queue][]*hold{}, waits: map[waitKey]*infer.Waits{},
		pools:   pools{out: map[int64]*lease{}, pooled: map[int64]bool{}},
		threads: threads{freeSince: map[int64]time.Duration{}},
	}
}

// Update is what a Part tells of, besides requests.
type Update struct {
	Pauses     []Pause
	SlotWaits  []SlotWait
	Background []Work
}

// Add takes in a part that has passed its Check.
func (t *Timeline) Add(p *Part) Update {
	var update Update
	t.libuv = min(max(p.Threads, 1), maxLibuv)
	t.namePeers(p.Peers)
	t.pauses = keepAbout(t.pauses, maxPauses)
	earlier := len(t.pauses)
	for _, pause := range p.Pauses {
		if at := t.since(pause.From); at >= 0 {
			t.pauses = append(t.pauses, Pause{At: at, Took: t.since(pause.To) - at, Major: pause.Major})
		}
	}
	t.slices = keepAbout(t.slices, maxSlices)
	for numbers := range slices.Chunk(p.Slices, sliceWidth) {
		t.addSlice(numbers)
	}
	t.addLists(p)
	update.Pauses = slices.Clone(t.pauses[earlier:])
	update.SlotWaits = t.addLeases(p)
	update.Background, t.finished = t.finished, nil
	return update
}

func (t *Timeline) since(micros int64) time.Duration {
	return time.Duration(micros)*time.Microsecond - t.origin
}

func (t *Timeline) addSlice(n []int64) {
	s := slice{period: period{t.since(n[sliceFrom]), t.since(n[sliceTo])}}
	if s.from < 0 {
		return
	}
	c := &t.callback
	if len(t.slices) == 0 || s.from > t.slices[len(t.slices)-1].to+awake {
		c.spell = s.from
	}
	c.kind, c.source, c.peer = kind(n[sliceKind]), n[sliceSource], int(n[slicePeer])
	if n[sliceFlags]&flagFirst != 0 {
		c.number++
		s.first = true
	}
	paused := t.pausedIn(s.period)
	switch owner := n[sliceOwner]; owner {
	case theProbe:
	case nobody:
		t.addBackground(s.period, s.length()-paused)
	default:
		s.owner = t.request(owner)
		v := t.visit(s, n[sliceAsked])
		v.number, v.to, v.paused = c.number, s.to, v.paused+paused
		if n[sliceFlags]&flagDriver != 0 {
			v.driver += s.length() - paused
			v.scavenged += t.claimScavenges(s.period)
		} else {
			v.own += s.length() - paused
		}
	}
	t.slices = append(t.slices, s)
}

// visit is the one that a slice belongs to.
func (t *Timeline) visit(s slice, asked int64) *visit {
	r := s.owner
	if n := len(r.visits); n == 0 || n < maxVisits && !r.visits[n-1].goesOn(t.callback, s) {
		v := visit{callback: t.callback, period: s.period}
		if asked > 0 {
			v.asked = t.since(asked)
		}
		if n > 0 {
			t.noteThread(r, &v, r.visits[n-1].to)
		} else {
			t.reads = keepAbout(append(t.reads, s.from), maxOpen)
		}
		r.visits = append(r.visits, v)
	}
	return &r.visits[len(r.visits)-1]
}

// goesOn reports whether a slice is more of the same visit. Node reads a request's
// headers and its body in callbacks of their own, with no turn between.
func (v *visit) goesOn(c callback, s slice) bool {
	return v.number == c.number || c.kind == kindIncoming && s.from <= v.to+awake
}

func (t *Timeline) request(id int64) *request {
	r := t.open[id]
	if r == nil {
		if len(t.open) == maxOpen {
			maps.DeleteFunc(t.open, func(older int64, _ *request) bool { return older < id-maxOpen/2 || older > id })
		}
		r = &request{task: t.unnamedTask}
		t.open[id] = r
	}
	return r
}

// Reads is how many requests Node read from one instant up to and including another.
func (t *Timeline) Reads(from, to time.Duration) int {
	first, _ := slices.BinarySearch(t.reads, from)
	end, _ := slices.BinarySearch(t.reads, to+1)
	return end - first
}

// Name gives a request its task. All of a message's should be named before any ends,
// since each may have waited for the others.
func (t *Timeline) Name(id int64, task int) {
	if r := t.open[id]; r != nil {
		r.task = task
	}
}

// End returns the steps of a request that ran from one instant to another, and where
// its time went. There are none if the probe did not see it.
func (t *Timeline) End(id int64, from, to time.Duration) ([]infer.Step, engine.Breakdown, *engine.Trail) {
	r := t.open[id]
	delete(t.open, id)
	if r == nil || len(r.visits) == 0 {
		return nil, engine.Breakdown{}, nil
	}
	defer func() { r.visits, r.leases, r.lists = nil, nil, nil }() // slices and holds still point to r
	calls := t.calls(r)
	steps := t.steps(r, calls)
	breakdown, trail := t.breakdown(r, calls, period{from, to})
	return steps, breakdown, trail
}

func (t *Timeline) hold(q engine.Queue, h *hold) {
	t.holds[q] = keepAbout(append(t.holds[q], h), maxHolds)
}

func (p Pause) period() period { return period{p.At, p.At + p.Took} }

// pausesIn are those that overlap a period.
func (t *Timeline) pausesIn(p period) []Pause {
	first := sort.Search(len(t.pauses), func(i int) bool { return t.pauses[i].period().to > p.from })
	end := sort.Search(len(t.pauses), func(i int) bool { return t.pauses[i].At >= p.to })
	return t.pauses[first:max(first, end)]
}

func (t *Timeline) pausedIn(p period) (paused time.Duration) {
	for _, pause := range t.pausesIn(p) {
		paused += p.overlap(pause.period())
	}
	return min(paused, p.length())
}

// claimScavenges marks those in a driver's slice as [Pause.InSteps], and returns their time.
func (t *Timeline) claimScavenges(p period) (took time.Duration) {
	pauses := t.pausesIn(p)
	for i := range pauses {
		if !pauses[i].Major {
			pauses[i].InSteps = true
			took += p.overlap(pauses[i].period())
		}
	}
	return min(took, p.length())
}

// keepAbout keeps from n to 2n of a list's last elements, so that it seldom copies.
func keepAbout[T any](list []T, n int) []T {
	if len(list) < 2*n {
		return list
	}
	return slices.Delete(list, 0, len(list)-n)
}
