package infer

import (
	"math"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
)

// late reports whether r took clearly longer than its route can.
func (a *analysis) late(r *request) bool {
	floor := a.floor[r.route]
	return r.duration() > floor+max(brief, floor/5)
}

// nextRequests counts what came next after some requests that were on time.
type nextRequests struct{ all, late float64 }

func (f nextRequests) share() float64 { return f.late / max(f.all, 1) }
func (f nextRequests) plus(g nextRequests) nextRequests {
	return nextRequests{f.all + g.all, f.late + g.late}
}

// excess is how many standard errors more often the follower was late in f than
// in rest.
func (f nextRequests) excess(rest nextRequests) float64 {
	p := (f.late + rest.late) / (f.all + rest.all)
	if f.all == 0 || rest.all == 0 || p == 0 || p == 1 {
		return 0
	}
	return (f.share() - rest.share()) / math.Sqrt(p*(1-p)*(1/f.all+1/rest.all))
}

// judgeByOrder does without times. A request that holds the loop is followed in
// the log by those that it made late, whereas one that is late for reasons of its
// own may follow anything. The worst offender is found first, so that it neither
// hides a milder one nor lends its victims to a route that merely follows it.
func (a *analysis) judgeByOrder() {
	for {
		a.ruleOutByTime()
		after := a.nextRequests()
		route, others := a.offender(after)
		if route < 0 {
			return
		}
		a.tasks[route].decide(throughout, Inferred, "the next request in the log was late after %s of its requests, and after %s of other routes'",
			format.Percent(after[route].share()), format.Percent(others.share()))
	}
}

// ruleOutByTime settles the routes that there was no time for on the loop.
func (a *analysis) ruleOutByTime() {
	need := func(route int) float64 { return a.floor[route].Seconds() * float64(a.tasks[route].Requests) }
	room := a.loopTime() * 1.05 // a floor includes the network
	for i := range a.tasks {
		if a.blocks(i) {
			room -= need(i)
		}
	}
	for i := range a.tasks {
		if a.open(i) && need(i) > room {
			a.tasks[i].decide(never, Inferred, "its requests add up to more time than the loop had left")
		}
	}
}

// nextRequests counts only leaders with nothing in their way, as any other may be a
// fellow victim.
func (a *analysis) nextRequests() []nextRequests {
	after := make([]nextRequests, len(a.tasks))
	for loop := range a.loops() {
		behind := false
		for i := range len(loop) - 1 {
			r := &loop[i]
			// One that is a little late, after one that was not, may just have had more to do.
			alone := !a.late(r) || r.duration() < 2*a.floor[r.route] && (i == 0 || !a.late(&loop[i-1]))
			f := &after[r.route]
			if alone && !behind {
				f.all++
				if next := &loop[i+1]; a.late(next) && next.start() < r.end+time.Second { // or the two never met
					f.late++
				}
			}
			behind = a.blocks(int(r.route)) || behind && a.late(r)
		}
	}
	return after
}

// offender is the open route whose nextRequests are most clearly late, or -1, with
// the nextRequests of the routes that it was compared with.
func (a *analysis) offender(after []nextRequests) (route int, others nextRequests) {
	var free nextRequests
	for i, f := range after {
		if !a.blocks(i) {
			free = free.plus(f)
		}
	}
	route, most := -1, float64(significant)
	for i, f := range after {
		rest := nextRequests{free.all - f.all, free.late - f.late}
		// In a long log the faintest effect is significant, so it must be sizeable too.
		sizeable := f.late >= enough && f.share()-rest.share() >= min(rest.share(), 1-rest.share())/4
		if z := f.excess(rest); a.open(i) && sizeable && z > most {
			route, others, most = i, rest, z
		}
	}
	return route, others
}
