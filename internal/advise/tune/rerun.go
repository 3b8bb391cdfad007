package tune

import (
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
)

// A Rerun is what it takes to make one of a result's runs again.
type Rerun struct {
	Label    string
	Scenario *scenario.Scenario
	Trace    *trace.Trace // nil if the scenario replays none
}

// Reruns are for Before and After, or for Before alone if After is the same run.
func (r *Result) Reruns() []Rerun {
	if r.oneRun() {
		return []Rerun{{asItIs, r.own, r.ownTrace}}
	}
	return []Rerun{{"before", r.own, r.ownTrace}, {r.afterTitle(), r.Tuned, r.trace}}
}
