package cli

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/scenario"
	"github.com/tuneloop/tuneloop/ui"
)

// A view is how a command shows its feed.
type view struct {
	*app
	dashboard.Options
	headless bool
}

func (a *app) takesView(cmd *cobra.Command) *view {
	v := &view{app: a, Options: dashboard.Options{Theme: "auto"}}
	choice(cmd, "theme", &v.Theme, "the colours; auto reads on any background", "auto", "dark", "light", "colorblind")
	cmd.Flags().BoolVar(&v.ASCII, "ascii", false, "draw with ASCII characters only")
	return v
}

// load reads the scenario that args name, and checks that it can be shown.
// instead is what to do for want of a terminal.
func (v *view) load(flags *scenarioFlags, args []string, instead string) (s *scenario.Scenario, err error) {
	if v.headless {
		s, err = flags.load(args)
	} else {
		s, v.Warnings, err = v.read(nameIn(args), flags.reader)
	}
	if err != nil {
		return nil, err
	}
	return s, v.check(instead)
}

func (v *view) check(instead string) error {
	if !v.headless && (!isTerminal(v.stdout) || os.Getenv("TERM") == "dumb") {
		return errors.New("the dashboard needs a terminal; " + instead)
	}
	return nil
}

// show follows f until it ends, the user quits or ctx is done, and closes it.
func (v *view) show(ctx context.Context, f feed.Feed) error {
	if v.headless {
		return failed(follow(ctx, f))
	}
	return failed(ui.Run(ctx, f, v.Options))
}

// follow keeps a feed going with nobody watching.
func follow(ctx context.Context, f feed.Feed) error {
	const interval = feed.Beat / 5
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for ctx.Err() == nil && !f.Frame().Ended {
		select {
		case <-ticker.C:
			f.Advance(interval)
		case <-ctx.Done():
		}
	}
	return f.Close()
}
