package ui

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/output/record"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

func (u user) seesNo(pattern string) {
	u.t.Helper()
	if regexp.MustCompile(pattern).MatchString(u.text()) {
		u.t.Errorf("%q is on the screen:\n%s", pattern, u.text())
	}
}

// find is the cell where some text begins.
func (u user) find(text string) (x, y int) {
	for y, line := range strings.Split(u.text(), "\n") {
		if before, _, ok := strings.Cut(line, text); ok {
			return ansi.StringWidth(before), y
		}
	}
	u.t.Fatal("no ", text, " on the screen:\n", u.text())
	return 0, 0
}

func (u user) mouse(button tea.MouseButton, action tea.MouseAction, x, y int) {
	u.Update(tea.MouseMsg{X: x, Y: y, Button: button, Action: action})
}

func (u user) clickOn(text string) {
	x, y := u.find(text)
	u.mouse(tea.MouseButtonLeft, tea.MouseActionPress, x, y)
	u.mouse(tea.MouseButtonLeft, tea.MouseActionRelease, x, y)
}

func TestTheMousePicksTurnsDragsAndZooms(t *testing.T) {
	u := sitDown(t, shop(t), 120, 40)
	u.clickOn("queue limit")
	u.sees(`› queue limit +40`)
	x, y := u.find("pool size")
	u.mouse(tea.MouseButtonWheelUp, tea.MouseActionPress, x, y)
	u.sees(`› pool size +2 `)

	x, y = u.find("●─") // the first slider's handle
	u.mouse(tea.MouseButtonLeft, tea.MouseActionPress, x, y)
	u.mouse(tea.MouseButtonLeft, tea.MouseActionMotion, x+8, y)
	u.mouse(tea.MouseButtonLeft, tea.MouseActionMotion, 119, y+3)
	u.mouse(tea.MouseButtonLeft, tea.MouseActionRelease, 119, y+3)
	u.mouse(tea.MouseButtonLeft, tea.MouseActionMotion, 0, y)
	u.sees(`pool size +256 `)
	u.hit("u")
	u.sees(`pool size +2 `)

	u.clickOn("Tasks")
	u.seesNo("Event-loop lag")
	u.clickOn("Tasks")
	u.sees("Event-loop lag")
}

func TestEveryPanelZooms(t *testing.T) {
	u := sitDown(t, shop(t), 80, 24)
	for _, title := range []string{"Event-loop lag", "Lag over time", "Threads", "Queue", "Tasks", "Events", "Knobs"} {
		u.hit("z")
		u.sees(`(?m)\A.*\n╭ ` + title + `[^╭]*╮$`)
	}
	u.hit("4")
	u.sees(`\A.*\n╭ Queue`, "missed/s")
	u.hit("4")
	u.sees("⁴Queue")
}

func TestPresenterModeShowsKeysForAWhile(t *testing.T) {
	u := sitDown(t, shop(t), 80, 24)
	u.hit("P", "++", "space", "space")
	u.sees(` P +\+ +×2 +space +×2\z`)
	u.wait(keycapTime)
	u.seesNo("×2")
}

func TestHistoryShowsEachEffectAndRestoresAny(t *testing.T) {
	u := sitDown(t, shop(t), 120, 40)
	for _, keys := range []string{"[[[[", "+", "m"} {
		u.wait(10 * time.Second)
		u.hit(keys)
	}
	u.hit("H")
	u.sees(`0:10 +chunk size 1000 → 50 +lag p99 \d+ ms → [\d.]+ ms −9\d%`, `0:20 +pool size 1 → 2 +\w`)
	u.hit("jj", "enter")
	u.sees(`pool size +1 `, `chunk size +50 `, `priority mix +60/40/0/0`)
	u.hit("u")
	u.sees(`pool size +2 `, `priority mix +5/15/60/20`)
}

func TestEditingTheFileReloadsIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "mine.toml")
	var u user
	saves := 0
	save := func(rest string) {
		saves++ // the padding tells saves apart on a disk with a coarse clock
		if err := os.WriteFile(path, []byte("version = 1\n"+rest+"\n[[task]]\nname = \"ping\"\n"+strings.Repeat("\n", 100*saves)), 0o644); err != nil {
			t.Fatal(err)
		}
		if u.model != nil {
			u.wait(time.Second)
		}
	}
	save("[pool]\nsize = 3")
	u = sitDown(t, readScenario(t, path), 200, 40)
	u.options.File = dashboard.NewFile(path, u.frame.Scenario, func() (*scenario.Scenario, error) {
		s, _, err := scenario.ReadFile(path, "machine.cores=2")
		return s, err
	})
	u.hit("]")
	save("[pool]\nsize = 5")
	u.sees(`pool size +5 `, `chunk size +200 `, "Reloaded .*pool size 3 → 5")

	save("[pool]\nsize = 0")
	u.wait(20 * time.Second)
	u.sees(`mine.toml:3: pool.size: 0 is out of range`, `pool size +5 `, "0:22")

	open := u.options.Open
	u.options.Open = nil // as in serve
	save("[pool]\nsize = 6\n[[task]]\nname = \"pong\"")
	u.sees("cannot be made while serving", `pool size +5 `)
	save("[pool]\nsize = 6")
	u.sees(`pool size +6 `)

	u.options.Open = open
	save("about = \"Reworded\"\n[pool]\nsize = 6")
	u.sees("0:25")
	save("[[task]]\nname = \"pong\"")
	u.sees(`■ pong `, `chunk size +200 `, "started again", "0:00")
	u.seesNo("out of range")
}

