package tune

import (
	"fmt"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/workload"
)

const (
	// enoughRequests of a task are expected in a run, so that hardly any seed has none.
	enoughRequests = 10
	// mostLengthened bounds a run that is lengthened for a rare task, in requests.
	mostLengthened = 200_000
)

// longEnough is s with generated traffic that goes on until its rare and periodic tasks have
// had their part of it: those with a target, and those that are heavy enough to spoil another's.
func longEnough(s *scenario.Scenario) *scenario.Scenario {
	final := s.Final()
	rate := rateOf(final)
	if s.Load.Trace != "" || s.Load.Arrivals == workload.Closed || rate == 0 {
		return s
	}
	var shares, seconds float64
	for _, task := range final.Tasks {
		if task.Period() == 0 {
			shares += task.Share
		}
	}
	for _, task := range final.Tasks {
		switch {
		case task.SLO == 0 && !task.IsHeavy():
		case task.Period() > 0:
			seconds = max(seconds, task.Period().Seconds())
		case task.Share > 0:
			seconds = max(seconds, enoughRequests*shares/task.Share/rate)
		}
	}
	seconds = min(seconds, mostLengthened/rate, scenario.MaxRun.Seconds())
	if needed := time.Duration(seconds) * time.Second; needed > s.Load.Duration {
		s = s.Clone()
		s.Load.Duration = needed
	}
	return s
}

// noteTraffic says how the runs' traffic differs from the user's, and takes back any claim
// about a target that had no requests.
func (t *tuner) noteTraffic(r *Result, asGiven *scenario.Scenario) {
	if t.s != asGiven {
		r.notes = append(r.notes, fmt.Sprintf("Each run lasts %s, not %s, so that the rarest task comes often enough to be tested.",
			format.Duration(t.s.Load.Duration), format.Duration(asGiven.Load.Duration)))
	}
	if t.Headroom > 1 {
		r.notes = append(r.notes, fmt.Sprintf("The search was at %g times the traffic.", t.Headroom))
	}
	for _, doubt := range append(runner.Doubts(r.Tuned.Final(), &r.After.Figures), t.s.Caveat) {
		if doubt != "" && !strings.Contains(r.Reason, doubt) {
			r.notes = append(r.notes, "Warning: "+doubt)
		}
	}
	for _, check := range r.After.SLO.Checks {
		if !check.Tested {
			r.Untested = append(r.Untested, check.ID)
		}
	}
	if r.Untested != nil && r.Replicas > 0 {
		r.Met, r.Replicas, r.Headroom = false, 0, nil
		r.Reason = sentence("no request came to test %s, and tune could not run for long enough to see one; the settings below meet the other targets", format.Or(r.Untested))
	}
}
