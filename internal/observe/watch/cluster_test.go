package watch

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

func (s *Session) worker(pid int) *puppet {
	p := s.puppet(pid).listen()
	p.Program = program{"server.js", true}
	p.send()
	return p
}

// together lets the puppets idle for the same stretch of time.
func together(d time.Duration, puppets ...*puppet) {
	for range d / engine.LagInterval {
		for _, p := range puppets {
			p.idle(engine.LagInterval)
		}
	}
}

func savedScenario(t *testing.T, s *Session) (saved *scenario.Scenario, trace string) {
	path := filepath.Join(t.TempDir(), "saved.toml")
	must(t, save(s, path))
	saved, _, err := scenario.ReadFile(path)
	must(t, err)
	rows, err := os.ReadFile(infer.TracePath(path))
	must(t, err)
	return saved, string(rows)
}

// The second worker is blocked for 1 s of 4, while the first answers a request.
func TestAClusterIsShownAndSavedWhole(t *testing.T) {
	s := noCommand()
	primary := s.puppet(7).listen() // for its metrics
	primary.send()
	first, second := s.worker(8), s.worker(9)
	together(time.Second, primary, first, second)
	first.idle(500 * ms)
	first.answer("/wait", 200, 400*ms, 0)
	first.idle(500 * ms)
	second.block(time.Second, "GET /work")
	equal(t, "caption", s.Frame().Caption, "■ Process 2: The loop has been held for 1 s, since GET /work began.")
	now := s.Frame().Snapshot
	equal(t, "lags", []time.Duration{now.Loop.Lag, now.Processes[0].Lag, now.Processes[1].Lag}, []time.Duration{time.Second, 0, time.Second})
	second.answer("/work", 200, time.Second, 0)
	primary.answer("/metrics", 200, ms, 0)
	together(2*time.Second, primary, first, second)

	rep := s.Report()
	equal(t, "requests", rep.Requests, stats.Counts{Offered: 2, Completed: 2})
	equal(t, "utilisation", rep.LoopUtilization, 0.125)
	near(t, "the pooled p99", rep.Lag.P99, 920*ms)
	equal(t, "processes", len(rep.Processes), 2)
	equal(t, "the first", rep.Processes[0], stats.Process{ID: 1, Attempts: 1})
	equal(t, "the second's utilisation", rep.Processes[1].LoopUtilization, 0.25)
	near(t, "the second's lag", rep.Processes[1].Lag.Max, time.Second)
	equal(t, "note", rep.Notes[0], "The figures leave out 1 request to other programs of the command.")

	saved, trace := savedScenario(t, s)
	equal(t, "cluster", saved.Cluster, engine.ClusterSettings{Processes: 2, Balance: engine.Sticky})
	equal(t, "trace", trace, "at_ms,task,cpu_ms,wait_ms\n0,GET /work,1000,0\n100,GET /wait,0,400\n")
}

func TestEachProcessHasALaneWhileOneIsBlocked(t *testing.T) {
	s := noCommand()
	first, second := s.worker(8), s.worker(9)
	held := func(process int) (longest time.Duration) {
		for span := range s.Frame().Spans(engine.Lane{Process: process}, 0, engine.Never) {
			if span.Level == 1 && !span.Blurred {
				longest = max(longest, span.Length())
			}
		}
		return longest
	}
	together(time.Second, first, second)
	for range 30 {
		second.block(100*ms, "GET /work")
		first.idle(100 * ms)
	}
	equal(t, "the blocks so far", []time.Duration{held(0), held(1).Round(100 * ms)}, []time.Duration{0, 3 * time.Second})
	together(2*time.Second, first, second)
	equal(t, "the block", held(1).Round(100*ms), 3*time.Second)
	equal(t, "the stalls", slices.Collect(s.Frame().Stalls), []feed.Stall{{From: time.Second, To: 4 * time.Second, Process: 1}})
}

