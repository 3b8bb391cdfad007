package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/advise/advice"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/knob"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/internal/simulate/trial"
)

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [SCENARIO]",
		Short: "Run a scenario without the dashboard, and print a report",
		Long: `Run a scenario for its duration and print a report. Ctrl-C prints the report so
far. The exit status is 1 if the scenario's SLO is missed.`,
		Example: `  tuneloop run --duration 10s
  tuneloop run --set pool.size=2 --set loop.chunk_size=50
  tuneloop run mine.toml --clock virtual --json
  tuneloop run overload --clock virtual --log events.jsonl
  tuneloop run mine.toml --html report.html --record mine.rec`,
	}
	flags, clock, duration := a.takesScenario(cmd), takesClock(cmd, runner.Live), takesDuration(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print the report as JSON")
	files := a.takesOutputs(cmd)
	logPath := files.add(cmd, "log", "write what happened to unlucky requests to `FILE`, as JSON lines")
	recording, reports := takesRecording(cmd, files), takesReports(cmd, files)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := flags.load(args)
		if err != nil {
			return err
		}
		options := runner.Options{Clock: *clock, Until: *duration}
		if options.Trace, err = flags.traces.Open(s); err != nil {
			return err
		}
		if err := files.check(nameIn(args), s.TracePath()); err != nil {
			return err
		}
		closeLog, err := startLog(files, *logPath, s, &options)
		if err != nil {
			return err
		}
		if *recording.path != "" {
			options.Tracer = new(feed.Tracer)
		}
		var look func(feed.Feed)
		if *recording.path != "" || reports.needsTimeline() {
			look = func(from feed.Feed) {
				f := from.Frame()
				reports.timeline.Add(f)
				_ = recording.add(from, f) // its end has the error
			}
		}
		var rep *report.Report
		if err = recording.begin(); err == nil {
			rep, err = a.run(cmd.Context(), s, options, look)
		}
		streamed := errors.Join(closeLog(rep), recording.end(rep))
		if err != nil {
			return err
		}
		return conclude(rep.SLO.Met, reports.write(rep), a.printAs(*asJSON, rep, rep.Text), streamed)
	}
	return cmd
}

func takesDuration(cmd *cobra.Command) *time.Duration {
	duration := new(time.Duration)
	cmd.Flags().Var(knobFlag{knob.Duration(duration, time.Millisecond, scenario.MaxRun), "duration"}, "duration", "when arrivals stop, instead of load.duration or the end of the trace")
	cmd.Flag("duration").DefValue = ""
	return duration
}

// startLog has options feed an event log, if there is a path for one. The
// function that it returns ends the log, and notes any gaps in the report.
func startLog(files *outputs, path string, s *scenario.Scenario, options *runner.Options) (func(*report.Report) error, error) {
	if path == "" {
		return func(*report.Report) error { return nil }, nil
	}
	file, err := files.create(path)
	if err != nil {
		return nil, err
	}
	log := report.NewEventLog(file, s.TaskNames(), options.Clock == runner.Live)
	options.Observer, options.SkipIdle = runner.OnEvent(log.Add), true
	return func(rep *report.Report) error {
		dropped, err := log.Close()
		if dropped > 0 && rep != nil {
			rep.Notes = append(rep.Notes, fmt.Sprintf("%s came faster than they could be written, and are not in the log.", format.Count(dropped, "event")))
		}
		return errors.Join(err, file.Close())
	}, nil
}

// run takes a scenario to its end, or until ctx is done, showing its progress.
// If look is set, it is called at each beat.
func (a *app) run(ctx context.Context, s *scenario.Scenario, options runner.Options, look func(feed.Feed)) (*report.Report, error) {
	r, advance, err := startRun(ctx, s, options, look)
	if err != nil {
		return nil, err
	}
	bar := a.progress()
	for advance() {
		if bar.due() {
			showRun(bar, r)
		}
	}
	bar.clear()
	if err := r.Stop(); err != nil {
		return nil, failed(err)
	}
	rep := r.Report()
	bar.show(1, "trying cures")
	advice.Add(ctx, rep, s, options)
	if rep.Range = trial.Spread(ctx, s, runner.Options{Until: options.Until, Trace: options.Trace}); rep.Range.IsWide() {
		rep.Notes = append(rep.Notes, fmt.Sprintf("The measured CPU times may be off by %s, so %s.", format.Percent(s.Uncertainty), rep.Range.Describe()))
	}
	bar.clear()
	if ctx.Err() != nil {
		rep.Notes = append(rep.Notes, "The run was interrupted; requests still open count as unfinished.")
	}
	return rep, nil
}

// startRun spares a run the cost of frames unless someone is to look at them.
func startRun(ctx context.Context, s *scenario.Scenario, options runner.Options, look func(feed.Feed)) (r *runner.Runner, advance func() bool, err error) {
	if look == nil {
		r, err = runner.Start(s, options)
		return r, func() bool { return advanceAWhile(ctx, r) }, err
	}
	f, err := feed.Start(s, options)
	if err != nil {
		return nil, nil, err
	}
	return f.Runner(), func() bool {
		defer look(f)
		return f.Play(ctx)
	}, nil
}

// advanceAWhile stops by the real clock, so that a virtual run can leap as far as it likes.
func advanceAWhile(ctx context.Context, r *runner.Runner) (running bool) {
	while, cancel := context.WithTimeout(ctx, 2*progressInterval)
	defer cancel()
	r.Advance(while, engine.Never)
	return while.Err() != nil && ctx.Err() == nil
}

func showRun(bar *progress, r *runner.Runner) {
	now, counts := r.Now(), r.Requests()
	clock := format.Clock(now) + " of " + format.Clock(r.Until())
	if now > r.Until() {
		clock = "draining"
	}
	bar.show(float64(now)/float64(r.Until()+1), fmt.Sprintf("%s  %d completed, %d missed", clock, counts.Completed, counts.Missed()))
}

// conclude is the end of a command that has a verdict, once it has tried each of
// its outputs: one that fails does not hold back the rest.
func conclude(met bool, outputs ...error) error {
	if err := failed(errors.Join(outputs...)); err != nil || met {
		return err
	}
	return errMissed
}

func (a *app) printAs(asJSON bool, value any, text func() string) error {
	if asJSON {
		return failed(report.WriteJSON(a.stdout, value))
	}
	return a.print(text())
}
