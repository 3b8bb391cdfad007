// Package verdict says whether one measured run is better than another.
//
// Requests that are close in time are not independent, so the unit of evidence is a whole
// part of a run, and a figure's interval comes from how much it varies from part to part.
package verdict

import (
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// A Run is the figures of all of it, and of each of its parts. With no parts, their spread is assumed.
type Run struct {
	Whole Part
	Parts []Part
}

// A Part is the figures of some stretch of time.
type Part struct {
	Tasks  map[string]Reading `json:"tasks"`
	Lag    stats.Millis       `json:"lag_p99_ms"`
	Memory uint64             `json:"rss_bytes"` // the most, or 0 if it is not known
}

// A Reading is one task's figures. Its CPU time and its calls are a mean request's.
type Reading struct {
	Requests int          `json:"requests"`
	Errors   int          `json:"errors"` // every outcome but completed
	P50      stats.Millis `json:"p50_ms"`
	P99      stats.Millis `json:"p99_ms"`
	CPU      stats.Millis `json:"cpu_ms"`
	Calls    float64      `json:"calls"`
}

// PartOf takes what it can from some figures.
func PartOf(f *stats.Figures) Part {
	p := Part{Tasks: map[string]Reading{}, Lag: f.Lag.P99}
	for name, g := range f.Tasks {
		r := Reading{Requests: g.Requests.Offered, Errors: g.Requests.Missed(), P50: g.Latency.P50, P99: g.Latency.P99, CPU: g.CPU}
		for _, call := range g.Calls {
			r.Calls += call.PerRequest
		}
		p.Tasks[name] = r
	}
	return p
}
