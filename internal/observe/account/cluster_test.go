package account

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/observe/probe/probetest"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// The second worker is blocked for 1 s of 4, while the first answers a request.
func TestAClusterIsShownAndSavedWhole(t *testing.T) {
	b := NewBook(Options{})
	primary := b.server(7, probe.Program{}) // for its metrics
	first, second := b.worker(8), b.worker(9)
	first.Begin("GET /poll", first.Now) // so that no time is idle
	together(time.Second, primary, first, second)
	first.Idle(500 * ms)
	first.Answer("GET /wait", 200, 400*ms)
	first.Idle(500 * ms)
	work := second.Begin("GET /work", second.Now)
	second.Hold(work, time.Second)
	check.Equal(t, "caption", b.Frame().Caption, "■ Process 2: GET /work has held the loop for 1 s: its other requests wait.")
	now := b.Frame().Snapshot
	check.Equal(t, "lags", []time.Duration{now.Loop.Lag, now.Processes[0].Lag, now.Processes[1].Lag}, []time.Duration{time.Second, 0, time.Second})
	second.End(work, 200)
	primary.Answer("GET /metrics", 200, ms)
	together(2*time.Second, primary, second, first)

	rep := b.Report()
	check.Equal(t, "requests", rep.Requests, stats.Counts{Offered: 2, Completed: 2})
	check.Equal(t, "utilisation in percent", int(100*rep.LoopUtilization), 12)
	near(t, "the pooled p99", rep.Lag.P99, 920*ms)
	check.Equal(t, "processes", len(rep.Processes), 2)
	check.Equal(t, "the first", rep.Processes[0], stats.Process{ID: 1, Attempts: 1})
	check.Equal(t, "the second's", int(100*rep.Processes[1].LoopUtilization), 25)
	near(t, "the second's lag", rep.Processes[1].Lag.Max, time.Second)
	check.Equal(t, "note", rep.Notes[0], "The figures leave out 1 request to other programs of the command.")

	saved, trace := b.saved(t)
	check.Equal(t, "cluster", saved.Cluster, engine.ClusterSettings{Processes: 2, Balance: engine.Sticky})
	check.Equal(t, "trace", trace, "at_ms,task,cpu_ms,wait_ms,calls\n0,GET /work,1000,0,\n100,GET /wait,,,wait=0/400\n")
}

func TestEachProcessHasALaneWhileOneIsBlocked(t *testing.T) {
	b := NewBook(Options{})
	first, second := b.worker(8), b.worker(9)
	held := func(process int) (longest time.Duration) {
		for span := range b.Frame().Spans(engine.Lane{Process: process}, 0, engine.Never) {
			if span.Level == 1 && !span.Blurred {
				longest = max(longest, span.Length())
			}
		}
		return longest
	}
	together(time.Second, first, second)
	for range 30 {
		second.Hold(probe.Nobody, 100*ms)
		first.Idle(100 * ms)
	}
	check.Equal(t, "the blocks so far", []time.Duration{held(0), held(1).Round(100 * ms)}, []time.Duration{0, 3 * time.Second})
	together(2*time.Second, first, second)
	check.Equal(t, "the block", held(1).Round(100*ms), 3*time.Second)
	check.Equal(t, "the stalls", slices.Collect(b.Frame().Stalls), []feed.Stall{{From: time.Second, To: 4 * time.Second, Process: 1}})
}

func TestAReplacementKeepsItsPlace(t *testing.T) {
	b := NewBook(Options{})
	first, second := b.worker(8), b.worker(9)
	together(time.Second, first, second)
	first.Answer("GET /", 200, 0)
	first.Send()
	b.Part(first.peer)
	second.Idle(time.Second)
	check.Equal(t, "the state", b.Frame().Snapshot.Processes[0].State, engine.ProcessStopped)
	check.Equal(t, "caveat", b.Frame().Caveat, "")

	third := b.worker(10)
	together(time.Second, second, third)
	third.Answer("GET /", 200, 0)
	together(20*ms, second, third)
	check.Equal(t, "processes", b.Report().Processes, []stats.Process{{ID: 1, Attempts: 2, Restarts: 1}, {ID: 2}})
	_, trace := b.saved(t)
	check.Equal(t, "trace", trace, "at_ms,task,cpu_ms,wait_ms,calls\n0,GET /,,,wait=0\n2000,GET /,,,wait=0\n")
}

func TestAServerDisplacesAHelperThatItHasStarted(t *testing.T) {
	b := NewBook(Options{})
	serve := func(pid, parent int, script string) {
		peer := b.Open(pid, 0, 0)
		p := probetest.New(pid, func(m *probe.Message) { b.Receive(peer, m) })
		p.Next.Hello.Parent = parent
		p.Listen(probe.Program{Script: script})
		p.Idle(time.Second)
		p.Answer("GET /", 200, time.Millisecond)
		p.Idle(time.Second)
		p.Send()
	}
	serve(9, 8, "helper.js")
	serve(8, 7, "server.js")
	check.Equal(t, "the process, and its restarts", []int{b.Frame().Watched.PID, b.Restarts()}, []int{8, 0})
}

func TestAWorkerWithTrafficIsFollowed(t *testing.T) {
	b := NewBook(Options{})
	b.worker(8)
	b.worker(9).answer(1)
	check.Equal(t, "followed", b.Frame().Watched.PID, 9)
}

func TestAWorkerThatStandsStillAloneIsStalled(t *testing.T) {
	b := NewBook(Options{})
	first, second := b.worker(8), b.worker(9)
	together(time.Second, first, second)
	first.Idle(2 * time.Second)
	second.Now += 2 * time.Second
	together(time.Second, first, second)
	near(t, "its lag", b.Report().Processes[1].Lag.Max, 2*time.Second)
}

func TestPoolsAreMatchedByName(t *testing.T) {
	b := NewBook(Options{})
	type pool struct {
		name        string
		size, calls int
	}
	for i, pools := range [][]pool{{{"pg", 5, 1}, {"mysql", 3, 7}}, {{"mysql", 3, 2}, {"pg", 5, 1}}} {
		p, lease := b.worker(8+i), int64(0)
		for number, pool := range pools {
			p.Tell(&probe.Queue{Number: number + 1, Name: pool.name, Size: pool.size})
			for call := range pool.calls {
				lease++
				p.Tell(&probe.Asked{At: p.Now, Lease: lease, Queue: number + 1})
				if call < pool.size {
					p.Tell(&probe.Granted{At: p.Now, Lease: lease})
				}
			}
		}
		p.Send()
	}
	var got []string
	for _, r := range b.Frame().Snapshot.Resources {
		got = append(got, fmt.Sprint(r.Name, " ", r.Size, r.Running, r.Len()))
	}
	check.Equal(t, "sizes, calls and queues", got, []string{"pg 5 2 0", "mysql 3 5 4"})
}
