package tune

import (
	"math"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// A runLength says whether a run may be dropped before its end.
type runLength bool

const (
	// toTheEnd runs go to their end, since a search needs to know how badly they fail.
	toTheEnd runLength = false
	// untilHopeless runs are dropped once they have missed too often to pass.
	untilHopeless runLength = true
)

// mostSamples is an upper bound on the counts of a whole run of s, whose arrivals stop at until.
// It goes by the run of the user's own settings. It is nil where that run is no guide: if clients
// wait for their answers, if steps may add processes, or if a deadlock cut it short.
func (l *lab) mostSamples(s *scenario.Scenario, ld load, until time.Duration) *stats.SampleCounts {
	if !ld.hasRate(s) || len(s.Steps) > 0 || l.seen.Deadlock != "" {
		return nil
	}
	most := func(seen stats.Counts) int {
		n := float64(seen.Offered + s.Load.BurstSize)
		return int(max(ld.factor, 1) * (n + 10*math.Sqrt(n) + 50)) // seven deviations above another seed's count
	}
	samples := &stats.SampleCounts{
		Lag:      int((until+s.Load.Drain)/engine.LagInterval+1) * s.Cluster.Processes,
		Requests: most(l.seen.Requests),
	}
	for _, task := range s.Tasks {
		samples.ByTask = append(samples.ByTask, most(l.seen.Tasks[task.Name].Requests))
	}
	return samples
}
