package stats

import (
	"net/http"

	"github.com/tuneloop/tuneloop/engine"
)

// Counts are requests by outcome. Offered is the sum of the rest.
type Counts struct {
	Offered    int `json:"offered"`
	Completed  int `json:"completed"`
	Rejected   int `json:"rejected"`
	TimedOut   int `json:"timed_out"`
	Failed     int `json:"failed"`
	Degraded   int `json:"degraded"`
	Unfinished int `json:"unfinished"`
}

// Missed is how many did not complete.
func (c Counts) Missed() int { return c.Offered - c.Completed }

// MissRate is the share that did not complete.
func (c Counts) MissRate() float64 { return ratio(float64(c.Missed()), float64(c.Offered)) }

// OutcomeOf is that of a real request that was answered with an HTTP status.
func OutcomeOf(status int) engine.Outcome {
	switch {
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		return engine.Rejected
	case status == http.StatusRequestTimeout || status == http.StatusGatewayTimeout:
		return engine.TimedOut
	case status >= http.StatusInternalServerError:
		return engine.Failed
	}
	return engine.Completed
}

// Count adds one request.
func (c *Counts) Count(outcome engine.Outcome) {
	c.Offered++
	*[...]*int{
		engine.Completed: &c.Completed, engine.Rejected: &c.Rejected, engine.TimedOut: &c.TimedOut,
		engine.Failed: &c.Failed, engine.Degraded: &c.Degraded, engine.Unfinished: &c.Unfinished,
	}[outcome]++
}

// Plus is the sum of two.
func (c Counts) Plus(other Counts) Counts {
	return Counts{
		c.Offered + other.Offered, c.Completed + other.Completed, c.Rejected + other.Rejected, c.TimedOut + other.TimedOut,
		c.Failed + other.Failed, c.Degraded + other.Degraded, c.Unfinished + other.Unfinished,
	}
}
