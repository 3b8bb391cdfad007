package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
)

// megabyte is the unit of Node's flags.
const megabyte = 1 << 20

// A Heap is the memory of a service's process that has the most trouble with it.
type Heap struct {
	report.Heap
	MayLeak bool // it has been growing, for too short a time to tell
	// OutsideGrowth is that of the memory that is not V8's heap, in bytes a second, or 0.
	OutsideGrowth float64
	InBuffers     bool // most of that is
	RSS           uint64
	SemiSpace     uint64
	// These are of all processes.
	Scavenging, Collecting time.Duration
	LongestPause           time.Duration
}

func (q *inquiry) findMemoryFaults() {
	switch h := &q.Heap; {
	case h.Growth > 0:
		q.addLeak()
	case h.OutsideGrowth > 0:
		q.addLeakOutsideHeap()
		fallthrough
	default:
		q.findHeavyCollections()
	}
	q.findFrequentScavenges()
}

func (q *inquiry) addLeak() {
	h := &q.Heap
	f := q.add(&finding{cost: q.total(engine.PartGC)})
	f.Advice = report.Advice{ID: "memory-leak", Value: math.Round(h.Growth), Unit: "bytes/s", IsFatal: true}
	left := time.Duration(float64(h.Limit-min(h.Live, h.Limit)) / h.Growth * float64(time.Second))
	f.Cause = fmt.Sprintf("The live heap keeps growing, by %s. It is at %s of %s, and would be full in %s.",
		perTime(h.Growth), format.Bytes(h.Live), format.Bytes(h.Limit), format.Duration(left))
	f.Headline = "The heap leaks " + perTime(h.Growth)
	f.Cure = "Find what keeps those objects, such as a Map, a list or a listener, and give it a ceiling. A larger heap would only put the crash off. A cache that has yet to fill looks the same."
	if len(h.Retained) == 0 {
		f.Cause += " What survives has yet to be sampled."
		return
	}
	top := h.Retained[0]
	f.Function = top.Function
	f.Headline += in(top.Function)
	f.Cause += " Most of what survives is allocated" + in(top.Function)
	if top.Task != "" {
		f.Tasks = []string{top.Task}
		f.Cause += ", under " + top.Task
	}
	f.Cause += "."
}

func (q *inquiry) addLeakOutsideHeap() {
	h := &q.Heap
	f := q.add(&finding{Advice: report.Advice{ID: "memory-leak", Value: math.Round(h.OutsideGrowth), Unit: "bytes/s"}})
	f.Cause = fmt.Sprintf("The process's resident memory keeps growing, by %s, and is at %s. It is RSS that grows, and not the heap.", perTime(h.OutsideGrowth), format.Bytes(h.RSS))
	f.Headline = "Memory outside the heap leaks " + perTime(h.OutsideGrowth)
	f.Cure = "Look at native objects that are made for each request, such as Intl's, and at streams or threads that are never closed. The allocator may also be fragmented: try MALLOC_ARENA_MAX=2."
	// Native objects, such as Intl's, may only be waiting for a collection, so any other cause comes first.
	f.IsFatal = h.InBuffers
	if h.InBuffers {
		f.Cure = "The growth is in Buffers. Find what keeps them, and give it a ceiling. No heap flag limits them."
	}
}