func TestAReplaySeeksJumpsAndRefusesChanges(t *testing.T) {
	testenv.Slow(t)
	var file bytes.Buffer
	recorder, _ := record.NewRecorder(&file)
	live := sitDown(t, shop(t), 120, 40)
	live.options.Tap = recorder.Add
	live.wait(20 * time.Second)
	live.hit("+")
	live.wait(20 * time.Second)
	if err := recorder.End(live.feed.Report()); err != nil {
		t.Fatal(err)
	}
	rec, err := record.Open(bytes.NewReader(file.Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	player, _ := rec.Play()
	u := user{t, newModel(player, dashboard.Options{}, termenv.TrueColor)}
	u.Update(tea.WindowSizeMsg{Width: 120, Height: 40})

	u.hit("l")
	u.sees("replay of virtual", "▶ 0:05", `pool size +1 `)
	u.hit("n")
	u.sees("▶ 0:20", `pool size +2 `)
	u.hit("+")
	u.sees("cannot be changed", `pool size +2 `)
	u.hit("N", ">>")
	u.wait(time.Second)
	u.sees("▶ 0:04")
	u.wait(time.Minute)
	u.sees("■ 0:40")
	if tasks := regexp.MustCompile(`(?m)■ thumbnail +[^ ─].*$`); tasks.FindString(u.text()) != tasks.FindAllString(live.text(), 1)[0] {
		t.Errorf("the replay ends on\n%s\nand the run on\n%s", u.text(), live.text())
	}
}

func TestEachTerminalGetsOnlyWhatItCanShow(t *testing.T) {
	u := sitDown(t, shop(t), 120, 40)
	u.wait(15 * time.Second)
	u.hit("P+")
	u.wait(5 * time.Second)
	everyScreen := func(theme string, profile termenv.Profile, ascii bool) (all string) {
		m := user{t, newModel(u.feed, dashboard.Options{Theme: theme, ASCII: ascii, Presenter: true}, profile)}
		m.Update(tea.WindowSizeMsg{Width: 120, Height: 40})
		for _, keys := range []string{"up", "H", "?", "tab", "z", "z", "z", "z", "z", "z", "z", "enter"} {
			m.hit(keys)
			all += m.View()
		}
		return all
	}
	if all := everyScreen("auto", termenv.Ascii, false); strings.Contains(all, "\x1b") {
		t.Errorf("with no colour there is %q", regexp.MustCompile("\x1b.*").FindString(all))
	}
	if all := everyScreen("dark", termenv.ANSI, false); strings.Contains(all, "38;") || !strings.Contains(all, "31m") {
		t.Error("16 colours should be the terminal's own")
	}
	all := everyScreen("auto", termenv.TrueColor, true)
	if i := strings.IndexFunc(all, func(r rune) bool { return r > unicode.MaxASCII }); i >= 0 {
		t.Errorf("--ascii drew %.20q", all[i:])
	}
	looks := map[string]bool{}
	for _, theme := range []string{"auto", "dark", "light", "colorblind"} {
		looks[canvas.NewTheme(theme, termenv.TrueColor, false).Style(canvas.Good).Render("x")] = true
	}
	if len(looks) != 4 {
		t.Errorf("the themes give %v", looks)
	}
}

func TestNamesStayApartAndKeepToWidthsThatTerminalsAgreeOn(t *testing.T) {
	s := shop(t)
	const route = "GET /api/v2/organizations/:org/projects/:id/"
	for i, name := range []string{route + "export", route + "import", "👍🏽 ok", "👨‍👩‍👧 ❤️ é"} {
		s.Tasks[i].Name = name
	}
	u := sitDown(t, s, 120, 44)
	u.sees(`■ GET.*/export `, `■ GET.*/import `, `export run`, `import run`, "■ 👍 ok  ", "■ 👨 ❤ é  ")
}
