package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tuneloop/tuneloop/internal/testenv"
)

// The test binary stands in for the command, on the tests' PATH.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tuneloop": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "needs": needs, "slow": slow},
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			testdata, err := filepath.Abs("testdata")
			env.Setenv("DEADLOCK", filepath.Join(testdata, "deadlock.toml"))
			env.Setenv("SERVICE", filepath.Join(testdata, "compare", "service.cjs"))
			env.Setenv("LOGS", filepath.Join(testdata, "logs"))
			return err
		},
	})
}

// testKey is where a script keeps the test that runs it.
type testKey struct{}

// needs PROGRAM skips the rest of a script as [testenv.Need] does.
func needs(ts *testscript.TestScript, _ bool, args []string) {
	testenv.Need(ts.Value(testKey{}).(testing.TB), args[0])
}

// slow skips the rest of a script as [testenv.Slow] does.
func slow(ts *testscript.TestScript, _ bool, _ []string) {
	testenv.Slow(ts.Value(testKey{}).(testing.TB))
}

// exits STATUS COMMAND... runs a command that must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}
