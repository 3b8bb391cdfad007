package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

const (
	// maxSteps bounds the steps of all a Log's requests.
	maxSteps = 4 * maxRequests
	// maxCalls leaves room in a request for its own time around each call.
	maxCalls = scenario.MaxCalls/2 - 1
	// tick is how early a call may seem to start: tracers date spans in milliseconds.
	tick = time.Millisecond
)

var errTooManyCalls = fmt.Errorf("too many calls; a scenario can be made from up to %d", maxSteps/2)

// A Call is something that a request asked of a database or a host.
type Call struct {
	Name     string // its operation and its target, and never a value
	Target   Target
	Start    time.Time
	Duration time.Duration
	// ForSlot says that it only waited for a pool's connection, for a call to follow.
	ForSlot bool
}

// A Target is a database or a host.
type Target struct {
	Name    string // short, like "postgresql"
	Address string // what tells it from others of that name
}

// A step is a stretch of one request: a call, or its own time between calls.
type step struct {
	from, took micros // from is since the request's start
	queued     micros // for a slot, just before from
	unsure     micros // how much of took may have been the loop's lag
	activity   uint16 // its number in the activityTable, or 0
	stage      stageID
	link
	yields   bool // the loop turns after it
	releases bool // any slot that the request keeps
	keeps    bool // its slot, for the next call to its resource
	until    bool // took counts from the request's start
}

// call is the step as the engine takes it, but for its stage and its costs.
func (s *step) call() engine.Call {
	return engine.Call{Parallel: s.parallel, After: int32(s.after), Inherits: s.inherits, Yield: s.yields, Release: s.releases, Until: s.until}
}

// A stageID is a request's own time in one of three places, or a resource.
type stageID uint8

const (
	before stageID = iota // its first call
	between
	after
	firstResource
)

var ownStageNames = [firstResource]string{"before", "between", "after"}

// A resourceTable numbers targets. Those past the limit share the last number.
type resourceTable struct {
	ids       map[Target]stageID
	resources []Resource
	isFull    bool // the last is shared
}

func (t *resourceTable) id(target Target) stageID {
	id, known := t.ids[target]
	switch {
	case known:
		return id
	case len(t.resources) == scenario.MaxResources:
		last := &t.resources[len(t.resources)-1]
		if !t.isFull {
			last.Name, last.Address, t.isFull = freeName("other hosts", t.has), last.Address+" and others", true
		}
		return firstResource + stageID(len(t.resources)-1)
	case t.ids == nil:
		t.ids = map[Target]stageID{}
	}
	id = firstResource + stageID(len(t.resources))
	t.ids[target] = id
	t.resources = append(t.resources, Resource{Name: freeName(target.Name, t.has), Address: routes.TaskName(target.Address)})
	return id
}

func (t *resourceTable) has(name string) bool {
	return slices.ContainsFunc(t.resources, func(r Resource) bool { return r.Name == name })
}

// KeyName makes a name that is easy to type in a key, and means nothing else there.
func KeyName(text string) string {
	const longest = 40
	isOther := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	stem := strings.Join(strings.FieldsFunc(strings.ToLower(text[:min(len(text), longest)]), isOther), "_")
	if stem == "" || unicode.IsDigit(rune(stem[0])) || stem == "none" || slices.Contains(ownStageNames[:], stem) {
		stem = strings.TrimSuffix("host_"+stem, "_")
	}
	return stem
}

// freeName is a KeyName that is not taken.
func freeName(text string, taken func(string) bool) string {
	stem := KeyName(text)
	name := stem
	for n := 2; taken(name); n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	return name
}

// A timedCall is a call with the wait for its slot, in times since its request's start.
type timedCall struct {
	asked, end, queued time.Duration
	stage              stageID
	activity           uint16
	hasSlot, keeps     bool // it asked for a slot of its own; the next call uses its slot
}

