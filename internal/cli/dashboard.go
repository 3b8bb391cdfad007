package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/runner"
	"github.com/tuneloop/tuneloop/internal/scenario"
	"github.com/tuneloop/tuneloop/ui"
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
  tuneloop blocking                        one 2.8 s request stalls the rest
  tuneloop container --clock virtual       16 cores under a 2-core quota
  tuneloop presets default > mine.toml     a file to describe your service in
  tuneloop mine.toml --set pool.size=4`,
	}
	flags, clock, options := a.takesScenario(cmd), takesClock(cmd, runner.Live), takesLook(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, warnings, err := a.read(nameIn(args), flags.overrides)
		if err != nil {
			return err
		}
		if err := a.needTerminal("tuneloop run prints a report without one"); err != nil {
			return err
		}
		options.Warnings, options.Presets, options.Open = warnings, a.presets, openFeed
		f, err := openFeed(s, *clock)
		if err != nil {
			return err
		}
		return failed(ui.Run(cmd.Context(), f, *options))
	}
	return cmd
}

func openFeed(s *scenario.Scenario, clock runner.Clock) (feed.Feed, error) {
	return feed.Start(s, clock)
}

func takesLook(cmd *cobra.Command) *dashboard.Options {
	options := &dashboard.Options{Theme: "auto"}
	choice(cmd, "theme", &options.Theme, "the colours; auto reads on any background", "auto", "dark", "light", "colorblind")
	cmd.Flags().BoolVar(&options.ASCII, "ascii", false, "draw with ASCII characters only")
	return options
}

func (a *app) needTerminal(instead string) error {
	if !isTerminal(a.stdout) || os.Getenv("TERM") == "dumb" {
		return errors.New("the dashboard needs a terminal; " + instead)
	}
	return nil
}
