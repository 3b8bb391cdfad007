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
		Long: `tuneloop shows what a Node.js service's requests wait for, names the line of code,
and tests the cure. Start with watch, or with attach for a process that is running.

With no command it opens a model of a service, whose pool size, chunk size and
priority mix you turn. SCENARIO is a TOML file or the name of a preset. Without one
it is ./config.toml if that exists, and otherwise the preset "default".`,
		Example: `  tuneloop watch -- npm start                          your service, as you use it
  tuneloop watch --load 'GET /products' -- npm start   the same, under traffic
  tuneloop attach                                      one that is already running
  tuneloop                                             a model; press ? for help
  tuneloop demo                                        a tour of about a minute
  tuneloop container --clock virtual                   16 cores under a 2-core quota`,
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
