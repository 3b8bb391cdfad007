package cli

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/tuneloop/tuneloop/internal/compare"
	"github.com/tuneloop/tuneloop/internal/runner"
	"github.com/tuneloop/tuneloop/internal/scenario"
)

const maxCompared = 1000

var errInterrupted = failure{errors.New("interrupted")}

func (a *app) compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare SCENARIO [SCENARIO...]",
		Short: "Run several settings on identical requests, side by side",
		Long: `Run each scenario with each combination of --vary values, on the virtual clock
unless told otherwise. The best run meets its SLO, misses the fewest requests and
has the lowest lag and latency at p99, in that order.`,
		Example: `  tuneloop compare chunking --vary loop.chunk_size=10,100,1000
  tuneloop compare default --vary pool.size=1,2,3 --vary loop.chunk_size=50,500 --csv
  tuneloop compare before.toml after.toml --json`,
		Args: cobra.ArbitraryArgs,
	}
	flags, clock, duration := a.takesScenario(cmd), takesClock(cmd, runner.Virtual), takesDuration(cmd)
	vary := cmd.Flags().StringArray("vary", nil, "try each value, as `KEY=A,B,C`; repeat it for a grid")
	complete(cmd, "vary", flags.completeKey)
	asJSON := cmd.Flags().Bool("json", false, "print every report, as JSON")
	asCSV := cmd.Flags().Bool("csv", false, "print the table as CSV")
	cmd.MarkFlagsMutuallyExclusive("json", "csv")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		runs, scenarios, err := flags.variations(args, *vary)
		if err != nil {
			return err
		}
		if err := a.runAll(cmd.Context(), runs, scenarios, runner.Options{Clock: *clock, Until: *duration}); err != nil {
			return err
		}
		comparison := compare.New(runs, trafficNote(scenarios)...)
		if *asCSV {
			return failed(comparison.WriteCSV(a.stdout))
		}
		return a.printAs(*asJSON, comparison, comparison.Text)
	}
	return cmd
}

// grid is every combination of --vary values, as overrides.
func grid(vary []string, limit int) ([][]string, error) {
	combinations, varied := [][]string{nil}, map[string]bool{}
	for _, text := range vary {
		setting, err := scenario.ParseSetting(text)
		if err != nil || varied[strings.ToLower(setting.Key)] {
			return nil, fmt.Errorf("--vary %s: write each key once, as KEY=A,B,C, like pool.size=1,2,4", text)
		}
		varied[strings.ToLower(setting.Key)] = true
		var longer [][]string
		for _, combination := range combinations {
			for value := range strings.SplitSeq(setting.Value, ",") {
				if longer = append(longer, append(slices.Clip(combination), setting.Key+"="+strings.TrimSpace(value))); len(longer) > limit {
					return nil, fmt.Errorf("too many runs; compare takes up to %d", maxCompared)
				}
			}
		}
		combinations = longer
	}
	return combinations, nil
}

// variations labels and loads each scenario with each combination of values.
func (f *scenarioFlags) variations(names, vary []string) (runs []compare.Run, scenarios []*scenario.Scenario, err error) {
	if len(names) == 0 {
		names = []string{nameIn(nil)}
	}
	combinations, err := grid(vary, maxCompared/len(names))
	if err != nil {
		return nil, nil, err
	}
	// What is moot in one run may be the point of another, so warn only of what is
	// moot in all.
	warned := map[string]int{}
	for _, name := range names {
		for _, combination := range combinations {
			s, warnings, err := f.read(name, scenario.Reader{Overrides: slices.Concat(f.reader.Overrides, combination)})
			if err != nil {
				return nil, nil, err
			}
			label := combination
			if len(names) > 1 || len(vary) == 0 {
				label = append([]string{name}, combination...)
			}
			runs, scenarios = append(runs, compare.Run{Label: strings.Join(label, " ")}), append(scenarios, s)
			for _, warning := range warnings {
				if warned[warning]++; warned[warning] == len(combinations) {
					f.tell("warning: " + warning)
				}
			}
		}
	}
	return runs, scenarios, nil
}

// runAll fills in each run's report. Live runs go one at a time, since they would
// share the cores.
func (a *app) runAll(ctx context.Context, runs []compare.Run, scenarios []*scenario.Scenario, options runner.Options) error {
	group, runCtx := errgroup.WithContext(ctx)
	if group.SetLimit(1); options.Clock == runner.Virtual {
		group.SetLimit(scenario.UsableCores())
	}
	bar, done := a.progress(), new(atomic.Int64)
	defer bar.clear()
	bar.show(0, fmt.Sprintf("0 of %d runs", len(runs)))
	for i := range runs {
		group.Go(func() (err error) {
			runs[i].Report, err = runner.Run(runCtx, scenarios[i], options)
			n := done.Add(1)
			bar.show(float64(n)/float64(len(runs)), fmt.Sprintf("%d of %d runs", n, len(runs)))
			return err
		})
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return errInterrupted
}

func trafficNote(scenarios []*scenario.Scenario) []string {
	traffic := func(s *scenario.Scenario) []any { return []any{s.Seed, s.Traffic(), s.Load.Duration, s.TracePath()} }
	for _, s := range scenarios {
		if !reflect.DeepEqual(traffic(s), traffic(scenarios[0])) {
			return []string{"These runs describe different traffic, so their requests are not identical."}
		}
	}
	return nil
}