func TestAReplacementKeepsItsPlace(t *testing.T) {
	s := noCommand()
	first, second := s.worker(8), s.worker(9)
	together(time.Second, first, second)
	first.answer("/", 200, 0, 0)
	first.send()
	s.part(first.peer)
	second.idle(time.Second)
	equal(t, "the state", s.Frame().Snapshot.Processes[0].State, engine.ProcessStopped)
	equal(t, "caveat", s.Frame().Caveat, "")

	third := s.worker(10)
	together(time.Second, second, third)
	third.answer("/", 200, 0, 0)
	third.send()
	equal(t, "processes", s.Report().Processes, []stats.Process{{ID: 1, Attempts: 2, Restarts: 1}, {ID: 2}})
	_, trace := savedScenario(t, s)
	equal(t, "trace", trace, "at_ms,task,cpu_ms,wait_ms\n0,GET /,0,0\n2000,GET /,0,0\n")
}

func TestAWorkerWithTrafficIsFollowed(t *testing.T) {
	s := noCommand()
	s.worker(8)
	s.worker(9).serve(1)
	equal(t, "followed", s.Frame().Watched.PID, 9)
}

func TestAWorkerThatStandsStillAloneIsStalled(t *testing.T) {
	s := noCommand()
	first, second := s.worker(8), s.worker(9)
	together(time.Second, first, second)
	first.idle(2 * time.Second)
	second.Now += micros(2 * time.Second)
	together(time.Second, first, second)
	near(t, "its lag", s.Report().Processes[1].Lag.Max, 2*time.Second)
}

func TestPoolsAreMatchedByName(t *testing.T) {
	s := noCommand()
	for i, pools := range []string{
		`{"name":"pg","size":5,"running":1},{"name":"mysql","size":3,"running":3,"waiting":4}`,
		`{"name":"mysql","size":3,"running":2},{"name":"pg","size":5,"running":1}`,
	} {
		m, err := parseMessage(fmt.Appendf(nil, `{"pid":%d,"now":1,"listened":1,"live":{"resources":[%s]}}`, 8+i, pools))
		must(t, err)
		s.receive(s.puppet(0).peer, m)
	}
	var got []string
	for _, r := range s.Frame().Snapshot.Resources {
		got = append(got, fmt.Sprint(r.Name, " ", r.Size, r.Running, r.Len()))
	}
	equal(t, "sizes, calls and queues", got, []string{"pg 5 2 0", "mysql 3 5 4"})
}

func TestEveryWorkerOfARealClusterIsWatched(t *testing.T) {
	for _, profile := range []bool{false, true} {
		t.Run(fmt.Sprint("profile ", profile), func(t *testing.T) {
			s := start(t, Options{Profile: profile}, "node cluster.cjs 2")
			serving := func(restarts int) func(*feed.Frame) bool {
				return func(f *feed.Frame) bool {
					all := f.Snapshot.Processes
					return len(all) == 2 && all[0].Restarts+all[1].Restarts == restarts && all[0].Own != nil && all[1].Own != nil
				}
			}
			s.await("two workers", serving(0))
			url := s.says(`(?s)http://\S+.*(http://\S+)`) // both listen
			client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
			for range 10 {
				reply, err := client.Get(url + "/work?work=30")
				must(t, err)
				_, _ = io.Copy(io.Discard, reply.Body)
				must(t, reply.Body.Close())
			}
			equal(t, "routes", s.counts(10), map[string]int{"GET /work": 10})

			worker, err := os.FindProcess(s.pid("server"))
			must(t, err)
			must(t, worker.Kill())
			s.await("a replacement", serving(1))
			must(t, s.Close())

			rep := s.Report()
			unused := func(p stats.Process) bool { return p.Attempts == 0 || p.Lag.Max.Duration() < 15*ms }
			if rep.Requests.Completed != 10 || len(rep.Processes) != 2 || rep.Kills() != 1 || slices.ContainsFunc(rep.Processes, unused) {
				t.Errorf("want 10 requests over 2 processes, and 1 restart:\n%s", rep.Text())
			}
			saved, _ := savedScenario(t, s.Session)
			equal(t, "cluster", saved.Cluster, engine.ClusterSettings{Processes: 2, Balance: engine.Sticky})
			equal(t, "saved requests", saved.Tasks[0].Share, 10)
		})
	}
}
