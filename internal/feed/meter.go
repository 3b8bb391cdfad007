package feed

import (
	"math"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// eventsPerBeat keeps a flood of rejections from sweeping rarer events away.
const eventsPerBeat = 2

// A Meter is an [engine.Observer] that turns what it is told into samples.
type Meter struct {
	*stats.Window
	marks   []*stats.Mark // one for each beat of the last span, oldest first
	last    engine.Snapshot
	changed time.Duration
	events  []engine.Event
	slowest slowRequests
}

// NewMeter returns a meter for a run with that many tasks.
func NewMeter(tasks int) *Meter {
	return &Meter{Window: stats.NewWindow(tasks), marks: []*stats.Mark{{}}, slowest: newSlowRequests(tasks)}
}

// Ended implements [engine.Observer].
func (m *Meter) Ended(r engine.Result) {
	m.Window.Ended(r)
	m.slowest.add(&r)
}

// Event implements [engine.Observer].
func (m *Meter) Event(e engine.Event) {
	m.Window.Event(e)
	alike := 0
	for _, earlier := range m.events {
		if earlier.Kind == e.Kind {
			alike++
		}
	}
	if alike < eventsPerBeat && e.Kind != engine.EventMinorGC { // scavenges are routine
		m.events = append(m.events, e)
	}
}

// NoteChange notes that the settings changed, so figures start afresh there.
func (m *Meter) NoteChange(at time.Duration) { m.changed = max(at, 1) }

// Reset forgets everything before now.
func (m *Meter) Reset(now engine.Snapshot) {
	m.marks, m.last, m.events = []*stats.Mark{m.Mark(now)}, now, nil
	clear(m.slowest.tasks)
}

// Measure takes one beat's sample.
func (m *Meter) Measure(now engine.Snapshot, s *scenario.Scenario) Measurement {
	m.marks = m.marks[m.markAt(now.Now-span):]
	settled := now.Now - settle
	measured := Measurement{Point: m.point(&now, s), Events: m.events}
	measured.Pulse = m.Pulse(m.marks[m.markAt(settled)], now)
	measured.Bands = m.Bands(m.marks[len(m.marks)-1], &now)
	var since time.Duration
	if m.changed > 0 {
		// The first moments after a change still show the old settings' backlog, so
		// the span is the later half of the time since.
		since = min((m.changed+now.Now)/2, settled)
	}
	from := m.marks[m.markAt(since)]
	measured.Figures, measured.Shape = m.Figures(from, now, s.Targets())
	if Members(&now) != nil {
		measured.Details = m.ProcessDetails(from, &now)
	}
	measured.Slowest = m.slowest.waterfalls(max(since, now.Now-span), m.changed, &now, s)

	m.marks, m.last, m.events = append(m.marks, m.Mark(now)), now, nil
	return measured
}

// markAt is the index of the first mark not before t, or of the last.
func (m *Meter) markAt(t time.Duration) int {
	if i := slices.IndexFunc(m.marks, func(mark *stats.Mark) bool { return mark.At() >= t }); i >= 0 {
		return i
	}
	return len(m.marks) - 1
}

func (m *Meter) point(now *engine.Snapshot, s *scenario.Scenario) Point {
	// Hundredths are finer than any lane, and keep recordings small.
	share := func(busy time.Duration) float32 {
		return float32(min(1, math.Ceil(100*float64(busy)/float64(max(1, now.Now-m.last.Now)))/100))
	}
	p := Point{
		At:         now.Now,
		Queued:     now.Waiting(),
		Loop:       share(now.Loop.Busy - m.last.Loop.Busy),
		Threadpool: min(1, float32(now.Threadpool.Running)/float32(s.IO.Threads)),
		Workers:    make([]float32, len(now.Workers)),
		Spawned:    now.Spawned,
		IO:         now.IO.Running,
	}
	for i, w := range now.Workers {
		var was engine.Worker
		if i < len(m.last.Workers) {
			was = m.last.Workers[i]
		}
		p.Workers[i] = share(w.Busy - was.Busy)
		if w.Restarts > was.Restarts {
			p.Restarted = append(p.Restarted, w.ID)
		}
	}
	several := Members(now) != nil
	for i, process := range now.Processes {
		if several {
			p.Loops = append(p.Loops, share(process.Busy-stats.ProcessAt(&m.last, i).Busy))
		}
		if process.State == engine.ProcessRestarting {
			p.Killed = append(p.Killed, process.ID)
		}
	}
	return p
}
