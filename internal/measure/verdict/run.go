// Package verdict says whether one run is better than another.
//
// Real requests that are close in time are not independent, so the unit of evidence is a whole
// part of a run, and a figure's interval comes from how much it varies from part to part.
package verdict

import (
	"math"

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

// OfRounds is a run whose parts were each a run of their own. Its figures are their means, the times' by ratio.
func OfRounds(parts []Part) Run {
	whole := Part{Tasks: map[string]Reading{}}
	for _, p := range parts {
		for task, r := range p.Tasks {
			sum := whole.Tasks[task]
			sum.Requests, sum.Errors = sum.Requests+r.Requests, sum.Errors+r.Errors
			sum.Calls += r.Calls * float64(r.Requests)
			whole.Tasks[task] = sum
		}
	}
	typical := func(of func(Part) float64) float64 {
		var logs []float64
		for _, p := range parts {
			if value := of(p); value > 0 {
				logs = append(logs, math.Log(value))
			}
		}
		if logs == nil {
			return 0
		}
		return math.Round(math.Exp(trimmedMean(logs).mean))
	}
	for task, sum := range whole.Tasks {
		sum.Calls /= float64(max(sum.Requests, 1))
		sum.P50 = stats.Millis(typical(func(p Part) float64 { return float64(p.Tasks[task].P50) }))
		sum.P99 = stats.Millis(typical(func(p Part) float64 { return float64(p.Tasks[task].P99) }))
		sum.CPU = stats.Millis(typical(func(p Part) float64 { return float64(p.Tasks[task].CPU) }))
		whole.Tasks[task] = sum
	}
	whole.Lag = stats.Millis(typical(func(p Part) float64 { return float64(p.Lag) }))
	whole.Memory = uint64(typical(func(p Part) float64 { return float64(p.Memory) }))
	return Run{whole, parts}
}
