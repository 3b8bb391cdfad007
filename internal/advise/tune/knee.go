package tune

import (
	"cmp"
	"slices"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
)

func alike(a, b *report.Report) bool { return verdict.Alike(&a.Figures, &b.Figures) }

// compareRuns puts the better first.
func compareRuns(a, b *report.Report) int { return verdict.Order(&a.Figures, &b.Figures, true) }

// markKnee marks the first value that is nearly as good as the best, coming from the present
// one or, if that is as good already, from the worse end. A curve that is flat, or still
// falling where it ends, has no knee.
func markKnee(rows []Prediction, present int) {
	best := slices.MinFunc(rows, func(a, b Prediction) int { return compareRuns(a.Report, b.Report) }).Report
	good := func(p Prediction) bool { return verdict.NearlyAsGood(&p.Report.Figures, &best.Figures) }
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
