package compare

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

func TestAGridReadsItsTraceOnce(t *testing.T) {
	dir, traces := t.TempDir(), new(trace.Cache)
	write := func(row string) { // with the same size and time, so that the cache sees no change
		path, then := filepath.Join(dir, "t.csv"), time.Unix(1e9, 0)
		if err := os.WriteFile(path, []byte("at_ms,task\n"+row), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(path, then, then); err != nil {
			t.Fatal(err)
		}
	}
	write("0,a\n")
	grid, err := NewGrid([]string{"s"}, []string{"pool.size=1,2"}, nil, func(_ string, values []string) (*scenario.Scenario, []string, error) {
		const text = "version = 1\nload.trace = 't.csv'\n[[task]]\nname = 'a'\n"
		return scenario.Reader{Overrides: values, Survey: traces.Survey}.Read(strings.NewReader(text), filepath.Join(dir, "s.toml"))
	})
	if err != nil {
		t.Fatal(err)
	}
	write("?,?\n")
	if _, err := grid.Run(t.Context(), Options{Clock: runner.Virtual, Traces: traces}); err != nil {
		t.Errorf("a run read the trace again: %v", err)
	}
}
