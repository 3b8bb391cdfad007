package account

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// Of 1000 instants, 281 wait for the block to end: 2.8 s, 2.79 s, and so on down.
func TestLagIsWeightedByTime(t *testing.T) {
	b, p := newServer(Options{})
	open := p.Begin("GET /reports/7", p.Now)
	p.Idle(3 * time.Second)
	p.Hold(open, 2800*ms)
	check.Equal(t, "caption", b.Frame().Caption, "■ GET /reports/:id has held the loop for 2.8 s: every other request waits.")
	p.Idle(4200 * ms)

	rep := b.Report()
	near(t, "max", rep.Lag.Max, 2800*ms)
	near(t, "p99", rep.Lag.P99, 2700*ms)
	check.Equal(t, "p50", rep.Lag.P50, 0)
	check.Equal(t, "utilisation", rep.LoopUtilization, 0.28)
	check.Equal(t, "alerts", rep.LagAlerts, 1)
	check.Equal(t, "caption", b.Frame().Caption, "")
	check.Contains(t, b.Frame().Events[0].Cause, "during GET /reports/:id")
}

func TestAnUnfollowedBlockIsOnlySaidToBeSinceARequestBegan(t *testing.T) {
	b, p := newServer(Options{})
	p.Tell(&probe.Following{})
	p.Idle(time.Second)
	p.Begin("GET /reports/7", p.Now)
	for range 10 {
		p.Now += 100 * ms
		p.Send()
	}
	check.Equal(t, "caption", b.Frame().Caption, "■ The loop has been held for 1 s, since GET /reports/:id began.")
}

func TestAProcessKilledInABlockIsChargedForIt(t *testing.T) {
	b, p := newServer(Options{})
	p.Begin("GET /a", p.Now)
	p.Begin("GET /a", p.Now)
	p.Hold(p.Begin("GET /b", p.Now), 2*time.Second)
	b.Part(p.peer)
	near(t, "max", b.Report().Lag.Max, 2*time.Second)
	check.Equal(t, "requests", b.Report().Requests, stats.Counts{Offered: 3, Unfinished: 3})
	saved, _ := b.saved(t)
	check.Equal(t, "the blocker's saved work", saved.Task("GET /b").CPU, 2*time.Second)
}

func TestASuspensionIsLeftOutOfTheClock(t *testing.T) {
	for name, resume := range map[string]func(puppet){
		"the loop is first":     func(puppet) {},
		"the sentinel is first": func(p puppet) { p.Send() },
	} {
		t.Run(name, func(t *testing.T) {
			b, p := newServer(Options{})
			p.Begin("GET /poll", p.Now) // so that no time is idle
			p.Idle(time.Second)
			p.Now += 2 * time.Second
			resume(p)
			p.Slept += 2 * time.Second
			p.Idle(100 * ms)
			p.Answer("GET /", 200, 2300*ms)
			p.Hold(probe.Nobody, time.Second)
			p.Idle(1900 * ms)

			rep := b.Report()
			near(t, "duration", rep.Duration, 4*time.Second)
			near(t, "lag", rep.Lag.Max, time.Second)
			near(t, "latency", rep.Latency.Max, 300*ms)
			check.Equal(t, "utilisation", rep.LoopUtilization, 0.25)
			check.Contains(t, rep.Text(), "stood still for 2 s")
		})
	}
}

func TestLoadingBeforeListeningIsNotLag(t *testing.T) {
	b := NewBook(Options{})
	p := b.puppet(7)
	p.Hold(probe.Nobody, 2*time.Second)
	p.Listen(probe.Program{})
	p.Idle(time.Second)
	check.Equal(t, "max", b.Report().Lag.Max, 0)
	check.Contains(t, b.Report().Text(), "began to listen, 3 s after")
}

func TestIdleTimeAroundTheTrafficIsLeftOut(t *testing.T) {
	b, p := newServer(Options{})
	p.Idle(10 * time.Second)
	for range 100 {
		p.Serve("GET /", 30*ms)
		p.Idle(70 * ms)
	}
	p.Idle(20 * time.Second)
	rep := b.Report()
	near(t, "duration", rep.Duration, 10*time.Second)
	near(t, "lag p90", rep.Lag.P90, 30*ms)
	if rep.LoopUtilization < 0.3 || rep.LoopUtilization > 0.31 {
		t.Errorf("the loop was %v busy, want 0.3", rep.LoopUtilization)
	}
	check.Contains(t, rep.Text(), "leave out 30 s of idle time")
}

