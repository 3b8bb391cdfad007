package ui

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/output/record"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

const clusterVsPool = "../internal/model/preset/cluster-vs-pool.toml"

func TestAProcessIsSelectedForItsOwnPanelsInARunAndItsReplay(t *testing.T) {
	u := sitDown(t, readScenario(t, clusterVsPool), 120, 40)
	var file bytes.Buffer
	recorder, err := record.NewRecorder(&file)
	if err != nil {
		t.Fatal(err)
	}
	u.options.Tap = recorder.Add
	u.wait(5 * time.Second)
	if err := recorder.End(u.feed.Report()); err != nil {
		t.Fatal(err)
	}
	u.options.Tap = nil
	replayed := replay(t, file.Bytes())
	replayed.wait(5 * time.Second)

	for _, u := range []user{u, replayed} {
		together := []string{"2 processes", `p1 +\d+% .*serving`, `p2 +\d+% .*serving`, `db +\d+/20 `}
		u.sees(together...)
		u.hit("}")
		u.sees("process 1 of 2", "p1 · Event-loop lag", "p1 · Threads", "p1 · Queue", `loop +[1-9]\d*% `, `db +\d+/10 `)
		u.hit("}}")
		u.sees(together...)
		u.clickOn("p2 ")
		u.sees("process 2 of 2")
		u.hit("esc")
		u.sees(together...)
	}
}

func TestProcessesComeAndGoWithTheirKnob(t *testing.T) {
	testenv.Slow(t)
	u := sitDown(t, readScenario(t, clusterVsPool, "cluster.processes=1", "load.rate=200"), 120, 40)
	u.wait(5 * time.Second)
	u.hit("}")
	u.sees("only one process", `processes +1 `)
	u.hit("/", "processes", "enter", "ll")
	u.wait(5 * time.Second)
	u.sees(`p3 +[1-9]\d*% `, `│ (latency p99|missed) .* → `)
	u.hit("{")
	u.sees("process 3 of 3")
	u.hit("hh")
	u.wait(time.Second)
	u.sees(`³Threads`, `loop +\d+% `, `db +\d+/10 `)
}

func TestAStormAndAKillLookLikeOne(t *testing.T) {
	u := sitDown(t, readScenario(t, "../internal/model/preset/retry-storm.toml"), 120, 40)
	u.wait(20 * time.Second)
	u.sees(`retries/s +1\d\d`, `[34]\.\d\d attempts/req`, `(9\d|100)% of a core wasted`, "✗ timed out: its client gave up", `││ p99 +– `)
	u.hit("e")
	u.sees(`retry +page #\d+ its client tried again`)

	u = sitDown(t, readScenario(t, "../internal/model/preset/liveness-spiral.toml"), 120, 40)
	for u.frame.Latest.Figures.Kills() == 0 && u.frame.Snapshot.Now < time.Minute {
		u.wait(time.Second)
	}
	u.wait(time.Second)
	u.sees(`✗ killed ╌+ +restarting`, `\d kills?`)
	u.hit("e")
	u.wait(6 * time.Second) // in which hundreds of requests are refused
	u.sees(`killed +p\d it failed a liveness probe`, `probe +p\d no answer in 200 ms`)
}

func TestEachOf64ProcessesCanBeClickedAtTheUsualSizes(t *testing.T) {
	u := sitDown(t, readScenario(t, clusterVsPool, "cluster.processes=64", "cluster.machines=own", "task.login.run=pool"), 0, 0)
	u.wait(time.Second)
	for _, size := range [][2]int{{80, 24}, {120, 40}, {200, 60}} {
		u.Update(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
		u.text()
		for _, id := range []int{1, 64} {
			lane := u.process.targets[id-1].Lane
			u.Update(tea.MouseMsg{X: lane.X, Y: lane.Y, Button: tea.MouseButtonLeft})
			u.sees(fmt.Sprintf("^.* · (process %[1]d of 64|p%[1]d) ", id))
			u.hit("esc")
			u.sees("select a process")
		}
	}
}
