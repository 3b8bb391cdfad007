package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
)

// findWorkInPieces looks for a task that yields often enough to block nobody, and still makes the others
// wait, since they wait for one of its pieces at every await.
func (q *inquiry) findWorkInPieces() {
	const leastShare = 0.4 // of the others' latency
	if q.loopUse() >= busyLoop {
		return
	}
	var known time.Duration // the waiting for the loop that has a known cause
	for _, t := range q.Tasks {
		known += t.Delays[engine.QueueLoop]
	}
	for _, t := range q.Tasks {
		caused := scaled(q.total(engine.PartLoop), ratio(t.Delays[engine.QueueLoop], known)) - t.Parts[engine.PartLoop]
		each, least := caused/time.Duration(max(q.Requests()-t.Units, 1)), t.leastHarm()
		hasFinding := slices.ContainsFunc(q.findings, func(f *finding) bool { return f.doer == t || slices.Index(f.Tasks, t.Name) == 0 })
		if least > 0 && each >= least && ratio(caused, q.latency()-t.latency()) >= leastShare && !hasFinding {
			q.addPieces(t, about("chunks-too-large", each, least), caused, each)
		}
	}
}

// leastHarm is how long a task's pieces must make the mean request wait, to be a cause. It is 0 if its work is not in pieces.
// A rare request that works for long adds little to the mean, and much to the others' tail.
func (t *Task) leastHarm() time.Duration {
	switch work := t.Loop / time.Duration(max(t.Units, 1)); {
	case t.Name == UnknownRoute || !t.Background && work <= LongHold:
		return 0
	case !t.Background && work >= SlowUnit:
		return time.Millisecond
	}
	return 5 * time.Millisecond
}

func (q *inquiry) addPieces(t *Task, a report.Advice, cost, each time.Duration) {
	f := q.add(&finding{Advice: a, cost: cost})
	f.Tasks = []string{t.Name}
	f.Cause = f.blameLeaver(t)[0] + " works in pieces"
	f.Headline = fmt.Sprintf("Requests wait %s for the pieces of %s", format.Duration(each), f.Tasks[0])
	if parsed := t.mostParsed(); parsed != nil {
		f.blameReply(parsed)
	} else {
		f.Function, _ = hottest(t.Code, scaled(t.Code.Total(), leading))
		f.Cause += in(f.Function) + "."
		f.Cure, f.vary = "Make the pieces shorter, or move that work to a worker thread.", anotherFolder
	}
	f.Cause += " No piece is long, but other requests wait for one at every await, and for " + format.Duration(each) + " on average."
}