func TestAWarmupIsInNoFigure(t *testing.T) {
	b, p := newServer(Options{Warmup: 2 * time.Second})
	p.Serve("GET /", time.Second)
	p.settle()
	check.Contains(t, b.Frame().Caveat, "Warming up")
	p.Idle(2 * time.Second)
	p.Serve("GET /", 5*ms)
	p.Idle(time.Second)
	rep := b.Report()
	near(t, "lag", rep.Lag.Max, 5*ms)
	check.Equal(t, "requests and stalls", []int{rep.Requests.Offered, len(rep.Stalls), b.Frame().Latest.Figures.Requests.Offered}, []int{1, 0, 1})
	_, trace := b.saved(t)
	check.Equal(t, "trace", trace, "at_ms,task,cpu_ms,wait_ms\n0,GET /,5,0\n")
}

func TestWaitingForACoreIsNoRequestsWork(t *testing.T) {
	b, p := newServer(Options{})
	p.Idle(time.Second)
	unit := p.Begin("GET /", p.Now)
	p.Hold(unit, 80*ms)
	p.CPU, p.AwaitingCore = p.CPU-60*ms, p.AwaitingCore+60*ms
	p.End(unit, 200)
	p.Idle(time.Second)
	rep := b.Report()
	parts := rep.Tasks["GET /"].Breakdown.Mean
	near(t, "its own time", parts[engine.PartCPU], 20*ms)
	near(t, "its wait for a core", parts[engine.PartCores], 60*ms)
	check.Equal(t, "the stall's culprit", rep.Stalls[0].Name, awaitingCore)
	saved, _ := b.saved(t)
	check.Equal(t, "what is saved", saved.Task("GET /").CPU, 20*ms)
}

func TestTheProbesOwnTimeIsReportedAndNotSaved(t *testing.T) {
	b, p := newServer(Options{})
	p.Idle(time.Second)
	unit := p.Begin("GET /", p.Now)
	p.Tell(&probe.Woke{At: p.Now, Kind: probe.Incoming, Owner: unit}, &probe.Ran{Until: p.Now + 8*ms, Owner: unit, Hooks: 1000})
	p.Now, p.CPU, p.Own = p.Now+8*ms, p.CPU+8*ms, 2*ms
	p.End(unit, 200)
	p.Tell(&probe.Beat{At: p.Now, Due: p.Due, Idle: p.Slept, CPU: p.CPU, Own: p.Own, HookCost: 2 * time.Microsecond})
	p.Now, p.Slept, p.Due = p.Now+2*ms, p.Slept+2*ms, p.Due+10*ms
	p.Idle(time.Second)
	check.Equal(t, "probe", b.Report().Probe, &report.Probe{CPUShare: 0.25, Followed: 1})
	saved, _ := b.saved(t)
	check.Equal(t, "what is saved", saved.Task("GET /").CPU, 6*ms)
}

func TestLostMessagesAreACaveatOfEverything(t *testing.T) {
	b, p := newServer(Options{})
	p.Serve("GET /", ms)
	p.Next.Lost = 3
	p.Idle(time.Second)
	const doubt = "Every figure is in doubt: 3 messages"
	check.Contains(t, b.Frame().Caveat, doubt)
	check.Contains(t, b.Report().Text(), doubt)
	saved, _ := b.saved(t)
	check.Contains(t, saved.Caveat, "Do not trust this scenario", "messages were lost")
}

func TestStatusesBecomeOutcomes(t *testing.T) {
	b, p := newServer(Options{})
	p.Idle(10 * ms)
	for _, status := range []int{200, 304, 400, 429, 503, 408, 504, 500, 0} {
		p.Answer("GET /", status, ms)
	}
	p.settle()
	check.Equal(t, "requests", b.Report().Requests, stats.Counts{Offered: 9, Completed: 3, Rejected: 2, TimedOut: 2, Failed: 1, Unfinished: 1})
}

