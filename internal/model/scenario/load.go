package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/tuneloop/tuneloop/internal/input"
	"github.com/tuneloop/tuneloop/internal/model/knob"
	"github.com/tuneloop/tuneloop/workload"
)

const inAStep = "[[step]]"

// A loader builds a scenario, remembering where each setting came from.
type loader struct {
	Reader
	s      *Scenario
	file   string
	origin map[string]string // by key: "file:line", "--set" or inAStep
}

// A Reader says what a command adds to the scenarios that it reads.
type Reader struct {
	// Tasks join a scenario that has none of its own by their names.
	Tasks []Task
	// Overrides, in the form KEY=VALUE, are applied last.
	Overrides []string
	// Survey, if set, says what a scenario's trace decides for each of its tasks.
	Survey func(*Scenario) []TracedTask
}

// ReadFile is [Reader.ReadFile] with only overrides.
func ReadFile(path string, overrides ...string) (s *Scenario, warnings []string, err error) {
	return Reader{Overrides: overrides}.ReadFile(path)
}

// Read is [Reader.Read] with only overrides.
func Read(r io.Reader, file string, overrides ...string) (s *Scenario, warnings []string, err error) {
	return Reader{Overrides: overrides}.Read(r, file)
}

// ReadFile is Read for the file at path.
func (rd Reader) ReadFile(path string) (s *Scenario, warnings []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	return rd.Read(file, path)
}

// Read parses a scenario. file names it in messages, and a trace is relative to it.
//
// Errors and warnings are each one line that names the file, line and key. A
// warning is a setting that has no effect.
func (rd Reader) Read(r io.Reader, file string) (s *Scenario, warnings []string, err error) {
	data, err := io.ReadAll(io.LimitReader(input.Decode(r), MaxFileSize+1))
	if err != nil {
		return nil, nil, err
	}
	if len(data) > MaxFileSize {
		return nil, nil, fmt.Errorf("%s: too large; a scenario may have up to 1 MiB", file)
	}
	l := &loader{Reader: rd, s: New(), file: file, origin: map[string]string{}}
	l.s.Name, l.s.Dir = strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), filepath.Dir(file)
	if err := l.load(data); err != nil {
		if at, ok := errors.AsType[*lineError](err); ok {
			err = fmt.Errorf("%s: %w", l.at(at.line), err)
		}
		return nil, nil, err
	}
	l.findTrace()
	l.survey()
	return l.s, l.warnings(), nil
}

func (l *loader) at(line int) string { return l.file + ":" + strconv.Itoa(line) }

func (l *loader) load(data []byte) error {
	doc, err := parseDocument(data)
	if err != nil {
		return err
	}
	if err := checkVersion(&doc.top); err != nil {
		return err
	}
	if err := l.readTop(&doc.top); err != nil {
		return err
	}
	if err := l.readResources(doc.resources); err != nil {
		return err
	}
	if err := l.readTasks(doc.tasks); err != nil {
		return err
	}
	for _, task := range l.Tasks {
		if l.s.taskIndex(task.Name) < 0 {
			l.s.Tasks = append(l.s.Tasks, task)
		}
	}
	for _, text := range l.Overrides {
		if err := l.override(text); err != nil {
			return fmt.Errorf("--set %s: %w", text, err)
		}
	}
	if l.origin[PoolSize] == "" {
		l.s.Pool.Size = max(l.s.defaultPoolSize(), l.s.Pool.MinSize)
	}
	if key, err := l.s.check(); err != nil {
		return fmt.Errorf("%s: %s: %w", cmp.Or(l.origin[key], l.file), key, err)
	}
	return l.readSteps(doc.steps)
}

// checkVersion goes first, since a newer file may be full of unknown keys.
func checkVersion(top *block) error {
	e, ok := top.lookUp("version")
	if !ok {
		return &lineError{1, "version", fmt.Errorf("missing; start the file with version = %d", Version)}
	}
	switch n, _ := strconv.Atoi(e.text); {
	case e.kind != unstable.Integer || n < 1:
		return e.fail(fmt.Errorf("%s is not allowed; write version = %d", input.Quote(e.text), Version))
	case n > Version:
		return e.fail(fmt.Errorf("%d is newer than this tuneloop, which reads version %d; upgrade tuneloop", n, Version))
	}
	return nil
}

func (l *loader) readTop(top *block) error {
	knobs := l.s.serviceKnobs()
	if i := slices.IndexFunc(top.entries, func(e entry) bool { return within(e.key, PriorityMix) }); i >= 0 {
		l.s.Mix = workload.Mix{} // a mix that is given is given whole
		if top.entries[i].kind != unstable.String {
			l.origin[PriorityMix] = l.at(top.entries[i].line)
		}
	}
	for _, e := range top.entries {
		if strings.EqualFold(e.key, "version") {
			continue
		}
		if head, _, _ := strings.Cut(strings.ToLower(e.key), "."); slices.Contains(repeatedTables, "[["+head+"]]") {
			return e.fail(needsDoubleBrackets(head))
		}
		if err := l.assign(knobs, "", e); err != nil {
			return e.fail(err)
		}
	}
	return nil
}

