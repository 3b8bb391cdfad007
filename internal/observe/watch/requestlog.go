package watch

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/watch/timeline"
)

// A requestLog keeps the latest of each, up to so many. Together they are under 200 MB.
const (
	maxLogged   = 1_000_000
	maxStalls   = 1_000_000
	maxBacklogs = 100_000
	maxSteps    = 2_000_000
	maxPauses   = 500_000
	maxTurns    = 1000
	maxBeats    = 720_000 // two hours of one process
)

// epoch is when a requestLog begins.
var epoch = time.Unix(0, 0)

// A requestLog is the requests to save as a trace, of one cluster after another.
type requestLog struct {
	requests []logged // with any background work, as they ended
	answered int      // how many of those are requests
	steps    int      // how many they have
	pauses   []timeline.Pause
	turns    []infer.Turn
	earlier  *infer.Profile // of the processes before this one
	beats    []period       // from when each was due until it ran
	loops    []loggedLoop   // by place
	elapsed  time.Duration  // in earlier processes
	// forgotten is the latest instant of a request, a stall or a pause that was not kept, or 0.
	forgotten time.Duration
	predicts  bool // it is a copy for trying other settings on
}

// A loggedLoop is what held up the processes of one place.
type loggedLoop struct {
	stalls   []period // from when a heartbeat was due until it ran
	backlogs backlogs
}

type logged struct {
	start, took, loop time.Duration
	mostUnseen        time.Duration
	task              int
	place, serving    int32 // its process's index, and how many were serving
	steps             []infer.Step
}

func (r logged) isBackground() bool { return r.task == background }

type period struct{ from, to time.Duration }

func (r *requestLog) addRequest(place, serving int, req request, task int) {
	r.requests = append(r.requests, logged{r.elapsed + req.start, req.took, req.loop, req.mostUnseen, task, int32(place), int32(serving), req.steps})
	r.count(r.requests[len(r.requests)-1], +1)
	for len(r.requests) > maxLogged || r.steps > maxSteps {
		r.count(r.requests[0], -1)
		r.forgotten, r.requests = max(r.forgotten, r.requests[0].start), r.requests[1:]
	}
}

func (r *requestLog) count(req logged, times int) {
	r.steps += times * len(req.steps)
	if !req.isBackground() {
		r.answered += times
	}
}

func (r *requestLog) addPause(p timeline.Pause) {
	p.At += r.elapsed
	r.pauses = append(r.pauses, p)
	if len(r.pauses) > maxPauses {
		r.forgotten, r.pauses = max(r.forgotten, r.pauses[0].At), r.pauses[1:]
	}
}

func (r *requestLog) addTurn(at time.Duration, values scenario.Values) {
	r.turns = keepLast(append(r.turns, infer.Turn{At: epoch.Add(r.elapsed + at), Values: values}), maxTurns)
}

func (r *requestLog) addBeat(place int, due, ran, idle time.Duration) {
	due, ran = r.elapsed+due, r.elapsed+ran
	r.beats = keepLast(append(r.beats, period{due, ran}), maxBeats)
	for len(r.loops) <= place {
		r.loops = append(r.loops, loggedLoop{})
	}
	loop := &r.loops[place]
	if ran-due > engine.LagInterval {
		loop.stalls = append(loop.stalls, period{due, ran})
	}
	for len(loop.stalls) > maxStalls/len(r.loops) {
		r.forgotten, loop.stalls = max(r.forgotten, loop.stalls[0].to), loop.stalls[1:]
	}
	loop.backlogs.addBeat(due, ran, idle)
	loop.backlogs.periods = keepLast(loop.backlogs.periods, maxBacklogs/len(r.loops))
}

// carryOn readies r for the next cluster, after one that lasted that long.
func (r *requestLog) carryOn(lasted time.Duration, earlier *infer.Profile) {
	r.elapsed, r.earlier = r.elapsed+lasted, earlier
	for i := range r.loops {
		r.loops[i].backlogs.behind = false
	}
}

// processes is how many were serving for the most requests.
func (r *requestLog) processes() int {
	var servedBy [maxPeers + 1]int
	for _, req := range r.requests {
		if !req.isBackground() {
			servedBy[req.serving]++
		}
	}
	return max(1, slices.Index(servedBy[:], slices.Max(servedBy[:])))
}

// clone is a copy of all that is kept whole.
func (r *requestLog) clone() *requestLog { return r.part(r.requests, -engine.Never) }

// latest is a clone with only the traffic that predictions replay.
func (r *requestLog) latest() *requestLog {
	first, from, left := len(r.requests), -engine.Never, predictedRequests
	for ; first > 0 && left > 0; first-- {
		if req := r.requests[first-1]; !req.isBackground() {
			from, left = max(from, req.start-predictedSpan), left-1
		}
	}
	part := r.part(r.requests[first:], from)
	part.predicts = true
	return part
}

