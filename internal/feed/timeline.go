package feed

import (
	"context"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

const maxMoments = 1000 // about one for each pixel of a plot

// A Timeline is the whole of a run, in fixed memory: the longer it is, the
// coarser. The zero Timeline is empty.
type Timeline struct {
	moments []Moment
	step    time.Duration // how much each covers

	beforeReset, remembered []Change
	points                  int // in the latest frame

	figures  stats.Figures      // of the latest frame
	scenario *scenario.Scenario // likewise
	detail   *Detail            // likewise
}

// A Moment has the worst of its stretch, so a stall is never averaged away.
type Moment struct {
	At time.Duration // its latest beat
	stats.Pulse
	Queued int
}

// Follow is [runner.Run], keeping the timeline too.
func Follow(ctx context.Context, s *scenario.Scenario, options runner.Options) (*report.Report, *Timeline, error) {
	run, err := Start(s, options)
	if err != nil {
		return nil, nil, err
	}
	timeline := new(Timeline)
	for going := true; going; timeline.Add(run.Frame()) {
		going = run.Play(ctx)
	}
	err = run.Close()
	return run.Report(), timeline, err
}

// Add takes in what is new in a frame of the run.
func (t *Timeline) Add(f *Frame) {
	for i := range f.Points {
		if p := &f.Points[i]; p.At > t.End() {
			t.add(Moment{p.At, p.Pulse, p.Queued})
		}
	}
	// Each frame revises the changes that it remembers. A reset forgets them, and
	// is the only thing to make its points fewer.
	if len(f.Points) < t.points {
		t.beforeReset = t.Changes()
	}
	t.figures, t.scenario, t.detail = f.Latest.Figures, f.Scenario, f.Detail
	t.remembered, t.points = f.Changes, len(f.Points)
}

// Moments are in order of time. The next Add may change them.
func (t *Timeline) Moments() []Moment { return t.moments }

// Step is how much time each moment covers.
func (t *Timeline) Step() time.Duration { return t.step }

// Changes are the latest changes of settings, including those before a reset.
func (t *Timeline) Changes() []Change {
	all := slices.Concat(t.beforeReset, t.remembered)
	return all[max(0, len(all)-maxChanges):]
}

// Latest is the figures of the latest frame, which the dashboard's header judges.
func (t *Timeline) Latest() *stats.Figures { return &t.figures }

// Scenario has the settings of the latest frame. It is nil before the first.
func (t *Timeline) Scenario() *scenario.Scenario { return t.scenario }

// Detail is that of the latest frame, or nil.
func (t *Timeline) Detail() *Detail { return t.detail }

// End is the time of the latest moment.
func (t *Timeline) End() time.Duration {
	if len(t.moments) == 0 {
		return 0
	}
	return t.moments[len(t.moments)-1].At
}

func (t *Timeline) add(m Moment) {
	t.step = max(t.step, Beat)
	if len(t.moments) > 0 && t.End()/t.step == m.At/t.step {
		was := &t.moments[len(t.moments)-1]
		pulse := stats.Pulse{Lag: max(was.Lag, m.Lag), Latency: max(was.Latency, m.Latency), Done: min(was.Done, m.Done), Missed: max(was.Missed, m.Missed), Resent: max(was.Resent, m.Resent)}
		*was = Moment{m.At, pulse, max(was.Queued, m.Queued)}
		return
	}
	t.moments = append(t.moments, m)
	if len(t.moments) > maxMoments {
		finer := t.moments
		t.moments, t.step = nil, 2*t.step
		for _, m := range finer {
			t.add(m)
		}
	}
}
