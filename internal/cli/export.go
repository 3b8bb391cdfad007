package cli

import (
	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/output/export"
	"github.com/tuneloop/tuneloop/internal/safefile"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [SCENARIO]",
		Short: "Print a scenario's settings as an ES module for Node and Piscina",
		Long: `Print an ES module with the scenario's Piscina options, the sizes of its
connection pools, and helpers for chunked work, timeouts, caps and shedding. Its
header gives the predicted figures, and names any setting that it leaves to your
own code.

With --live, the module behaves the same until it runs under watch, where the
dashboard's knobs act on it.`,
		Example: `  tuneloop export mine.toml --out tuning.mjs
  tuneloop export mine.toml --live --out tuning.mjs
  tuneloop export priorities --set priority.aging=100ms`,
	}
	flags, files := a.takesScenario(cmd), a.takesOutputs(cmd)
	out := files.add(cmd, "out", "write the module to `FILE` instead of printing it")
	var options export.Options
	cmd.Flags().BoolVar(&options.Live, "live", false, "let watch turn the module's settings in a running service")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := flags.load(args)
		if err != nil {
			return err
		}
		trace, err := flags.traces.Open(s)
		if err != nil {
			return err
		}
		if err := files.check(nameIn(args), s.TracePath()); err != nil {
			return err
		}
		module, err := export.Module(s, options, func(steady *scenario.Scenario) (*report.Report, error) {
			return a.run(cmd.Context(), steady, runner.Options{Clock: runner.Virtual, Trace: trace}, nil)
		})
		if cmd.Context().Err() != nil {
			return errInterrupted // figures from part of a run would pass for the whole
		}
		if err != nil {
			return failed(err)
		}
		if *out == "" {
			return a.print(module)
		}
		return failed(safefile.Write(*out, []byte(module), files.force))
	}
	return cmd
}