// within reports whether key is table, or lies in it.
func within(key, table string) bool {
	return strings.HasPrefix(strings.ToLower(key)+".", strings.ToLower(table)+".")
}

// assign stores an entry in the knob that it names. prefix completes the key.
func (l *loader) assign(knobs []Knob, prefix string, e entry) error {
	if e.kind == unstable.Table {
		return checkTable(knobs, e.key)
	}
	k, err := find(knobs, e.key)
	if err != nil {
		if checkTable(knobs, e.key) == nil {
			return fmt.Errorf("this is a section; write [%s] with its keys below", e.key)
		}
		return err
	}
	if first := l.origin[prefix+k.Key]; first != "" {
		return fmt.Errorf("already set at %s; keep one", first)
	}
	l.origin[prefix+k.Key] = l.at(e.line)
	return setTyped(k.Value, e)
}

func checkTable(knobs []Knob, key string) error {
	tables := map[string]bool{}
	for _, k := range knobs {
		if i := strings.LastIndex(k.Key, "."); i > 0 {
			tables[k.Key[:i]] = true
		}
	}
	if tables[strings.ToLower(key)] {
		return nil
	}
	if k, err := find(knobs, key); err == nil {
		return fmt.Errorf("a table is the wrong type; use %s", k.Allowed())
	}
	if len(tables) == 0 {
		_, err := find(knobs, key)
		return err
	}
	return fmt.Errorf("unknown section; did you mean %s?", Nearest(key, append(slices.Sorted(maps.Keys(tables)), repeatedTables...)))
}

// setTyped is Set for a value that TOML has given a type.
func setTyped(v knob.Value, e entry) error {
	wrongType := func(what string) error { return fmt.Errorf("%s is the wrong type; use %s", what, v.Allowed()) }
	switch e.kind {
	case unstable.String:
		if err := v.Set(e.text); err != nil {
			return err
		}
		if _, list := v.Literal().([]string); list {
			return nil // one word stands for a list of one
		}
		if _, ok := v.Literal().(string); !ok {
			return fmt.Errorf("%w, without quotes", wrongType("the text "+input.Quote(e.text)))
		}
		return nil
	case unstable.Integer, unstable.Float, unstable.Bool:
		if err := v.Set(e.text); err != nil {
			return err
		}
		// Text takes anything, and is the only kind to keep it letter for letter.
		if v.Literal() == e.text {
			return fmt.Errorf("%w, in quotes", wrongType(e.text))
		}
		return nil
	case unstable.Array:
		if _, list := v.Literal().([]string); list {
			return v.Set(e.text)
		}
		return wrongType("a list")
	default:
		return wrongType("a date or time")
	}
}

func (l *loader) override(text string) error {
	setting, err := ParseSetting(text)
	if err != nil {
		return err
	}
	k, err := l.s.Knob(setting.Key)
	if err != nil {
		return err
	}
	l.origin[k.Key] = "--set"
	if err := k.Set(setting.Value); err != nil {
		return err
	}
	if k.Key == PoolSize && l.origin["pool.min_size"] != "--set" {
		l.s.Pool.MinSize = min(l.s.Pool.MinSize, l.s.Pool.Size)
	}
	if k.Key == "load.trace" {
		l.s.Dir = "." // typed at a prompt, so relative to that
	}
	return nil
}

// warnings lists the settings that were given to no purpose: they have no effect
// at the start, or after any step.
func (l *loader) warnings() []string {
	knobs, defaults := l.s.Knobs(), l.s.defaults().Knobs()
	idle, restated := map[string]bool{}, l.s.restated()
	for i, k := range knobs {
		origin := l.origin[k.Key]
		if k.Moot != "" && !k.forTune && (origin == "--set" || origin == inAStep || origin != "" && k.String() != defaults[i].String() && !restated[k.Key]) {
			idle[k.Key] = true
		}
	}
	for before, i := l.s, 0; i < len(l.s.Steps) && len(idle) > 0; i++ {
		after, _ := before.With(l.s.Steps[i].Set...) // rehearsed already
		for _, k := range after.knobsUnlike(before) {
			if k.Moot == "" {
				delete(idle, k.Key)
			}
		}
		before = after
	}
	var warnings []string
	for _, k := range knobs {
		if idle[k.Key] {
			warnings = append(warnings, fmt.Sprintf("%s: %s has no effect: %s", l.origin[k.Key], k.Key, k.Moot))
		}
	}
	return warnings
}

// defaults is a scenario with the same tasks and nothing set.
func (s *Scenario) defaults() *Scenario {
	d := New()
	d.Pool.Size = s.defaultPoolSize()
	for _, t := range s.Tasks {
		task := NewTask(t.Name)
		for _, stage := range t.Stages {
			task.Stages = append(task.Stages, NewStage(stage.Name))
		}
		d.Tasks = append(d.Tasks, task)
	}
	for _, r := range s.Resources {
		d.Resources = append(d.Resources, NewResource(r.Name))
	}
	return d
}
