//go:build unix

package watch

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/launch"
	"github.com/tuneloop/tuneloop/internal/output/export"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// checkOnChannel runs one check of a script in testdata/channel under the probe. The
// script plays both parts: its standard input and output are tuneloop's end of the
// socket. module is the text of its tuning.mjs.
func checkOnChannel(t *testing.T, module, script string) {
	modules, dir := testenv.NodeModules(t), t.TempDir()
	t.Parallel()
	check.Must(t, os.CopyFS(dir, os.DirFS("testdata/channel")))
	check.Must(t, os.Symlink(modules, filepath.Join(dir, "node_modules")))
	check.Must(t, os.WriteFile(filepath.Join(dir, "tuning.mjs"), []byte(module), 0o600))
	stdin, reports, err := os.Pipe()
	check.Must(t, err)
	changes, stdout, err := os.Pipe()
	check.Must(t, err)
	defer changes.Close()
	command, err := launch.New(launch.Options{Command: []string{"sh", "-c", `cd "$0"; exec node ` + script + " 2>stderr", dir}, Stdin: stdin, Output: stdout})
	check.Must(t, err)
	unread, err := New(command, Options{})
	check.Must(t, err)
	check.Must(t, errors.Join(command.Start(peers{unread}), stdin.Close(), stdout.Close()))
	go func() {
		defer reports.Close()
		conn, _, err := command.Accept()
		if err != nil {
			return // the script has ended, and says why
		}
		defer func() { _ = conn.Close() }()
		go func() { _, _ = io.Copy(reports, conn) }()
		_, _ = io.Copy(conn, changes)
	}()
	<-command.Done()
	if stderr, _ := os.ReadFile(filepath.Join(dir, "stderr")); command.Status() != 0 {
		t.Fatalf("node: status %d\n%s", command.Status(), stderr)
	}
}

func TestConnectionPoolsAreResized(t *testing.T) {
	for _, library := range []string{"pg", "tarn", "mysql2"} {
		t.Run(library, func(t *testing.T) {
			testenv.NeedPackage(t, library)
			checkOnChannel(t, "", "connections.mjs "+library)
		})
	}
}

func TestTheChannelIsSafe(t *testing.T) {
	for _, check := range []string{"refusals", "remembered", "blocked", "broken"} {
		t.Run(check, func(t *testing.T) { checkOnChannel(t, "", "connections.mjs "+check) })
	}
}

func TestTheLiveModulesKnobsAct(t *testing.T) {
	for _, c := range []struct{ check, settings string }{
		{"resizes direct", ""},
		{"resizes direct", "pool.min_size=1 pool.idle_timeout=1h"},
		{"resizes guarded", "pool.timeout=1h"},
		{"resizes late", ""},
		{"resizes foreign", ""},
		{"drains direct", "pool.tasks_per_worker=50"},
		{"queues direct", ""},
		{"queues guarded", ""},
		{"chunks direct", ""},
		{"admits direct", ""},
	} {
		t.Run(c.check, func(t *testing.T) { checkOnChannel(t, liveModule(t, c.settings), "knobs.mjs "+c.check) })
	}
}

func TestTurningEveryKnobAtRandomLosesNoRequest(t *testing.T) {
	for _, c := range []struct{ seed, pool, settings string }{
		{"1", "direct", ""},
		{"2", "guarded", "pool.min_size=0 pool.idle_timeout=20ms pool.run_timeout=1h"},
		{"3", "direct", "pool.tasks_per_worker=3"},
	} {
		t.Run("seed "+c.seed, func(t *testing.T) {
			checkOnChannel(t, liveModule(t, c.settings), "random.mjs "+c.seed+" "+c.pool)
		})
	}
}

func liveModule(t *testing.T, settings string) string {
	const text = "version = 1\npool.size = 2\npool.queue_limit = 100\nloop.chunk_size = 2\n[[task]]\nname = 'work'\nrun = 'pool'"
	s, _, err := scenario.Read(strings.NewReader(text), "test.toml", strings.Fields(settings)...)
	check.Must(t, err)
	module, err := export.Module(s, export.Options{Live: true}, func(*scenario.Scenario) (*report.Report, error) { return new(report.Report), nil })
	check.Must(t, err)
	return module
}