// timedCalls lists the calls that a request waited for, in the order that it made them.
func (l *Log) timedCalls(r *Request) []timedCall {
	calls := r.Calls
	slices.SortStableFunc(calls, func(a, b Call) int { return a.Start.Compare(b.Start) })
	var timed, slots []timedCall
	for _, forSlot := range []bool{true, false} {
		for _, c := range calls {
			start := max(0, c.Start.Sub(r.Start))
			if c.ForSlot != forSlot || start+c.Duration > r.Duration+blur || r.Duration > maxDuration {
				continue
			}
			e := timedCall{asked: start, end: min(start+c.Duration, r.Duration), stage: l.resources.id(c.Target)}
			if forSlot {
				slots = append(slots, e)
				continue
			}
			e.activity = l.activities.id(Activity{Kind: Query, Target: c.Target.Name, Call: cmp.Or(c.Name, c.Target.Name)})
			got := func(slot timedCall) bool {
				return slot.stage == e.stage && slot.asked <= start && (slot.end-start).Abs() <= brief
			}
			if i := slices.IndexFunc(slots[:min(len(slots), maxCalls)], got); i >= 0 {
				e.asked, e.queued, e.hasSlot = slots[i].asked, start-slots[i].asked, true
				slots = slices.Delete(slots, i, i+1)
			}
			timed = append(timed, e)
		}
	}
	slices.SortStableFunc(timed, func(a, b timedCall) int { return cmp.Compare(a.asked, b.asked) })
	if len(timed) > maxCalls { // the last stands for the rest
		timed[maxCalls-1].end = slices.MaxFunc(timed, func(a, b timedCall) int { return cmp.Compare(a.end, b.end) }).end
		timed = timed[:maxCalls]
	}
	if len(slots) == 0 { // or a call may only seem to have none
		findTransactions(timed)
	}
	return timed
}

// findTransactions marks the calls whose slot is kept: a call that asks for none uses
// that of the one before.
func findTransactions(timed []timedCall) {
	var holders [firstResource + scenario.MaxResources]*timedCall
	for i := range timed {
		e := &timed[i]
		switch holder := holders[e.stage]; {
		case e.hasSlot:
			holders[e.stage] = e
		case holder != nil:
			holder.keeps, holders[e.stage] = true, e
		}
	}
}

// layOut makes steps of calls, and of the request's own time while none was under way.
func layOut(timed []timedCall, took time.Duration) []step {
	intervals := make([]interval, len(timed))
	for i, e := range timed {
		intervals[i] = interval{e.asked, e.end}
	}
	steps := make([]step, 0, 2*len(timed)+1)
	var began, now time.Duration // the present group of calls, and its end so far
	own := func(stage stageID, until time.Duration) {
		if until > now {
			steps, now = append(steps, step{from: toMicros(now), took: toMicros(until - now), stage: stage}), until
		}
		began = now
	}
	for i, link := range linkSteps(intervals, tick, nil) {
		e := timed[i]
		switch {
		case i == 0:
			own(before, e.asked)
		case !link.parallel:
			own(between, e.asked)
		}
		start := began
		if link.after > 0 {
			start = timed[i-int(link.after)].end
		}
		from := min(start+e.queued, max(start, e.end))
		steps = append(steps, step{from: toMicros(from), took: toMicros(e.end - from), queued: toMicros(from - start), stage: e.stage, activity: e.activity, link: link, keeps: e.keeps})
		now = max(now, e.end)
	}
	own(after, took)
	return steps
}

// addSteps returns the number of a request's steps in the stepTable, or 0 if it made
// no call.
func (l *Log) addSteps(r *Request) uint32 {
	if len(r.Steps) > 0 {
		return l.addMeasuredSteps(r.Steps)
	}
	if len(r.Calls) == 0 {
		return 0
	}
	timed := l.timedCalls(r)
	if len(timed) == 0 {
		return 0
	}
	return l.keepSteps(layOut(timed, r.Duration)...)
}
