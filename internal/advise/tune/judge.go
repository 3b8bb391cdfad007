package tune

import (
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/advise/cure"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/demand"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// A judgement is how one run went.
type judgement struct {
	faults []string // none if it passed
	// badness says how far from passing it was, which gives a search its slope.
	badness    float64
	goals      []cure.Goal    // that the scenario states
	overloaded []engine.Queue // that have more work than they can do
}

func (r judgement) passes() bool { return r.faults == nil }

func (r *judgement) fault(badness float64, text string, args ...any) {
	r.faults, r.badness = append(r.faults, fmt.Sprintf(text, args...)), r.badness+badness
}

// backlogCounts is how many times a run's backlog is counted.
const backlogCounts = 20

// judgeWith runs s, whose traffic is already multiplied, into a collector. It passes if it misses
// no target, and could keep that up for ever.
func (l *lab) judgeWith(s *scenario.Scenario, ld load, totals *stats.Collector, length runLength) (judgement, *runner.Runner) {
	stopped := judgement{faults: []string{"stopped"}, badness: 1}
	if l.Err() != nil {
		return stopped, nil
	}
	defer l.count()
	r, err := runner.Start(s, runner.Options{Clock: runner.Virtual, Trace: ld.trace, Totals: totals})
	if err != nil {
		l.Fail(err)
		return stopped, nil
	}
	var most *stats.SampleCounts
	if length == untilHopeless {
		most = l.mostSamples(s, ld, r.Until())
	}
	var backlog [backlogCounts]int
	hopeless := false
	for i := 0; i < backlogCounts && !hopeless; i++ {
		r.Advance(l.Context, r.Until()/backlogCounts*time.Duration(i+1))
		r.Inspect(func(snap engine.Snapshot) { backlog[i] = snap.Waiting() + snap.Chunked.Running + snap.Spawned })
		hopeless = most != nil && totals.IsHopeless(l.targets, most)
	}
	if !hopeless {
		r.Advance(l.Context, engine.Never)
	}
	if err := r.Stop(); err != nil {
		l.Fail(err)
	}
	if hopeless {
		return judgement{faults: []string{"it missed too often"}, badness: 1}, r
	}

	s = r.Scenario()
	figures := totals.Verdict(l.targets)
	result := judgement{goals: cure.Stated(s, figures.SLO)}
	result.checkGoals(s, &figures)
	if ld.hasRate(s) {
		result.checkDemand(s, demand.Of(s, figures.Tasks, r.Until()))
		if growing(backlog[:]) {
			result.fault(1, "the queue is still growing at the end")
		}
	}
	return result, r
}

func (r *judgement) checkGoals(s *scenario.Scenario, f *stats.Figures) {
	for _, goal := range r.goals {
		if goal.Missed() {
			r.fault(goal.Excess(), "%v", goal.Check)
		}
	}
	// Turning work away is no cure for lag. It may be one for another task's latency,
	// but only if it is done on purpose.
	dropped := f.Requests.Missed() - f.Requests.Failed
	if slices.ContainsFunc(r.goals, func(g cure.Goal) bool { return g.Task != "" }) {
		for _, task := range s.Tasks {
			dropped -= f.Tasks[task.Name].Shed
		}
	}
	if stats.TooMany(dropped, f.Requests.Offered) && r.passes() {
		share := float64(dropped) / float64(f.Requests.Offered)
		r.fault(share, "%s of requests are turned away or unfinished", format.Percent(share))
	}
}

// checkDemand counts the requests that were refused too, so refusing cures only a peak.
func (r *judgement) checkDemand(s *scenario.Scenario, d demand.Demand) {
	if reason := d.Excess(s); reason != "" {
		r.fault(d.Cores()/s.Capacity(), "%s", reason)
	}
	for _, place := range d.Places(s) {
		if place.Need > place.Have {
			r.fault(place.Need/place.Have, "the traffic needs %s %s, and has %s", format.Number(place.Need), place.Name, format.Number(place.Have))
			r.overloaded = append(r.overloaded, place.Queue)
		}
	}
}

// growing tells a backlog that is on its way up from one that comes and goes:
// all through the last quarter it was well above anything in the first half.
func growing(backlog []int) bool {
	const noise = 3
	n := len(backlog)
	return slices.Min(backlog[n*3/4:]) > slices.Max(backlog[:n/2])+noise
}
