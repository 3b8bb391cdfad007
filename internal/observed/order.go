package observed

import (
	"math"
	"time"

	"github.com/tuneloop/tuneloop/internal/show"
)

// late reports whether r took clearly longer than its route can.
func (a *analysis) late(r *request) bool {
	floor := a.floor[r.route]
	return r.duration() > floor+max(brief, floor/5)
}

// followers counts what came next after some requests that were on time.
type followers struct{ all, late float64 }

func (f followers) share() float64 { return f.late / max(f.all, 1) }

// excess is how many standard errors more often the follower was late in f than
// in rest.
func (f followers) excess(rest followers) float64 {
	p := (f.late + rest.late) / (f.all + rest.all)
	if f.all == 0 || rest.all == 0 || p == 0 || p == 1 {
		return 0
	}
	return (f.share() - rest.share()) / math.Sqrt(p*(1-p)*(1/f.all+1/rest.all))
}

// judgeByOrder does without times. A request that holds the loop is followed in
// the log by those that it made late, whereas one that is late for reasons of its
// own may follow anything. Only leaders that were on time count, as a late one
// may be a fellow victim.
func (a *analysis) judgeByOrder() {
	after := make([]followers, len(a.tasks))
	var rest followers // after the routes that are not known to hold the loop
	for loop := range a.loops() {
		for i := range len(loop) - 1 {
			if f := &after[loop[i].route]; !a.late(&loop[i]) {
				f.all++
				if a.late(&loop[i+1]) {
					f.late++
				}
			}
		}
	}
	for i, f := range after {
		if !a.tasks[i].holds {
			rest = followers{rest.all + f.all, rest.late + f.late}
		}
	}

	// The worst offender goes first, so that it does not hide a milder one.
	const significant = 3 // standard errors
	var worst followers
	for {
		route, most := -1, float64(significant)
		for i, f := range after {
			others := followers{rest.all - f.all, rest.late - f.late}
			// In a long log the faintest effect is significant, so it must be sizeable too.
			sizeable := f.late >= enough && f.share()-others.share() >= min(others.share(), 1-others.share())/4
			if z := f.excess(others); a.open(i) && sizeable && z > most {
				route, most = i, z
			}
		}
		if route < 0 {
			break
		}
		f := after[route]
		rest, worst = followers{rest.all - f.all, rest.late - f.late}, followers{worst.all + f.all, worst.late + f.late}
		a.tasks[route].decide(true, Inferred, "the next request in the log was late after %s of its requests, and after %s of other routes'",
			show.Percent(f.share()), show.Percent(rest.share()))
	}

	for i, f := range after {
		switch t := &a.tasks[i]; {
		case !a.open(i):
		case a.overfills(i):
			t.decide(false, Inferred, "its requests add up to more time than one loop had")
		case worst.excess(f) > significant:
			t.decide(false, Inferred, "the next request in the log was late after only %s of its requests, and after %s of those that hold the loop",
				show.Percent(f.share()), show.Percent(worst.share()))
		}
	}
}

// overfills reports whether a route would need more time than there was, were it
// to hold the loop.
func (a *analysis) overfills(route int) bool {
	var had float64
	for loop := range a.loops() {
		had += float64(loop[len(loop)-1].end - loop[0].start() + time.Second)
	}
	return float64(a.floor[route])*float64(a.tasks[route].Requests) > had
}
