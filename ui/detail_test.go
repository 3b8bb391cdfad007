package ui

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"
	"pgregory.net/rapid"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

const app = `function render(rows) {
  return rows.map(addLine).join('hunter');
}
const find = (id) => pool.query('SELECT * FROM orders WHERE id = $1', [id]);
`

// watchInDetail has a route that renders under Express and makes a query, with advice on each.
func watchInDetail(t tester, folder string, w, h int) (user, *lookalike) {
	file := filepath.Join(folder, "app.js")
	if err := os.WriteFile(file, []byte(app), 0o600); err != nil {
		t.Fatal(err)
	}
	var table stacks.Table
	under := func(caller *stacks.Frame, name, file string) *stacks.Frame {
		f := report.Function{Name: name, File: file, Line: 1}
		return table.Frame(stacks.Frame{Function: f, Own: f.InApplication(), Caller: caller})
	}
	const express = "node_modules/express/router.js"
	router := under(under(nil, "handle", express), "next", express)
	render := under(router, "render", file)

	u, l := watchLookalike(t, w, h)
	l.detail = &feed.Detail{
		Calls: map[string][]stats.Call{"report": {{Name: "SELECT orders", PerRequest: 40, Wait: stats.Dist{Mean: stats.Millis(time.Millisecond)}, Function: "find", File: file, Line: 4}}},
		Graphs: []feed.Graph{
			{Kind: feed.OfRoute, Name: "report", Times: stacks.Times{render: 600 * time.Millisecond, under(render, "addLine", file): 300 * time.Millisecond, router: 100 * time.Millisecond}},
			{Kind: feed.OfWorker, Name: "worker thread 2", Times: stacks.Times{under(nil, "resize", file): time.Second}},
		},
	}
	l.advice = []report.Advice{
		{ID: "blocking-task", Headline: "report holds the loop", Cause: "It renders.", Cure: "Render less.", Tasks: []string{"report"}, Function: render.Function},
		{ID: "n-plus-one", Headline: "report makes 40 calls", Cure: "Join.", Tasks: []string{"report"}, Call: "SELECT orders", Function: report.SiteOf(l.detail.Calls["report"][0])},
	}
	u.wait(time.Second)
	return u, l
}

func TestAdviceOpensDownToItsLine(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {120, 40}, {200, 60}} {
		u, _ := watchInDetail(t, t.TempDir(), size[0], size[1])
		u.sees(`›1 report holds the loop .*app.js:1`, `2 report makes 40 calls .*app.js:4`, "Render less.")
		u.hit("enter")
		u.sees("It renders.", "Flame graph of report", "express: handle…", "›render", `› ?1  function render\(rows\) \{`, "esc back")
		u.hit("esc", "down", "enter")
		u.sees(`›SELECT orders .*app.js:4 +40× +– +1 ms`, `› ?4  const find`)
	}
}

func TestAFlameGraphIsWalkedZoomedAndSearched(t *testing.T) {
	u, _ := watchInDetail(t, t.TempDir(), 120, 40)
	u.hit("enter", "down")
	u.sees("addLine 300 ms, 30%")
	u.hit("enter")
	check.Equal(t, "a caller is in sight when zoomed in", strings.Contains(u.text(), "express:"), false)
	u.hit("esc", "up", "up")
	u.sees("›express: handle…")
	u.hit("/", "n", "e", "x", "t", "enter")
	u.sees("›express: next", "It is in 1 place")
	u.hit("g")
	u.sees("Flame graph of the whole process")
	u.hit("g")
	u.sees("Flame graph of worker thread 2", "›resize")
}

func TestAClickSelectsABoxAndAnotherZooms(t *testing.T) {
	u, _ := watchInDetail(t, t.TempDir(), 120, 40)
	u.hit("enter")
	for y, line := range strings.Split(u.text(), "\n") {
		if strings.HasPrefix(line, "│ addLine") {
			u.Update(tea.MouseMsg{X: 4, Y: y, Button: tea.MouseButtonLeft, Action: tea.MouseActionPress})
			u.sees("›addLine", "express:")
			u.Update(tea.MouseMsg{X: 4, Y: y, Button: tea.MouseButtonLeft, Action: tea.MouseActionPress})
		}
	}
	check.Equal(t, "a caller is in sight", strings.Contains(u.text(), "express:"), false)
}

func TestTheDetailNeedsNoColourAndFilmsNoString(t *testing.T) {
	u, _ := watchInDetail(t, t.TempDir(), 120, 40)
	u.theme = canvas.NewTheme("auto", termenv.Ascii, true)
	u.options.Mirror = func(time.Duration, int, int, string) error { return nil }
	u.Update(tea.WindowSizeMsg{Width: 120, Height: 40})
	u.hit("enter")
	u.sees(`express: handle\.-----`, `>render#####`, `addLine=====`, `join\('\.'\)`)
}

func TestAnEditorIsGivenTheLine(t *testing.T) {
	for editor, want := range map[string]string{"vim": "+7 /a.js", "/bin/code": "--goto /a.js:7", "zed.exe": "/a.js:7"} {
		check.Equal(t, editor, strings.Join(editorArguments(editor, "/a.js", 7), " "), want)
	}
}

func TestAdviceWhoseCauseHasGoneIsTickedOff(t *testing.T) {
	u, l := watchInDetail(t, t.TempDir(), 120, 40)
	l.watched.Earlier = []feed.EarlierAdvice{{Advice: l.advice[0], Gone: true}, {Advice: l.advice[1]}}
	l.advice = nil
	u.wait(time.Second)
	u.sees("✓ Gone: report holds the loop", `\? Checking: report makes 40 calls`)
}

func TestAnyKeysAtAnySizeLeaveTheDetailWhole(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		w, h := rapid.IntRange(1, 200).Draw(t, "width"), rapid.IntRange(1, 60).Draw(t, "height")
		u, _ := watchInDetail(t, folder, w, h)
		for _, key := range rapid.SliceOfN(rapid.SampledFrom(strings.Fields("enter enter esc up down left right tab g G f n J x")), 0, 20).Draw(t, "keys") {
			u.hit(key)
			if text := u.text(); strings.Count(text, "\n") != h-1 {
				t.Fatalf("after %s:\n%s", key, text)
			}
		}
	})
}

// The target is 50 ms a key.
func BenchmarkAKeyInALargeFlameGraph(b *testing.B) {
	u, l := watchInDetail(b, b.TempDir(), 200, 60)
	var table stacks.Table
	times := stacks.Times{}
	for i := range 50_000 {
		var stack *stacks.Frame
		for depth, rest := 0, i; depth < 16; depth, rest = depth+1, rest/2 {
			stack = table.Frame(stacks.Frame{Function: report.Function{Name: fmt.Sprint("f", depth, "_", rest%2), File: "src/app.js", Line: depth}, Own: true, Caller: stack})
		}
		times[stack] += time.Duration(1+i%7) * time.Millisecond
	}
	l.detail = &feed.Detail{Graphs: []feed.Graph{{Kind: feed.OfRoute, Name: "report", Times: times}}}
	u.wait(frameInterval)
	var slowest time.Duration
	press := func(key string) {
		began := time.Now()
		u.hit(key)
		u.View()
		slowest = max(slowest, time.Since(began))
	}
	for b.Loop() {
		for _, key := range strings.Fields("enter down down right enter down left esc / f 9 enter n n esc f g down esc esc") {
			press(key)
			if p, isOpen := u.page.(*detailPage); isOpen && p.growing != nil {
				<-p.growing.done
			}
		}
	}
	b.ReportMetric(slowest.Seconds()*1000, "ms/slowest-key")
}
