package stats

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// How many samples a window keeps of the service as a whole, and of each task
// and priority.
const (
	overallSamples = 8192
	groupSamples   = 2048
	// allBreakdowns is how many the tasks may keep between them, as each is large.
	allBreakdowns = 65_536
)

// LagEdges divide lag into the bands of a Shape.
var LagEdges = [...]time.Duration{
	1 * time.Millisecond, 2 * time.Millisecond, 5 * time.Millisecond, 10 * time.Millisecond, 20 * time.Millisecond,
	50 * time.Millisecond, 100 * time.Millisecond, 200 * time.Millisecond, 500 * time.Millisecond, time.Second,
}

// A Shape is the share of the time that lag spent below each edge and not
// below the one before; the last band is the rest.
type Shape [len(LagEdges) + 1]float64

func (s *Shape) count(lag time.Duration) {
	band, _ := slices.BinarySearch(LagEdges[:], lag+1)
	s[band]++
}

// normalize turns counts into shares.
func (s *Shape) normalize() {
	total := 0.0
	for _, n := range s {
		total += n
	}
	for band := range s {
		s[band] = ratio(s[band], total)
	}
}

// A Window is an [engine.Observer] that can summarise the recent past, from any
// Mark up to now.
type Window struct {
	*Collector
	recentLag *recent
}

// A Mark is the start of a span. The zero Mark is the start of the run.
type Mark struct {
	snapshot engine.Snapshot
	all      totals
	groups   []totals
	causes   []causeTotals
	eventCounts
}

// At is when the mark was made.
func (m *Mark) At() time.Duration { return m.snapshot.Now }

// NewWindow returns an empty window.
func NewWindow(tasks int) *Window {
	scratch := newHistogram(twoDigits)
	c := newCollector(tasks, func(overall bool) series {
		if overall {
			return &recent{limit: overallSamples, scratch: scratch}
		}
		return &recent{limit: groupSamples, scratch: scratch}
	})
	for range tasks {
		c.causes = append(c.causes, causes{slow: &latest{limit: min(groupSamples, allBreakdowns/tasks)}})
	}
	c.newProcessLag = func() series { return c.newSeries(false) }
	return &Window{c, c.lag.(*recent)}
}

// Mark notes the present.
func (w *Window) Mark(now engine.Snapshot) *Mark {
	m := &Mark{snapshot: now, all: w.all.totals, groups: make([]totals, len(w.groups)), eventCounts: w.eventCounts}
	for i := range w.groups {
		m.groups[i] = w.groups[i].totals
	}
	for i := range w.causes {
		m.causes = append(m.causes, w.causes[i].clone())
	}
	return m
}

// Figures summarises the span from a mark to now.
func (w *Window) Figures(from *Mark, now engine.Snapshot, targets Targets) (Figures, Shape) {
	lag, shape := w.lagSince(from.At(), &now)
	return w.figures(from, &now, targets, lag), shape
}

// A Pulse is the few figures that timelines draw.
type Pulse struct {
	Lag, Latency Millis  // p99
	Done, Missed float64 // a second
	Resent       float64 `json:",omitzero"` // the clients' retries, a second
}

// Pulse summarises the span from a mark to now, briefly.
func (w *Window) Pulse(from *Mark, now engine.Snapshot) Pulse {
	lag, _ := w.lagSince(from.At(), &now)
	p := Pulse{Lag: lag.Quantile(0.99)}
	p.Latency = w.all.latency.since(from.At()).Quantile(0.99)
	counts, seconds := w.all.minus(from.all).counts(), (now.Now - from.At()).Seconds()
	p.Done, p.Missed = ratio(float64(counts.Completed), seconds), ratio(float64(counts.Missed()), seconds)
	p.Resent = ratio(float64(now.Clients.Resent-from.snapshot.Clients.Resent), seconds)
	return p
}

// eachLag includes the grid instants that a blocked loop has yet to answer
// for, at what they have waited so far. That is how a block shows as it grows.
func (w *Window) eachLag(from time.Duration, now *engine.Snapshot, add func(time.Duration)) {
	if min(len(w.processLags), len(now.Processes)) < 2 {
		w.recentLag.each(from, add)
		eachOverdue(now.Loop.Lag, add)
		return
	}
	// Together, the processes' samples are out of order, and too many for one series.
	for i := range now.Processes {
		w.eachLagOf(i, from, now, add)
	}
}

// eachLagOf is eachLag for the process with that index.
func (w *Window) eachLagOf(i int, from time.Duration, now *engine.Snapshot, add func(time.Duration)) {
	if i < len(w.processLags) {
		w.processLags[i].(*recent).each(from, add)
	}
	eachOverdue(now.Processes[i].Lag, add)
}

func eachOverdue(lag time.Duration, add func(time.Duration)) {
	for n := 0; lag > 0 && n < overallSamples; lag, n = lag-engine.LagInterval, n+1 {
		add(lag)
	}
}

func (w *Window) lagSince(from time.Duration, now *engine.Snapshot) (*Histogram, Shape) {
	h, shape := w.recentLag.scratch, Shape{}
	h.reset()
	w.eachLag(from, now, func(lag time.Duration) {
		h.Add(lag)
		shape.count(lag)
	})
	shape.normalize()
	return h, shape
}
