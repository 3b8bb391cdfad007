package infer

import "time"

// routeTotals are what some requests of one route add up to.
type routeTotals struct {
	requests   int64
	loop, took int64 // in microseconds
	longest    int64 // of one request's times on the loop
}

func (u *routeTotals) add(r *request) {
	u.requests, u.loop, u.took = u.requests+1, u.loop+int64(r.loop), u.took+int64(r.took)
	u.longest = max(u.longest, int64(r.loop))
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
