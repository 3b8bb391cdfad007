package tune

import (
	"fmt"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/workload"
)

const (
	// trialEffort is how much of a long trace each trial replays, in requests or
	// their equal in time.
	trialEffort = 20_000
	// Simulating perRequest of a gap costs about what a request does. Past
	// longestGap the virtual clock leaps.
	perRequest, longestGap = 100 * time.Millisecond, 4 * time.Second
)

// A Stretch is the busiest part of a long trace, which the search replayed in its
// place.
type Stretch struct {
	From     stats.Millis `json:"from_ms"`
	Length   stats.Millis `json:"length_ms"`
	Requests int          `json:"requests"`
	Of       int          `json:"of"`
	// Met is whether one process meets the SLO within the stretch. Result.Met is
	// for the whole trace.
	Met bool `json:"met"`
}

func (s *Stretch) String() string {
	return fmt.Sprintf("the trace's busiest stretch (%d of %d requests, for %v from %v in)", s.Requests, s.Of, s.Length, s.From)
}

// byStretch searches on the busiest stretch of a long trace, and on a longer one
// each time that the whole refutes the answer. It returns nil if that leaves only
// the whole to search on.
func (t *tuner) byStretch() *Result {
	whole := t.traffic
	if whole.full.trace == nil || len(t.s.Steps) > 0 { // a step belongs to an instant of the whole
		return nil
	}
	for n := affordable(whole.full.trace); 2*n < whole.full.trace.Len && t.Err() == nil; n *= 4 {
		part, from := whole.full.trace.Busiest(n, t.work)
		if part == nil {
			break
		}
		stretch := &Stretch{From: stats.Millis(from), Length: stats.Millis(part.End), Requests: n, Of: whole.full.trace.Len}
		t.take(part)
		if t.Err() != nil {
			break
		}
		if r := t.onStretch(stretch, whole); r != nil {
			return r
		}
	}
	t.traffic = whole
	return nil
}

// onStretch returns nil if the stretch proves to be unlike the whole.
func (t *tuner) onStretch(stretch *Stretch, whole traffic) *Result {
	if t.floor.tooSlow() != "" && whole.floor.tooSlow() == "" {
		return nil
	}
	best := t.attempt()
	stretch.Met = best.passed
	var after *report.Report
	holds := func(p point) bool {
		after = t.reportIfPassing(p.Scenario, whole.full)
		return after != nil
	}
	var r *Result
	switch {
	case best.passed && !holds(best.point):
		return nil
	case best.passed:
		r = t.conclude(&best)
	case whole.seen.SLO.Met && holds(best.search.own):
		best.point, best.passed = best.search.own, true
	case best.changes != nil && holds(best.point):
		best.passed = true
	default:
		r = t.conclude(&best)
	}
	if r == nil { // only the rest of the trace makes up for the stretch
		r = &Result{Met: true, Replicas: t.s.Cluster.Processes, Only: t.Only, own: t.s}
	}
	r.Stretch = stretch
	if r.Met {
		r.Before, r.After, r.ownTrace, best.load = whole.seen, after, whole.full.trace, whole.full
		r.doubt = ""
		if stretch.Met && whole.seen.SLO.Met && !best.passes(best.search.own) {
			r.doubt = "not in its busiest stretch: " + best.whyNot(best.search.own)
		}
	}
	r.describe(best)
	return r
}

// affordable is how many of a trace's requests a trial has time for.
func affordable(t *trace.Trace) int {
	var effort float64
	var last time.Duration
	for row, err := range t.Rows() {
		if err != nil { // the next run meets it too
			return t.Len
		}
		effort += 1 + float64(min(row.At-last, longestGap))/float64(perRequest)
		last = row.At
	}
	return max(1, int(float64(t.Len)*trialEffort/max(effort, 1)))
}

// work is how long a request holds the loop or a thread.
func (t *tuner) work(row workload.Row) time.Duration {
	task := &t.s.Tasks[row.Task]
	var cpu, held time.Duration // held is a wait that takes up a thread or a slot
	for work := range task.Work() {
		_, meanCPU, wait := work.Mean()
		cpu += meanCPU
		if row.HasWait && len(task.Stages) == 0 {
			wait = row.Wait
		}
		if work.WaitIsCPU || work.Use != "" || work.Run == engine.Pool || work.Run == engine.Spawn || work.Run == engine.Threadpool {
			held += wait
		}
	}
	if row.Calls != nil {
		cpu, _ = row.Calls.Total()
	} else if row.HasCPU {
		cpu = row.CPU
	}
	return cpu + held + t.s.Costs.Request.Warm
}

// stretchRemark says which figures are of the stretch, and which of the whole.
func (r *Result) stretchRemark() string {
	switch {
	case r.Stretch.Met:
		return fmt.Sprintf("The search and the headroom are for %v. The answer was then confirmed on the whole trace, which the table shows.", r.Stretch)
	case r.Met:
		return fmt.Sprintf("No settings tried meet the SLO within %v. The table shows the whole trace, whose quieter times make up for it.", r.Stretch)
	}
	return fmt.Sprintf("The search and the table are for %v. Your own settings and the nearest found fail on the whole trace too.", r.Stretch)
}

// idleRemark warns of a lag p99 that is met only because the loop is mostly idle.
func (r *Result) idleRemark() string {
	limit, lag := r.Tuned.Final().SLO.LagP99, r.After.Lag
	if !r.Met || r.trace == nil || limit == 0 || lag.Max.Duration() <= limit || r.After.LoopUtilization >= 0.01 || r.Stretch != nil && r.Stretch.Met {
		return ""
	}
	return fmt.Sprintf("The loop is idle for over 99%% of this trace, so lag p99 cannot see that lag reaches %v, past the limit of %s. Set slo.latency_p99 or a task's slo_p99, or import only a busy part of the log.", lag.Max, format.Duration(limit))
}
