package scenario_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// Any text is either refused by name, or is a scenario that can be saved.
func FuzzRead(f *testing.F) {
	fixture, err := os.ReadFile("testdata/v1.toml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(fixture))
	f.Add("version = 1\npriority.mix = { high = 1 }" + task + "[[step]]\nat = '1s'\nset.task.a.cpu = '2 ms'")
	f.Add("version = 1\ntask = [{ name = 'a.b', payload = 0x10 }]\nstep = [{ at = '0s', set = { 'task.a.b.share' = 1e3 } }]")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := read(text); err == nil {
			checkLoadsBack(t, s)
		} else if !strings.HasPrefix(err.Error(), "x.toml:") {
			t.Error(err)
		}
	})
}

// The same goes for anything after --set.
func FuzzSet(f *testing.F) {
	const file = "version = 1" + task
	for _, k := range mustRead(f, file).Knobs() {
		f.Add(k.Key + "=" + k.String())
	}
	for _, seed := range []string{"priority.mix={high=1}", `TASK.A.payload = "1.5 MiB"`, "task.a.cpu=1h0.5 s", "load.rate=0x1p-2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, override string) {
		if s, err := read(file, override); err == nil {
			checkLoadsBack(t, s)
		} else if !strings.HasPrefix(err.Error(), "--set") && !strings.HasPrefix(err.Error(), "x.toml:") {
			t.Error(err)
		}
	})
}

func checkLoadsBack(t *testing.T, s *scenario.Scenario) {
	saved := string(s.Encode(".", scenario.Comments{}))
	back, err := read(saved)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, saved)
	}
	// A scenario with no name takes its file's, and a trace's path is tidied.
	back.Name, back.Load.Trace = s.Name, s.Load.Trace
	if diff := cmp.Diff(s, back); diff != "" {
		t.Fatal(diff)
	}
}
