package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/advise/compare"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/output/htmlreport"
	"github.com/tuneloop/tuneloop/internal/output/markdown"
	"github.com/tuneloop/tuneloop/internal/output/record"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

var errInterrupted = failure{errors.New("interrupted")}

func (a *app) compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare SCENARIO|RECORDING... | compare --load FILE.http --vary KEY=A,B -- COMMAND",
		Short: "Say whether a change makes a real command, a recording or a scenario better or worse",
		Long: `With a command, run it under each value of --vary, in turns and on the same traffic,
and judge each route against the first. KEY is env.NAME, node.FLAG, dir, or a knob
that acts. It stops once the answer is clear.

With scenarios, run each with each combination of values, on the virtual clock
unless told otherwise. The best run misses the fewest requests, is nearest to its
SLO and has the lowest lag and latency at p99, in that order. A recording, from
--record, stands in the table as it was measured.`,
		Example: `  tuneloop compare --load app.http --vary dir=../main,. --fail-if-worse -- npm start
  tuneloop compare --load 'GET /' --vary node.max-semi-space-size=16,64 -- node server.js
  tuneloop compare before.rec after.rec
  tuneloop compare chunking --vary loop.chunk_size=10,100,1000`,
		Args: cobra.ArbitraryArgs,
	}
	flags, clock, duration := a.takesScenario(cmd), takesClock(cmd, runner.Virtual), takesDuration(cmd)
	vary := cmd.Flags().StringArray("vary", nil, "try each value, as `KEY=A,B,C`; repeat it for a grid")
	complete(cmd, "vary", flags.completeKey)
	asJSON := cmd.Flags().Bool("json", false, "print every report, as JSON")
	asCSV := cmd.Flags().Bool("csv", false, "print the table as CSV")
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	files := a.takesOutputs(cmd)
	html, summary := takesPage(cmd, files), takesMarkdown(cmd, files)

	forCommand := takesRealFlags(cmd)
	failIfWorse := cmd.Flags().Bool("fail-if-worse", false, "exit 1 if a later run is clearly worse than the first, for any route")
	cmd.Flag("duration").Usage = "how long each run sends requests"

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var c *compare.Comparison
		if cmd.ArgsLenAtDash() == 0 && len(args) > 0 && (cmd.Flags().Changed("load") || isProgram(args[0])) {
			if err = files.check(*forCommand.load...); err == nil {
				c, err = a.compareCommands(cmd, args, *vary, flags.reader.Overrides, *duration, forCommand)
			}
		} else if err = forCommand.check(cmd); err == nil {
			c, err = a.compareFiles(cmd, args, *vary, flags, files, compare.Options{Clock: *clock, Until: *duration, Timelines: *html != "", Advice: *asJSON})
		}
		if cmd.Context().Err() != nil {
			return errInterrupted
		} else if err != nil {
			return err
		}
		if *failIfWorse && len(c.Runs) < 2 {
			return errors.New("--fail-if-worse takes at least two runs")
		}
		c.ShowsVerdicts = c.ShowsVerdicts || *failIfWorse
		var printed error
		if *asCSV {
			printed = c.WriteCSV(a.stdout)
		} else {
			printed = a.printAs(*asJSON, c, c.Text)
		}
		return conclude(!*failIfWorse || !c.IsAnyWorse(), printed,
			files.write(*html, func() []byte { return htmlreport.OfComparison(c).Encode() }),
			files.write(*summary, func() []byte { return markdown.Comparison(c) }))
	}
	return cmd
}

// compareFiles takes scenarios and recordings.
func (a *app) compareFiles(cmd *cobra.Command, names, vary []string, flags *scenarioFlags, files *outputs, options compare.Options) (*compare.Comparison, error) {
	if len(names) == 0 {
		names = []string{nameIn(nil)}
	}
	recordings, err := a.readRecordings(names, options.Timelines)
	if err != nil {
		return nil, err
	}
	isScenario := func(name string) bool { return recordings[name].Report == nil }
	for _, flag := range []string{"set", "vary", "clock", "duration"} {
		if cmd.Flags().Changed(flag) && !slices.ContainsFunc(names, isScenario) {
			return nil, fmt.Errorf("--%s cannot change a recording; give it a scenario, such as watch --out saves", flag)
		}
	}
	grid, err := compare.NewGrid(names, vary, recordings, func(name string, values []string) (*scenario.Scenario, []string, error) {
		return a.read(name, scenario.Reader{Overrides: slices.Concat(flags.reader.Overrides, values), Survey: flags.traces.Survey})
	})
	if err != nil {
		return nil, err
	}
	for _, warning := range grid.Warnings {
		a.tell("warning: " + warning)
	}
	if err := files.check(slices.Concat(names, grid.Traces())...); err != nil {
		return nil, err
	}
	bar := a.progress()
	defer bar.clear()
	options.Traces = &flags.traces
	options.Progress = func(done, of int) { bar.show(float64(done)/float64(of), fmt.Sprintf("%d of %d runs", done, of)) }
	return grid.Run(cmd.Context(), options)
}

// readRecordings reads those of the names that are recordings.
func (a *app) readRecordings(names []string, timelines bool) (map[string]compare.Run, error) {
	recordings := map[string]compare.Run{}
	for _, name := range names {
		file, err := openRegular(name)
		if err != nil {
			continue // it may be a preset or a pipe
		}
		run, err := a.readRecording(file, timelines)
		_ = file.Close() // it was only read
		switch {
		case err == nil:
			recordings[name] = run
		case !errors.Is(err, record.ErrNotRecording):
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return recordings, nil
}

func (a *app) readRecording(file *os.File, timeline bool) (compare.Run, error) {
	rec, err := record.Open(file)
	if err != nil {
		return compare.Run{}, err
	}
	if rec.Warning != "" {
		a.tell("warning: " + file.Name() + ": " + rec.Warning)
	}
	run := compare.Run{Report: rec.Report()}
	if timeline {
		run.Timeline = new(feed.Timeline)
		err = rec.Frames(run.Timeline.Add)
	}
	return run, err
}