func (q *inquiry) findHeavyCollections() {
	const (
		// V8 collects the old generation when it has grown halfway from what was live to
		// its limit. So collections crowd together once what is live is this share of it.
		crowded = 0.7
		// V8 counts whole pages, so a fragmented heap is full with less in it. That shows in
		// full collections that take a share of all time.
		fragmented, heavy = 0.5, 0.03
		longPause         = 50 * time.Millisecond
		step              = 64 * megabyte
	)
	h := &q.Heap
	share, isHeavy := ratio(h.Live, h.Limit), q.ofTime(h.Collecting) >= heavy
	switch {
	case h.Limit > 0 && (share >= crowded || isHeavy && share >= fragmented):
		f := q.add(&finding{Advice: aboutShare("heap-near-limit", share, crowded), cost: q.total(engine.PartGC)})
		if isHeavy { // V8 then also marks in small steps, which count as the routes' own time
			f.cost = q.total(engine.PartGC) + q.total(engine.PartLoop) + q.total(engine.PartCPU) + q.total(engine.PartCores)
		}
		f.Headline = fmt.Sprintf("The heap is nearly full, with %s of %s", format.Bytes(h.Live), format.Bytes(h.Limit))
		f.Cause = fmt.Sprintf("The heap is near its limit, with %s of %s live, so V8 must collect it often, and stalls whichever route is running.", format.Bytes(h.Live), format.Bytes(h.Limit))
		larger := (2*h.Live/step + 1) * step / megabyte
		f.Cure = fmt.Sprintf("Try --max-old-space-size=%d if there is memory for it, or keep less on the heap.", larger)
		f.vary = fmt.Sprintf("node.max-old-space-size=%d,%d", h.Limit/megabyte, larger)
	case h.LongestPause >= longPause && q.ofTime(h.Collecting) >= heavy:
		f := q.add(&finding{Advice: about("gc-major", h.LongestPause, longPause), cost: q.total(engine.PartGC)})
		f.Headline = "Full collections stop the loop for " + format.Duration(h.LongestPause)
		f.Cause = fmt.Sprintf("Full collections of a live heap of %s stop the loop for up to %s, and for %s of the time.",
			format.Bytes(h.Live), format.Duration(h.LongestPause), format.Percent(q.ofTime(h.Collecting)))
		f.Cure = "A larger --max-semi-space-size lets fewer objects grow old, which makes them rarer. Keeping less on the heap makes them shorter."
		f.vary = "node.max-semi-space-size=16,64"
	}
}

func (q *inquiry) findFrequentScavenges() {
	const (
		// Scavenges are worth a flag at these shares of the loop's busy time, and of all time.
		heavy, noticeable = 0.1, 0.03
		// largest is the most that is suggested. It takes three times as much memory.
		largest = 128 * megabyte
	)
	h := &q.Heap
	share := q.ofTime(h.Scavenging) / cmp.Or(q.loopUse(), 1)
	if share < heavy || q.ofTime(h.Scavenging) < noticeable || h.SemiSpace == 0 || h.SemiSpace > largest/2 {
		return
	}
	size := uint64(1) << bits.Len64(h.SemiSpace-1) // V8's are powers of two, less their pages' headers
	f := q.add(&finding{Advice: aboutShare("frequent-scavenges", share, heavy)})
	f.cost = scaled(q.total(engine.PartGC), ratio(h.Scavenging, h.Scavenging+h.Collecting))
	f.Headline = "Scavenges take " + format.Percent(share) + " of the loop's work"
	f.Cause = "Scavenges of young objects take " + format.Percent(share) + " of the loop's busy time."
	larger := min(max(4*size, 64*megabyte), largest) / megabyte
	f.Cure = fmt.Sprintf("Try --max-semi-space-size=%d, which takes up to three times that many MB. They would be fewer, but longer if the objects stay in use.", larger)
	f.vary = fmt.Sprintf("node.max-semi-space-size=%d,%d", max(size/megabyte, 1), larger)
	q.blameAllocator(f)
}

// blameAllocator adds to a finding on scavenges any task that has most of the loop's work. The objects that it keeps in
// use as it runs are copied whatever the size of their space, so the flag may do nothing.
func (q *inquiry) blameAllocator(f *finding) {
	const most = 0.7
	work := q.work()
	i := slices.IndexFunc(q.Tasks, func(t *Task) bool { return ratio(t.Loop, work) >= most && t.Name != UnknownRoute })
	if i < 0 {
		return
	}
	task := q.Tasks[i]
	f.Tasks = []string{task.Name}
	f.Cause += fmt.Sprintf(" %s has %s of the other work, so it probably makes most of them.", task.Name, format.Percent(ratio(task.Loop, work)))
	if site, _ := hottest(task.Code, scaled(task.Code.Total(), leading)); site.InApplication() {
		f.Function = site
	} else if call := task.longestToParse(); call != nil && ratio(call.Parsing, task.Loop) >= leading {
		f.Call, f.Function = call.Name, call.site()
		f.Cause += fmt.Sprintf(" Reading the reply to %s%s is %s of that.", call.Name, in(f.Function), format.Percent(min(ratio(call.Parsing, task.Loop), 1)))
	}
	f.Cure = "Have it fetch or build less at once, if it can. " + f.Cure
}

// perTime words a rate in bytes a second.
func perTime(rate float64) string {
	if rate < megabyte {
		return format.Bytes(uint64(60*rate)) + " a minute"
	}
	return format.Bytes(uint64(rate)) + " a second"
}
