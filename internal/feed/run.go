package feed

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

const (
	slowest, fastest = 1.0 / 1024, 64
	// patience is how long a frame waits for the virtual clock. A run that needs
	// more falls behind its speed, rather than hold up the keys.
	patience = 40 * time.Millisecond
)

// A Run is the feed of a scenario on either clock.
type Run struct {
	runner   *runner.Runner
	clock    runner.Clock
	meter    *Meter
	buffered bufferedObserver // to the meter
	tracer   *Tracer          // nil unless the run is drawn; the engine's lock guards it
	adviser  adviser
	gauge    *Gauge
	frame    Frame // all but what Frame fills in
	beat     time.Duration
	stepped  bool
	halted   bool // by a deadlock, and its last measured is taken
	patience time.Duration
}

// Start begins a run of s. Its frames say what each thread ran if the options have a [Tracer].
func Start(s *scenario.Scenario, options runner.Options) (*Run, error) {
	r, err := start(s, options)
	if err == nil {
		r.gauge, r.patience, r.adviser.patient = NewGauge(os.Getpid()), patience, false
		r.frame.Process = r.gauge.Read(0)
	}
	return r, err
}

// Simulate is Start on the virtual clock for frames that are the same every
// time: they say nothing of this process, and take as long as they need.
func Simulate(s *scenario.Scenario) (*Run, error) {
	return start(s, runner.Options{Clock: runner.Virtual, Until: engine.Never, Tracer: new(Tracer)})
}

func start(s *scenario.Scenario, options runner.Options) (*Run, error) {
	r := &Run{clock: options.Clock, meter: NewMeter(len(s.Tasks)), beat: Beat, patience: engine.Never}
	r.frame = Frame{Source: string(r.clock), Speed: 1}
	if options.External != nil {
		r.frame.Source = Served
	}
	r.tracer, _ = options.Tracer.(*Tracer)
	r.buffered.to, r.adviser = r.meter, adviser{patient: true, from: settle}
	options.Observer, options.OnStep = runner.Tee(&r.buffered, options.Observer), r.onStep
	options.Trails = true
	var err error
	r.runner, err = runner.Start(s, options)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Advance implements [Feed].
func (r *Run) Advance(elapsed time.Duration) {
	if r.gauge != nil {
		r.frame.Process = r.gauge.Read(elapsed)
	}
	if r.frame.Paused || r.halted {
		return
	}
	if r.clock == runner.Live {
		r.frame.Ended = !r.runner.Advance(context.Background(), r.runner.Now())
		r.measure(true)
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), r.patience)
	defer cancel()
	to := r.runner.Now() + time.Duration(float64(elapsed)*r.frame.Speed)
	for going := true; going && !r.halted && r.runner.Now() < to; r.measure(true) {
		going = r.runner.Advance(ctx, min(to, r.beat))
	}
}

// measure takes a measurement if one is due, or the run has just ended in a deadlock.
// Only a run that somebody is steering has cures tried for it.
func (r *Run) measure(steered bool) {
	var now engine.Snapshot
	var stretch Stretch
	due := false
	r.runner.Inspect(func(snap engine.Snapshot) {
		now, due = snap, !r.halted && (snap.Now >= r.beat || snap.Deadlock != "")
		r.buffered.holding = due
		if due && r.tracer != nil {
			stretch = r.tracer.Cut(snap.Now)
		}
	})
	if !due {
		return
	}
	r.beat, r.halted = now.Now.Truncate(Beat)+Beat, now.Deadlock != ""
	s := r.runner.Scenario()
	r.meter.slowest.speed = r.frame.Speed
	measured := r.meter.Measure(now, s)
	r.runner.Inspect(r.buffered.release)

	r.frame.Add(measured)
	if r.tracer != nil {
		r.frame.AddStretch(stretch)
	}
	var predict func() *scenario.Scenario
	if steered {
		predict = func() *scenario.Scenario { return r.Frame().ToPredict() }
	}
	r.frame.Latest.Advice = r.adviser.update(s, &measured, predict)
}

// Frame implements [Feed].
func (r *Run) Frame() *Frame {
	f, s := r.frame, r.runner.Scenario()
	r.runner.Inspect(func(snap engine.Snapshot) {
		f.Snapshot = snap
		if r.tracer != nil {
			f.Ongoing = r.tracer.Peek(snap.Now)
		}
	})
	f.Scenario, f.Machine, f.Caveat = s, r.clock.Machine(s), r.runner.Caveat(&f.Snapshot)
	f.Crowded = r.runner.Crowded()
	f.Ended = f.Ended && f.Snapshot.Deadlock == ""
	if r.stepped {
		f.Queues = r.runner.Queues()
	}
	return &f
}

// Set implements [Feed].
func (r *Run) Set(s *scenario.Scenario) error {
	before := r.runner.Scenario()
	if r.clock == runner.Live && s.Machine != before.Machine {
		return errors.New("the live clock uses this machine; c switches to the virtual one")
	}
	r.runner.Set(s)
	r.changed(before)
	r.frame.Caption = "" // it told of the settings that were
	return nil
}

func (r *Run) onStep(step scenario.Step, before *scenario.Scenario) {
	r.frame.Caption = step.Say
	if len(step.Set) > 0 {
		r.changed(before)
	}
}

func (r *Run) changed(before *scenario.Scenario) {
	now := r.runner.Now()
	r.meter.NoteChange(now)
	r.adviser.forget(now)
	r.frame.Change(now, before, r.runner.Scenario())
}

// Do implements [Feed].
func (r *Run) Do(action Action) error {
	if action != Pause && action != Reset && r.clock == runner.Live {
		return errors.New("the live clock runs in real time; c switches to the virtual one")
	}
	switch action {
	case Pause:
		r.frame.Paused, r.stepped = !r.frame.Paused, false
		r.runner.SetPaused(r.frame.Paused)
	case Reset:
		r.runner.Inspect(r.meter.Reset)
		r.frame.History = History{}
		r.adviser.forget(r.runner.Now())
	case Faster:
		r.frame.Speed = min(r.frame.Speed*2, fastest)
	case Slower:
		r.frame.Speed = max(r.frame.Speed/2, slowest)
	case Step:
		r.frame.Paused, r.stepped = true, true
		r.runner.Step()
		r.measure(true)
	case Repeat, Climb: // they are for a real service
	}
	return nil
}

// Close implements [Feed].
func (r *Run) Close() error {
	r.adviser.stop()
	return r.runner.Stop()
}

// Report implements [Feed].
func (r *Run) Report() *report.Report {
	rep := r.runner.Report()
	rep.Advice = r.adviser.on(r.runner.Scenario(), &rep.Figures)
	return rep
}
