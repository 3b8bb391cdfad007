//go:build unix

package watch

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	psnet "github.com/shirou/gopsutil/v3/net"
	"github.com/shirou/gopsutil/v3/process"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func running(pid int) bool {
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && status[0] != process.Zombie
}

func TestABlockThatNodesOwnP99MissesIsReported(t *testing.T) {
	s := start(t, Options{}, "node block.cjs")
	s.ends(0)
	rep := s.Report()
	if limit := stats.Millis(2500 * ms); rep.Lag.Max < limit || rep.NodeDelay.Max < limit || rep.Lag.P99 < limit {
		t.Errorf("lag is %+v and Node's reading %+v; want 2.8 s in both", rep.Lag, rep.NodeDelay)
	}
	if rep.NodeDelay.P99 == 0 || rep.NodeDelay.P99 > rep.Lag.P99/2 {
		t.Errorf("Node's p99 is %v beside %v; it should miss the block", rep.NodeDelay.P99, rep.Lag.P99)
	}
	if p := rep.Process; p.CPU <= 0 || p.MaxHeap < 1e6 || p.MaxRSS < p.MaxHeap || rep.LoopUtilization*rep.Duration.Float() < 2700 {
		t.Errorf("usage %+v, utilisation %v of %v", p, rep.LoopUtilization, rep.Duration)
	}
}

// The block never ends, so nothing here can have waited for it.
func TestABlockIsShownWhileItHappens(t *testing.T) {
	s := start(t, Options{}, "node server.mjs")
	s.send("/freeze/12?token=secret")
	s.await("the block", func(f *feed.Frame) bool {
		return f.Snapshot.Loop.Lag > time.Second && strings.Contains(f.Caption, "GET /freeze/:id has held the loop")
	})
	check.Must(t, s.Close())
	if rep := s.Report(); s.command.Status() != 0 || rep.Lag.Max.Duration() < time.Second {
		t.Errorf("status %d, lag %+v", s.command.Status(), rep.Lag)
	}
}

func TestRequestsAreCountedByRoute(t *testing.T) {
	s := start(t, Options{}, "node server.mjs")
	s.get("/users/1?token=secret", "/users/2", "/status?is=503", "/status?is=500", "/missing?is=404")
	hangUp := s.send("/never")
	s.await("an open request", func(f *feed.Frame) bool { return f.Watched.Open == 1 })
	hangUp()
	s.await("its client to leave", func(f *feed.Frame) bool { return f.Watched.Open == 0 })
	check.Must(t, s.Close())
	check.Equal(t, "routes", s.counts(6), map[string]int{"GET /users/:id": 2, "GET /status": 2, "GET /never": 1, "other": 1})
	check.Equal(t, "outcomes", s.Report().Requests, stats.Counts{Offered: 6, Completed: 3, Rejected: 1, Failed: 1, Unfinished: 1})
}

func TestEachWorkerHasALane(t *testing.T) {
	s := start(t, Options{}, "node workers.cjs")
	s.await("one busy worker of two", func(f *feed.Frame) bool {
		w := f.Snapshot.Workers
		if runtime.GOOS != "linux" {
			return len(w) == 2 && f.Watched.ByLoop
		}
		return len(w) == 2 && w[0].Busy > w[1].Busy+500*ms && w[1].State == engine.WorkerIdle && !f.Watched.ByLoop
	})
}

func TestTheApplicationIsFoundBehindItsLauncher(t *testing.T) {
	for _, command := range []string{"npm start", "node --watch server.mjs", "node cluster.cjs 1", `sh -c 'node -e 0; node server.mjs'`} {
		t.Run(command, func(t *testing.T) {
			testenv.Need(t, strings.Fields(command)[0])
			s := start(t, Options{}, command)
			s.get("/")
			check.Equal(t, "routes", s.counts(1), map[string]int{"GET /": 1})
			pid := s.number("server")
			check.Equal(t, "followed", s.Frame().Watched.PID, pid)
			check.Must(t, s.Close())
			if running(pid) || s.command.Status() != 0 {
				t.Errorf("running: %v, status %d", running(pid), s.command.Status())
			}
		})
	}
}

