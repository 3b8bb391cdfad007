package infer

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
)

// surelyStalls is the shortest hold that a watched loop cannot miss.
const surelyStalls = 2 * engine.LagInterval

// routeTotals are what some requests of one route add up to.
type routeTotals struct {
	requests, holders int64 // a holder had the loop for more than a brief time
	loop, took        int64 // in microseconds
	longest           int64 // of one request's times on the loop
}

func (u *routeTotals) add(r *request) {
	u.requests, u.loop, u.took = u.requests+1, u.loop+int64(r.loop), u.took+int64(r.took)
	u.longest = max(u.longest, int64(r.loop))
	if r.loop.duration() > brief {
		u.holders++
	}
}

func (u *routeTotals) mean(sum int64) time.Duration { return micros(sum / u.requests).duration() }

// mostlyWork reports whether the route spends more time on the loop than off it.
func (u *routeTotals) mostlyWork() bool { return 2*u.loop >= u.took }

// usualLoop is the mean time on the loop without the longest, since a route's
// first request also loads and compiles its code.
func (u *routeTotals) usualLoop() time.Duration {
	if u.requests == 1 {
		return u.mean(u.loop)
	}
	return micros((u.loop - u.longest) / (u.requests - 1)).duration()
}

// useMeasurements settles the routes whose time on the loop is known, and gives
// their unmeasured requests the mean of the rest.
func (a *analysis) useMeasurements() {
	totals := make([]routeTotals, len(a.tasks))
	for i := range a.requests {
		if r := &a.requests[i]; r.measured {
			totals[r.route].add(r)
		}
	}
	for i := range a.requests {
		r := &a.requests[i]
		if u := &totals[r.route]; u.requests > 0 && !r.measured {
			r.loop = min(toMicros(u.mean(u.loop)), r.took)
		}
	}
	for i, u := range totals {
		t := &a.tasks[i]
		if u.requests == 0 || t.Basis != "" {
			continue
		}
		// A route that mostly waits is in the way if it is long or often on the loop.
		often := float64(u.loop)/1e6 >= a.loopTime()/10
		holds := never
		if usual := u.usualLoop(); u.mostlyWork() || usual >= engine.LagInterval || usual >= brief && often {
			holds = throughout
		}
		t.timed = true
		t.decide(holds, Measured, "over %s it spent a mean of %s on the loop, out of %s",
			format.Count(int(u.requests), "request"), format.Duration(u.mean(u.loop)), format.Duration(u.mean(u.took)))
	}
}

// useStalls settles the routes of a watched process that stalled its loop, and
// those that took so long that they would have, had they held it.
func (a *analysis) useStalls() {
	totals := make([]routeTotals, len(a.tasks))
	for i := range a.requests {
		totals[a.requests[i].route].add(&a.requests[i])
	}
	for i, u := range totals {
		// Any request can be next to a stall by chance, but not so many of them.
		recurs := u.holders >= max(min(enough, u.requests), u.requests/10)
		switch t := &a.tasks[i]; {
		case t.Basis != "":
		case u.holders > 0 && (u.mostlyWork() || recurs):
			t.timed = true
			t.decide(throughout, Inferred, "the loop stalled in %d of its %s, for a mean of %s out of %s",
				u.holders, format.Count(t.Requests, "request"), format.Duration(u.mean(u.loop)), format.Duration(u.mean(u.took)))
		case a.floor[i] >= surelyStalls:
			t.decide(never, Inferred, "%d of its %s caused no stall", u.requests-u.holders, format.Count(t.Requests, "request"))
		}
	}
	for i := range a.requests {
		r := &a.requests[i]
		if t := &a.tasks[r.route]; t.timed && t.Basis == Inferred && r.loop == 0 && r.duration() < surelyStalls {
			r.loop = r.took // too quick to have shown, so taken to be like the rest
		}
	}
}
