//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

// A conduct is all that can be seen of a command from outside.
type conduct struct {
	Output string
	Status int
}

// observe runs a line of shell, and returns its stdout apart.
func observe(t *testing.T, dir string, env []string, line string) (c conduct, stdout []byte) {
	t.Helper()
	var out, errs bytes.Buffer
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, env, strings.NewReader("typed\n"), &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	c.Status = cmd.ProcessState.ExitCode()
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		c.Status = 128 + int(status.Signal())
	}
	c.Output = errs.String()
	return c, out.Bytes()
}

// publicCopy is a copy of a folder that any user can read.
func publicCopy(t *testing.T, from string) string {
	dir, err := os.MkdirTemp("/tmp", "programs")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if err := os.CopyFS(dir, os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
	if err := exec.Command("chmod", "-R", "a+rX", dir).Run(); err != nil {
		t.Fatal(err)
	}
	return dir
}

// permissionFlag is a word of shell for the flag that turns on the permission model.
const permissionFlag = `$(node --help | grep -oE -m1 -e '--(experimental-)?permission')`

var programs = map[string]struct {
	before, command string
	needs           string // a line of shell that fails where the program cannot run at all
	route, note     string // that the report must have
}{
	"a large synchronous write": {command: `node -e 'console.error(fs.writeSync(1, "x".repeat(1e6)))'`},
	"a large file to stdout":    {command: `node -e 'fs.writeFileSync(1, "x".repeat(1e6))'`},
	"stdin":                     {command: `node -p 'fs.readFileSync(0, "utf8")'`},
	"its surroundings":          {command: "node describe.cjs --flag value"},
	"its own options":           {before: "NODE_OPTIONS=' --no-warnings '", command: "node --stack-size=900 describe.cjs"},
	"empty options":             {before: "NODE_OPTIONS=", command: "node describe.cjs"},
	"behind env":                {command: "env A=1 node describe.cjs"},
	"with a bare environment":   {command: `sh -c 'exec env -i PATH="$PATH" node describe.cjs'`},
	"a child's surroundings":    {command: `node -e 'child_process.fork("describe.cjs", { execArgv: [] })'`},
	"an exit code":              {command: `node -e 'process.on("exit", (code) => console.log(code)); process.exitCode = 3'`},
	"an exception":              {command: `node -e 'setTimeout(() => { throw "thrown" }, 150)'`},
	"a rejection":               {command: `node -e 'process.on("unhandledRejection", console.log); Promise.reject("no")'`},
	"the order of callbacks":    {command: `node -e 'setImmediate(console.log, 3); Promise.resolve(2).then(console.log); process.nextTick(console.log, 1)'`},
	"a module":                  {command: `node --input-type=module -e 'console.log(await import("node:os").then(() => "loaded"))'`},
	"a caught stack overflow":   {command: "node overflows.cjs"},
	"a signal to itself":        {command: `node -e 'process.kill(process.pid, "SIGTERM"); setTimeout(() => {}, 6e4)'`},
	"SIGINT":                    {command: "node signalled.cjs INT"},
	"SIGUSR2":                   {command: "node signalled.cjs USR2"},
	"SIGTERM, heard":            {command: "node signalled.cjs TERM heard"},
	"SIGUSR1, heard":            {command: "node signalled.cjs USR1 heard"},

	"the permission model":   {command: "node " + permissionFlag + " --no-warnings --allow-worker -p 1", note: "permission model"},
	"permissions behind env": {command: "env A=1 node " + permissionFlag + " --no-warnings --allow-worker -p 1", note: "permission model"},
	"permissions by path":    {command: `env A=1 "$(command -v node)" ` + permissionFlag + " --no-warnings -p 1"},

	"a worker that drops root": {command: "node drops-root.cjs", needs: "setpriv --reuid 65534 node -e 0", route: "GET /hello"},
	"another user": {
		before: "umask 077;", command: "setpriv --reuid 65534 --regid 65534 --clear-groups node answers.cjs",
		needs: "setpriv --reuid 65534 node -e 0", route: "GET /hello",
	},
	"process 1": {command: "unshare --pid --fork node answers.cjs", needs: "unshare --pid --fork true", route: "GET /hello"},
}

func TestAProgramDoesTheSameWhenItIsWatched(t *testing.T) {
	dir := publicCopy(t, filepath.Join("testdata", "harm"))
	testenv.EachNode(t, func(t *testing.T, env []string) {
		for name, p := range programs {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				if possible, _ := observe(t, dir, env, p.needs); possible.Status != 0 {
					t.Skip("this user cannot run: " + p.needs)
				}
				bare, _ := observe(t, dir, env, p.before+" exec "+p.command+" >&2")
				for _, flags := range []string{"", "--profile"} {
					watched, stdout := observe(t, dir, env, p.before+" exec tuneloop watch --json "+flags+" -- "+p.command)
					watched.Output = withoutOwnLines(watched.Output)
					if diff := cmp.Diff(bare, watched); diff != "" {
						t.Errorf("-bare +watched %s:\n%.2000s", flags, diff)
					}
					var rep report.Report
					if err := json.Unmarshal(stdout, &rep); err != nil {
						t.Fatal(err)
					}
					notes := strings.Join(rep.Notes, "\n")
					if _, seen := rep.Tasks[p.route]; p.route != "" && !seen || !strings.Contains(notes, p.note) {
						t.Errorf("want the route %q and a note with %q, in:\n%s", p.route, p.note, rep.Text())
					}
				}
			})
		}
	})
}

func withoutOwnLines(output string) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "tuneloop: ") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