// Each of these also shows that the probe does not keep a process alive.
func TestTheExitStatusIsPassedOn(t *testing.T) {
	for script, status := range map[string]int{
		`0`:                                    0,
		`process.exitCode = 3`:                 3,
		`setTimeout(process.exit, 200, 42)`:    42,
		`throw new Error()`:                    1,
		`process.kill(process.pid, "SIGKILL")`: 137,
		`process.kill(process.pid, "SIGTERM"); setInterval(() => {}, 9)`: 143,
	} {
		t.Run(script, func(t *testing.T) { start(t, Options{}, "node -e '"+script+"'").ends(status) })
	}
}

func TestSignalsReachTheApplication(t *testing.T) {
	for command, signals := range map[string][]syscall.Signal{
		"node server.mjs": {syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR2, syscall.SIGINT},
		"npm start":       {syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGTERM},
	} {
		t.Run(command, func(t *testing.T) {
			testenv.Need(t, strings.Fields(command)[0])
			s := start(t, Options{}, "env TRAP=1 "+command)
			s.get("/")
			s.counts(1)
			for _, sig := range signals {
				s.command.Signal(sig)
				s.says(fmt.Sprintf(`caught %d\b`, sig))
			}
			s.await("the end", func(f *feed.Frame) bool { return f.Ended })
			check.Contains(t, s.output(), "shut down in good order")
		})
	}
}

func TestTheApplicationHearsOfTheEndOnce(t *testing.T) {
	for _, command := range []string{"npm run exec", "npm run shell", "node --watch drains.cjs", "node drains.cjs forwards"} {
		t.Run(command, func(t *testing.T) {
			testenv.Need(t, strings.Fields(command)[0])
			s := start(t, Options{}, command)
			s.get("/")
			s.counts(1)
			group, err := syscall.Getpgid(s.Frame().Watched.PID)
			check.Must(t, err)
			check.Must(t, s.Close())
			if alive := syscall.Kill(-group, 0) == nil; alive || s.command.Status() != 0 {
				t.Errorf("running: %v, status %d", alive, s.command.Status())
			}
			check.Contains(t, s.output(), "drained")
		})
	}
}

func TestQuittingAtOnceKeepsTheLastAnswer(t *testing.T) {
	s := start(t, Options{}, "node server.mjs")
	s.get("/")
	s.counts(1)
	s.get("/?wait=250")
	check.Must(t, s.Close())
	check.Equal(t, "requests", s.Report().Requests, stats.Counts{Offered: 2, Completed: 2})
}

func TestAProfileDoesNotShowInWhatTheApplicationLogs(t *testing.T) {
	s := start(t, Options{}, "node server.mjs")
	s.get("/inspect?token=secret")
	if text := s.says(`(?s)inspected(.*)to the end`); strings.Contains(text, "secret") || strings.Contains(text, "tuneloop") {
		t.Errorf("a promise and an immediate print as %s", text)
	}
}

func TestAStoppedProcessHasNotStalled(t *testing.T) {
	s := start(t, Options{}, "node server.mjs")
	s.get("/")
	s.counts(1)
	check.Must(t, syscall.Kill(s.number("server"), syscall.SIGSTOP))
	time.Sleep(3 * time.Second) // the length of the stop is the input, and nothing is awaited
	check.Must(t, syscall.Kill(s.number("server"), syscall.SIGCONT))
	s.get("/")
	s.counts(2)
	if lag := s.Report().Lag.Max.Duration(); lag > 2*time.Second {
		t.Errorf("a lag of %v", lag)
	}
	check.Contains(t, s.Report().Text(), "stood still")
}

func TestASecondInterruptKills(t *testing.T) {
	s := start(t, Options{}, "env TRAP=1 node server.mjs")
	s.send("/freeze")
	s.await("the block", func(f *feed.Frame) bool { return strings.Contains(f.Caption, "/freeze") })
	s.command.Signal(os.Interrupt)
	s.command.Signal(os.Interrupt)
	s.ends(137)
}

