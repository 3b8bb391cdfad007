// Package runner runs a scenario on either clock: it connects the traffic, the
// engine and the statistics, and plays the scenario's steps.
package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/internal/simulate/runner/audit"
	"github.com/tuneloop/tuneloop/workload"
)

// Options say how to run a scenario. Only Clock is required.
type Options struct {
	Clock Clock
	// Until is when arrivals stop, instead of the scenario's duration or the end
	// of its trace. With engine.Never, a trace repeats.
	Until time.Duration
	// Trace is the scenario's trace, if it is already open.
	Trace *trace.Trace
	// External supplies the requests of a live run, instead of the scenario's traffic.
	External External
	// Totals is a collector to reuse.
	Totals *stats.Collector
	// Observer is told everything too.
	Observer engine.Observer
	// Tracer, if set, is told what each thread does.
	Tracer engine.Tracer
	// SkipIdle says that Observer can do without the lag samples of a sleeping loop, which
	// the virtual clock then counts without running it, as it does with no Observer.
	SkipIdle bool
	// Trails gives each result that Observer is told its trail.
	Trails bool
	// OnStep is called after each of the scenario's steps.
	OnStep func(step scenario.Step, before *scenario.Scenario)
}

// A Runner is one run in progress. It is not safe for concurrent use.
type Runner struct {
	options  Options
	scenario *scenario.Scenario
	steps    []scenario.Step // still to come
	traffic  *workload.Generator
	replay   *replay
	engine   driver
	auditor  audit.Auditor
	traceEnd time.Duration // on the run's clock
	until    time.Duration // when arrivals stop
	deadline time.Duration // when the drain does
}

// Start begins a run, which Stop must end.
func Start(s *scenario.Scenario, options Options) (r *Runner, err error) {
	if options.Trace == nil && options.External == nil {
		if options.Trace, err = trace.Open(s); err != nil {
			return nil, err
		}
	}
	if options.Totals == nil {
		options.Totals = stats.NewCollector(len(s.Tasks))
	}
	options.Totals.Reset()
	r = &Runner{options: options, scenario: s, steps: s.Steps}
	if options.Clock == Live {
		r.auditor.Resume()
	}
	observer := Tee(options.Totals, options.Observer)
	cfg := engine.Config{Settings: s.Settings(), Trails: options.Trails, Observer: observer, Tracer: options.Tracer}
	cfg.SkipCauses = options.Observer == nil && options.Totals.IsForVerdict()
	if options.Observer == nil || options.SkipIdle {
		cfg.Tally = options.Totals
	}
	if options.External != nil {
		r.until, r.deadline = engine.Never, engine.Never
		r.engine, err = startExternal(options.External, observer, options.Tracer, s)
		return r, err
	}
	r.startTraffic()
	cfg.Source = r.traffic
	if r.engine, err = options.Clock.start(cfg, s); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Runner) startTraffic() {
	s, until := r.scenario, r.options.Until
	if t := r.options.Trace; t == nil {
		r.until = cmp.Or(until, s.Load.Duration)
		r.traffic = workload.New(s.Traffic(), uint64(s.Seed), r.until)
	} else {
		r.replay = newReplay(t, until == engine.Never)
		r.traffic = workload.Replay(s.Traffic(), uint64(s.Seed), cmp.Or(until, engine.Never), r.replay.next)
		r.traceEnd = time.Duration(float64(t.End) / s.Load.Scale)
	}
	r.schedule()
}

// schedule works out when arrivals stop, and the drain.
func (r *Runner) schedule() {
	if r.replay != nil {
		r.until = r.options.Until
		if r.until == 0 || r.until > r.traceEnd && r.until != engine.Never {
			r.until = r.traceEnd
		}
	}
	r.deadline = r.until + min(r.scenario.Load.Drain, engine.Never-r.until)
}

// Scenario is the settings as they now are.
func (r *Runner) Scenario() *scenario.Scenario { return r.scenario }

// Until is when arrivals stop.
func (r *Runner) Until() time.Duration { return r.until }

// Now is the time on the run's clock.
func (r *Runner) Now() time.Duration { return r.engine.now() }

// Advance carries the run to the given instant, and reports whether it is still
// going. On the live clock it waits for that instant, or for ctx.
func (r *Runner) Advance(ctx context.Context, to time.Duration) bool {
	defer r.audit(auditInterval)
	for len(r.steps) > 0 && r.steps[0].At <= min(to, r.deadline) {
		step, before := r.steps[0], r.scenario
		if !r.engine.runUntil(ctx, step.At) {
			return false
		}
		r.steps = r.steps[1:]
		// The steps were rehearsed when the file was read. One that fails now
		// contradicts a knob turned since, which wins.
		if next, err := before.With(step.Set...); err == nil {
			r.Set(next)
		} else {
			step = scenario.Step{At: step.At, Say: "A step was skipped: " + err.Error()}
		}
		if r.options.OnStep != nil {
			r.options.OnStep(step, before)
		}
	}
	return r.engine.runUntil(ctx, min(to, r.deadline)) && to < r.deadline
}

