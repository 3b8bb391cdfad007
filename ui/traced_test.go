package ui

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
)

func TestAnEditThatTheTraceOverrulesSaysSo(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const text = "version = 1\nload.trace = \"t.csv\"\n[[task]]\nname = \"w\"\ncpu = %q\n"
	write("t.csv", "at_ms,task,cpu_ms\n0,w,5\n500,w,5\n")
	write("mine.toml", fmt.Sprintf(text, "5ms"))
	path := filepath.Join(dir, "mine.toml")
	read := func() (*scenario.Scenario, error) {
		s, _, err := scenario.Reader{Survey: new(trace.Cache).Survey}.ReadFile(path)
		return s, err
	}
	s, err := read()
	if err != nil {
		t.Fatal(err)
	}
	u := sitDown(t, s, 120, 40)
	u.options.File = dashboard.NewFile(path, s, read)
	write("mine.toml", fmt.Sprintf(text, "2000ms"))
	u.wait(time.Second)
	u.sees("w cpu has no effect now: the trace gives")
}
