package runner

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

func TestAClusterLeapsOverIdleTime(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "t.csv"), []byte("at_ms,task\n0,a\n7,a\n200000,a\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	const text = "version = 1\nload.trace = 't.csv'\nmachine.cores = 2\ncluster.processes = 3\n[[task]]\nname = 'a'\ncpu = '30ms'\n"
	for _, machines := range []engine.Machines{engine.SharedMachine, engine.OwnMachines} {
		s, _, err := scenario.Read(strings.NewReader(text), filepath.Join(dir, "s.toml"), "cluster.machines="+machines.String())
		if err != nil {
			t.Fatal(err)
		}
		run := func(skip bool) (any, int) {
			counter := &sampleCounter{OnEvent: func(engine.Event) {}}
			r, err := Run(t.Context(), s, Options{Clock: Virtual, Observer: counter, SkipIdle: skip})
			if err != nil {
				t.Fatal(err)
			}
			return r, counter.lags
		}
		want, all := run(false)
		got, simulated := run(true)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%v:\n got %+v\nwant %+v", machines, got, want)
		}
		if all < 60_000 || simulated > 100 {
			t.Errorf("%v: %d of %d samples were simulated", machines, simulated, all)
		}
	}
}
