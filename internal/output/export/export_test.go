package export

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

const plain = `version = 1
load.duration = "1s"
pool.size = 1
[[task]]
name = "work"
run = "pool"
`

// Each check is a function of that name in testdata/checks.mjs.
var checks = []struct{ name, settings string }{
	{"options", "pool.size=3 pool.min_size=1 pool.idle_timeout=1.5s pool.queue_limit=7 pool.tasks_per_worker=2"},
	{"priorities", "priority.mix.high=1 pool.queue_limit=5"},
	{"priorities", "priority.mix.high=1 pool.queue_limit=5 pool.timeout=1h"},
	{"aging", "task.work.priority=low priority.aging=100ms"},
	{"aging", "task.work.priority=low priority.aging=100ms pool.run_timeout=1h"},
	{"noQueue", "pool.size=3 pool.min_size=0 pool.queue_limit=0 pool.retries=1"},
	{"timeout", "pool.timeout=1s pool.retries=1"},
	{"runTimeout", "pool.run_timeout=1s pool.retries=1"},
	{"slowStart", "pool.run_timeout=1s"},
	{"slowStart", "pool.run_timeout=1s pool.min_size=0"},
	{"slowStart", "pool.run_timeout=1s pool.size=3 pool.min_size=1"},
	{"slowRestart", "pool.run_timeout=1s"},
	{"slowRestart", "pool.run_timeout=1s pool.min_size=0"},
	{"timeoutDuringStart", "pool.run_timeout=1h pool.timeout=1s"},
	{"timeoutDuringStart", "pool.run_timeout=1h pool.timeout=1s pool.min_size=0"},
	{"moved", "priority.mix.high=1"},
	{"moved", "priority.mix.high=1 pool.retries=1"},
	{"movedFailure", "pool.retries=1"},
	{"emitter", "pool.retries=1"},
	{"lastWorkerCrashes", "pool.min_size=0"},
	{"lastWorkerAborted", "pool.min_size=0 pool.tasks_per_worker=2 pool.queue_limit=0"},
	{"cap", "task.work.concurrency=2"},
	{"cap", "task.work.concurrency=2 loop.shed_lag=1h pool.retries=1"},
	{"shedding", "loop.shed_lag=50ms task.work.priority=critical"},
	{"abort", "pool.retries=1 pool.queue_limit=1"},
	{"retries", "pool.retries=2"},
	{"yields", "loop.chunk_size=2"},
	{"yieldsToTimers", "loop.chunk_size=2 loop.yield=timeout"},
	{"starves", "loop.chunk_size=2 loop.yield=microtask"},
	{"starves", "loop.chunk_size=2 loop.yield=nexttick"},
	{"chunkTime", "loop.chunk_size=1 loop.chunk_time=5ms"},
	{"chunksPerTurn", "loop.chunk_size=1 loop.chunks_per_turn=2"},
	{"chunkedLimit", "loop.chunk_size=1 loop.queue_limit=1"},
	{"chunkedLimit", "loop.chunk_size=1 loop.queue_limit=1 loop.concurrency=4"},
	{"chunkedConcurrency", "loop.chunk_size=1 loop.concurrency=1 loop.queue_limit=3"},
}

func TestBehaviourInNode(t *testing.T) {
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) { check(t, c.name, read(t, c.settings), Options{}) })
	}
}

func TestALiveModuleBehavesTheSameWithoutTheProbe(t *testing.T) {
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) { check(t, c.name, read(t, c.settings), Options{Live: true}) })
	}
}

// The header's promise and the module's behaviour come from one scenario.
func TestAStartLongerThanTheRunTimeoutFailsNeitherTheModelNorTheModule(t *testing.T) {
	s := read(t, "load.rate=2 load.arrivals=steady load.duration=5s task.work.cpu=5ms pool.min_size=0 pool.startup=200ms pool.run_timeout=150ms")
	if module := source(t, s, Options{}); !strings.Contains(module, "10 of 10,") {
		t.Errorf("the header does not have every request complete:\n%s", module)
	}
	check(t, "slowStart", s, Options{})
}

func TestEachLibraryTakesItsPoolsOptions(t *testing.T) {
	s := read(t, "")
	s.Resources = []engine.Resource{
		{Name: "mysql", Size: 3}, {Name: "mysql_2", Size: 4, Timeout: time.Second},
		{Name: "knex", Size: 1, Timeout: 1500 * time.Millisecond}, {Name: "db", Size: 6},
	}
	check(t, "libraries", s, Options{})
}

