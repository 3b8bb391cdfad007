package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/advise/tune"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/knob"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/output/htmlreport"
	"github.com/tuneloop/tuneloop/internal/safefile"
)

func (a *app) tuneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune [SCENARIO]",
		Short: "Find the cheapest settings that meet the SLO",
		Long: `Follow each missed target to its cause on the virtual clock, and turn the knobs
that relieve it: workers, chunks, queues, connections and more. The answer has the
fewest workers, and then the least change. The traffic, the machine, the timeouts
and the SLO stay as they are. The exit status is 1 if one process cannot meet it.`,
		Example: `  tuneloop tune
  tuneloop tune mine.toml --set machine.cores=8 --out tuned.toml
  tuneloop tune pool-sizing --only pool.size,pool.queue_limit
  tuneloop tune blocking --placement
  tuneloop tune connection-pool --headroom 1.5`,
	}
	flags, files := a.takesScenario(cmd), a.takesOutputs(cmd)
	flags.traces.Hold = true
	options := tune.Options{Threads: scenario.UsableCores()}
	cmd.Flags().StringSliceVar(&options.Only, "only", nil, "search only these `KEY,...`")
	complete(cmd, "only", cobra.FixedCompletions(tune.Keys(scenario.New()), cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().BoolVar(&options.Placement, "placement", false, "also move work to where its movable allows, which means changing your code")
	options.Headroom = 1
	cmd.Flags().Var(knobFlag{knob.Between(&options.Headroom, 1, 100), "factor"}, "headroom", "find settings that still hold at this multiple of the traffic")
	asJSON := cmd.Flags().Bool("json", false, "print the answer as JSON")
	out := files.add(cmd, "out", "write the tuned scenario to `FILE`")
	html := takesPage(cmd, files)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := flags.load(args)
		if err == nil {
			err = files.check(nameIn(args), s.TracePath())
		}
		if err == nil {
			options.Trace, err = flags.traces.Open(s)
		}
		if err != nil {
			return err
		}
		bar := a.progress()
		options.Progress = func(p tune.Progress) { bar.show(p.Share, p.Stage+", "+format.Count(p.Tried, "setting")+" tried") }
		result, err := tune.Tune(cmd.Context(), s, options)
		bar.clear()
		if cmd.Context().Err() != nil {
			return errInterrupted
		}
		if err != nil {
			return err
		}
		return conclude(result.Met, a.printAs(*asJSON, result, result.Text), a.writeTuned(result, *out, files.force), writeTunePage(cmd.Context(), result, *html, files))
	}
	return cmd
}

func writeTunePage(ctx context.Context, result *tune.Result, path string, files *outputs) error {
	if path == "" {
		return nil
	}
	p, err := htmlreport.OfTuning(ctx, result)
	if err != nil {
		return err
	}
	return files.write(path, p.Encode)
}

// writeTuned writes only a scenario that meets its SLO.
func (a *app) writeTuned(result *tune.Result, path string, force bool) error {
	comments := scenario.Comments{Top: []string{"Tuned by tuneloop for " + result.After.Machine.String() + "."}, Tasks: map[string][]string{}}
	switch {
	case path == "":
		return nil
	case result.Replicas == 0:
		return errors.New(path + " was not written: no settings meet the SLO")
	}
	for _, change := range result.Changes {
		comments.Top = append(comments.Top, fmt.Sprintf("%s was %s.", change.Key, change.From))
	}
	for _, name := range result.AssumedItems {
		if result.Alternative != nil {
			break // the assumption is not the answer's
		}
		comments.Tasks[name] = []string{fmt.Sprintf("The chunk size assumes items = %d, the default. Put in the real number, and tune again.", scenario.DefaultItems)}
	}
	if err := safefile.Write(path, result.Tuned.Encode(filepath.Dir(path), comments), force); err != nil {
		return err
	}
	a.tell("wrote " + path)
	return nil
}
