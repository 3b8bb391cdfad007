package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/advise/compare"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/knob"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/launch"
	"github.com/tuneloop/tuneloop/internal/observe/launch/child"
	"github.com/tuneloop/tuneloop/internal/observe/load"
	"github.com/tuneloop/tuneloop/internal/observe/rounds"
	"github.com/tuneloop/tuneloop/internal/observe/watch"
)

// Many short runs see more of a machine's noise than a few long ones, and so tell it from a difference sooner.
const (
	usualRounds   = 12
	usualWarmup   = 600 * time.Millisecond
	usualDuration = 1200 * time.Millisecond
)

// realFlags are those of compare that are for a real command.
type realFlags struct {
	load   *[]string
	warmup time.Duration
	rounds int
}

func takesLoad(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArray("load", nil, "send the requests in a `FILE.http`, or one like 'GET /path', at load.rate a second (50); repeatable")
}

func takesRealFlags(cmd *cobra.Command) *realFlags {
	f := &realFlags{load: takesLoad(cmd), warmup: usualWarmup, rounds: usualRounds}
	cmd.Flags().Var(knobFlag{knob.Duration(&f.warmup, 0, scenario.MaxRun), "duration"}, "warmup", "how long each run of a command is warmed")
	cmd.Flags().Var(knobFlag{knob.Count(&f.rounds, 1, 1000), "int"}, "rounds", "how many times, at most, each variant of a command is run")
	return f
}

// check refuses them where there is no command.
func (*realFlags) check(cmd *cobra.Command) error {
	for _, flag := range []string{"load", "warmup", "rounds"} {
		if cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s is for a real command; put that after --, as in: tuneloop compare --load 'GET /' --vary env.POOL=2,10 -- node server.js", flag)
		}
	}
	return nil
}

// compareCommands runs a command under each combination of values.
func (a *app) compareCommands(cmd *cobra.Command, command, vary, set []string, duration time.Duration, f *realFlags) (*compare.Comparison, error) {
	for _, flag := range []string{"clock", "html"} {
		if cmd.Flags().Changed(flag) {
			return nil, fmt.Errorf("--%s is not for a real command; --markdown and --json are", flag)
		}
	}
	combinations, err := compare.Combinations(vary, compare.MaxVariants)
	switch {
	case err != nil:
		return nil, err
	case len(combinations) < 2:
		return nil, errors.New("say what differs, as in --vary dir=../main,../branch, env.POOL=2,10 or node.max-semi-space-size=16,64")
	case len(*f.load) == 0:
		return nil, errors.New("say what to send, as in --load 'GET /path' or --load requests.http")
	}
	requests, err := load.Read(*f.load)
	if err != nil {
		return nil, err
	}
	variants, labels := make([]rounds.Variant, len(combinations)), make([]string, len(combinations))
	for i, settings := range combinations {
		if variants[i], err = rounds.NewVariant(launch.Options{Command: command}, settings, i+1); err != nil {
			return nil, err
		}
		labels[i] = variants[i].Label
	}

	bar, runs := a.progress(), 0
	defer bar.clear()
	reports, err := rounds.Run(cmd.Context(), variants, rounds.Options{
		Watch:  watch.Options{Load: requests, Set: set, Warmup: f.warmup, Duration: cmp.Or(duration, usualDuration), Undrawn: true},
		Rounds: f.rounds, IsSettled: compare.Settled,
		Progress: func(round, variant int) {
			bar.show(float64(runs)/float64(f.rounds*len(variants)), fmt.Sprintf("round %d of at most %d: %s", round+1, f.rounds, format.Text(labels[variant])))
			runs++
		},
	})
	switch _, hasRun := errors.AsType[*rounds.RunError](err); {
	case hasRun:
		return nil, failed(err)
	case errors.Is(err, child.ErrCommand):
		return nil, suggestCommand(err, command)
	case err != nil:
		return nil, err
	}
	return compare.OfRounds(labels, reports), nil
}
