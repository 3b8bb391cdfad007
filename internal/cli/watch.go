package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/knob"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/launch"
	"github.com/tuneloop/tuneloop/internal/observe/launch/child"
	"github.com/tuneloop/tuneloop/internal/observe/load"
	"github.com/tuneloop/tuneloop/internal/observe/watch"
	"github.com/tuneloop/tuneloop/ui"
)

// lastFrames is how long a view has to notice by itself that the command has ended.
const lastFrames = time.Second

// watchMemory is where Go's collector starts to work harder, since tuneloop shares the service's machine.
const watchMemory = 200 << 20

// An exitStatus is a watched command's, to be passed on with nothing said.
type exitStatus struct {
	status int
	own    error // of tuneloop, if it had one too
}

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", s.status) }

func (a *app) watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch [flags] -- COMMAND [ARG...]",
		Short: "Show the dashboard for a real Node process",
		Long: `Run a command with a probe in its Node process, and show that process's lag,
threads, memory and HTTP routes, with what each route waits for and which function
holds the loop. Its code needs no change, and the knobs resize its connection pools.
With the module from export --live, they turn its workers and chunks too. Signals
reach it, its exit status is passed on, and quitting ends it.`,
		Example: `  tuneloop watch -- node server.js
  tuneloop watch --out mine.toml -- npm start
  tuneloop watch --json --warmup 10s --duration 1m -- node server.js > report.json`,
	}
	cmd.Flags().SetInterspersed(false) // the command's flags are its own, even without --
	view := a.takesView(cmd)
	cmd.Flags().BoolVar(&view.headless, "json", false, "show no dashboard, and print a report as JSON when the command ends")
	profile := cmd.Flags().Bool("profile", false, "follow every request and sample twice as often, however much that slows the process")
	cpuProfile := view.files.add(cmd, "cpuprofile", "at the end, write V8's profile to `FILE`, for DevTools or speedscope; implies --profile")
	statements := cmd.Flags().Bool("statements", false, "add the text of each query, with every literal replaced by ?")
	options, sources := takesWatching(cmd), takesLoad(cmd)
	reports := takesReports(cmd, view.files)
	out := view.files.add(cmd, "out", "at the end, save the requests as the scenario `NAME.toml` and its trace NAME.csv")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) == 0 {
			return errors.New("name the command to watch, as in: tuneloop watch -- node server.js")
		}
		if err := view.files.addTrace(*out); err != nil {
			return err
		}
		if options.Load, err = load.Read(*sources); err != nil {
			return err
		}
		a.warnOfStrayFlags(cmd, args)
		options.Advise, options.KeepProfile = !view.headless, *cpuProfile != ""
		how := launch.Options{Command: args, Profile: *profile || options.KeepProfile, Statements: *statements, ReadOnly: options.ReadOnly}
		if view.headless {
			how.Stdin, how.Output = os.Stdin, a.stderr
		}
		if err := view.check("watch --json prints a report without one", *sources...); err != nil {
			return err
		}
		command, err := launch.New(how)
		if err != nil {
			return suggestCommand(err, args)
		}
		session, err := watch.New(command, *options)
		if err != nil {
			return err
		}
		// A file that cannot be begun must not cost the user a start and a kill of their service.
		if err := view.open(command.Name()); err != nil {
			return err
		}
		signals := make(chan os.Signal, len(child.Signals))
		signal.Notify(signals, child.Signals...)
		defer signal.Stop(signals)
		debug.SetMemoryLimit(watchMemory)
		if err := session.Start(); errors.Is(err, child.ErrCommand) {
			return suggestCommand(err, args)
		} else if err != nil {
			return failed(err)
		}
		// What a signal means is up to the command. The view ends when that does.
		ctx, endView := context.WithCancel(context.WithoutCancel(cmd.Context()))
		defer endView()
		go func() {
			forward(signals, command)
			time.AfterFunc(lastFrames, endView)
		}()

		view.timeline = &reports.timeline
		err = view.showOpened(ctx, session)
		if errors.Is(err, ui.ErrStuck) {
			return err
		}
		if !view.headless {
			a.repeatLastWords(command)
		}
		rep := session.Report()
		err = failed(errors.Join(err, a.printAs(view.headless, rep, rep.Text), a.saveWatched(session, *out, view.files.force),
			reports.write(rep), a.saveCPUProfile(session, *cpuProfile, view.files)))
		if command.Status() == 0 {
			return err
		}
		return exitStatus{command.Status(), err}
	}
	return cmd
}

func takesWatching(cmd *cobra.Command) *watch.Options {
	options, flags := &watch.Options{Seed: 1}, cmd.Flags()
	flags.BoolVar(&options.ReadOnly, "read-only", false, "only watch: no knob acts on the process")
	flags.StringArrayVar(&options.Set, "set", nil, "set a target or a knob that acts, as `KEY=VALUE`; repeatable")
	flags.Var(knobFlag{knob.Duration(&options.Warmup, 0, scenario.MaxRun), "duration"}, "warmup", "leave this much out of every figure, from when the service listens")
	flags.Var(knobFlag{knob.Duration(&options.Duration, time.Millisecond, scenario.MaxRun), "duration"}, "duration", "end after this much measuring")
	flags.Lookup("warmup").DefValue, flags.Lookup("duration").DefValue = "", ""
	return options
}

func forward(signals <-chan os.Signal, to *launch.Command) {
	for {
		select {
		case sig := <-signals:
			to.Signal(sig)
		case <-to.Done():
			return
		}
	}
}

// repeatLastWords shows why a command failed, now that its panel is gone.
func (a *app) repeatLastWords(command *launch.Command) {
	if command.Status() != 0 {
		for _, line := range command.Output() {
			_, _ = fmt.Fprintln(a.stderr, line)
		}
	}
}

func (a *app) saveCPUProfile(session *watch.Session, path string, files *outputs) error {
	if path == "" {
		return nil
	}
	profile, cutAt, err := session.CPUProfile()
	if err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	if cutAt > 0 {
		a.tell("warning: " + path + " has only the first " + format.Duration(cutAt) + ", which is as much as a profile holds")
	}
	return files.write(path, func() []byte { return profile })
}

func (a *app) saveWatched(session *watch.Session, path string, force bool) error {
	if path == "" {
		return nil
	}
	model, err := session.Save(path, force)
	if err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	_, _ = fmt.Fprint(a.stderr, "\n"+model.Check())
	a.tell("wrote " + path + " and " + infer.TracePath(path))
	return nil
}
