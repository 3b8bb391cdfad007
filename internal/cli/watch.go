package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/observe/launch"
	"github.com/tuneloop/tuneloop/internal/observe/launch/child"
	"github.com/tuneloop/tuneloop/ui"
)

// lastFrames is how long a view has to notice by itself that the command has ended.
const lastFrames = time.Second

// An exitStatus is a watched command's, to be passed on with nothing said.
type exitStatus struct {
	status int
	own    error // of tuneloop, if it had one too
}

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", s.status) }

func (a *app) watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch [flags] -- COMMAND [ARG...]",
		Short: "Run a Node service, and find what its requests wait for",
		Long: `Run a command with a probe in its Node process, and show what each route waits
for, down to its line of code, with the cure. Its code needs no change, and the
knobs resize its pools. --load sends it traffic. Signals reach it, its exit status
is passed on, and quitting ends it.`,
		Example: `  tuneloop watch -- npm start
  tuneloop watch --load 'GET /products' -- node server.js
  tuneloop watch --load app.http --duration 30s --json --markdown report.md -- npm start`,
	}
	cmd.Flags().SetInterspersed(false) // the command's flags are its own, even without --
	w := a.takesWatching(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name the command to watch, as in: tuneloop watch -- node server.js")
		}
		a.warnOfStrayFlags(cmd, args)
		if err := w.prepare("watch"); err != nil {
			return err
		}
		how := launch.Options{Command: args, Profile: w.profile, Statements: w.statements, ReadOnly: w.options.ReadOnly}
		if w.headless {
			how.Stdin, how.Output = os.Stdin, a.stderr
		}
		command, err := launch.New(how)
		if err != nil {
			return suggestCommand(err, args)
		}
		session, err := w.begin(command)
		if err != nil {
			return err
		}
		signals := make(chan os.Signal, len(child.Signals))
		signal.Notify(signals, child.Signals...)
		defer signal.Stop(signals)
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

		err = w.showOpened(ctx, session)
		if errors.Is(err, ui.ErrStuck) {
			return err
		}
		if !w.headless {
			a.repeatLastWords(command)
		}
		err = failed(errors.Join(err, w.finish(session)))
		if command.Status() == 0 {
			return err
		}
		return exitStatus{command.Status(), err}
	}
	return cmd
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
