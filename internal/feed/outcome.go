package feed

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

const (
	// clearMisses is how far apart two shares of misses must be for that to be no accident.
	clearMisses = 0.02
	// usualSpan is how much of the time before a change shows how far its figures swing anyway.
	usualSpan = 20 * time.Second
)

// A Figure is one of those by which a change is judged.
type Figure int

// The figures.
const (
	Misses Figure = iota
	Latency
	Lag
)

// Figures lists them all, the gravest first.
var Figures = []Figure{Misses, Latency, Lag}

// SummaryOf summarises figures that are not a sample's, such as a prediction's.
func SummaryOf(f *stats.Figures) Summary { return (&Measurement{Figures: *f}).summary() }

// Exceeds reports whether a figure is clearly higher in s than in other.
func (s *Summary) Exceeds(other *Summary, figure Figure) bool {
	switch figure {
	case Misses:
		return s.MissRate > other.MissRate+clearMisses
	case Lag:
		return s.Lag.ClearlyAbove(other.Lag)
	default:
		return other.Latency > 0 && s.Latency.ClearlyAbove(other.Latency) // 0 is no requests
	}
}

// Gained reports whether any figure is clearly lower since the change.
func (c *Change) Gained() bool {
	return slices.ContainsFunc(Figures, func(f Figure) bool { return c.Before.Exceeds(&c.After, f) })
}

// Raised reports whether a figure is clearly higher since the latest change. A p99 of a few
// seconds swings widely, so it must also be higher than at any time shortly before.
func (h *History) Raised(figure Figure) bool {
	c := h.LastChange()
	from := c.At - usualSpan
	if n := len(h.Changes); n > 1 {
		from = max(from, h.Changes[n-2].At+settle)
	}
	wasAsHigh := func(p Point) bool {
		return from <= p.At && p.At <= c.At && (figure == Lag && p.Lag >= c.After.Lag || figure == Latency && p.Latency >= c.After.Latency)
	}
	return c.After.Exceeds(&c.Before, figure) && !slices.ContainsFunc(h.Points, wasAsHigh)
}

// Worsened is the gravest figure that the latest change has made worse, if it has. A rise that
// was predicted does not count. With no prediction, nor does one that bought a fall in
// another figure, unless it is in misses.
func (h *History) Worsened() (figure Figure, worse bool) {
	c := h.LastChange()
	if !c.Before.Measured || !c.After.Measured {
		return 0, false
	}
	gained := c.Gained()
	for _, f := range Figures {
		excused := gained && f != Misses
		if c.Predicted != nil {
			excused = !c.After.Exceeds(c.Predicted, f)
		}
		if h.Raised(f) && !excused {
			return f, true
		}
	}
	return 0, false
}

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
		h.LastChange().Predicted, h.LastChange().Promised = new(SummaryOf(predicted)), task
	}
}

// AsPromised is c with its promised task's latency in place of that of all requests, if that is known.
func (c Change) AsPromised() *Change {
	if c.Predicted == nil || c.Before.Tasks[c.Promised] == 0 || c.Predicted.Tasks[c.Promised] == 0 {
		c.Promised = ""
		return &c
	}
	c.Predicted = new(*c.Predicted)
	for _, s := range []*Summary{&c.Before, &c.After, c.Predicted} {
		s.Latency = s.Tasks[c.Promised]
	}
	return &c
}
