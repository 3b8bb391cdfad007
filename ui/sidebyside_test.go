package ui

import (
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

// awaitSides lets the two sides catch up, without moving the run on.
func (u user) awaitSides() *sideBySidePage {
	p := u.page.(*sideBySidePage)
	for p.playing != nil {
		<-p.playing.done
		u.refresh()
	}
	return p
}

func TestSideBySideKeepsTheLeftAndTurnsTheRight(t *testing.T) {
	u := sitDown(t, shop(t), 120, 40)
	u.hit("[[[[", "b")
	u.wait(time.Second)
	frames := u.awaitSides().shown.Frames
	u.sees(`Before .* After `, `chunk size 1000 .*││ chunk size  50 `, `It cures lag p99.*Still missed`, "Identical traffic")
	if before, after := frames[0].Snapshot.Now, frames[1].Snapshot.Now; before != after || after != headStart+time.Second {
		t.Errorf("the sides are at %v and %v", before, after)
	}

	u.hit("+m")
	u.awaitSides()
	u.sees(`pool size 1 .*││.*pool size  2 `, `✗ SLO missed ╮╭.*✓ SLO met`, "The change meets the SLO")
	u.hit("/", "request rate", "enter", "l")
	u.awaitSides()
	u.sees("Different traffic")
	u.hit("b")
	u.sees("Knobs")
}

func TestSideBySideWithNoChangeShowsOneRunTwiceAndThenTheAdvice(t *testing.T) {
	testenv.Slow(t)
	u := sitDown(t, shop(t), 80, 24)
	u.hit("b")
	frames := u.awaitSides().shown.Frames
	u.sees("Turn a knob")
	if left, right := frames[0].Latest.Figures, frames[1].Latest.Figures; left.Requests != right.Requests || left.Latency != right.Latency || left.Requests.Offered == 0 {
		t.Errorf("the sides differ: %v and %v", left.Requests, right.Requests)
	}
	u.wait(10 * time.Second)
	advice := u.awaitSides().shown.Frames[1].Scenario
	u.sees("With the advice", "a applies it")
	u.hit("a")
	u.awaitSides()
	u.sees(`Before .* After `)
	if diff := advice.Diff(u.frame.Scenario); diff != nil {
		t.Errorf("a did not apply what was shown: %v", diff)
	}
}

func TestOnlyTheSidesGiveVerdicts(t *testing.T) {
	const inHeader = `\A.*(lag|SLO)`
	u := sitDown(t, shop(t), 120, 40)
	u.wait(time.Second)
	u.sees(inHeader)
	u.hit("[", "b")
	u.awaitSides()
	u.sees("SLO missed ╮")
	u.seesNo(inHeader)
	u.hit("b")
	u.sees(inHeader)
}

func TestSideBySideTellsOfADeadlock(t *testing.T) {
	u := sitDown(t, readScenario(t, "../testdata/deadlock.toml"), 120, 40)
	u.hit("/", "db size", "enter", "enter", "5", "enter", "b")
	u.awaitSides()
	u.sees(`DEADLOCK ╮╭ After`, "there is no deadlock")
}

func TestSideBySideFitsAnySize(t *testing.T) {
	testenv.Slow(t)
	u := sitDown(t, shop(t), 0, 0)
	u.hit("[", "b", "+m")
	u.awaitSides()
	for w := 1; w < 130; w += 3 {
		for h := 1; h < 42; h += 2 {
			u.Update(tea.WindowSizeMsg{Width: w, Height: h})
			u.View()
			if w >= 60 && h >= 20 {
				u.sees("Before", "After", "lag p99")
			}
		}
	}
}

func TestEveryTakeOfSideBySideIsTheSame(t *testing.T) {
	take := func() (views string) {
		f, err := feed.Simulate(shop(t))
		if err != nil {
			t.Fatal(err)
		}
		options := dashboard.Options{
			Script: []scenario.Step{{Press: "b"}, {At: time.Second, Set: []scenario.Setting{{Key: scenario.PoolSize, Value: "2"}}}},
			Mirror: func(_ time.Duration, _, _ int, view string) error {
				views += view
				return nil
			},
		}
		if err := Render(t.Context(), f, options, dashboard.Take{Width: 80, Height: 24, Length: 1500 * time.Millisecond}); err != nil {
			t.Fatal(err)
		}
		return views
	}
	if first := take(); first != take() || !strings.Contains(first, "Identical traffic") || strings.Contains(first, "simulating") {
		t.Error("two takes differ, or one of them waits for the sides")
	}
}
