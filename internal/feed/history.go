package feed

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const (
	maxPoints    = int(Memory/Beat) + 1
	maxEvents    = 200
	maxChanges   = 200
	summaryTasks = 16
	// oneGesture is how close two turns of a knob must be to count as one change.
	oneGesture = 1500 * time.Millisecond
)

// A History is the recent past of a run, oldest first. A copy of it is not
// affected by later additions.
type History struct {
	Latest   Measurement
	Points   []Point
	Events   []engine.Event
	Changes  []Change
	Activity []Stretch `json:"-"` // a recording has its own form of it
}

// A Change is a turn of one or more knobs, or a restart, and what came of it.
type Change struct {
	At            time.Duration
	Diff          []scenario.Difference // empty for a restart
	Before, After Summary               // After is measured only once the change has settled
	Predicted     *Summary              `json:",omitempty"` // by the model, if it was tried on a real process
	Promised      string                `json:",omitempty"` // the task whose latency it was meant to lower
	Restart       bool                  `json:",omitempty"`
	// Verdict is on a real process's, with only the figures that differ and each route's p50.
	Verdict *verdict.Result `json:",omitempty"`
}

func (c *Change) String() string {
	if c.Restart {
		return "restart"
	}
	text := c.Diff[0].String()
	if more := len(c.Diff) - 1; more > 0 {
		text += " and " + strconv.Itoa(more) + " more"
	}
	return text
}

// A Summary is the figures by which a change is judged.
type Summary struct {
	Measured     bool
	Lag, Latency stats.Millis // p99
	MissRate     float64
	Throughput   float64
	Shape        stats.Shape
	Tasks        map[string]stats.Millis // p99, of the busiest
}

func (s *Measurement) summary() Summary {
	f := &s.Figures
	summary := Summary{f.Duration > 0, f.Lag.P99, f.Latency.P99, f.Requests.MissRate(), f.Throughput, s.Shape, map[string]stats.Millis{}}
	names := slices.SortedFunc(maps.Keys(f.Tasks), func(a, b string) int {
		return cmp.Or(cmp.Compare(f.Tasks[b].Requests.Completed, f.Tasks[a].Requests.Completed), cmp.Compare(a, b))
	})
	for _, name := range names[:min(len(names), summaryTasks)] {
		summary.Tasks[name] = f.Tasks[name].Latency.P99
	}
	return summary
}

// LastChange is the latest change, or nil.
func (h *History) LastChange() *Change {
	if len(h.Changes) == 0 {
		return nil
	}
	return &h.Changes[len(h.Changes)-1]
}

// Add takes in a beat.
func (h *History) Add(s Measurement) {
	h.Latest = s
	h.Points = keepLast(append(h.Points, s.Point), maxPoints)
	h.Events = keepLast(append(h.Events, s.Events...), maxEvents)
	if last := h.LastChange(); last != nil && s.At >= last.At+settle {
		h.Changes = slices.Clone(h.Changes)
		h.LastChange().After = s.summary()
	}
}

// Change records new settings. Several quick turns of one knob are one change,
// from where the first began.
func (h *History) Change(at time.Duration, from, to *scenario.Scenario) {
	change := Change{At: at, Diff: from.Diff(to), Before: h.Latest.summary()}
	sameKey := func(a, b scenario.Difference) bool { return a.Key == b.Key }
	h.Changes, h.Latest.Advice = slices.Clone(h.Changes), nil
	if last := h.LastChange(); last != nil && at-last.At < oneGesture && slices.EqualFunc(last.Diff, change.Diff, sameKey) {
		for i := range change.Diff {
			change.Diff[i].From = last.Diff[i].From
		}
		change.Diff = slices.DeleteFunc(change.Diff, func(d scenario.Difference) bool { return d.From == d.To })
		change.Before = last.Before
		h.Changes = h.Changes[:len(h.Changes)-1]
	}
	if len(change.Diff) > 0 {
		h.Changes = keepLast(append(h.Changes, change), maxChanges)
	}
}

// Restart records that another process has taken the place of the last.
func (h *History) Restart(at time.Duration) {
	h.Changes = keepLast(append(slices.Clip(h.Changes), Change{At: at, Restart: true, Before: h.Latest.summary()}), maxChanges)
}

// Judge gives the latest change its verdict.
func (h *History) Judge(result verdict.Result) {
	const mostFigures = 40
	result.Changes = slices.DeleteFunc(result.Changes, func(c verdict.Change) bool { return c.Verdict == verdict.Same && c.Figure != verdict.P50 })
	slices.SortStableFunc(result.Changes, func(a, b verdict.Change) int { return cmp.Compare(sameness(a), sameness(b)) })
	result.Changes = result.Changes[:min(len(result.Changes), mostFigures)]
	h.Changes = slices.Clone(h.Changes)
	h.LastChange().Verdict = &result
}

func sameness(c verdict.Change) int {
	if c.Verdict == verdict.Same {
		return 1
	}
	return 0
}

// Undo is the settings that take back the change with that index, and all since.
func (h *History) Undo(change int) []scenario.Setting {
	var settings []scenario.Setting
	for _, c := range h.Changes[change:] {
		for _, d := range c.Diff {
			if !slices.ContainsFunc(settings, func(s scenario.Setting) bool { return s.Key == d.Key }) {
				settings = append(settings, scenario.Setting{Key: d.Key, Value: d.From})
			}
		}
	}
	return settings
}

func keepLast[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

// Postpone says that the latest change, if it was made at that instant, took effect only later.
func (h *History) Postpone(made, arrived time.Duration) {
	if last := h.LastChange(); last != nil && last.At == made {
		h.Changes = slices.Clone(h.Changes)
		h.LastChange().At, h.LastChange().After = arrived, Summary{}
	}
}

// Expect notes what the model predicts of the latest change, and whose latency that promises to lower, if any one task's.
func (h *History) Expect(predicted *stats.Figures, task string) {
	if h.LastChange() != nil {
		h.Changes = slices.Clone(h.Changes)
		h.LastChange().Predicted, h.LastChange().Promised = new((&Measurement{Figures: *predicted}).summary()), task
	}
}
