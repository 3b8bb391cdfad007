package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// Advice is one cause, and what to do about it.
type Advice struct {
	ID string `json:"id"`
	// Text is the three sentences below, together. Old recordings have only this.
	Text       string `json:"text"`
	Cause      string `json:"cause,omitempty"`
	Cure       string `json:"cure,omitempty"`
	Prediction string `json:"prediction,omitempty"`
	// The figure that was seen and the one that it passed, in Unit.
	Value     float64 `json:"value"`
	Threshold float64 `json:"threshold"`
	Unit      string  `json:"unit"`
	// Set is the change as arguments for --set, if settings can make it.
	Set []string `json:"set,omitempty"`

	// The rest is for a real service.
	Headline string   `json:"headline,omitempty"` // the cause in a few words
	Tasks    []string `json:"tasks,omitempty"`    // the guiltiest first
	Call     string   `json:"call,omitempty"`
	Resource string   `json:"resource,omitempty"`
	Function
	Cost    stats.Millis `json:"cost_ms,omitempty"` // the waiting that it causes, for each of all requests
	Gains   []Gain       `json:"gains,omitempty"`
	Step    *Step        `json:"-"`
	IsFatal bool         `json:"-"` // it will end the service, whatever it costs so far
}

// A Gain is a figure on the model, before and after a cure.
type Gain struct {
	Task   string       `json:"task,omitempty"`
	Figure string       `json:"figure"` // "p50" or "p99" of the task's latency, or "lag p99"
	Before stats.Millis `json:"before_ms"`
	After  stats.Millis `json:"after_ms"`
}

func (g Gain) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %v → %v", g.Task, g.Figure, g.Before, g.After))
}

// A Step is as much of a cure as may be applied to a running service at once.
type Step struct {
	Setting string
	After   *stats.Figures // as the model predicts
	Task    string         // whose latency it promises to lower, or ""
}

// Worded is a with its Text.
func (a Advice) Worded() Advice {
	a.Text = strings.Join(strings.Fields(a.Cause+" "+a.Cure+" "+a.Prediction), " ")
	return a
}

// Key is the same for advice on one cause, whatever its figures.
func (a Advice) Key() string {
	subject := strings.TrimSpace(a.Label() + " " + a.Call)
	switch {
	case a.ID == "memory-leak":
		subject = ""
	case a.ID == "connections-exhausted" || a.ID == "connection-leak" || a.ID == "connection-deadlock":
		subject = a.Resource
	case subject == "" && len(a.Tasks) > 0:
		subject = a.Tasks[0]
	}
	return a.ID + " " + subject
}

// IsLike reports whether other is of the same kind, about the same route or resource. Its code may have been edited since.
func (a Advice) IsLike(other Advice) bool {
	sharesTask := slices.ContainsFunc(a.Tasks, func(task string) bool { return slices.Contains(other.Tasks, task) })
	// A backend may have come back on another port.
	isSameCall := a.Call == other.Call || a.Name != "" && a.Name == other.Name
	return a.Key() == other.Key() || a.ID == other.ID && sharesTask && isSameCall
}

// CompareAdvice puts a real service's in order. What is fatal comes first.
func CompareAdvice(a, b Advice) int {
	cost := func(a Advice) stats.Millis {
		if a.IsFatal {
			return math.MaxInt64/2 + a.Cost
		}
		return a.Cost
	}
	return cmp.Or(cmp.Compare(cost(b), cost(a)), cmp.Compare(a.Key(), b.Key()))
}

// SaysAsMuch reports whether later advice on the same cause has only other figures, and no part that a lacks.
func (a Advice) SaysAsMuch(later Advice) bool {
	return (a.File != "" || later.File == "") && (a.Step != nil || later.Step == nil) && (a.Prediction != "" || later.Prediction == "")
}

// Headroom is how much more traffic a healthy service could take, if its costs grow in step.
type Headroom struct {
	Factor float64 `json:"factor"`
	Limit  string  `json:"limit"` // what is busiest
	Use    float64 `json:"utilization"`
}

// Heap is the old generation of a process's heap, in bytes.
type Heap struct {
	Live     uint64     `json:"live_bytes"` // after the latest full collection
	Limit    uint64     `json:"limit_bytes"`
	Growth   float64    `json:"growth_bytes_per_s"` // of what is live, if that keeps growing
	Retained []Retained `json:"retained"`           // the largest first
}

// Retained is what one function allocated while that was sampled, and that a collection did not free.
type Retained struct {
	Function
	Task  string `json:"task"` // or "", if that is not known
	Bytes uint64 `json:"bytes"`
}
