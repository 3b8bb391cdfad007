package account

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// A requestLog keeps the latest of each, up to so many. Together they are under 50 MB, and
// making a model of them takes under a second.
const (
	maxLogged  = 100_000
	maxSteps   = 400_000
	maxPauses  = 100_000
	maxSpells  = 200_000
	maxAdopted = 20_000
	maxTurns   = 1000
	maxBeats   = 360_000 // an hour of one process
)

// epoch is when a requestLog begins.
var epoch = time.Unix(0, 0)

// A requestLog is the requests to save as a trace, of one service after another.
type requestLog struct {
	requests []logged // with any background work, as they ended
	answered int      // how many of those are requests
	steps    int      // how many they have
	pauses   []timeline.Pause
	spells   []placedSpell
	adopted  []adoptedHold
	turns    []infer.Turn
	earlier  *infer.Profile // of the processes before these
	beats    []period       // from when each was due until it ran
	elapsed  time.Duration  // is added to the service's times
	// forgotten is the latest instant of a request, a pause or a spell that was not kept, or 0.
	forgotten    time.Duration
	sinceRequest int  // how much background work has come
	hasFirst     bool // a copy begins with the first request that there was
}

type logged struct {
	scaledSteps
	start, took    time.Duration
	unread         time.Duration // the part of took in which it lay in its socket
	task           int
	place, serving int32          // its process's index, and how many were serving
	cause          timeline.Cause // of background work
	inSpell        bool           // likewise

	missed, newConnection bool
	isLent                bool // its steps are those of another
	wasDropped            bool // it was followed for a part of its time
	cutShort              bool // it did not do all the work that it would have
}

func (r logged) isBackground() bool { return r.task == background }

func (r logged) period() period { return period{r.start, r.start + r.took} }

// served is the period in which the loop can have worked for it.
func (r logged) served() period { return period{r.start + r.unread, r.start + r.took} }

type period struct{ from, to time.Duration }

func (r *requestLog) add(req logged) {
	r.sinceRequest++
	if !req.isBackground() {
		r.sinceRequest = 0
	} else if r.sinceRequest > maxLogged/10 {
		return // or a long wait for more traffic would crowd out all that there was
	}
	req.start += r.elapsed
	r.requests = append(r.requests, req)
	r.count(req, +1)
	for len(r.requests) > maxLogged || r.steps > maxSteps {
		r.count(r.requests[0], -1)
		r.forgotten, r.requests[0] = max(r.forgotten, r.requests[0].start), logged{}
		r.requests = r.requests[1:]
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

func (r *requestLog) addSpell(s placedSpell) {
	s.From, s.To = s.From+r.elapsed, s.To+r.elapsed
	r.spells = append(r.spells, s)
	if len(r.spells) > maxSpells {
		r.forgotten, r.spells = max(r.forgotten, r.spells[0].To), r.spells[1:]
	}
}

func (r *requestLog) addHold(h adoptedHold) {
	h.From, h.To = h.From+r.elapsed, h.To+r.elapsed
	r.adopted = keepLast(append(r.adopted, h), maxAdopted)
}

func (r *requestLog) addTurn(at time.Duration, values scenario.Values) {
	r.turns = keepLast(append(r.turns, infer.Turn{At: epoch.Add(r.elapsed + at), Values: values}), maxTurns)
}

func (r *requestLog) addBeat(beat period) {
	r.beats = keepLast(append(r.beats, period{r.elapsed + beat.from, r.elapsed + beat.to}), maxBeats)
}

// carryOn readies r for the next service, whose times it shifts by that much.
func (r *requestLog) carryOn(shift time.Duration, earlier *infer.Profile) {
	r.elapsed, r.earlier = r.elapsed+shift, earlier
}

// processes is how many were serving for the most requests.
func (r *requestLog) processes() int {
	var servedBy [MaxPeers + 1]int
	for _, req := range r.requests {
		if !req.isBackground() {
			servedBy[min(req.serving, MaxPeers)]++
		}
	}
	return max(1, slices.Index(servedBy[:], slices.Max(servedBy[:])))
}

// clone is a copy of all that is kept whole.
func (r *requestLog) clone() *requestLog { return r.part(r.requests, -engine.Never) }

// Predictions replay the latest traffic, up to this much of it.
const (
	predictedSpan  = time.Minute
	predictedSteps = 40_000
)

// latest is a clone with only the traffic that predictions replay.
func (r *requestLog) latest() *requestLog {
	first, from, left := len(r.requests), -engine.Never, predictedSteps
	for ; first > 0 && left > 0; first-- {
		if req := r.requests[first-1]; !req.isBackground() {
			from, left = max(from, req.start-predictedSpan), left-max(len(req.steps), 2)
		}
	}
	return r.part(r.requests[first:], from)
}

// part is a copy of r with only those of some requests that began at from or later.
func (r *requestLog) part(requests []logged, from time.Duration) *requestLog {
	if r.forgotten > 0 {
		from = max(from, r.forgotten)
	}
	part := *r // its other lists are only appended to
	part.requests = slices.DeleteFunc(slices.Clone(requests), func(req logged) bool { return req.start < from })
	part.answered, part.steps = 0, 0
	for _, req := range part.requests {
		part.count(req, +1)
	}
	part.hasFirst = r.forgotten == 0 && part.answered == r.answered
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

// traffic is from the start of the first request to the end of the last.
func (r *requestLog) traffic() period {
	traffic := period{engine.Never, 0}
	for _, req := range r.requests {
		if !req.isBackground() {
			traffic = period{min(traffic.from, req.start), max(traffic.to, req.start+req.took)}
		}
	}
	return traffic
}
