//go:build unix

package watch

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/output/export"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

// checkOnChannel runs one check of a script in testdata/channel under the probe. The
// script plays both parts: its standard input and output are tuneloop's end of the
// socket. module is the text of its tuning.mjs.
func checkOnChannel(t *testing.T, options Options, module, command string) {
	modules, dir := testenv.NodeModules(t), t.TempDir()
	t.Parallel()
	must(t, os.CopyFS(dir, os.DirFS("testdata/channel")))
	must(t, os.Symlink(modules, filepath.Join(dir, "node_modules")))
	must(t, os.WriteFile(filepath.Join(dir, "tuning.mjs"), []byte(module), 0o600))
	p, err := installProbe(options)
	must(t, err)
	defer func() { must(t, p.remove()) }()

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "node", strings.Fields(command)...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	p.preload(cmd)
	reports, err := cmd.StdinPipe()
	must(t, err)
	changes, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	go func() {
		conn, err := p.Accept()
		if err != nil {
			return // the script has ended, and says why
		}
		defer reports.Close()
		defer func() { _ = conn.Close() }()
		go func() { _, _ = io.Copy(reports, conn) }()
		_, _ = io.Copy(conn, changes)
	}()
	if err := cmd.Wait(); err != nil {
		t.Fatalf("node: %v\n%s", err, &stderr)
	}
}

func TestConnectionPoolsAreResized(t *testing.T) {
	for _, library := range []string{"pg", "tarn", "mysql2"} {
		for name, options := range map[string]Options{"plain": {}, "profiled": {Profile: true}} {
			t.Run(library+"/"+name, func(t *testing.T) {
				testenv.NeedPackage(t, library)
				checkOnChannel(t, options, "", "connections.mjs "+library)
			})
		}
	}
}

func TestTheChannelIsSafe(t *testing.T) {
	for _, check := range []string{"refusals", "remembered", "blocked", "broken"} {
		t.Run(check, func(t *testing.T) { checkOnChannel(t, Options{}, "", "connections.mjs "+check) })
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
		t.Run(c.check, func(t *testing.T) { checkOnChannel(t, Options{}, liveModule(t, c.settings), "knobs.mjs "+c.check) })
	}
}

func TestTurningEveryKnobAtRandomLosesNoRequest(t *testing.T) {
	for _, c := range []struct{ seed, pool, settings string }{
		{"1", "direct", ""},
		{"2", "guarded", "pool.min_size=0 pool.idle_timeout=20ms pool.run_timeout=1h"},
		{"3", "direct", "pool.tasks_per_worker=3"},
	} {
		t.Run("seed "+c.seed, func(t *testing.T) {
			checkOnChannel(t, Options{}, liveModule(t, c.settings), "random.mjs "+c.seed+" "+c.pool)
		})
	}
}

func liveModule(t *testing.T, settings string) string {
	const text = "version = 1\npool.size = 2\npool.queue_limit = 100\nloop.chunk_size = 2\n[[task]]\nname = 'work'\nrun = 'pool'"
	s, _, err := scenario.Read(strings.NewReader(text), "test.toml", strings.Fields(settings)...)
	must(t, err)
	module, err := export.Module(s, export.Options{Live: true}, func(*scenario.Scenario) (*report.Report, error) { return new(report.Report), nil })
	must(t, err)
	return module
}