func TestNothingIsLeftBehind(t *testing.T) {
	s := start(t, Options{}, "node leaves.cjs")
	s.await("the detached server", func(f *feed.Frame) bool { return f.Watched.PID == s.number("server") })
	s.command.Signal(syscall.SIGUSR2)
	s.ends(0)
	for _, label := range []string{"server", "stubborn"} {
		s.await("the end of "+label, func(*feed.Frame) bool { return !running(s.number(label)) })
	}
	if _, err := os.Stat(s.folder()); err == nil {
		t.Error("the probe's folder is still there")
	}
}

// executor is the ID of the shell that would clean up if this process were killed.
func (s subject) executor() int {
	all, err := process.Processes()
	check.Must(s.t, err)
	for _, p := range all {
		if parent, _ := p.Ppid(); int(parent) != os.Getpid() {
			continue
		}
		if args, _ := p.CmdlineSlice(); slices.Contains(args, s.folder()) {
			return int(p.Pid)
		}
	}
	s.t.Fatal("no executor is running")
	return 0
}

func TestTheProbeOpensNoPort(t *testing.T) {
	s := start(t, Options{}, "node server.mjs")
	port, pid := s.says(`http://\S+:(\d+)`), s.number("server")
	s.await("the probe", func(f *feed.Frame) bool { return f.Watched.PID == pid })
	for pid, want := range map[int][]string{pid: {port}, s.executor(): nil} {
		sockets, err := psnet.ConnectionsPid("inet", int32(pid))
		check.Must(t, err)
		var ports []string
		for _, socket := range sockets {
			ports = append(ports, fmt.Sprint(socket.Laddr.Port))
		}
		check.Equal(t, "ports", ports, want)
	}
}

func TestTheApplicationOutlivesItsProbe(t *testing.T) {
	s := start(t, Options{}, "env TRAP=1 node server.mjs")
	s.get("/")
	s.counts(1)
	s.hangUp()
	s.get("/?wait=300", "/")
	s.command.Signal(syscall.SIGTERM)
	s.ends(5)
}

func TestAProbeThatFailsSaysSoAndSparesTheApplication(t *testing.T) {
	const breakProbe = `require("worker_threads").Worker.prototype.postMessage = () => { throw new Error("no post") }`
	for name, ending := range map[string]string{
		"while it runs": "setTimeout(() => process.exit(3), 500)",
		"as it exits":   "process.exit(3)",
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, Options{}, "node -e '"+breakProbe+"; "+ending+"'")
			s.ends(3)
			s.says("(The probe has failed.*): Error: no post")
		})
	}
}

func TestTheProbeBearsWithAnUnusualProcess(t *testing.T) {
	for _, command := range []string{
		"node unusual.cjs fakeTimers",
		`sh -c 'ulimit -n 200; node unusual.cjs noDescriptors'`,
		"node unusual.cjs oddRequests",
		"node --frozen-intrinsics --disallow-code-generation-from-strings --no-warnings unusual.cjs",
		`env NODE_OPTIONS="$NODE_OPTIONS --require ./preload.cjs" node unusual.cjs preloadedOnce`,
	} {
		t.Run(command, func(t *testing.T) {
			s := start(t, Options{}, command)
			s.counts(1)
			s.command.Signal(syscall.SIGUSR2)
			s.ends(0)
			check.Equal(t, "output", s.output(), "done")
			check.Equal(t, "requests", s.Report().Requests, stats.Counts{Offered: 2, Completed: 2})
		})
	}
}

func TestACommandWithoutNodeIsExplained(t *testing.T) {
	s := start(t, Options{}, "echo hello")
	s.ends(0)
	check.Equal(t, "output", s.Frame().Watched.Output, []string{"hello"})
	check.Contains(t, s.Report().Notes[0], "No Node process has reported")
}
