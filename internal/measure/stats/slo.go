package stats

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
)

// AllowedShare is the share of requests that a p99 leaves out. So many may be slower
// than a target, or missed, and the target is still met.
const AllowedShare = 0.01

// TooMany reports whether n of all the requests are more than a p99 allows.
func TooMany(n, all int) bool { return n > 0 && float64(n)/float64(all) > AllowedShare }

// Targets are limits on p99. Zero is no limit.
type Targets struct {
	Lag, Latency time.Duration
	Tasks        []TaskTarget // every task, by index
}

// A TaskTarget names a task, and gives its limit.
type TaskTarget struct {
	Name    string
	Latency time.Duration
}

// The IDs of the checks that belong to no task.
const (
	LagCheck      = "lag_p99"
	LatencyCheck  = "latency_p99"
	DeadlockCheck = "deadlock"
)

// CheckID is the ID of the task's check in a verdict.
func (t TaskTarget) CheckID() string { return "task." + t.Name + ".slo_p99" }

// Any reports whether there is any limit.
func (t Targets) Any() bool {
	return t.Lag > 0 || t.Latency > 0 || slices.ContainsFunc(t.Tasks, func(t TaskTarget) bool { return t.Latency > 0 })
}

// A Verdict says whether every target was met. With none, it was.
type Verdict struct {
	Met    bool    `json:"met"`
	Checks []Check `json:"checks"`
}

// A Check is one target, and what was measured against it.
type Check struct {
	ID       string  `json:"id"`
	Met      bool    `json:"met"`
	Tested   bool    `json:"tested"` // a target with no requests is not, and so is not met
	Limit    Millis  `json:"limit_ms"`
	Value    *Millis `json:"value_ms"`  // nil is infinite: over 1% missed
	MissRate float64 `json:"miss_rate"` // the share of its requests that did not complete
}

// UnmarshalJSON takes a check that was stored without the field as tested.
func (c *Check) UnmarshalJSON(data []byte) error {
	type plain Check
	c.Tested = true
	return json.Unmarshal(data, (*plain)(c))
}

// Missed reports whether the target was tested, and not met.
func (c Check) Missed() bool { return c.Tested && !c.Met }

// Status is "met", "missed" or "untested".
func (c Check) Status() string {
	switch {
	case c.Met:
		return "met"
	case c.Tested:
		return "missed"
	}
	return "untested"
}

// Mark is the sign for the status.
func (c Check) Mark() string {
	return map[string]string{"met": "✓", "missed": "✗", "untested": "?"}[c.Status()]
}

func (c Check) String() string {
	if c.ID == DeadlockCheck {
		return c.ID + ": the service stopped answering, and the run ended there"
	}
	if !c.Tested {
		return fmt.Sprintf("%s: untested, as it had no requests; limit %v", c.ID, c.Limit)
	}
	if c.Value == nil {
		return fmt.Sprintf("%s: %.1f%% of requests missed, and p99 allows 1%%", c.ID, 100*c.MissRate)
	}
	return fmt.Sprintf("%s: %v, limit %v", c.ID, *c.Value, c.Limit)
}

// checkDeadlock fails a run that ended in one, however well it did until then.
func (v *Verdict) checkDeadlock(deadlock string) {
	if deadlock != "" {
		v.add(Check{ID: DeadlockCheck, Tested: true, MissRate: 1})
	}
}

func (v *Verdict) checkLag(limit time.Duration, p99 Millis) {
	if limit > 0 {
		v.add(Check{ID: LagCheck, Tested: true, Limit: Millis(limit), Value: &p99})
	}
}

// checkLatency counts every miss as infinitely slow, so that shedding load never
// looks like a win. completed holds the rest.
func (v *Verdict) checkLatency(id string, limit time.Duration, completed *Histogram, counts Counts) {
	if limit == 0 {
		return
	}
	check := Check{ID: id, Tested: counts.Offered > 0, Limit: Millis(limit), MissRate: counts.MissRate()}
	if !TooMany(counts.Missed(), counts.Offered) {
		check.Value = new(completed.Quantile(min(1, (1-AllowedShare)*float64(counts.Offered)/float64(max(counts.Completed, 1)))))
	}
	v.add(check)
}

func (v *Verdict) add(c Check) {
	c.Met = c.Tested && c.Value != nil && *c.Value <= c.Limit
	v.Met = v.Met && c.Met
	v.Checks = append(v.Checks, c)
}

func (v Verdict) String() string {
	switch {
	case len(v.Checks) == 0:
		return format.None
	case v.Met:
		return "met"
	case v.Missed():
		return "missed"
	}
	return "untested"
}

// Missed reports whether any target was tested, and not met.
func (v Verdict) Missed() bool { return slices.ContainsFunc(v.Checks, Check.Missed) }
