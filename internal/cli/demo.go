package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/preset"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// lastStepTime is the least that a cast gives its last step to show its effect.
const lastStepTime = 5 * time.Second

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo [SCENARIO]",
		Short: "Play a scenario's steps with captions, or take the tour",
		Long: `Play a scenario's [[step]]s in the dashboard, with their captions. Without a
scenario it is a tour of about a minute. Any knob key takes over.

With --gif, or --cast on the virtual clock, it needs no terminal, and renders
load.duration as fast as it can. The bytes are the same each time.`,
		Example: `  tuneloop demo
  tuneloop demo --gif tour.gif
  tuneloop demo --cast tour.cast --size 120x36
  tuneloop presets tour > talk.toml       a script to make your own
  tuneloop demo talk.toml --clock live`,
	}
	flags, clock, view, size := a.takesScenario(cmd), takesClock(cmd, runner.Virtual), a.takesView(cmd), takesSize(cmd)
	view.takesGIF(cmd)
	view.Presenter, cmd.Flag("presenter").DefValue = true, "true"
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) == 0 {
			args = []string{preset.Tour}
		}
		if *view.gif != "" && *clock != runner.Virtual {
			return errors.New("--gif is drawn on the virtual clock; for a live run, use --record FILE and then tuneloop replay FILE --gif")
		}
		if view.take, err = size.takeIf(view.filmed() && *clock == runner.Virtual); err != nil {
			return err
		}
		s, err := view.load(flags, args, "demo --cast FILE or --gif FILE renders without one, on the virtual clock")
		if err != nil {
			return err
		}
		view.Presets, view.Open, view.File = a.presets, flags.openFeed, nil
		view.Script, s.Steps = s.Steps, nil
		size.take.Length = s.Load.Duration
		if n := len(view.Script); n > 0 {
			size.take.Length = max(s.Load.Duration, view.Script[n-1].At+lastStepTime)
		} else {
			view.warn(args[0] + " has no [[step]], so no knob will turn; tuneloop presets tour has some to copy")
		}
		f, err := flags.openDemo(s, *clock)
		if err != nil {
			return err
		}
		if err := view.show(cmd.Context(), f); err != nil || view.take == nil {
			return err
		}
		if end := f.Frame().Snapshot; end.Deadlock != "" {
			view.warn("the cast ends early, as the run did at " + format.Clock(end.Now) + " in a deadlock: " + end.Deadlock)
		}
		return nil
	}
	return cmd
}

func (f *scenarioFlags) openDemo(s *scenario.Scenario, clock runner.Clock) (feed.Feed, error) {
	if clock == runner.Virtual {
		return feed.Simulate(s)
	}
	return f.openFeed(s, clock)
}
