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
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// A lookalike is a simulation that passes for a watched process.
type lookalike struct {
	feed.Feed
	watched feed.Watched
	detail  *feed.Detail
	advice  []report.Advice
	saved   []string
}

func (l *lookalike) Frame() *feed.Frame {
	f := *l.Feed.Frame()
	f.Source, f.Watched, f.Detail, f.Latest.Advice = feed.Watch, &l.watched, l.detail, l.advice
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
		u.sees(`p99 \d.*max \d`, `Node reports p99 .* in all`, `loop +\d+%`, `heap 22 MB of 3.7 GB`, `report +.*\d+ ms`, `\d open`, `workers +2 +\d/2`)
		if text := u.text(); strings.Contains(text, "pool size") || strings.Contains(text, "Advice") {
			t.Errorf("the screen has knobs, or a panel with nothing to say:\n%s", text)
		}
		u.hit("0")
		u.sees("listening")
	}
}

func TestAProcessWithNoTrafficSaysHowToSendSome(t *testing.T) {
	u, l := watchLookalike(t, 120, 40, "load.rate=0")
	l.watched.Ports = []int{3000}
	u.feed = edited{u.feed, func(f *feed.Frame) { f.Latest.Figures.Tasks = nil }}
	u.wait(time.Second)
	u.sees(`http://127.0.0.1:3000, or add --load`)
}

func TestKnobsSayThatTheyCannotActOnAReadOnlyProcess(t *testing.T) {
	u, _ := watchLookalike(t, 120, 40)
	for _, key := range []string{"+", "-", "[", "]", "m", "l", "t", "w", "a", "u", ">"} {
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
