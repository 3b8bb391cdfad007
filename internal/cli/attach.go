package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/observe/attach"
	"github.com/tuneloop/tuneloop/ui"
)

func (a *app) attachCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "attach [flags] [PID]",
		Short: "Do the same for a Node process that is already running",
		Long: `Put the probe into a running Node process, with no restart, and show what watch
shows. Given a launcher, a cluster's primary or an app under pm2, it takes the
processes that serve. With no PID, it lists those that run Node.

The process opens its inspector on loopback for a moment. Quitting takes the probe
out, and leaves the process running, with its knobs as they were turned.`,
		Example: `  tuneloop attach
  tuneloop attach 4242
  tuneloop attach 4242 --read-only --duration 1m --json --record incident.rec > report.json`,
		Args: atMostOne("one process"),
	}
	w := a.takesWatching(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if attach.Unsupported != nil {
			return attach.Unsupported
		}
		pid, err := a.chooseProcess(args, w.headless)
		if err != nil || pid == 0 {
			return err
		}
		if err := w.prepare("attach"); err != nil {
			return err
		}
		processes, err := attach.Find(pid)
		if err != nil {
			return err
		}
		attachment, err := attach.New(processes, attach.Options{Profile: w.profile, Statements: w.statements, ReadOnly: w.options.ReadOnly})
		if err != nil {
			return failed(err)
		}
		if w.options.Load != nil && !attachment.IsReachable() {
			return errors.New("--load cannot reach a process in another network namespace; run tuneloop inside its container")
		}
		w.options.IsAttached = true
		session, err := w.begin(attachment)
		if err != nil {
			return err
		}
		if err := session.Start(); err != nil {
			return err
		}
		if err = w.showOpened(cmd.Context(), session); errors.Is(err, ui.ErrStuck) {
			return err
		}
		defer a.tell(session.Farewell())
		return failed(errors.Join(err, w.finish(session)))
	}
	return cmd
}

// chooseProcess lists them unless one is named, and asks which if it has a terminal. It returns 0 for none.
func (a *app) chooseProcess(args []string, asJSON bool) (int, error) {
	if len(args) == 0 {
		all, err := attach.List()
		if err != nil {
			return 0, failed(err)
		}
		if err := a.printAs(asJSON, all, func() string { return processTable(all) }); err != nil || asJSON || len(all) == 0 || !isTerminal(os.Stdin) || !isTerminal(a.stdout) {
			return 0, err
		}
		_, _ = fmt.Fprint(a.stderr, "Attach to which PID? ")
		answer, err := unlessInterrupted(a.interrupted, func() (*string, error) {
			answer := new(string)
			_, _ = fmt.Scanln(answer) // an empty line is none
			return answer, nil
		})
		if err != nil || *answer == "" {
			return 0, err
		}
		args = []string{*answer}
	}
	pid, err := strconv.ParseInt(args[0], 10, 32)
	if err != nil || pid < 1 {
		return 0, fmt.Errorf("%q is no process's ID; tuneloop attach lists them", args[0])
	}
	return int(pid), nil
}

func processTable(all []*attach.Process) string {
	if len(all) == 0 {
		return "No Node process is running, or none of this user's. Another user's takes sudo.\n"
	}
	rows := [][]string{{"PID", "script", "port", "CPU", "memory"}}
	for _, p := range all {
		ports := cmp.Or(strings.Trim(fmt.Sprint(p.Ports), "[]"), format.None)
		rows = append(rows, []string{strconv.Itoa(p.PID), format.Text(p.Script), ports, format.Percent(p.CPU), format.Bytes(p.RSS)})
	}
	return format.Table(rows, 3)
}

func injectorCommand() *cobra.Command {
	return &cobra.Command{Use: attach.InjectorCommand, Hidden: true, Run: func(*cobra.Command, []string) { attach.Inject(os.Stdin, os.Stdout) }}
}
