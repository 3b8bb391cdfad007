package watch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
	"github.com/tuneloop/tuneloop/internal/observe/watch/child"
	"github.com/tuneloop/tuneloop/internal/output/record"
)

const ms = time.Millisecond

func must(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	if diff := cmp.Diff(want, got); diff != "" {
		t.Helper()
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Helper()
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// noCommand is a session that hears only what a test tells it.
func noCommand() *Session {
	s := newSession(Options{Command: []string{"node"}})
	s.Process = new(child.Process)
	return s
}

// A puppet is a Node process whose every instant a test chooses.
type puppet struct {
	session *Session
	peer    *peer
	message
}

func (s *Session) puppet(pid int) *puppet {
	conn, _ := net.Pipe()
	s.peers[conn] = new(peer)
	return &puppet{s, s.peers[conn], message{PID: pid, Now: micros(time.Second), Due: micros(time.Second)}}
}

func (p *puppet) listen() *puppet {
	p.Listened = p.Now
	return p
}

func (p *puppet) send() {
	p.session.receive(p.peer, new(p.message))
	p.Beats, p.Requests = nil, columns{}
}

// idle runs every heartbeat on time, and the first as late as any block made it.
func (p *puppet) idle(d time.Duration) {
	const grid = micros(engine.LagInterval)
	for range d / engine.LagInterval {
		p.Beats = append(p.Beats, heartbeat{p.Due, p.Now, p.Idle})
		p.Now, p.Idle, p.Holder = p.Now+grid, p.Idle+grid, ""
		p.Due = p.Now
		p.send()
	}
}

func (p *puppet) block(d time.Duration, holder string) {
	for range d / (100 * ms) {
		p.Now, p.Holder = p.Now+micros(100*ms), holder
		p.send()
	}
}

// answer tells of a request that has just ended.
func (p *puppet) answer(path string, status int, took, loop time.Duration) {
	c := &p.Requests
	c.Method, c.Path, c.Status = append(c.Method, "GET"), append(c.Path, path), append(c.Status, status)
	c.Start, c.Took, c.Loop = append(c.Start, p.Now-micros(took)), append(c.Took, micros(took)), append(c.Loop, micros(loop))
}

func near(t testing.TB, what string, got stats.Millis, want time.Duration) {
	if (got.Duration() - want).Abs() > want/100 {
		t.Helper()
		t.Errorf("%s = %v, want %v", what, got.Duration(), want)
	}
}

// Of 1000 instants, 281 wait for the block to end: 2.8 s, 2.79 s, and so on down.
func TestLagIsWeightedByTime(t *testing.T) {
	s := noCommand()
	p := s.puppet(7)
	p.idle(3 * time.Second)
	p.block(2800*ms, "GET /reports/7")
	equal(t, "caption", s.Frame().Caption, "■ The loop has been held for 2.8 s, since GET /reports/:id began.")
	p.idle(4200 * ms)

	rep := s.Report()
	near(t, "max", rep.Lag.Max, 2800*ms)
	near(t, "p99", rep.Lag.P99, 2700*ms)
	equal(t, "p50", rep.Lag.P50, 0)
	equal(t, "utilisation", rep.LoopUtilization, 0.28)
	equal(t, "alerts", rep.LagAlerts, 1)
	equal(t, "caption", s.Frame().Caption, "")
	contains(t, s.Frame().Events[0].Cause, "during GET /reports/:id")
}

func TestAProcessKilledInABlockIsChargedForIt(t *testing.T) {
	s := noCommand()
	p := s.puppet(7)
	p.Open = 3
	p.block(2*time.Second, "")
	s.account.close()
	near(t, "max", s.Report().Lag.Max, 2*time.Second)
	equal(t, "requests", s.Report().Requests, stats.Counts{Offered: 3, Unfinished: 3})
}

func TestASuspensionIsLeftOutOfTheClock(t *testing.T) {
	for name, resume := range map[string]func(*puppet){
		"the loop is first":     func(*puppet) {},
		"the sentinel is first": (*puppet).send,
		"the sentinel is between a heartbeat and its batch": func(p *puppet) {
			early := p.message
			early.Due = p.Now
			p.session.receive(p.peer, &early)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := noCommand()
			p := s.puppet(7)
			p.idle(time.Second)
			p.Now += micros(2 * time.Second)
			resume(p)
			p.Idle += micros(2 * time.Second)
			p.idle(100 * ms)
			p.answer("/", 200, 2300*ms, 0)
			p.block(time.Second, "")
			p.idle(1900 * ms)

			rep := s.Report()
			near(t, "duration", rep.Duration, 4*time.Second)
			near(t, "lag", rep.Lag.Max, time.Second)
			near(t, "latency", rep.Latency.Max, 300*ms)
			equal(t, "utilisation", rep.LoopUtilization, 0.25)
			contains(t, rep.Text(), "stood still for 2 s")
		})
	}
}

func TestLoadingBeforeListeningIsNotLag(t *testing.T) {
	s := noCommand()
	p := s.puppet(7)
	p.block(2*time.Second, "")
	p.Due = p.Now
	p.listen().idle(time.Second)
	equal(t, "max", s.Report().Lag.Max, 0)
	contains(t, s.Report().Text(), "began to listen, 3 s after")
}

func TestStatusesBecomeOutcomes(t *testing.T) {
	s := noCommand()
	p := s.puppet(7)
	p.idle(10 * ms)
	for _, status := range []int{200, 304, 400, 429, 503, 408, 504, 500, 0} {
		p.answer("/", status, ms, 0)
	}
	p.send()
	equal(t, "requests", s.Report().Requests, stats.Counts{Offered: 9, Completed: 3, Rejected: 2, TimedOut: 2, Failed: 1, Unfinished: 1})
}

func TestRoutesAreBoundedAndAScannerTakesNone(t *testing.T) {
	s := noCommand()
	p := s.puppet(7)
	p.idle(10 * ms)
	for i := range 3 * routes.Max {
		name := strings.Repeat("x", i/20+1) + string(rune('g'+i%20))
		p.answer("/wp/"+name, 404, ms, 0)
		p.answer(" /api/"+name, 200, ms, 0)
	}
	p.send()
	tasks := s.Report().Tasks
	equal(t, "routes", len(tasks), routes.Max+1)
	equal(t, "others", tasks["other"].Requests.Offered, 5*routes.Max)
}

func TestAnEndedThreadLeavesItsLaneToTheNext(t *testing.T) {
	var ls lanes
	ls.update([]thread{{ID: 2, Busy: micros(200 * ms)}, {ID: 3}}, feed.Beat)
	ls.update([]thread{{ID: 3, Busy: micros(ms)}}, feed.Beat)
	ls.update([]thread{{ID: 3, Busy: micros(ms)}, {ID: 4, Busy: micros(100 * ms)}}, feed.Beat)
	equal(t, "workers", ls.workers(), []engine.Worker{
		{ID: 1, State: engine.WorkerBusy, Busy: 300 * ms, Starts: 2},
		{ID: 2, State: engine.WorkerIdle, Busy: ms, Starts: 1},
	})
}

func TestPauseAndResetLeaveTheReportWhole(t *testing.T) {
	s := noCommand()
	p := s.puppet(7)
	p.idle(time.Second)
	must(t, s.Do(feed.Pause))
	p.block(time.Second, "")
	p.idle(time.Second)
	equal(t, "the paused time", s.Frame().Snapshot.Now, time.Second)
	must(t, s.Do(feed.Pause))
	near(t, "max", s.Frame().Latest.Figures.Lag.Max, time.Second)
	must(t, s.Do(feed.Reset))
	p.idle(time.Second)
	equal(t, "max after a reset", s.Frame().Latest.Figures.Lag.Max, 0)
	near(t, "the report's max", s.Report().Lag.Max, time.Second)

	contains(t, fmt.Sprint(s.Do(feed.Faster)), "real time")
}

// Four requests are read at the end of a block of 400 ms, so each has a quarter of
// the 410 ms that the loop was behind to have arrived in.
func TestASavedTraceHasRequestsArriveDuringABlock(t *testing.T) {
	s := noCommand()
	s.options.Profile = true
	p := s.puppet(7)
	p.idle(time.Second)
	p.block(400*ms, "GET /slow")
	p.answer("/slow", 200, 400*ms, 400*ms)
	for range 3 {
		p.answer("/quick", 200, 0, 0)
	}
	p.answer("/abandoned", 0, 0, 0)
	p.idle(time.Second)
	p.answer("/quick", 200, 0, 0)
	p.send()

	path := filepath.Join(t.TempDir(), "saved.toml")
	must(t, save(s, path))
	trace, err := os.ReadFile(infer.TracePath(path))
	must(t, err)
	equal(t, "trace", string(trace), "at_ms,task,cpu_ms,wait_ms\n0,GET /slow,400,0\n153.75,GET /quick,0,0\n256.25,GET /quick,0,0\n358.75,GET /quick,0,0\n1400,GET /quick,0,0\n")
	saved, _, err := scenario.ReadFile(path)
	must(t, err)
	equal(t, "the lag target", saved.SLO.LagP99, 50*ms)
}

func TestARecordingHasTheFramesAcrossARestart(t *testing.T) {
	s := noCommand()
	var file bytes.Buffer
	recorder, err := record.NewRecorder(&file)
	must(t, err)
	for _, pid := range []int{7, 8} {
		p := s.puppet(pid).listen()
		p.Node, p.RSS, p.Threads, p.Survey = "v20.1.0", 9e7, []thread{{ID: 2, Busy: 9}}, &survey{Heap: 1e7, HeapLimit: 4e9}
		for range 8 {
			_, _ = fmt.Fprintln(&s.output, "a line from", pid)
			p.answer("/", 200, 0, 0)
			p.idle(feed.Beat)
			must(t, recorder.Add(s, s.Frame()))
		}
		if pid == 7 {
			s.part(p.peer)
		}
	}
	must(t, recorder.End(s.Report()))

	recording, err := record.Open(bytes.NewReader(file.Bytes()))
	must(t, err)
	equal(t, "length", recording.Length(), 15*feed.Beat)
	equal(t, "report", recording.Report().Text(), s.Report().Text())
	var last *feed.Frame
	must(t, recording.Frames(func(f *feed.Frame) { last = f }))
	want := s.Frame()
	equal(t, "watched", last.Watched, want.Watched)
	equal(t, "snapshot", last.Snapshot, want.Snapshot)
	equal(t, "points", last.Points, want.Points)
	equal(t, "routes", last.Latest.Figures.Tasks, want.Latest.Figures.Tasks)
}

func TestOutputIsBoundedPlainText(t *testing.T) {
	var out tail
	for _, piece := range []string{strings.Repeat("old\n", 500), "\x1b[31mred\x1b[0m\r\n10%\r", "99%\n\x1b]0;title\a\x1b[2Ja\tb\n", strings.Repeat("x", 5000), "\nunfinished"} {
		_, _ = out.Write([]byte(piece))
	}
	want := append(slices.Repeat([]string{"old"}, maxLines-4), "red", "99%", "a    b", strings.Repeat("x", maxLineLength), "unfinished")
	equal(t, "lines", out.lines(), want)
}

// FuzzMessages gives each line to one of two processes, by whether a space starts it.
func FuzzMessages(f *testing.F) {
	f.Add(`{"pid":7,"now":30000,"due":40000,"listened":1,"beats":[{"due":10000,"ran":30000,"idle":5}],"threads":[{"id":2,"busy":7,"cpu":true}]}
{"pid":7,"now":900000,"due":40000,"listened":1,"holder":"GET /a/1","open":2,"cpu":5,"rss":9,"dropped":1}
 {"pid":8,"now":900000,"due":5,"listened":2,"survey":{"heap":1,"heapLimit":2,"delay":{"p99":3}}}
{"pid":7,"now":990000,"due":999000,"listened":1,"beats":[{"due":40000,"ran":950000}],"requests":{"method":["GET","=A"],"path":["/a/1","\u001b\",\n"],"start":[35000,940000],"took":[900000,1],"loop":[899000,0],"status":[200,503]}}`, true)
	f.Add(`{"pid":7,"now":315360000000000,"requests":{"method":["",""],"path":["",""],"start":[0,315360000000000],"took":[315360000000000,0],"loop":[315360000000000,9],"status":[-1,200]}}`, false)
	f.Fuzz(func(t *testing.T, lines string, profile bool) {
		s := noCommand()
		s.options.Profile = profile
		peers := map[bool]*peer{false: s.puppet(0).peer, true: s.puppet(0).peer}
		for line := range strings.Lines(lines) {
			if m, err := parseMessage([]byte(line)); err == nil {
				s.receive(peers[line[0] == ' '], m)
			}
		}
		s.account.close()

		rep := s.Report()
		_, err := json.Marshal([]any{rep, s.Frame()})
		must(t, err)
		if c := rep.Requests; c.Offered != c.Completed+c.Rejected+c.TimedOut+c.Failed+c.Unfinished || rep.LoopUtilization < 0 || rep.LoopUtilization > 1 {
			t.Errorf("requests %+v, utilisation %v", c, rep.LoopUtilization)
		}
		if text := rep.Text() + s.Frame().Caption; strings.ContainsAny(text, "\x1b\a\r") {
			t.Errorf("a control character in %q", text)
		}
		if path := filepath.Join(t.TempDir(), "saved.toml"); save(s, path) == nil {
			_, _, err := scenario.ReadFile(path)
			must(t, err)
		}
	})
}
