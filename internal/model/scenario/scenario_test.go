package scenario_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/workload"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

const task = "\n[[task]]\nname = \"a\"\nrun = \"pool\"\n"

func read(text string, overrides ...string) (*scenario.Scenario, error) {
	s, _, err := scenario.Read(strings.NewReader(text), "x.toml", overrides...)
	return s, err
}

func mustRead(t testing.TB, text string, overrides ...string) *scenario.Scenario {
	t.Helper()
	s, err := read(text, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestErrorsSayWhereAndWhatIsAllowed(t *testing.T) {
	v := func(text string) string { return "version = 1\n" + text + task }
	step := func(text string) string { return v("") + "[[step]]\n" + text }
	for text, want := range map[string]string{
		"":                                  "x.toml:1: version: missing; start the file with version = 1",
		"new = true\nversion = 2":           "x.toml:2: version: 2 is newer than this tuneloop, which reads version 1; upgrade tuneloop",
		"version = 1":                       "x.toml:1: task: missing; add at least one [[task]] with a name",
		v("[pool]\nsise = 2"):               "x.toml:3: pool.sise: unknown key; did you mean pool.size?",
		v("[pool]\nchunk_size = 2"):         "x.toml:3: pool.chunk_size: unknown key; did you mean loop.chunk_size?",
		v("[pol]"):                          "x.toml:2: pol: unknown section; did you mean pool?",
		v("pool = 2"):                       "x.toml:2: pool: this is a section; write [pool] with its keys below",
		v("[pool]\nsize = 0"):               "x.toml:3: pool.size: 0 is out of range; set it from 1 to 256",
		v("[pool]\nsize = 1.5"):             `x.toml:3: pool.size: "1.5" is not allowed; use a whole number from 1 to 256`,
		v("[pool]\nsize = \"2\""):           `x.toml:3: pool.size: the text "2" is the wrong type; use a whole number from 1 to 256, without quotes`,
		v("[pool]\nsize = [2]"):             "x.toml:3: pool.size: a list is the wrong type; use a whole number from 1 to 256",
		v("[pool]\nsize = 1\nSIZE = 2"):     "x.toml:4: pool.SIZE: already set at x.toml:3; keep one",
		v("[pool]\nsize = 1\nmin_size = 2"): "x.toml:4: pool.min_size: 2 is above pool.size; set it from 0 to 1",
		v("name = 5"):                       "x.toml:2: name: 5 is the wrong type; use text of up to 200 characters, in quotes",
		v("[load]\nrate = nan"):             `x.toml:3: load.rate: "nan" is not allowed; use a number from 0 to 10000000`,
		v("[load]\nrate = -inf"):            "x.toml:3: load.rate: -inf is out of range; set it from 0 to 10000000",
		v("[priority]\nmix = { low = 0 }"):  "x.toml:3: priority.mix: every weight is 0; give at least one priority a weight",
		v("") + "cpu = 100":                 `x.toml:6: task.a.cpu: 100 has no unit; write it like "100ms" or "100s"`,
		v("") + "cpu = 100ms":               `x.toml:6: cpu: not valid TOML: text and durations need quotes, like "100ms"`,
		v("") + `payload = "1,5MB"`:         `x.toml:6: task.a.payload: "1,5MB" is not allowed; use a size from 0B to 4GB`,
		v("") + `priority = "top"`:          `x.toml:6: task.a.priority: "top" is not allowed; use mix, critical, high, normal or low`,
		v("") + "rate = 4":                  "x.toml:6: task.a.rate: not a task's key; it goes under [load]",
		v("") + "share = 0":                 "x.toml:6: task.a.share: every task's share is 0; give at least one a share",
		v("") + task:                        `x.toml:8: task.name: duplicate task "a", first at line 3; give each task its own name`,
		v("") + "[[task]]":                  `x.toml:6: task.name: missing; give each task one, like name = "report"`,
		"version = 1\n[task]":               "x.toml:2: task: write [[task]], with double brackets, above each one",
		step(`say = "hi"`):                  `x.toml:6: step.at: missing; say when, like at = "10s"`,
		step(`press = "s"`):                 `x.toml:7: step.press: "s" is not allowed; use t, w, b, a, z, e, u, H, enter or esc`,
		step(`press = "h"`):                 `x.toml:7: step.press: "h" is not allowed; use t, w, b, a, z, e, u, H, enter or esc`,
		step("set = { seed = 2 }"):          "x.toml:7: step.set.seed: this cannot change during a run; set it outside [[step]]",
		step(`set = { "task.b.run" = 2 }`):  `x.toml:7: step.set.task.b.run: there is no task "b"; did you mean "a"?`,
		strings.Repeat("#", 1<<20+1):        "x.toml: too large; a scenario may have up to 1 MiB",
	} {
		if _, err := read(text); fmt.Sprint(err) != want {
			t.Errorf("%.80q\ngot  %v\nwant %s", text, err, want)
		}
	}
}

// None of these may be left to the TOML decoder, which would take minutes or gigabytes.
func TestTooMuchIsRefused(t *testing.T) {
	numbered := func(n int, format string) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	const tooManyKeys, tooLong = "too many keys; a scenario may have up to 20000", "too long; a key may have up to 1000 bytes"
	for name, tc := range map[string]struct{ text, want string }{
		"keys":              {numbered(100_000, "k%d=1\n"), "x.toml:20001: " + tooManyKeys},
		"keys in a list":    {"x=[[{" + numbered(100_000, "k%d=1,") + "z=1}]]", tooManyKeys},
		"keys after a slip": {"[[pool]]\n" + numbered(100_000, "k%d=1\n"), tooManyKeys},
		"a long section":    {"[" + strings.Repeat("a", 500_000) + "]\n" + numbered(10_000, "k%d=1\n"), tooLong},
		"a deep key":        {strings.Repeat("a.", 100_000) + "b=1", tooLong},
		"tasks":             {numbered(scenario.MaxTasks+1, "[[task]]\nname='t%d'\n"), "task: too many; a scenario may have up to 500"},
		"steps":             {task + numbered(scenario.MaxSteps+1, "[[step]]\nat='%ds'\n"), "step: too many; a scenario may have up to 1000"},
	} {
		if _, err := read("version = 1\n" + tc.text); !strings.HasSuffix(fmt.Sprint(err), tc.want) || len(err.Error()) > 200 {
			t.Errorf("%s: %.300v", name, err)
		}
	}
}

func TestNoKnobTakesWhatIsNotAQuantity(t *testing.T) {
	s := mustRead(t, "version = 1"+task)
	for _, k := range s.Knobs() {
		if strings.HasPrefix(k.Allowed(), "text") {
			continue
		}
		for _, number := range []string{"NaN", "inf", "+Infinity", "-inf", "-1", "1e30", "1e999"} {
			for _, value := range []string{number, number + "s", number + "MB", number + "/1/1/1"} {
				if _, err := s.With(scenario.Setting{Key: k.Key, Value: value}); err == nil {
					t.Errorf("%s takes %s", k.Key, value)
				}
			}
		}
	}
}

func TestATaskIsFoundHoweverItsNameIsSpelled(t *testing.T) {
	const file = "version = 1\n[[task]]\nname = 'caf\u00e9'\n"
	if s := mustRead(t, file, "task.CAFE\u0301.items=7"); s.Tasks[0].Items != 7 {
		t.Errorf("items = %d", s.Tasks[0].Items)
	}
	if _, err := read(file + "[[task]]\nname = ' cafe\u0301'"); !strings.Contains(fmt.Sprint(err), "duplicate task") {
		t.Errorf("two tasks that a trace could not tell apart: %v", err)
	}
}

func TestAFileAsPeopleSaveItReadsTheSame(t *testing.T) {
	clean := "version = 1\n[pool]\nsize = 3\n" + task + "cpu = \"100ms\"\npayload = \"1MiB\"\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"byte-order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"letter case":     strings.NewReplacer("pool", "Pool", "task", "TASK", "size", "Size", "ms", "MS").Replace(clean),
		"spaced units":    strings.NewReplacer("100ms", "100 ms", "1MiB", "1 MiB").Replace(clean),
		"inline tables":   `version = 1` + "\npool.size = 3\n" + `task = [{ name = "a", run = "pool", cpu = "0.1s", payload = 1_048_576 }]`,
	} {
		if diff := cmp.Diff(mustRead(t, clean), mustRead(t, text)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestTheMixIsGivenWholeButSetByWeight(t *testing.T) {
	file := "version = 1\n[priority]\nmix = { high = 1, low = 3 }" + task
	for override, want := range map[string]workload.Mix{
		"seed=1":                            {0, 1, 0, 3},
		"priority.mix.critical=2":           {2, 1, 0, 3},
		"priority.mix=tiered":               {5, 15, 60, 20},
		"priority.mix=1/2/3/4":              {1, 2, 3, 4},
		"priority.mix={ low = 2, high = 5}": {0, 5, 0, 2},
	} {
		if got := mustRead(t, file, override).Mix; got != want {
			t.Errorf("--set %s: mix = %v, want %v", override, got, want)
		}
	}
}

func TestThePoolsDefaultFollowsTheMachine(t *testing.T) {
	if s := mustRead(t, "version = 1"+task, "machine.cores=16").Settings(); s.Pool.Size != 15 || s.Pool.MinSize != 15 {
		t.Errorf("pool = %+v", s.Pool)
	}
}

func TestASettingWithNoEffectIsAWarning(t *testing.T) {
	_, warnings, err := scenario.Read(strings.NewReader("version = 1\n[load]\nclients = 5\nburst_size = 5"+task+
		"[[step]]\nat = '1s'\nset = { load.arrivals = 'burst' }"), "x.toml")
	if want := []string{`x.toml:3: load.clients has no effect: load.arrivals is not "closed"`}; err != nil || !cmp.Equal(warnings, want) {
		t.Errorf("warnings = %q, %v", warnings, err)
	}
}

// The fixture uses every key of its format, and must open for good.
func TestVersion1Opens(t *testing.T) {
	s, _, err := scenario.ReadFile("testdata/v1.toml")
	if err != nil {
		t.Fatal(err)
	}
	values := s.Values()
	for key, want := range map[string]any{"pool.min_size": int64(1), "loop.yield": "timeout", "task.report.result": "2kB", "costs.spawn": "1ms", "priority.mix": "1/2/3/4"} {
		if values[key] != want {
			t.Errorf("%s = %v, want %v", key, values[key], want)
		}
	}
	if len(s.Steps) != 2 || s.Steps[0].Say != "first" || s.Steps[0].Press != "enter" {
		t.Errorf("steps = %+v", s.Steps)
	}
}

func TestASavedScenarioLoadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, _, err := scenario.ReadFile("testdata/v1.toml")
		if err != nil {
			t.Fatal(err)
		}
		s.Name, s.Tasks[1].Name = rapid.StringN(1, 20, -1).Draw(t, "name"), "x"+rapid.StringN(0, 20, -1).Draw(t, "task")
		knobs := s.Knobs()
		for range 100 {
			key := rapid.SampledFrom(knobs).Draw(t, "knob").Key
			if setting, err := s.Turned(key, rapid.IntRange(0, 1).Draw(t, "direction")); err != nil {
				t.Fatal(err)
			} else if next, err := s.With(setting); err == nil && key != "load.trace" {
				s = next
			}
		}
		back, _, err := scenario.Read(strings.NewReader(string(s.Encode("testdata", scenario.Comments{Top: []string{s.Name}}))), "testdata/saved.toml")
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(s, back); diff != "" {
			t.Fatal(diff)
		}
	})
}
