package ui

import (
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

func takeTheTour(t *testing.T, w, h int) user {
	s, _, err := scenario.ReadFile("../internal/model/preset/tour.toml")
	if err != nil {
		t.Fatal(err)
	}
	options := dashboard.Options{Script: s.Steps, Presenter: true}
	s.Steps = nil
	f, err := feed.Simulate(s)
	if err != nil {
		t.Fatal(err)
	}
	u := user{t, newModel(f, options, termenv.TrueColor)}
	t.Cleanup(func() { _ = u.close() })
	u.Update(tea.WindowSizeMsg{Width: w, Height: h})
	return u
}

func (u user) waitUntil(seconds time.Duration) {
	stepped := func() bool {
		u.wait(frameInterval)
		return !u.demoWaits()
	}
	for u.frame.Snapshot.Now < seconds*time.Second {
		if !testenv.Eventually(stepped) {
			u.t.Fatal("the demo still waits at", u.frame.Snapshot.Now)
		}
	}
}

func TestEachCaptionOfTheTourIsTrueOfItsScreen(t *testing.T) {
	testenv.Slow(t)
	u := takeTheTour(t, 120, 36)
	for _, step := range []struct {
		at    time.Duration
		shows []string
	}{
		{6, []string{"1/11.*400 ms report", `report .* inline `, "lag high|BLOCKED", `│ loop .*400 ms`}},
		{7, []string{"2/11", `Slowest . browse`}},
		{12, []string{"2/11.*slowest browse", `Slowest . browse`, `query ×3 .* 3\d ms I/O`, `waits for the loop .* behind report`}},
		{19, []string{"3/11.*Lag falls", `› report run +chunked`, `lag p99 .* −9\d%`, `│ loop +[4-9]\d%`}},
		{25, []string{"4/11.*side by side", `Before .* After`, `report run inline .* report run +chunked`, "Identical traffic"}},
		{31, []string{"5/11.*all but gone", `report run inline .* report run +pool`, `lag p99 −(99|100)%`, `✗ SLO missed ╮╭.*✓ SLO met`}},
		{39, []string{"6/11.*turned away", `db +4/4 .* \d+ waiting`, `browse .* waiting for db`, `3/3 busy`, `Queue 2\d/25`, `checkout .* pool .* ✗\d\d% │`}},
		{44, []string{"7/11.*quick again", `› db size +12`, `browse .* its own I/O .* \d\d ms +· │`}},
		{52, []string{"8/11.*only reports miss", `checkout .* pool .* · │`, `report .* pool .* \d+% │`}},
		{57, []string{"9/11.*cheapest", "✗ SLO missed", `pool.size +3 +[4-7]`, "enter applies"}},
		{64, []string{"10/11.*SLO is met", "✓ SLO met", `Queue \d/`, "nothing missed"}},
		{70, []string{"11/11  Your turn", "✓ SLO met"}},
	} {
		u.waitUntil(step.at)
		u.sees(step.shows...)
	}
}

func TestAKnobKeyTakesOverADemoAndOtherKeysDoNot(t *testing.T) {
	u := takeTheTour(t, 80, 24)
	u.hit("z", "esc", "?", "esc")
	u.mouse(tea.MouseButtonWheelDown, tea.MouseActionPress, 0, 0)
	u.demo.steps[0].Press = "enter" // which would ask for a value
	u.waitUntil(14)
	u.sees("3/11", `report run +chunked`)
	u.hit("+")
	u.sees("You have taken over", `pool size +4`)
	u.waitUntil(27)
	u.hit("/", "report run", "enter")
	u.sees(`report run +chunked`)
	u.seesNo(`\d/11  `)
}
