package report

import (
	"fmt"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// A Range is how far a run's figures at p99 may be off, given how well its costs were measured.
type Range struct {
	Uncertainty float64           `json:"uncertainty"` // of the CPU times, as a share
	Lag         Bounds            `json:"lag_p99_ms"`
	Latency     Bounds            `json:"latency_p99_ms"`
	Tasks       map[string]Bounds `json:"tasks"` // each one's latency
	// Overloaded says that over 1% of requests miss with the higher costs, and not with the lower.
	Overloaded bool `json:"overloaded"`
	// Missing says that they do with both.
	Missing bool `json:"missing"`
}

// Bounds are the least and the most that a figure may be.
type Bounds [2]stats.Millis

// magnifies reports whether the bounds are much further apart than the costs that they come from.
func (b Bounds) magnifies(uncertainty float64) bool {
	const clearly, slack = 1.6, 5 * time.Millisecond
	return float64(b[1]) > clearly*float64(b[0])*(1+uncertainty)/(1-uncertainty)+float64(slack)
}

func (b Bounds) String() string {
	if b[0].String() == b[1].String() {
		return "about " + b[0].String()
	}
	return fmt.Sprintf("between %v and %v", b[0], b[1])
}

// IsWide reports whether the service is so near saturation that only the range can be trusted.
func (r *Range) IsWide() bool {
	return r != nil && (r.Overloaded || r.Latency.magnifies(r.Uncertainty) || r.Lag.magnifies(r.Uncertainty))
}

// Describe is a clause on the latency at p99.
func (r *Range) Describe() string {
	text := "latency p99 would be " + r.Latency.String()
	switch {
	case r.Missing:
		return "over 1% of requests would miss, and for the rest " + text
	case r.Overloaded:
		return text + ", and requests may begin to miss: that is too near saturation to say more"
	case r.IsWide():
		return text + ", and lag p99 " + r.Lag.String() + ": that is too near saturation to say more"
	}
	return text
}
