package ui

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"github.com/muesli/termenv"
	"pgregory.net/rapid"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden screens")

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

type tester interface {
	Fatal(...any)
	Errorf(string, ...any)
	Cleanup(func())
	Helper()
}

// A user sits at a dashboard on the virtual clock.
type user struct {
	t tester
	*model
}

func readScenario(t tester, path string, settings ...string) *scenario.Scenario {
	s, _, err := scenario.ReadFile(path, append(settings, "machine.cores=2")...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func shop(t tester, settings ...string) *scenario.Scenario {
	return readScenario(t, "../config.toml", settings...)
}

func sitDown(t tester, s *scenario.Scenario, w, h int) user {
	options := dashboard.Options{
		Open: func(s *scenario.Scenario, _ runner.Clock) (feed.Feed, error) { return feed.Simulate(s) },
		Presets: func() []*scenario.Scenario {
			return []*scenario.Scenario{s, readScenario(t, "../internal/model/preset/blocking.toml")}
		},
	}
	f, err := options.Open(s, runner.Virtual)
	if err != nil {
		t.Fatal(err)
	}
	u := user{t, newModel(f, options, termenv.TrueColor)}
	t.Cleanup(func() {
		u.setPage(nil)
		_ = u.feed.Close()
	})
	u.Update(tea.WindowSizeMsg{Width: w, Height: h})
	return u
}

func (u user) wait(d time.Duration) {
	for ; d > 0; d -= frameInterval {
		u.Update(frameMsg(u.lastFrame.Add(frameInterval)))
	}
}

var namedKeys = map[string]tea.KeyType{"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight, "enter": tea.KeyEnter, "esc": tea.KeyEsc, "space": tea.KeySpace, "tab": tea.KeyTab, "ctrl+u": tea.KeyCtrlU}

// hit presses named keys, and types any other word in one burst.
func (u user) hit(keys ...string) (cmd tea.Cmd) {
	for _, k := range keys {
		msg := tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(k)}
		if named, ok := namedKeys[k]; ok {
			msg = tea.KeyMsg{Type: named}
		}
		_, cmd = u.Update(msg)
	}
	return cmd
}

func (u user) text() string { return ansi.Strip(u.View()) }

func (u user) sees(patterns ...string) {
	u.t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(u.text()) {
			u.t.Errorf("no %q on the screen:\n%s", pattern, u.text())
		}
	}
}

func TestGoldenScreens(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {120, 40}, {200, 60}} {
		u := sitDown(t, shop(t), size[0], size[1])
		u.wait(30 * time.Second)
		u.hit("[[[[")
		u.wait(12 * time.Second)
		path := fmt.Sprintf("testdata/%dx%d.txt", size[0], size[1])
		if *update {
			if err := os.WriteFile(path, []byte(u.text()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if diff := cmp.Diff(string(want), u.text()); err != nil || diff != "" {
			t.Errorf("%s: %v (go test ./ui -update rewrites it)\n%s", path, err, diff)
		}
	}
}

func TestEachMainKeyShowsAtOnceAndUndoes(t *testing.T) {
	u := sitDown(t, shop(t), 80, 24)
	u.hit("++", "]", "m")
	u.sees(`pool size +3 `, `chunk size +2000 `, `priority mix +5/15/60/20`)
	u.hit("uuu")
	u.sees(`pool size +2 `, `chunk size +1000 `, `priority mix +60/40/0/0`)
	u.hit("uu")
	u.sees(`pool size +1 `, "Nothing to undo")
	u.hit("-")
	u.sees("goes no further")
}

func TestTheMainKnobsAreAlwaysOnScreen(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {60, 20}, {40, 10}, {100, 12}, {30, 5}} {
		u := sitDown(t, shop(t), size[0], size[1])
		for _, keys := range []string{"up", "?", "esc", "p", "esc", "z"} {
			u.hit(keys)
			u.sees(`pool size +1`, `chunk size +1000`, `priority mix +60/40/0/0`)
		}
	}
}

func TestATypedValueIsCheckedAndKeysStayInThePrompt(t *testing.T) {
	u := sitDown(t, shop(t), 120, 40)
	if cmd := u.hit("enter", "q", "enter"); cmd != nil {
		t.Error("q in a prompt should be text")
	}
	u.sees(`"q" is not allowed; use a whole number from 1 to 256`)
	u.hit("ctrl+u", "64", "enter")
	u.wait(3 * time.Second)
	u.sees(`pool size +64`, `pool size 1 → 64`, ` 1[○●◐◆]`, `64[○●◐◆]`)
}

func TestSaveLoadsBackAndAsksBeforeOverwriting(t *testing.T) {
	u := sitDown(t, shop(t), 120, 40)
	dir := t.TempDir()
	t.Chdir(dir)
	path := filepath.Join(dir, "shop-tuned.toml")
	u.hit("+[m", "s", "enter")
	saved := u.frame.Scenario
	u.hit("+", "s", "enter")
	u.sees("Overwrite")
	u.hit("n")
	if diff := saved.Diff(readScenario(t, path)); diff != nil {
		t.Errorf("the file differs: %v", diff)
	}
	u.hit("s", "enter", "y")
	if size := readScenario(t, path).Pool.Size; size != 3 {
		t.Errorf("after overwriting, pool.size = %d", size)
	}
}

func TestABlockIsNamedWhileItGrows(t *testing.T) {
	u := sitDown(t, shop(t, "load.arrivals=steady", "load.rate=0.1", "task.browse.share=1e9", "task.browse.cpu=2.8s"), 80, 24)
	u.wait(time.Second)
	u.sees("BLOCKED", `browse #1 has held the loop for 1 s`, `max 990 ms`)
	u.wait(time.Second)
	u.hit("+")
	u.sees(`max 2.0 s`, `pool size +2`, "waiting for the loop")
}

func TestPauseSpeedStepAndReset(t *testing.T) {
	u := sitDown(t, shop(t), 120, 40)
	u.hit(">>")
	u.wait(time.Second)
	u.hit("space")
	u.wait(time.Second)
	u.sees("0:04 paused")
	u.hit("......")
	u.sees("One turn", `timers +2`, "microtask")
	u.hit("r", "e")
	u.sees("no request has missed")
}

// await lets background work finish, without moving the run on.
func (u user) await(pattern string) {
	want := regexp.MustCompile(pattern)
	testenv.Eventually(func() bool { return want.MatchString(u.text()) })
	u.sees(pattern)
}

func TestOneKeyTakesTheAdvice(t *testing.T) {
	u := sitDown(t, shop(t), 120, 40)
	u.wait(20 * time.Second)
	u.sees("report, which holds the loop")
	u.hit("a")
	u.wait(10 * time.Second)
	u.sees(`chunk size +200 `, "With pool size 2")
}

func TestTuningProposesAppliesAndUndoes(t *testing.T) {
	u := sitDown(t, shop(t, "load.duration=10s"), 80, 24)
	u.hit("t")
	u.await(`loop.chunk_size +1000 +100 `)
	u.sees(`chunk size +1000 `)
	u.hit("enter")
	u.sees(`chunk size +100 `, "u undoes it")
	u.hit("u")
	u.sees(`chunk size +1000 `)
}

func TestWhatIfFollowsTheSelectedKnob(t *testing.T) {
	u := sitDown(t, shop(t, "load.duration=5s"), 80, 24)
	u.hit("w")
	u.await(`› +1 .* ms .* s .*missed`)
	u.hit("/", "yield", "enter")
	u.await(`microtask.* \d{3} ms`)
}

func TestThePickerOpensAPreset(t *testing.T) {
	u := sitDown(t, shop(t), 80, 24)
	u.hit("pj", "enter")
	u.sees("blocking · virtual", "■ export ")
}

func TestNoSizeOrNameBreaksTheLayout(t *testing.T) {
	testenv.Slow(t)
	names := []string{"a", "報告書を作成する長い名前の仕事", "\x1b[2J\x1b]0;x\a\n\t", strings.Repeat("long ", 39), "é👩‍👩‍👧‍👦\u202e🇯🇵"}
	keys := append(strings.Split("+-[]mzzze?pjl.ubf{}", ""), "enter", "esc", "tab", "up", "space")
	rapid.Check(t, func(t *rapid.T) {
		s := shop(t, fmt.Sprint("pool.size=", rapid.SampledFrom([]int{1, 5, 64, 256}).Draw(t, "workers")), "task.report.run="+rapid.SampledFrom([]string{"spawn", "threadpool", "io"}).Draw(t, "run"),
			fmt.Sprint("cluster.processes=", rapid.SampledFrom([]int{1, 1, 2, 9}).Draw(t, "processes")))
		for i, name := range rapid.Permutation(names).Draw(t, "names")[:len(s.Tasks)] {
			s.Tasks[i].Name, s.Name, s.About = name, name, name
		}
		u := sitDown(t, s, 0, 0)
		for range 15 {
			w, h := rapid.IntRange(1, 220).Draw(t, "w"), rapid.IntRange(1, 70).Draw(t, "h")
			u.Update(tea.WindowSizeMsg{Width: w, Height: h})
			u.hit(rapid.SampledFrom(keys).Draw(t, "key"))
			u.wait(300 * time.Millisecond)
			view := regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(u.View(), "")
			lines := strings.Split(view, "\n")
			if len(lines) != h || strings.ContainsAny(view, "\x1b\a\t\u202e") {
				t.Fatalf("%d lines at %d×%d:\n%q", len(lines), w, h, view)
			}
			for y, line := range lines {
				if got := ansi.StringWidth(line); got > w || got < w && y < h-1 {
					t.Fatalf("line %d is %d wide at %d×%d:\n%s", y, got, w, h, view)
				}
			}
		}
	})
}

func BenchmarkFrame(b *testing.B) {
	u := sitDown(b, shop(b), 120, 40)
	u.wait(time.Minute)
	b.ReportAllocs()
	for b.Loop() {
		u.wait(frameInterval)
		u.View()
	}
}
