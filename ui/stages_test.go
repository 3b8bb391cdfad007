package ui

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/output/record"
)

const transaction = "../internal/model/preset/transaction.toml"

func TestTheFirstScreenSaysWhereTimeGoes(t *testing.T) {
	u := sitDown(t, readScenario(t, transaction, "resource.db.size=2"), 120, 40)
	u.wait(20 * time.Second)
	u.sees(`waits for db .* behind order`, `\d+ waiting for db`, `order .* stages`, `item .* io `)
	u.seesNo("inline")

	u.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	u.sees(`item +\d+% waiting for db`)
	u.hit("8")
	u.sees(`waiting for db, behind order`, `\d+% its own I/O`, `db +━+─* +\d+% busy; slots 2/2, \d+ waiting`)
}

func TestAFullCollectionIsAnEvent(t *testing.T) {
	u := sitDown(t, readScenario(t, transaction, "gc.major_every=5ms", "gc.major_pause=40ms"), 80, 24)
	u.wait(5 * time.Second)
	u.hit("e")
	u.sees(`major GC  paused the loop for 40 ms`)
}

func TestStageAndResourceKnobsTurnAndSave(t *testing.T) {
	u := sitDown(t, readScenario(t, transaction), 120, 40)
	t.Chdir(t.TempDir())
	u.sees(`pool size .* - \+`, `chunk size .* \[ \]`, `priority mix .* m │`)
	u.wait(10 * time.Second)
	u.hit("/", "db size", "enter", "l")
	u.sees(`› db size +5 `)
	u.wait(5 * time.Second)
	u.sees(`│ latency p99 \d.* → `)
	u.hit("/", "begin keep", "enter", "h", "/", "query repeat", "enter", "l", "s", "enter")
	saved := readScenario(t, "transaction-tuned.toml")
	if diff := u.frame.Scenario.Diff(saved); diff != nil || saved.Resources[0].Size != 5 || saved.Tasks[1].Stages[0].Keep || saved.Tasks[0].Stages[0].Repeat != 2 {
		t.Errorf("the file differs by %v, and has %+v", diff, saved)
	}
}

func TestHelpExplainsEachKindOfKnobOnce(t *testing.T) {
	u := sitDown(t, readScenario(t, transaction), 200, 200)
	u.hit("?")
	for _, term := range []string{"pool size", "resource size", "resource timeout", "stage keep", "stage repeat", "stage run", "task share"} {
		if n := strings.Count(u.text(), "│ "+term+"  "); n != 1 {
			t.Errorf("%s is explained %d times:\n%s", term, n, u.text())
		}
	}
}

func TestEditedStagesReload(t *testing.T) {
	path := filepath.Join(t.TempDir(), "mine.toml")
	text, err := os.ReadFile(transaction)
	if err != nil {
		t.Fatal(err)
	}
	save := func(text []byte) {
		if err := os.WriteFile(path, text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	save(text)
	u := sitDown(t, readScenario(t, path), 160, 40)
	u.options.File = dashboard.NewFile(path, u.frame.Scenario, func() (*scenario.Scenario, error) { return readScenario(t, path), nil })

	save(bytes.Replace(text, []byte(`"250ms"`), []byte(`"25ms"`), 1))
	u.wait(time.Second)
	u.sees(`order payment wait +25ms`, "Reloaded")
	save(append(text, "\n[[task.stage]]\ncpu = \"1ms\"\n"...))
	u.wait(time.Second)
	u.sees(`order .* stages`, "changed more than knobs")
}

const deadlock = "order keeps db and waits for cache; refresh keeps cache and waits for db"

// replay opens a dashboard on a recording.
func replay(t *testing.T, data []byte) user {
	rec, err := record.Open(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	player, err := rec.Play()
	if err != nil {
		t.Fatal(err)
	}
	u := user{t, newModel(player, dashboard.Options{}, termenv.TrueColor)}
	u.Update(tea.WindowSizeMsg{Width: 120, Height: 40})
	return u
}

func TestADeadlockStaysUntilAKnobTurnsAndIsReplayed(t *testing.T) {
	u := sitDown(t, readScenario(t, "../testdata/deadlock.toml"), 120, 40)
	var file bytes.Buffer
	recorder, err := record.NewRecorder(&file)
	if err != nil {
		t.Fatal(err)
	}
	u.options.Tap = recorder.Add
	u.wait(5 * time.Second)
	if cmd := u.hit("space", "space", ".", "space"); cmd != nil {
		t.Error("the dashboard has quit")
	}
	u.sees("DEADLOCK", deadlock+`\. Turn a knob`)
	u.hit("e")
	u.sees(`deadlock +order keeps db and waits for cache +│`)
	u.hit("e")

	u.hit("/", "db size", "enter", "enter", "5", "enter")
	u.wait(5 * time.Second)
	u.sees(`› db size +5 `, "started again", "0:05")
	u.seesNo("DEADLOCK")
	u.hit("u")
	u.sees(`› db size +1 `)

	if err := recorder.End(u.feed.Report()); err != nil {
		t.Fatal(err)
	}
	u = replay(t, file.Bytes())
	u.wait(2 * time.Second)
	u.sees("DEADLOCK", deadlock)
	u.seesNo("Turn a knob")
	u.wait(6 * time.Second)
	u.hit("8")
	u.sees(`order .*% waiting for cache, behind refresh`, `db .*% busy; slots \d/5`)
}

func TestARecordingWithNoBreakdownHasNoPanelForIt(t *testing.T) {
	data, err := os.ReadFile("../internal/output/record/testdata/v1/run.rec")
	if err != nil {
		t.Fatal(err)
	}
	u := replay(t, data)
	u.wait(2 * time.Second)
	u.sees("Tasks", "Events")
	for range panelIDs {
		u.seesNo("Where time goes")
		u.hit("z")
	}
}
