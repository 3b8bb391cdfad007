package cli

import (
	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

func (a *app) dashboardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tuneloop [SCENARIO]",
		Short: "Tune a Node.js event loop and watch the lag change",
		Long: `tuneloop runs a model of a Node.js service and shows its event-loop lag, queues
and workers while you turn pool size, chunk size and priority mix.

SCENARIO is a TOML file or the name of a preset. Without one it is ./config.toml
if that exists, and otherwise the preset "default".`,
		Example: `  tuneloop                                 a badly tuned shop; press ? for help
  tuneloop demo                            a tour of about a minute
  tuneloop blocking                        one 2.8 s request stalls the rest
  tuneloop container --clock virtual       16 cores under a 2-core quota
  tuneloop presets default > mine.toml     a file to describe your service in
  tuneloop mine.toml --set pool.size=4`,
	}
	flags, clock, view := a.takesScenario(cmd), takesClock(cmd, runner.Live), a.takesView(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := view.load(flags, args, "tuneloop run prints a report without one")
		if err != nil {
			return err
		}
		view.Presets, view.Open = a.presets, flags.openFeed
		f, err := flags.openFeed(s, *clock)
		if err != nil {
			return err
		}
		return view.show(cmd.Context(), f)
	}
	return cmd
}

func (f *scenarioFlags) openFeed(s *scenario.Scenario, clock runner.Clock) (feed.Feed, error) {
	rows, err := f.traces.Open(s)
	if err != nil {
		return nil, err
	}
	return feed.Start(s, runner.Options{Clock: clock, Until: engine.Never, Trace: rows, Tracer: new(feed.Tracer)})
}
