package infer

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
)

// firstAfter is the index of the first request to finish after t. It is quickest
// when that is near the end, as it nearly always is.
func firstAfter(loop []request, t time.Duration) int {
	from := len(loop)
	for step := 4; from > 0 && loop[from-1].end > t; step *= 4 {
		from = max(0, from-step)
	}
	return from + sort.Search(len(loop)-from, func(i int) bool { return loop[from+i].end > t })
}

// leastOverlapped is a low quantile of each route's durations, over the requests
// during which the fewest others finished. Even in a queue that only grows, the
// first few show what a request takes alone.
func (a *analysis) leastOverlapped() []time.Duration {
	const most = 63 // overlaps that are told apart
	overlaps := make([]uint8, 0, len(a.requests))
	byRoute := make([][most + 1]int, len(a.tasks))
	for loop := range a.loops() {
		for i, r := range loop {
			recent := loop[max(0, i-most):i]
			n := len(recent) - firstAfter(recent, r.start())
			overlaps = append(overlaps, uint8(n))
			byRoute[r.route][n]++
		}
	}
	allowed := make([]uint8, len(a.tasks))
	for route, counts := range byRoute {
		for have := counts[0]; have < min(enough, a.tasks[route].Requests); have += counts[allowed[route]] {
			allowed[route]++
		}
	}
	durations := make([][]micros, len(a.tasks))
	for i, r := range a.requests {
		if overlaps[i] <= allowed[r.route] {
			durations[r.route] = append(durations[r.route], r.took)
		}
	}
	return quantileOfEach(durations, 0.1)
}

// surroundings counts a route's requests by what went on around them.
type surroundings struct {
	abreast int // another finished at the same instant, and is logged first
	trailed int // none did, and a late one finished at the same instant but is logged next
	crossed int // another finished while it would have been working, were it all work
	kept    int // none did, and one was waiting for it
	// silences are how long no other had finished when each did.
	silences []micros
}

// judgeByOverlap rests on one fact: while a request holds the loop, no other can
// finish. Silence alone proves nothing, since perhaps no other was there, so it
// counts only if one shows that it was waiting. In a client's log that request
// finishes late; in a server's it starts late, having sat unseen in its socket.
func (a *analysis) judgeByOverlap() {
	for i, w := range a.surroundings() {
		t, work, silence := &a.tasks[i], a.work(uint32(i)), quantile(w.silences, 0.05)
		// Answers can swap places on their way to a client, so some may be abreast.
		allWork := w.kept >= max(w.abreast, 3*w.crossed) && beyondChance(w.kept, w.crossed, float64(reach)/float64(reach+work-blur))
		endsInWork := w.trailed >= 2*w.abreast && beyondChance(w.trailed, w.abreast, 0.5)
		switch {
		case t.Basis != "":
		case (allWork || endsInWork) && (silence >= work || work == brief):
			t.decide(throughout, Inferred, "others were kept waiting until it ended in %d of its %d requests, and finished while it ran in %d", w.kept, t.Requests, w.crossed)
		case (allWork || endsInWork) && silence > brief:
			t.decide(silence, Inferred, "others finished while it ran in %d of its %d requests, but seldom in the last %s, and were kept waiting until it ended in %d",
				w.crossed, t.Requests, format.Duration(silence), max(w.kept, w.trailed))
		case w.crossed+w.abreast >= max(enough, w.kept/2) || w.crossed > w.kept:
			t.decide(never, Inferred, "others finished while it ran in %d of its %d requests", w.crossed+w.abreast, t.Requests)
		}
	}
}

// beyondChance reports whether there are too many heads for a coin that gives
// them with the given chance.
func beyondChance(heads, tails int, chance float64) bool {
	n := float64(heads + tails)
	return heads >= enough && float64(heads)-n*chance >= significant*math.Sqrt(n*chance*(1-chance))
}

// work is the least that a route's request would hold the loop for, if it did
// nothing else.
func (a *analysis) work(route uint32) time.Duration { return max(a.floor[route]*3/4-blur/2, brief) }

func (a *analysis) surroundings() []surroundings {
	seen := make([]surroundings, len(a.tasks))
	for loop := range a.loops() {
		starts := make([]time.Duration, len(loop))
		for i := range loop {
			starts[i] = loop[i].start()
		}
		slices.Sort(starts)
		queues := !inLockstep(loop, starts)
		for i, r := range loop {
			w, silence := &seen[r.route], silenceBefore(loop, i)
			if r.duration() < brief {
				continue
			} else if silence <= blur {
				w.abreast++
				continue
			}
			w.silences = append(w.silences, toMicros(silence))
			delayed := i+1 < len(loop) && a.delayedBy(&r, &loop[i+1])
			if delayed && loop[i+1].end-r.end <= blur {
				w.trailed++
			}
			if silence < min(a.work(r.route), r.duration()) {
				w.crossed++
			} else if delayed || queues && startsAt(starts, r.end) {
				w.kept++
			}
		}
	}
	return seen
}

// silenceBefore is how much of a request's time had passed since another finished.
func silenceBefore(loop []request, i int) time.Duration {
	if i == 0 {
		return loop[0].duration()
	}
	return min(loop[i].duration(), loop[i].end-loop[i-1].end)
}

// reach is about how much time delayedBy and startsAt search between them, and so
// how often they find a request there by chance.
const reach = 4 * blur

// delayedBy reports whether next, the request to finish after r, looks to have
// been waiting for it: it was late, and ended either at once or after doing all
// its own work.
func (a *analysis) delayedBy(r, next *request) bool {
	floor, gap := a.floor[next.route], next.end-r.end
	if next.start()+blur > r.end || next.duration() < floor+blur {
		return false
	}
	return gap <= blur || (gap-floor).Abs() <= blur+floor/20
}

func startsAt(starts []time.Duration, t time.Duration) bool {
	i, _ := slices.BinarySearch(starts, t-blur/2)
	return i < len(starts) && starts[i] <= t+blur
}

// inLockstep reports whether nearly every request is followed at once by a new
// one. Clients that ask again when answered do that, whatever the routes.
func inLockstep(loop []request, starts []time.Duration) bool {
	followed := 0
	for _, r := range loop {
		if startsAt(starts, r.end) {
			followed++
		}
	}
	return 10*followed >= 9*(len(loop)-1)
}
