package main

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/tuneloop/tuneloop/internal/testenv"
)

// watchInTerminal watches a server that answers one request, and then does as told.
func watchInTerminal(t *testing.T, then string) terminal {
	testenv.Need(t, "node")
	return openTerminal(t, `tuneloop watch -- node -e '
		fs.writeFileSync("child", String(process.pid));
		const server = http.createServer((_, response) => response.end()).listen(0, "127.0.0.1", async () => {
			await fetch("http://127.0.0.1:" + server.address().port + "/users/1");
			console.log("\x1b[2Jfrom", "the child");
			setTimeout(() => {`+then+`}, 500);
		})'`)
}

func (term terminal) awaitChildGone() {
	text, _ := os.ReadFile(filepath.Join(term.dir, "child"))
	pid, err := strconv.Atoi(string(text))
	if err != nil {
		term.t.Fatal(err)
	}
	gone := func() bool {
		status, err := (&process.Process{Pid: int32(pid)}).Status()
		return err != nil || status[0] == process.Zombie
	}
	if !testenv.Eventually(gone) {
		term.t.Errorf("process %d is still running", pid)
	}
}

func TestWatchShowsAProcessAndSavesIt(t *testing.T) {
	term := watchInTerminal(t, "")
	term.await(`│ from the child`, `│›\S GET /users/:id`, `rss \d+ MB`, `Node v\d+`)
	term.press("+")
	term.await("pool size cannot act on this process")
	term.press("s", "C-u", "mine.toml", "Enter")
	term.await("Saved")
	term.press("q")
	term.await(`GET +/users/:id +1 +0`)
	term.awaitRestored("0")
	if _, err := os.Stat(filepath.Join(term.dir, "mine.csv")); err != nil {
		t.Error(err)
	}
}

func TestWatchRepeatsTheLastWordsOfAFailure(t *testing.T) {
	term := watchInTerminal(t, `console.error("out of", "luck"); process.exit(9)`)
	term.awaitRestored("9")
	term.await("out of luck")
}

func TestNoWayOutOfWatchLeavesABlockedProcessRunning(t *testing.T) {
	for name, leave := range map[string]func(terminal){
		"q": func(term terminal) {
			term.press("q")
			term.awaitRestored("0")
		},
		"ctrl+c": func(term terminal) {
			term.press("C-c")
			term.awaitRestored("0")
		},
		"SIGTERM": func(term terminal) {
			term.signal("TERM")
			term.awaitRestored("143")
		},
		"SIGKILL": func(term terminal) { term.signal("KILL") },
		"hang-up": func(term terminal) { term.tmux("respawn-pane", "-k", "sleep 120") },
	} {
		t.Run(name, func(t *testing.T) {
			term := watchInTerminal(t, "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)")
			term.await("from the child", `held the loop for [\d.]+ s`, "BLOCKED")
			leave(term)
			term.awaitChildGone()
		})
	}
}
