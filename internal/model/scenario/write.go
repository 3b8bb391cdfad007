package scenario

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/knob"
)

// Comments are text to put in a written scenario.
type Comments struct {
	Top   []string
	Tasks map[string][]string // above each task, by its name
}

// Encode writes s as a file that loads back to the same settings when it is
// stored in dir. It leaves out what has its default value, except the keys that
// a reader looks for first.
func (s *Scenario) Encode(dir string, comments Comments) []byte {
	s = s.movedTo(dir)
	var w bytes.Buffer
	writeComment(&w, comments.Top)
	fmt.Fprintf(&w, "version = %d\n", Version)

	section, defaults := "", New().serviceKnobs()
	for i, k := range s.serviceKnobs() {
		headline := k.Key == PoolSize || k.Moot == "" && slices.Contains([]string{"load.rate", ChunkSize}, k.Key)
		if isWeight(k.Key) || !headline && k.String() == defaults[i].String() {
			continue
		}
		table, key, nested := strings.Cut(k.Key, ".")
		if !nested {
			table, key = "", table
		}
		if table != section {
			section = table
			fmt.Fprintf(&w, "\n[%s]\n", table)
		}
		fmt.Fprintf(&w, "%s = %s\n", key, literal(k.Value))
	}
	for _, r := range s.Resources {
		w.WriteString("\n[[resource]]\n")
		s.writeTable(&w, s.resourceTable(&r), s.resourceTable(new(NewResource(""))), Traced{})
	}
	for _, task := range s.Tasks {
		w.WriteString("\n")
		writeComment(&w, comments.Tasks[task.Name])
		w.WriteString("[[task]]\n")
		defaults := NewTask("")
		defaults.Stages = task.Stages // so that it has the same keys
		s.writeTable(&w, s.taskTable(&task), s.taskTable(&defaults), task.Traced)
		for _, stage := range task.Stages {
			w.WriteString("\n[[task.stage]]\n")
			s.writeTable(&w, s.stageTable(&stage), s.stageTable(new(NewStage(""))), stage.Traced)
		}
	}
	for _, step := range s.Steps {
		s.writeStep(&w, step)
	}
	return w.Bytes()
}

func (s *Scenario) writeTable(w *bytes.Buffer, knobs, defaults []Knob, traced Traced) {
	for i, k := range knobs {
		if k.rank > 0 || k.String() != defaults[i].String() {
			fmt.Fprintf(w, "%s = %s%s\n", k.Key, literal(k.Value), s.overruled(traced, k.Key))
		}
	}
}

// realPath is an absolute path to a folder, with no symbolic link in it if the folder exists.
func realPath(path string) (string, error) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return filepath.Abs(path)
}

// movedTo is s with its trace's path as seen from dir.
func (s *Scenario) movedTo(dir string) *Scenario {
	s = s.Clone()
	if s.Load.Trace == "" || filepath.IsAbs(s.Load.Trace) {
		return s
	}
	traceDir, err := realPath(filepath.Dir(s.TracePath()))
	if err != nil {
		return s
	}
	trace := filepath.Join(traceDir, filepath.Base(s.Load.Trace))
	s.Load.Trace = trace
	if dir, err := realPath(dir); err == nil {
		if relative, err := filepath.Rel(dir, trace); err == nil {
			s.Load.Trace = filepath.ToSlash(relative)
		}
	}
	return s
}

func (s *Scenario) writeStep(w *bytes.Buffer, step Step) {
	fmt.Fprintf(w, "\n[[step]]\nat = %s\n", literal(knob.Duration(&step.At, 0, MaxRun)))
	var pairs []string
	scratch := s.Clone()
	for _, setting := range step.Set {
		if k, err := scratch.Knob(setting.Key); err == nil && k.Set(setting.Value) == nil {
			pairs = append(pairs, quote(k.Key)+" = "+scalar(k.Literal()))
		}
	}
	if len(pairs) > 0 {
		fmt.Fprintf(w, "set = { %s }\n", strings.Join(pairs, ", "))
	}
	if step.Say != "" {
		fmt.Fprintf(w, "say = %s\n", quote(step.Say))
	}
	if step.Press != "" {
		fmt.Fprintf(w, "press = %s\n", quote(step.Press))
	}
}

func writeComment(w *bytes.Buffer, lines []string) {
	for _, line := range lines {
		fmt.Fprintln(w, strings.TrimSpace("# "+format.Text(line)))
	}
}

// literal is a knob's value in TOML.
func literal(v knob.Value) string {
	m, ok := v.(mixValue)
	if !ok {
		return scalar(v.Literal())
	}
	var weights []string
	for p, weight := range m.mix {
		weights = append(weights, engine.Priority(p).String()+" = "+scalar(weight))
	}
	return "{ " + strings.Join(weights, ", ") + " }"
}

func scalar(v any) string {
	switch v := v.(type) {
	case string:
		return quote(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []string:
		var items []string
		for _, item := range v {
			items = append(items, quote(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return fmt.Sprint(v)
}

// quote writes a TOML basic string.
func quote(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case strconv.IsPrint(r):
			b.WriteRune(r)
		default:
			fmt.Fprintf(&b, `\U%08X`, r)
		}
	}
	return `"` + b.String() + `"`
}