// Set changes the settings and the traffic, from now on. s has the same tasks.
func (r *Runner) Set(s *scenario.Scenario) {
	faster := s.Load.Scale / r.scenario.Load.Scale
	r.scenario = s
	if r.traffic != nil {
		r.engine.inspect(func(snap engine.Snapshot) {
			r.traffic.Change(snap.Now, s.Traffic())
			if left := r.traceEnd - snap.Now; left > 0 && faster != 1 {
				r.traceEnd = snap.Now + time.Duration(float64(left)/faster)
				r.schedule()
			}
		})
	}
	r.engine.apply(s)
}

// Inspect calls f with the engine's state, at a moment when the observers are
// not in use. f must be quick.
func (r *Runner) Inspect(f func(engine.Snapshot)) { r.engine.inspect(f) }

// Requests counts the requests that have ended so far.
func (r *Runner) Requests() (counts stats.Counts) {
	r.Inspect(func(engine.Snapshot) { counts = r.options.Totals.Requests() })
	return counts
}

// SetPaused stops or restarts a live run. A virtual one moves only by Advance.
func (r *Runner) SetPaused(paused bool) {
	r.engine.setPaused(paused)
	if !paused && r.options.Clock == Live {
		r.auditor.Resume()
	}
}

// Step moves a virtual run on by one phase, and Queues shows where it stands.
// On the live clock they do nothing.
func (r *Runner) Step() {
	if v, ok := r.engine.(*virtualDriver); ok {
		v.Step()
	}
}

// Queues describes the callbacks that a virtual run's loop has yet to run.
func (r *Runner) Queues() []engine.CallbackQueue {
	if v, ok := r.engine.(*virtualDriver); ok {
		return v.Queues()
	}
	return nil
}

// Stop ends the run where it stands.
func (r *Runner) Stop() error {
	r.audit(0)
	err := r.engine.stop()
	if r.replay != nil {
		err = errors.Join(err, r.replay.close())
	}
	return err
}

// Figures summarises a run that has stopped.
func (r *Runner) Figures() (f stats.Figures) {
	r.Inspect(func(end engine.Snapshot) {
		f = r.options.Totals.Figures(end, r.scenario.Targets())
		f.Batch = r.options.Trace.IsBatch() && r.until != engine.Never
		f.ArrivedOver = stats.Millis(min(r.until, end.Now))
		if !f.Batch {
			f.Serving = r.options.Totals.Serving(f.Arrivals())
		}
	})
	return f
}

// Report is the account of a run that has stopped. It has no advice yet, since that takes
// runs of its own.
func (r *Runner) Report() *report.Report {
	s, clock := r.scenario, r.options.Clock
	rep := &report.Report{
		Version: report.Version, Name: s.Name, Clock: string(clock), Machine: clock.Machine(s),
		Figures: r.Figures(), Advice: []report.Advice{}, Notes: []string{}, Settings: s.Values(),
	}
	for _, note := range append(Doubts(s, &rep.Figures), s.Caveat, clock.Caveat(s)) {
		if note != "" {
			rep.Notes = append(rep.Notes, note)
		}
	}
	rep.Notes = append(rep.Notes, r.auditor.Notes()...)
	if len(r.steps) > 0 {
		rep.Notes = append(rep.Notes, "The run ended before "+format.Count(len(r.steps), "step")+" of the scenario.")
	}
	r.Inspect(func(end engine.Snapshot) {
		rep.Spectrum = r.options.Totals.Spectrum()
		if end.Uncounted {
			rep.Notes = append(rep.Notes, "The loop fell millions of requests behind. Only two million of those are counted, as unfinished.")
		}
	})
	return rep
}

// Finish runs a scenario to its end, or until ctx is done, and returns the stopped run.
func Finish(ctx context.Context, s *scenario.Scenario, options Options) (*Runner, error) {
	r, err := Start(s, options)
	if err != nil {
		return nil, err
	}
	r.Advance(ctx, engine.Never)
	return r, r.Stop()
}

// Run is Finish, and the run's report.
func Run(ctx context.Context, s *scenario.Scenario, options Options) (*report.Report, error) {
	r, err := Finish(ctx, s, options)
	if err != nil {
		return nil, err
	}
	return r.Report(), nil
}
