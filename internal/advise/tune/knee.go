package tune

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// sameMisses is the largest difference between two shares of requests that counts as none.
const sameMisses = 0.005

// alike reports whether nobody would choose between two runs by their overall figures.
func alike(a, b *report.Report) bool {
	near := func(a, b stats.Millis) bool {
		return max(a, b)-min(a, b) <= max(min(a, b)/10, stats.Millis(time.Millisecond))
	}
	return near(a.Lag.P99, b.Lag.P99) && near(a.Latency.P99, b.Latency.P99) && targetsMissed(a) == targetsMissed(b) &&
		math.Abs(a.Requests.MissRate()-b.Requests.MissRate()) <= sameMisses
}

func targetsMissed(r *report.Report) (n int) {
	for _, check := range r.SLO.Checks {
		if check.Missed() {
			n++
		}
	}
	return n
}

// slowness weighs a halving of lag like a halving of latency, until lag is too short to matter.
func slowness(r *report.Report) float64 {
	return float64(max(r.Lag.P99.Duration(), stats.FairLag)) * float64(r.Latency.P99)
}

// compareRuns puts the better first. Misses count before anything else, so that shedding
// load never looks like a win.
func compareRuns(a, b *report.Report) int {
	misses := func(r *report.Report) int { return int(r.Requests.MissRate() / (2 * sameMisses)) }
	return cmp.Or(cmp.Compare(misses(a), misses(b)), cmp.Compare(targetsMissed(a), targetsMissed(b)), cmp.Compare(slowness(a), slowness(b)))
}

// markKnee marks the first value that is nearly as good as the best, coming from the present
// one or, if that is as good already, from the worse end. A curve that is flat, or still
// falling where it ends, has no knee.
func markKnee(rows []Prediction, present int) {
	const nearly = 1.3
	best := slices.MinFunc(rows, func(a, b Prediction) int { return compareRuns(a.Report, b.Report) }).Report
	good := func(p Prediction) bool {
		r := p.Report
		return r.Requests.MissRate() <= best.Requests.MissRate()+sameMisses && targetsMissed(r) <= targetsMissed(best) && slowness(r) <= nearly*slowness(best)
	}
	from, last := present, len(rows)-1
	if good(rows[from]) {
		from = 0
		if compareRuns(rows[last].Report, rows[0].Report) > 0 {
			from = last
		}
	}
	if good(rows[from]) {
		return
	}
	direction := cmp.Compare(slices.IndexFunc(rows, func(p Prediction) bool { return p.Report == best }), from)
	at := from
	for !good(rows[at]) {
		at += direction
	}
	knee := &rows[at]
	switch {
	case len(knee.Values) == 1 && (at == 0 || at == last):
	case direction > 0:
		knee.Knee = knee.Values[0]
	default:
		knee.Knee = knee.Values[len(knee.Values)-1]
	}
}
