// Package cli is the tuneloop command: flags, files, signals and exit status.
package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/observe/reqlog"
	"github.com/tuneloop/tuneloop/internal/safefile"
)

// version is set by a release build.
var version string

// gcPercent trades a few megabytes for fewer collections, each of which would
// show as lag that Node does not have.
const gcPercent = 400

// errMissed ends a command with status 1, when its output has already said why.
var errMissed = errors.New("the SLO is missed")

// A failure is an error that is not the user's doing. Every other error is bad
// usage or bad input.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// failed marks err, if there is one, as a failure.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

// An app is what the commands share.
type app struct {
	defaultScenario string
	stdout, stderr  io.Writer
	interrupted     <-chan struct{}
	overwritten     []safefile.Earlier
}

// Main runs the command line and returns the exit status.
func Main(defaultScenario string) int {
	debug.SetGCPercent(gcPercent)
	ctx, stop := interruptible()
	defer stop()

	// Left alone, a closed pipe on stdout would kill the program without a word,
	// before it had finished its files.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	a := &app{defaultScenario: defaultScenario, stdout: os.Stdout, stderr: os.Stderr, interrupted: ctx.Done()}
	root := a.command()
	// Cobra would not report a failure to print its help.
	own := bufio.NewWriter(a.stdout)
	root.SetOut(own)
	err := root.ExecuteContext(ctx)
	err = cmp.Or(failed(own.Flush()), err)
	status := a.explain(err)
	a.settleOutputs(ranToItsEnd(err))
	return status
}

// ranToItsEnd reports whether err is at worst a verdict.
func ranToItsEnd(err error) bool {
	if child, ok := errors.AsType[exitStatus](err); ok {
		err = child.own
	}
	return err == nil || errors.Is(err, errMissed)
}

// explain tells the user of a command's error, and returns its exit status.
func (a *app) explain(err error) int {
	if child, ok := errors.AsType[exitStatus](err); ok {
		a.explain(child.own)
		return child.status
	}
	switch _, isFailure := errors.AsType[failure](err); {
	case err == nil:
		return 0
	case errors.Is(err, errMissed):
		return 1
	case isFailure:
		for line := range strings.Lines(err.Error()) {
			a.tell(strings.TrimRight(strings.ReplaceAll(line, "\t", "  "), "\n"))
		}
		return 1
	}
	a.tell(err.Error())
	if refusal, ok := errors.AsType[reqlog.Refusal](err); ok {
		_, _ = io.WriteString(a.stderr, refusal.Details)
	}
	return 2
}

// interruptible is done at the next signal that asks a program to stop.
func interruptible() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

// unlessInterrupted abandons work at an interrupt, since a read of stdin or a
// pipe cannot be cancelled. The work must leave nothing to clean up.
func unlessInterrupted[T any](interrupted <-chan struct{}, work func() (*T, error)) (*T, error) {
	var result *T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-interrupted:
		return nil, errInterrupted
	}
}

func (a *app) command() *cobra.Command {
	root := a.dashboardCommand()
	root.Version = buildVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	cobra.EnableCommandSorting = false
	root.AddCommand(a.watchCommand(), a.attachCommand(), a.compareCommand(), a.replayCommand(), a.importCommand(), injectorCommand())
	root.AddCommand(a.runCommand(), a.tuneCommand(), a.exportCommand(), a.presetsCommand(), a.serveCommand(), a.demoCommand())
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = namesACommand
	return root
}

// namesACommand checks the arguments of help. Cobra would take any for the root's, which has some.
func namesACommand(help *cobra.Command, args []string) error {
	if cmd, rest, _ := help.Root().Find(args); len(rest) > 0 && !cmd.HasParent() {
		return fmt.Errorf("there is no command %q; tuneloop help lists them", rest[0])
	}
	return nil
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// tell writes one line to the user, outside the command's data.
func (a *app) tell(text string) { _, _ = fmt.Fprintln(a.stderr, "tuneloop:", format.Text(text)) }

// print writes the command's data.
func (a *app) print(text string) error {
	_, err := io.WriteString(a.stdout, text)
	return failed(err)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(file.Fd())
}

// atMostOne is cobra.MaximumNArgs(1) with a message that helps.
func atMostOne(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 {
			return fmt.Errorf("unexpected %q: %s takes %s; see its --help", args[1], cmd.CommandPath(), what)
		}
		return nil
	}
}
