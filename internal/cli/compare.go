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
		Use:   "compare SCENARIO|RECORDING...",
		Short: "Set several settings, or recorded runs, side by side",
		Long: `Run each scenario with each combination of --vary values, on the virtual clock
unless told otherwise. The best run misses the fewest requests, is nearest to its
SLO and has the lowest lag and latency at p99, in that order.

A recording, from --record, stands in the table as it was measured.`,
		Example: `  tuneloop compare chunking --vary loop.chunk_size=10,100,1000
  tuneloop compare default --vary pool.size=1,2,3 --vary loop.chunk_size=50,500 --csv
  tuneloop compare before.toml after.toml --html compared.html
  tuneloop compare before.rec after.rec`,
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

	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(names) == 0 {
			names = []string{nameIn(nil)}
		}
		recordings, err := a.readRecordings(names, *html != "")
		if err != nil {
			return err
		}
		isScenario := func(name string) bool { return recordings[name].Report == nil }
		for _, flag := range []string{"set", "vary", "clock", "duration"} {
			if cmd.Flags().Changed(flag) && !slices.ContainsFunc(names, isScenario) {
				return fmt.Errorf("--%s cannot change a recording; give it a scenario, such as watch --out saves", flag)
			}
		}
		grid, err := compare.NewGrid(names, *vary, recordings, func(name string, values []string) (*scenario.Scenario, []string, error) {
			return a.read(name, scenario.Reader{Overrides: slices.Concat(flags.reader.Overrides, values), Survey: flags.traces.Survey})
		})
		if err != nil {
			return err
		}
		for _, warning := range grid.Warnings {
			a.tell("warning: " + warning)
		}
		if err := files.check(slices.Concat(names, grid.Traces())...); err != nil {
			return err
		}
		bar := a.progress()
		c, err := grid.Run(cmd.Context(), compare.Options{
			Clock: *clock, Until: *duration, Timelines: *html != "", Advice: *asJSON, Traces: &flags.traces,
			Progress: func(done, of int) { bar.show(float64(done)/float64(of), fmt.Sprintf("%d of %d runs", done, of)) },
		})
		bar.clear()
		if cmd.Context().Err() != nil {
			return errInterrupted
		} else if err != nil {
			return err
		}
		var printed error
		if *asCSV {
			printed = c.WriteCSV(a.stdout)
		} else {
			printed = a.printAs(*asJSON, c, c.Text)
		}
		return conclude(true, printed,
			files.write(*html, func() []byte { return htmlreport.OfComparison(c).Encode() }),
			files.write(*summary, func() []byte { return markdown.Comparison(c) }))
	}
	return cmd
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
