package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/input"
	"github.com/tuneloop/tuneloop/internal/model/preset"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

const (
	defaultFile   = "config.toml"
	defaultPreset = "default"
)

// scenarioFlags are how a command gets its scenario.
type scenarioFlags struct {
	*app
	reader scenario.Reader
	traces trace.Cache
}

func (a *app) takesScenario(cmd *cobra.Command) *scenarioFlags {
	f := &scenarioFlags{app: a}
	f.reader.Survey = f.traces.Survey
	if cmd.Args == nil {
		cmd.Args = atMostOne("one scenario")
	}
	cmd.Flags().StringArrayVar(&f.reader.Overrides, "set", nil, "override a setting, as `KEY=VALUE`; repeatable")
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return presetNames(), cobra.ShellCompDirectiveDefault
	}
	complete(cmd, "set", f.completeKey)
	return f
}

func complete(cmd *cobra.Command, flag string, f cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, f); err != nil {
		panic(err) // the flag is missing
	}
}

func (f *scenarioFlags) completeKey(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var keys []string
	if s, _, err := f.read(nameIn(args), scenario.Reader{Tasks: f.reader.Tasks}); err == nil {
		for _, k := range s.Knobs() {
			keys = append(keys, cobra.CompletionWithDesc(k.Key+"=", k.Help))
		}
	}
	return keys, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
}

// nameIn is the scenario that a command's arguments name, or the default.
func nameIn(args []string) string {
	if len(args) > 0 {
		return args[0]
	}
	if _, err := os.Stat(defaultFile); err == nil {
		return defaultFile
	}
	return defaultPreset
}

// load reads the scenario that args name, and prints its warnings.
func (f *scenarioFlags) load(args []string) (*scenario.Scenario, error) {
	s, warnings, err := f.read(nameIn(args), f.reader)
	for _, warning := range warnings {
		f.tell("warning: " + warning)
	}
	return s, err
}

// read takes name as a file if there is one, and otherwise as a preset.
func (a *app) read(name string, reader scenario.Reader) (*scenario.Scenario, []string, error) {
	info, err := os.Stat(name)
	if text, ok := a.presetText(name); ok && (err != nil || info.IsDir()) {
		return reader.Read(strings.NewReader(text), name)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(name, `./\`):
		return nil, nil, fmt.Errorf("%s: no such file; give a scenario file, or a name from tuneloop presets", name)
	case errors.Is(err, fs.ErrNotExist):
		known := append(presetNames(), "--version", "--help")
		for _, cmd := range a.command().Commands() {
			known = append(known, cmd.Name())
		}
		return nil, nil, fmt.Errorf("%s: no such file, preset or command; did you mean %s?", name, scenario.Nearest(name, known))
	}
	var warnings []string
	s, err := unlessInterrupted(a.interrupted, func() (s *scenario.Scenario, err error) {
		s, warnings, err = reader.ReadFile(name)
		return s, err
	})
	switch {
	case err == nil:
		return s, warnings, nil
	case isRecording(name):
		return nil, nil, fmt.Errorf("%s: this is a recording, not a scenario; tuneloop replay plays it", name)
	case mayBeLog(name):
		return nil, nil, fmt.Errorf("%w; if this is a request log, make a scenario of it first: tuneloop import %s --out mine.toml", err, name)
	}
	return nil, nil, err
}

var versionLine = regexp.MustCompile(`(?im)^\W*version\s*=`)

// mayBeLog reports whether a file neither is named like a scenario nor starts as one.
func mayBeLog(path string) bool {
	if strings.EqualFold(filepath.Ext(path), ".toml") {
		return false
	}
	file, err := openRegular(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(input.Decode(file), scenario.MaxFileSize)) // a compressed log is not text
	return !versionLine.Match(head)
}

func presetNames() []string { return append([]string{defaultPreset}, preset.Names()...) }

func (a *app) presetText(name string) (string, bool) {
	name = strings.ToLower(name)
	if name == defaultPreset {
		return a.defaultScenario, true
	}
	return preset.Text(name)
}

// presets parses them all. They are tested, so a bad one is a broken build.
func (a *app) presets() []*scenario.Scenario {
	var all []*scenario.Scenario
	for _, name := range presetNames() {
		text, _ := a.presetText(name)
		s, _, err := scenario.Read(strings.NewReader(text), name)
		if err != nil {
			panic(err)
		}
		s.Name = name
		all = append(all, s)
	}
	return all
}

func takesClock(cmd *cobra.Command, clock runner.Clock) *runner.Clock {
	choice(cmd, "clock", &clock, "live burns this machine's CPU in real time; virtual simulates [machine]", runner.Live, runner.Virtual)
	return &clock
}
