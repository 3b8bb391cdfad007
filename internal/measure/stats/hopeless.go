package stats

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// SampleCounts say how many lag samples and requests a run has.
type SampleCounts struct {
	Lag, Requests int
	ByTask        []int
}

// IsHopeless reports whether a run in progress will miss a target, however well it goes on.
// most is an upper bound on the counts that the whole run will have.
func (c *Collector) IsHopeless(targets Targets, most *SampleCounts) bool {
	fails := func(limit time.Duration, s series, missed, most int) bool {
		return limit > 0 && TooMany(missed+s.since(0).countOver(limit), most)
	}
	for i, task := range targets.Tasks {
		if g := &c.groups[engine.Priorities+i]; fails(task.Latency, g.latency, g.counts().Missed(), most.ByTask[i]) {
			return true
		}
	}
	return fails(targets.Lag, c.lag, 0, most.Lag) || fails(targets.Latency, c.all.latency, c.all.counts().Missed(), most.Requests)
}
