package infer

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
)

// An interval is a stretch of a log's time.
type interval struct{ from, to time.Duration }

func (s *step) within(r *request) interval {
	from := r.start() + s.from.duration()
	return interval{from, from + s.took.duration()}
}

// allSteps yields every step of some requests.
func (a *analysis) allSteps(requests []request) iter.Seq2[*request, *step] {
	return func(yield func(*request, *step) bool) {
		for i := range requests {
			steps := a.stepsOf(requests[i].steps)
			for j := range steps {
				if !yield(&requests[i], &steps[j]) {
					return
				}
			}
		}
	}
}

// ownTime is what the spans show of one of a route's own stages.
type ownTime struct {
	long     int // its steps that are long enough to tell anything
	crossed  int // those in which the loop did something else
	expected int // those for which it did in as long a time before the request
	holds    bool
	basis    Basis
}

// stage gives steps to every request of a route that makes calls, and decides for
// each of their own stages whether it holds the loop. A span begins and ends on the
// loop, so none can while a request holds it.
func (a *analysis) stage() {
	if a.stepCount == 0 {
		return
	}
	a.own = make([]*[firstResource]ownTime, len(a.tasks))
	for r := range a.allSteps(a.requests) {
		if a.own[r.route] == nil {
			a.own[r.route] = new([firstResource]ownTime)
		}
	}
	for i := range a.requests {
		if r := &a.requests[i]; a.own[r.route] != nil && r.steps == 0 {
			r.steps = a.keepSteps(step{took: r.took, stage: before})
		}
	}

	var events [][]time.Duration
	for loop := range a.loops() {
		events = append(events, a.events(loop))
		a.countCrossings(loop, events[len(events)-1])
	}
	for route, stages := range a.own {
		if stages != nil {
			a.judgeOwnTime(&a.tasks[route], stages)
		}
	}
	for loop := range a.loops() {
		a.keepOwnWork(loop, events[loop[0].process])
	}
}

// events lists, in order, the instants at which a loop is known to have been free
// to begin or end something.
func (a *analysis) events(loop []request) []time.Duration {
	events := make([]time.Duration, 0, 3*len(loop))
	for i := range loop {
		events = append(events, loop[i].start(), loop[i].end)
	}
	for r, s := range a.allSteps(loop) {
		if s.stage >= firstResource {
			events = append(events, s.within(r).to)
		}
	}
	slices.Sort(events)
	return events
}

// lastEventIn is the last that is clearly inside an interval, if one is.
func lastEventIn(events []time.Duration, in interval) (time.Duration, bool) {
	i, _ := slices.BinarySearch(events, in.to-blur)
	if i == 0 || events[i-1] <= in.from+blur {
		return 0, false
	}
	return events[i-1], true
}

func (a *analysis) countCrossings(loop []request, events []time.Duration) {
	for r, s := range a.allSteps(loop) {
		if s.stage >= firstResource || s.took.duration() <= brief+blur {
			continue
		}
		own := &a.own[r.route][s.stage]
		own.long++
		if _, crossed := lastEventIn(events, s.within(r)); crossed {
			own.crossed++
		}
		if _, crossed := lastEventIn(events, interval{r.start() - s.took.duration(), r.start()}); crossed {
			own.expected++
		}
	}
}

// judgeOwnTime takes a request's own time as work unless others got on during it,
// as they do during a timer, a file's read or a call that has no span.
func (a *analysis) judgeOwnTime(t *Task, stages *[firstResource]ownTime) {
	longest := &stages[before]
	for i := range stages {
		own := &stages[i]
		switch {
		case t.Basis == Told:
			own.holds, own.basis = t.holds != never, Told
		case own.crossed >= 2 && 2*own.crossed >= own.expected:
			own.holds, own.basis = false, Inferred
		case own.long < max(1, t.Requests/4):
			own.holds, own.basis = true, Brief
		case own.expected >= enough:
			own.holds, own.basis = true, Inferred
		default:
			own.holds, own.basis = true, Guessed
		}
		if own.basis != Brief && (longest.basis == Brief || own.long > longest.long) {
			longest = own
		}
	}

	holds := never
	if slices.ContainsFunc(stages[:], func(own ownTime) bool { return own.holds && own.basis != Brief }) {
		holds = throughout
	}
	t.timed = true
	switch longest.basis {
	case Told:
	case Brief:
		t.decide(holds, Measured, "its spans leave it little time outside its calls")
	case Guessed:
		t.decide(holds, Guessed, "its time outside its calls is taken as work, though too little went on around it to show that")
	default:
		t.decide(holds, Inferred, "%s", longest.evidence())
	}
}

func (own *ownTime) evidence() string {
	return fmt.Sprintf("other spans began or ended in %d of its %s outside its calls, and in %d of as many at other times",
		own.crossed, format.Count(own.long, "long spell"), own.expected)
}

// keepOwnWork cuts each step that holds the loop down to the time for which it
// can have: since the last event. The rest it spent behind others.
func (a *analysis) keepOwnWork(loop []request, events []time.Duration) {
	for r, s := range a.allSteps(loop) {
		if !a.isWork(r, s) {
			continue
		}
		in := s.within(r)
		if last, crossed := lastEventIn(events, in); crossed {
			s.from, s.took = s.from+toMicros(last-in.from), toMicros(in.to-last)
		}
		r.loop += s.took
	}
}

func (a *analysis) isWork(r *request, s *step) bool {
	return s.stage < firstResource && a.own[r.route][s.stage].holds
}

// busySpells lists when a loop was held, in order. Spells that touch are one.
func (a *analysis) busySpells(loop []request) []interval {
	var holds, spells []interval
	for i := range loop {
		if r := &loop[i]; r.steps == 0 && r.loop.duration() > brief {
			holds = append(holds, interval{r.end - r.loop.duration(), r.end})
		}
	}
	for r, s := range a.allSteps(loop) {
		if a.isWork(r, s) && s.took.duration() > brief {
			holds = append(holds, s.within(r))
		}
	}
	slices.SortFunc(holds, func(p, q interval) int { return cmp.Compare(p.from, q.from) })
	for _, hold := range holds {
		if last := len(spells) - 1; last >= 0 && hold.from <= spells[last].to+brief {
			spells[last].to = max(spells[last].to, hold.to)
		} else {
			spells = append(spells, hold)
		}
	}
	return spells
}

// unstallWaits shortens each wait that ended only when the loop came free, since
// its reply may have been there for any part of that spell.
func (a *analysis) unstallWaits() {
	if a.stepCount == 0 {
		return
	}
	waits := func(r *request, s *step) bool { return !a.isWork(r, s) }
	for loop := range a.loops() {
		spells := a.busySpells(loop)
		for r, s := range a.allSteps(loop) {
			in := s.within(r)
			i := sort.Search(len(spells), func(i int) bool { return spells[i].to+brief >= in.to })
			if waits(r, s) && i < len(spells) && spells[i].from+blur < in.to {
				s.unsure = toMicros(in.to - max(in.from, spells[i].from))
			}
		}
	}
	a.settleWaits(waits)
}
