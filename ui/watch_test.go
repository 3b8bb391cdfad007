package ui

import (
	"io/fs"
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
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// A lookalike is a simulation that passes for a watched process.
type lookalike struct {
	feed.Feed
	watched feed.Watched
	saved   []string
}

func (l *lookalike) Frame() *feed.Frame {
	f := *l.Feed.Frame()
	f.Source, f.Watched = feed.Watch, &l.watched
	return &f
}

func (l *lookalike) Save(path string, overwrite bool) (*infer.Model, error) {
	if len(l.saved) > 0 && !overwrite {
		return nil, &fs.PathError{Path: "trace.csv", Err: fs.ErrExist}
	}
	l.saved = append(l.saved, path)
	return new(infer.Model), nil
}

func watchLookalike(t tester, w, h int, settings ...string) (user, *lookalike) {
	f, err := feed.Simulate(shop(t, settings...))
	if err != nil {
		t.Fatal(err)
	}
	l := &lookalike{Feed: f, watched: feed.Watched{
		PID: 4242, Node: "v20.1.0", Profiled: true, Heap: []uint64{1e7, 23e6}, HeapLimit: 4e9, Output: []string{"listening", "報告書"},
	}}
	u := user{t, newModel(l, dashboard.Options{}, termenv.TrueColor)}
	t.Cleanup(func() { _ = f.Close() })
	u.Update(tea.WindowSizeMsg{Width: w, Height: h})
	u.wait(3 * time.Second)
	return u, l
}

func TestAWatchedProcessIsShownWholeAtUsualSizes(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {120, 40}} {
		u, _ := watchLookalike(t, size[0], size[1], "pool.size=2")
		u.sees(`p99 \d.*max \d`, `Node reports p99 .* in all`, `loop +\d+%`, `w1 `, `w2 `, "pid 4242", `report +.*\d+ ms`, "listening", `\d open`)
		if text := u.text(); strings.Contains(text, "knob") || strings.Contains(text, "pool size 2") {
			t.Errorf("the screen offers knobs:\n%s", text)
		}
		u.hit("4")
		u.sees(`22 MB`)
	}
}

func TestASampledProcessShowsItsHotspotsAndStalls(t *testing.T) {
	hashing := report.Hotspot{
		Function: report.Function{Name: "hash", File: "node_modules/hasher/index.js", Line: 3},
		Caller:   report.Function{Name: "login", File: "src/auth.ts", Line: 12},
		Task:     "POST /login", Self: stats.Millis(800 * time.Millisecond),
	}
	for _, size := range [][2]int{{80, 24}, {120, 40}} {
		u, l := watchLookalike(t, size[0], size[1])
		l.watched.Sampled, l.watched.Hotspots = true, []report.Hotspot{hashing}
		l.watched.Stalls = []report.Stall{{At: stats.Millis(2 * time.Second), Lag: stats.Millis(120 * time.Millisecond), Hotspot: hashing}}
		u.wait(time.Second)
		u.sees(`POST /login +800 ms +hash.*from login src/auth.ts:12`, `last stall 120 ms, POST /login: hash hasher/index.js:3`)
		u.hit("8")
		u.sees(`Where time goes`, `thumbnail .*\d+% waiting for a worker`)
		u.hit("e")
		u.sees(`0:02 +120 ms +POST /login +hash.*src/auth.ts:12`)
	}
}

func TestTheRoutesThatFitAreThoseThatTakeMostOfTheLoop(t *testing.T) {
	u, _ := watchLookalike(t, 60, 17, "task.browse.cpu=1us")
	u.sees(`Worst \d/\d.*\n│[ ›]■ (report|thumbnail)`)
}

func TestKnobsSayThatTheyCannotActOnAReadOnlyProcess(t *testing.T) {
	u, _ := watchLookalike(t, 120, 40)
	for _, key := range []string{"+", "-", "[", "]", "m", "l", "enter", "t", "w", "a", "u", ">"} {
		u.hit("esc", key)
		u.sees("Knobs cannot act under --read-only")
	}
	if len(u.frame.Changes) > 0 {
		t.Errorf("changes were made: %v", u.frame.Changes)
	}
	u.hit("?")
	u.sees("q +end the process")
}

func TestAWatchedProcessIsSavedByItsFeed(t *testing.T) {
	u, l := watchLookalike(t, 120, 40)
	u.hit("s", "enter")
	u.sees("Next: tuneloop tune --placement shop.toml")
	u.hit("s", "enter")
	u.sees("trace.csv exists")
	u.hit("n", "s", "enter", "y")
	if diff := cmp.Diff([]string{"shop.toml", "shop.toml"}, l.saved); diff != "" {
		t.Error(diff)
	}
}

func TestNoSizeBreaksAWatchedLayout(t *testing.T) {
	// Every check goes on with one of these, since starting one costs far more than drawing it.
	few, _ := watchLookalike(t, 0, 0, "pool.size=1")
	many, _ := watchLookalike(t, 0, 0, "pool.size=256")
	rapid.Check(t, func(t *rapid.T) {
		u := few
		if rapid.Bool().Draw(t, "many workers") {
			u = many
		}
		for range 10 {
			w, h := rapid.IntRange(1, 220).Draw(t, "w"), rapid.IntRange(1, 70).Draw(t, "h")
			u.Update(tea.WindowSizeMsg{Width: w, Height: h})
			u.hit(rapid.SampledFrom([]string{"z", "z", "e", "?", "j", "esc"}).Draw(t, "key"))
			lines := strings.Split(u.text(), "\n")
			for y, line := range lines {
				if got := ansi.StringWidth(line); len(lines) != h || got > w || got < w && y < h-1 {
					t.Fatalf("line %d of %d is %d wide at %d×%d:\n%s", y, len(lines), got, w, h, u.text())
				}
			}
		}
	})
}

func TestAReplayedWatchEndsNoProcess(t *testing.T) {
	keys := modeOf(&feed.Frame{Scenario: scenario.New(), Source: feed.Watch, Replay: new(feed.Replay)}, false).keys
	if does := keys.quit.Help().Desc; does != "quit" || keys.save.Enabled() || !keys.faster.Enabled() {
		t.Errorf("q does %q; s is offered: %v; > is offered: %v", does, keys.save.Enabled(), keys.faster.Enabled())
	}
}