// part is a copy of r with only those of some requests that began at from or later.
func (r *requestLog) part(requests []logged, from time.Duration) *requestLog {
	if r.forgotten > 0 {
		from = max(from, r.forgotten)
	}
	part := *r // its other lists are only appended to
	part.requests = slices.DeleteFunc(slices.Clone(requests), func(req logged) bool { return req.start < from })
	part.answered, part.steps = 0, 0
	first := engine.Never
	for _, req := range part.requests {
		part.count(req, +1)
		first = min(first, req.start)
	}
	part.loops = slices.Clone(r.loops)
	for i, loop := range r.loops {
		part.loops[i].stalls = loop.stalls[sort.Search(len(loop.stalls), func(i int) bool { return loop.stalls[i].to >= first }):]
		part.loops[i].backlogs.periods = slices.Clone(loop.backlogs.periods)
	}
	return &part
}

// lag yields a sample for each instant of the grid.
func (r *requestLog) lag(yield func(time.Time, time.Duration) bool) {
	for _, beat := range r.beats {
		for due := max(beat.from, beat.to-longestStall); due <= beat.to; due += engine.LagInterval {
			if !yield(epoch.Add(due), beat.to-due) {
				return
			}
		}
	}
}

// completeProfile cuts the background work down to the time of the traffic, and adds
// the collections of that time to p.
func (r *requestLog) completeProfile(p *infer.Profile) {
	traffic := period{engine.Never, 0}
	for _, req := range r.requests {
		if !req.isBackground() {
			traffic = period{min(traffic.from, req.start), max(traffic.to, req.start+req.took)}
		}
	}
	r.requests = slices.DeleteFunc(r.requests, func(req logged) bool {
		return req.isBackground() && (req.start+req.took < traffic.from || req.start > traffic.to)
	})
	var work, ownerless, longest time.Duration
	for _, req := range r.requests {
		work += req.loop
		if req.isBackground() {
			ownerless, longest = ownerless+req.took, max(longest, req.took)
		}
	}
	if !backgroundMatters(ownerless, longest, (traffic.to-traffic.from)*time.Duration(r.processes())) {
		r.requests = slices.DeleteFunc(r.requests, logged.isBackground)
	}
	p.GC = collections(r.pauses, traffic, work)
}

// items is the length of the mean list that each route went through in chunks.
func (r *requestLog) items(routes []string) map[string]int {
	items, lists := map[string]int{}, map[string]int{}
	for _, req := range r.requests {
		for _, step := range req.steps {
			if step.Kind == infer.Chunks {
				items[routes[req.task]] += step.Items
				lists[routes[req.task]]++
			}
		}
	}
	for route := range items {
		items[route] /= lists[route]
	}
	return items
}

// backdate estimates when requests really arrived. One that comes during a stall
// sits unseen in its socket, and replaying it from when it was read would hide the
// very wait that is to be tuned away.
func (l loggedLoop) backdate(requests []logged) {
	order := func(req logged) time.Duration {
		if req.isBackground() {
			return engine.Never // it came from no socket
		}
		return req.start
	}
	slices.SortStableFunc(requests, func(a, b logged) int { return cmp.Compare(order(a), order(b)) })
	rest := requests[:sort.Search(len(requests), func(i int) bool { return requests[i].isBackground() })]
	firstFrom := func(t time.Duration) int {
		return sort.Search(len(rest), func(i int) bool { return rest[i].start >= t })
	}
	for _, b := range l.backlogs.periods {
		from, to := firstFrom(b.from), firstFrom(b.to)
		for i := range to - from {
			req := &rest[from+i]
			wait := unseen(b, i, to-from, req.start, req.mostUnseen)
			req.start, req.took = req.start-wait, req.took+wait
		}
		rest = rest[to:]
	}
}

// log uses r up.
func (r *requestLog) log(routes []string, profiled bool) (*infer.Log, error) {
	slices.SortStableFunc(r.requests, func(a, b logged) int { return cmp.Compare(a.place, b.place) })
	rest := r.requests
	for place, loop := range r.loops {
		own := rest[:sort.Search(len(rest), func(i int) bool { return int(rest[i].place) > place })]
		if !profiled {
			loop.blame(own)
		}
		loop.backdate(own)
		rest = rest[len(own):]
	}
	log := new(infer.Log)
	for _, req := range r.requests {
		err := log.Add(infer.Request{Route: routes[req.task], Named: true, Process: strconv.Itoa(int(req.place)), Start: epoch.Add(req.start), Duration: req.took, Loop: req.loop, Measured: profiled, Steps: req.steps})
		if err != nil {
			return nil, err
		}
	}
	return log, nil
}