func TestNamesStayText(t *testing.T) {
	s := read(t, "")
	s.Tasks = nil
	for _, name := range []string{"__proto__", "a\nthrow 1", "b\u2028throw 2", "*/ `${c}` '\"\\"} {
		task := scenario.NewTask(name)
		task.SLO, task.Transfer = time.Second, true // each puts the name in the header
		task.Concurrency = 1
		s.Name += name
		s.Resources = slices.Insert(s.Resources, 0, engine.Resource{Name: name, Size: 7, Timeout: 1500 * time.Millisecond})
		s.Tasks = append(s.Tasks, task)
		var err error
		if s, err = s.With(scenario.Setting{Key: scenario.TaskKey(name, "priority"), Value: "critical"}); err != nil {
			t.Fatal(err)
		}
	}
	s.Loop.ShedLag, s.Caveat = time.Second, s.Name
	check(t, "names", s, Options{})
	check(t, "names", s, Options{Live: true})
}

// This finds a part that lacks a constant or another part, and one that nothing
// uses.
func TestModulesTypeCheck(t *testing.T) {
	dir := project(t)
	args := strings.Fields("node_modules/typescript/bin/tsc --checkJs --strict --noUnusedLocals --noEmit --skipLibCheck --module nodenext --lib es2022 --types node")
	for i, c := range checks {
		name := fmt.Sprintf("%d-%s.mjs", i, c.name)
		use := "import { Piscina } from 'piscina';\nconst pool = new Piscina(poolOptions);\npool.run(1);\n"
		s := read(t, c.settings)
		if (module{Scenario: s}).guarded() {
			use += "guard(pool)(1);\n"
		}
		write(t, filepath.Join(dir, name), source(t, s, Options{})+use)
		args = append(args, name)
	}
	use := "import { Piscina } from 'piscina';\nguard(tunable(new Piscina(poolOptions)))(1);\n"
	write(t, filepath.Join(dir, "live.mjs"), source(t, read(t, ""), Options{Live: true})+use)
	args = append(args, "live.mjs")
	node(t, dir, args...)
}

// A new knob fails here until the module obeys it, or its header owns up.
func TestNoSettingIsDroppedSilently(t *testing.T) {
	unneeded := []string{"loop.lag_threshold", "pool.startup"} // they only describe
	given := map[string]string{
		"pool.min_size":      "pool.size=3 pool.min_size=1",
		"pool.defer_limit":   "pool.overflow=defer",
		"pool.approximation": "pool.overflow=approximate",
	}
	for _, k := range scenario.New().Knobs() {
		table, _, _ := strings.Cut(k.Key, ".")
		if !slices.Contains([]string{"loop", "pool", "io"}, table) || slices.Contains(unneeded, k.Key) {
			continue
		}
		m := module{Scenario: read(t, given[k.Key]), prediction: new(report.Report)}
		before := m.source()
		bound, err := m.Knob(k.Key)
		if err != nil {
			t.Fatal(err)
		}
		bound.Turn(+1)
		if m.source() == before {
			t.Errorf("%s = %v leaves no mark on the module", k.Key, bound.Value)
		}
	}
}

func read(t *testing.T, settings string) *scenario.Scenario {
	t.Helper()
	s, _, err := scenario.Read(strings.NewReader(plain), "test.toml", strings.Fields(settings)...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func source(t *testing.T, s *scenario.Scenario, options Options) string {
	t.Helper()
	text, err := Module(s, options, func(steady *scenario.Scenario) (*report.Report, error) {
		return runner.Run(t.Context(), steady, runner.Options{Clock: runner.Virtual})
	})
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// check runs one of testdata/checks.mjs on the module for s.
func check(t *testing.T, name string, s *scenario.Scenario, options Options) {
	t.Helper()
	dir := project(t)
	write(t, filepath.Join(dir, "tuning.mjs"), source(t, s, options))
	node(t, dir, "checks.mjs", name, strconv.FormatBool(module{Scenario: s}.guarded()))
}

// project returns a folder with the test's JavaScript and the packages it needs.
func project(t *testing.T) string {
	t.Helper()
	modules, dir := testenv.NodeModules(t), t.TempDir()
	if err := errors.Join(os.CopyFS(dir, os.DirFS("testdata")), os.Symlink(modules, filepath.Join(dir, "node_modules"))); err != nil {
		t.Fatal(err)
	}
	return dir
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func node(t *testing.T, dir string, args ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "node", args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("node: %v\n%s", err, output)
	}
}
