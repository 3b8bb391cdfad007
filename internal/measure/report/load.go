package report

import (
	"fmt"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// Load is what the client of --load saw.
type Load struct {
	Sent
	Tasks    map[string]Sent `json:"tasks"`
	Doubts   []string        `json:"-"` // the report's notes have them too
	Kinds    []RequestKind   `json:"-"` // in the order of the file
	Capacity *Capacity       `json:"capacity,omitempty"`
}

// Sent is some of its requests. Latency runs from when each was due.
type Sent struct {
	Requests stats.Counts `json:"requests"`
	Latency  stats.Dist   `json:"latency_ms"`
}

// A RequestKind is how one of the file's requests was answered.
type RequestKind struct {
	Route    string
	Requests stats.Counts
	Statuses map[int]int // of those that completed with one from 300 up
}

// Capacity is what a climb found, in requests a second.
type Capacity struct {
	Rate      float64 `json:"rate"`      // the highest that kept within the limit, or 0
	Broke     float64 `json:"broke_at"`  // the lowest that did not, or 0
	Predicted float64 `json:"predicted"` // by the model beforehand, or 0
	Limit     string  `json:"limit"`
}

func (c *Capacity) String() string {
	text := fmt.Sprintf("It keeps within %s at %s requests a second, but not at %s.", c.Limit, format.Number(c.Rate), format.Number(c.Broke))
	if c.Rate == 0 {
		text = fmt.Sprintf("It misses %s already, at %s requests a second.", c.Limit, format.Number(c.Broke))
	} else if c.Broke == 0 {
		text = fmt.Sprintf("It keeps within %s at %s requests a second, which is as many as tuneloop could send.", c.Limit, format.Number(c.Rate))
	}
	if c.Predicted > 0 {
		text += " The model predicted " + format.Number(c.Predicted) + "."
	}
	return text
}

func (l *Load) text() string {
	if l == nil {
		return ""
	}
	text := fmt.Sprintf("%d sent, %d missed; its client saw p50 %s and p99 %s.", l.Requests.Offered, l.Requests.Missed(), l.Latency.P50.Of(l.Requests), l.Latency.P99.Of(l.Requests))
	if l.Capacity != nil {
		text += " " + l.Capacity.String()
	}
	return format.Paragraph("Load      ", text)
}
