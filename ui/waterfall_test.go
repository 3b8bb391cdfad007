package ui

import (
	"bytes"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/output/record"
)

func TestTheWorstTaskIsAWaterfallUntilAnotherIsPicked(t *testing.T) {
	u := sitDown(t, readScenario(t, "../internal/model/preset/fan-out.toml"), 120, 40)
	u.wait(15 * time.Second)
	u.sees(`›■ item`, `Slowest ■ item took`, `waits for db +═+ \d+ ms behind feed`)
	u.hit("J")
	u.wait(5 * time.Second)
	u.sees(`›■ feed`, `Slowest ■ feed took`, `posts ×40 .*30 ms I/O, 40 at once`, `render .*5 ms CPU`)

	for y, line := range strings.Split(u.text(), "\n") {
		if before, _, found := strings.Cut(line, "│ ■ item"); found {
			u.Update(tea.MouseMsg{X: len([]rune(before)) + 5, Y: y, Button: tea.MouseButtonLeft})
		}
	}
	u.sees(`›■ item`, `Slowest ■ item took`)

	u.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	u.hit("K")
	u.sees(`Slowest ■ item took`)
	u.hit("K")
	u.sees(`Slowest ■ feed took`, "Where time goes")
}

func TestAWaterfallSaysHowItMissedAndIsReplayed(t *testing.T) {
	u := sitDown(t, readScenario(t, transaction, "resource.db.size=1", "resource.db.timeout=100ms"), 120, 40)
	var file bytes.Buffer
	recorder, err := record.NewRecorder(&file)
	if err != nil {
		t.Fatal(err)
	}
	u.options.Tap = recorder.Add
	u.wait(5 * time.Second)
	u.sees(`Slowest ■ item`)
	u.hit("/", "db timeout", "enter", "enter", "1ms", "enter", "/", "item query wait", "enter", "enter", "0.1ms", "enter")
	u.sees("before the change")
	u.wait(12 * time.Second)
	const missed = "✗ timed out waiting for db"
	u.sees(missed, `\d+% of its requests timed out waiting for db`)
	if err := recorder.End(u.feed.Report()); err != nil {
		t.Fatal(err)
	}
	u = replay(t, file.Bytes())
	u.wait(20 * time.Second)
	u.sees(missed)
}
