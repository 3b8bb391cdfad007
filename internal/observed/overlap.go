package observed

import (
	"slices"
	"sort"
	"time"
)

// firstAfter is the index of the first request to finish after t.
func firstAfter(loop []request, t time.Duration) int {
	return sort.Search(len(loop), func(i int) bool { return loop[i].end > t })
}

// leastOverlapped is a low quantile of each route's durations, over the requests
// during which the fewest others finished. Even in a queue that only grows, the
// first few show what a request takes alone.
func (a *analysis) leastOverlapped() []time.Duration {
	const most = 63 // overlaps that are told apart
	overlaps := make([]uint8, 0, len(a.requests))
	tally := make([][most + 1]int, len(a.tasks))
	for loop := range a.loops() {
		for i, r := range loop {
			recent := loop[max(0, i-most):i]
			n := len(recent) - firstAfter(recent, r.start())
			overlaps = append(overlaps, uint8(n))
			tally[r.route][n]++
		}
	}
	allowed := make([]uint8, len(a.tasks))
	for route, counts := range tally {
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

// witnesses counts a route's requests by what went on around them.
type witnesses struct {
	crossed int // another finished while it would have been computing
	delayed int // none did, and one that was overdue finished right behind it
	queued  int // none did, and another started the moment it ended
}

// judgeByOverlap rests on one fact: while a request holds the loop, no other can
// finish. Silence alone proves nothing, since perhaps no other was there, so it
// counts only if one shows that it was waiting. In a client's log that request
// finishes late; in a server's it starts late, having sat unseen in its socket.
func (a *analysis) judgeByOverlap() {
	seen := make([]witnesses, len(a.tasks))
	for loop := range a.loops() {
		starts := make([]time.Duration, len(loop))
		for i := range loop {
			starts[i] = loop[i].start()
		}
		slices.Sort(starts)
		queues := !inLockstep(loop)
		for i, r := range loop {
			switch w := &seen[r.route]; {
			case !a.open(int(r.route)):
			case i > 0 && r.end-loop[i-1].end < a.floor[r.route]*3/4-blur/2:
				w.crossed++
			case i+1 < len(loop) && a.delayedBy(&r, &loop[i+1]):
				w.delayed++
			case queues && startsAt(starts, r.end):
				w.queued++
			}
		}
	}
	for i, w := range seen {
		// Answers can swap places on their way to a client, so a few may cross.
		switch t, kept := &a.tasks[i], w.delayed+w.queued; {
		case kept >= enough && kept >= 3*w.crossed:
			t.decide(true, Inferred, "others were kept waiting until it ended in %d of its %d requests, and finished while it ran in %d", kept, t.Requests, w.crossed)
		case w.crossed >= min(enough, t.Requests) || w.crossed > kept:
			t.decide(false, Inferred, "others finished while it ran in %d of its %d requests", w.crossed, t.Requests)
		}
	}
}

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

// inLockstep reports whether nearly every request starts as the last one ends.
// One client that asks again when it is answered does that, whatever the routes.
func inLockstep(loop []request) bool {
	follows := 0
	for i := 1; i < len(loop); i++ {
		if (loop[i].start() - loop[i-1].end).Abs() <= blur {
			follows++
		}
	}
	return 10*follows >= 9*(len(loop)-1)
}