func TestRoutesAreBoundedAndAScannerTakesNone(t *testing.T) {
	b, p := newServer(Options{})
	p.Idle(10 * ms)
	for i := range 3 * routes.Max {
		name := strings.Repeat("x", i/20+1) + string(rune('g'+i%20))
		p.Answer("GET /wp/"+name, 404, ms)
		unit := p.Begin("GET /api/"+name, p.Now)
		p.Tell(&probe.Routed{Unit: unit, How: probe.Matched, Text: " /api/" + name})
		p.End(unit, 200)
	}
	p.settle()
	tasks := b.Report().Tasks
	check.Equal(t, "routes", len(tasks), routes.Max+1)
	check.Equal(t, "others", tasks["other"].Requests.Offered, 5*routes.Max)
}

func TestAnEndedThreadLeavesItsLaneToTheNext(t *testing.T) {
	var ls lanes
	ls.update([]probe.Thread{{ID: 2, Busy: probe.Millis(200 * ms)}, {ID: 3}}, feed.Beat)
	ls.update([]probe.Thread{{ID: 3, Busy: probe.Millis(ms)}}, feed.Beat)
	ls.update([]probe.Thread{{ID: 3, Busy: probe.Millis(ms)}, {ID: 4, Busy: probe.Millis(100 * ms)}}, feed.Beat)
	check.Equal(t, "workers", ls.workers(), []engine.Worker{
		{ID: 1, State: engine.WorkerBusy, Busy: 300 * ms, Starts: 2},
		{ID: 2, State: engine.WorkerIdle, Busy: ms, Starts: 1},
	})
}

// FuzzFacts makes a fact of each nine bytes, for one of two processes: its kind, and seven small numbers.
func FuzzFacts(f *testing.F) {
	f.Add([]byte("\x00\x02\x01\x00\x00\x00\x00\x00\x00\x00\x03\x01\x01\x00\x00\x00\x00\x00\x00\x06\x05\x01\x02\x05\x00\x00\x01" +
		"\x00\x04\x05\x00\x05\x05\x01\x01\x01\x00\x05\x50\x01\x00\x00\x00\x00\x00\x00\x09\x50\x01\xc8\x00\x00\x00\x00" +
		"\x00\x01\x51\x05\x00\x50\x00\x00\x00\x01\x02\x60\x00\x00\x00\x00\x00\x00\x00\x01\x70\x60\x10\x50\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		b := NewBook(Options{})
		peers := []*Peer{b.Open(7, 2, 0), b.Open(8, 2, 0)}
		for ; len(data) >= 9; data = data[9:] {
			const text = 4 * 256 // of four characters
			fact, _ := binary.Append(nil, binary.NativeEndian, float64(data[1])+text)
			for _, number := range data[2:9] {
				fact, _ = binary.Append(fact, binary.NativeEndian, float64(number))
			}
			fact, _ = binary.Append(fact, binary.NativeEndian, [][4]uint16{{'A', ' ', '/', 0x1b}, {'p', 'g', '_', '2'}}[data[0]/2%2])
			line := fmt.Appendf(nil, `{"facts":%q,"now":%d,"due":%d}`, base64.StdEncoding.EncodeToString(fact), data[2], data[3])
			if m, err := probe.Parse(line); err == nil {
				b.Receive(peers[data[0]%2], m)
			}
		}
		b.Part(peers[0])

		rep := b.Report()
		_, err := json.Marshal([]any{rep, b.Frame()})
		check.Must(t, err)
		if c := rep.Requests; c.Offered != c.Completed+c.Rejected+c.TimedOut+c.Failed+c.Unfinished || rep.LoopUtilization < 0 || rep.LoopUtilization > 1 {
			t.Errorf("requests %+v, utilisation %v", c, rep.LoopUtilization)
		}
		if text := rep.Text() + b.Frame().Caption; strings.ContainsAny(text, "\x1b\a\r") {
			t.Errorf("a control character in %q", text)
		}
		if b.service.requestLog.answered > 0 {
			b.saved(t)
		}
	})
}

func TestARouteIsReportedWithHowLongItHoldsTheLoop(t *testing.T) {
	b, p := newServer(Options{})
	p.Serve("GET /", 40*ms)
	p.Idle(100 * ms)
	p.Answer("GET /", 200, 45*ms)
	p.settle()
	near(t, "its hold", b.Report().Tasks["GET /"].Held, 40*ms)
}
