package trace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

func TestACacheReadsATraceOnceUntilItChanges(t *testing.T) {
	dir, cache := t.TempDir(), new(Cache)
	load := func(rows int) *Trace {
		t.Helper()
		if err := os.WriteFile(filepath.Join(dir, "t.csv"), []byte("at_ms,task\n"+strings.Repeat("0,a\n", rows)), 0o600); err != nil {
			t.Fatal(err)
		}
		const text = "version = 1\nload.trace = 't.csv'\n[[task]]\nname = 'a'\n"
		s, _, err := scenario.Reader{Survey: cache.Survey}.Read(strings.NewReader(text), filepath.Join(dir, "s.toml"))
		if err != nil {
			t.Fatal(err)
		}
		opened, err := cache.Open(s)
		if err != nil || opened.Len != rows || s.Tasks[0].Traced.Rate != float64(rows) {
			t.Fatalf("%d rows gave %+v and %+v; %v", rows, opened, s.Tasks[0].Traced, err)
		}
		if again, _ := cache.Open(s); again != opened {
			t.Error("the trace was read again")
		}
		return opened
	}
	if small := load(3); len(small.held) != 3 {
		t.Errorf("%d of a small file's 3 rows are held", len(small.held))
	}
	if large := load(smallFile / 4); large.held != nil {
		t.Error("a large file's rows are held")
	}
}
