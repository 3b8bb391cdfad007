package infer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
)

func TestUsersTextStaysText(t *testing.T) {
	names := []string{
		"a\"\n[slo]\nlag_p99 = \"1ms", `back\slash\`, `a,"b";c`, "# not a comment", "a.b=c", "100%s",
		"\x1b[2J\x1b]0;title\a", "\u009b31m", "\u202egpj.exe", "line\u2028break", "nul\x00", "bad\xffbyte", "\r",
		"=HYPERLINK(1)", " +1", "-1", "@sum", "\t=1", "other", "ſ", "S", "İ", strings.Repeat("名", 300),
	}
	m := model(t, aSecondApart(t, names...), Options{Source: names[0], Notes: names[:8]})
	path := filepath.Join(t.TempDir(), "it's #1.toml")
	if err := m.Save(path, false); err != nil {
		t.Fatal(err)
	}

	s, warnings, err := scenario.Reader{Survey: new(trace.Cache).Survey}.ReadFile(path)
	if err != nil || len(warnings) > 0 {
		t.Fatal(err, warnings)
	}
	saved, err := trace.Open(s)
	if err != nil {
		t.Fatal(err)
	}
	counts := make([]int, len(s.Tasks))
	for row, err := range saved.Rows() {
		if err != nil {
			t.Fatal(err)
		}
		counts[row.Task]++
	}
	for i, task := range m.Tasks {
		if got := s.Tasks[i].Name; got != task.Name || counts[i] != task.Requests {
			t.Errorf("%q with %d requests came back as %q with %d", task.Name, task.Requests, got, counts[i])
		}
		if strings.IndexAny(task.Name, "=+-@") == 0 {
			t.Errorf("%q is a formula", task.Name)
		}
	}
	acts := func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Bidi_Control) }
	for _, text := range []string{m.Text(), read(t, path), read(t, TracePath(path))} {
		if strings.ContainsFunc(text, acts) || strings.Contains(text, "\n[slo]") {
			t.Errorf("not all text: %q", text)
		}
	}
}

func TestSaveOverwritesNeitherFileUnasked(t *testing.T) {
	m := model(t, aSecondApart(t, "a"), Options{})
	for _, name := range []string{"s.toml", "s.csv"} {
		dir := t.TempDir()
		mine := filepath.Join(dir, name)
		if err := os.WriteFile(mine, []byte("mine"), 0o600); err != nil {
			t.Fatal(err)
		}
		err := m.Save(filepath.Join(dir, "s.toml"), false)
		if files, _ := os.ReadDir(dir); !errors.Is(err, fs.ErrExist) || len(files) != 1 || read(t, mine) != "mine" {
			t.Errorf("with %s there: error %v, files %v", name, err, files)
		}
		if err := m.Save(filepath.Join(dir, "s.toml"), true); err != nil || read(t, mine) == "mine" {
			t.Errorf("%s was not overwritten when asked: %v", name, err)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
