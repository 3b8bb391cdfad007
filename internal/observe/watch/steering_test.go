//go:build unix

package watch

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

const poolSize = "resource.knex.size"

// startPooled waits until the pool's knob acts.
func startPooled(t *testing.T, options Options, env string) subject {
	testenv.NeedPackage(t, "tarn")
	s := start(t, options, "env "+env+" node pooled.cjs")
	s.says("http://")
	s.await("the pool's knob", func(f *feed.Frame) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.servers > 0 && f.Scenario == s.scenario && f.Scenario.Reach.Acts(poolSize)
	})
	return s
}

func (s subject) turn(key, value string) error {
	to, err := s.Frame().Scenario.With(scenario.Setting{Key: key, Value: value})
	must(s.t, err)
	return s.Set(to)
}

func TestAKnobServesARealQueue(t *testing.T) {
	s := startPooled(t, Options{}, "")
	queue := func(running, waiting int) func(*feed.Frame) bool {
		return func(f *feed.Frame) bool {
			return f.Snapshot.Resources[0].Running == running && f.Snapshot.Waiting() == waiting && !f.Snapshot.Pending
		}
	}
	for range 3 {
		s.send("/hold")
	}
	s.await("two to wait", queue(1, 2))
	must(t, s.turn(poolSize, "5"))
	s.await("none to wait", queue(3, 0))
	if got := s.Frame().LastChange().String(); got != "knex size 1 → 5" {
		t.Errorf("the change is %q", got)
	}

	const why = "chunk size cannot act on this process: call forEachChunked, from the module that export --live writes"
	if err := s.turn(scenario.ChunkSize, "7"); err == nil || err.Error() != why {
		t.Errorf("a knob that cannot act gives %v", err)
	}
}

func TestAChangeDuringABlockWaitsAndSaysSo(t *testing.T) {
	release := filepath.Join(t.TempDir(), "release")
	s := startPooled(t, Options{}, "RELEASE="+release)
	s.send("/block")
	s.await("the block", func(f *feed.Frame) bool { return f.Caption != "" })
	must(t, s.turn(poolSize, "4"))
	if f := s.Frame(); !f.Snapshot.Pending || f.Scenario.Resources[0].Size != 4 || !strings.HasSuffix(f.Caption, "The change waits for the loop.") {
		t.Errorf("pending: %v; %v; the caption is %q", f.Snapshot.Pending, f.Scenario.Resources, f.Caption)
	}
	must(t, os.WriteFile(release, nil, 0o600))
	s.says("has size 4")
	s.await("the change", func(f *feed.Frame) bool { return !f.Snapshot.Pending })
}

func TestEveryProcessGetsAChangeAndSoDoesOneThatRestarts(t *testing.T) {
	s := startPooled(t, Options{}, "WORKERS=2")
	must(t, s.turn(poolSize, "6"))
	s.says("worker 1 has size 6")
	s.says("worker 2 has size 6")
	s.send("/exit")
	s.says("worker 3 has size 6")
}

func TestReadOnlyTurnsNothing(t *testing.T) {
	testenv.NeedPackage(t, "tarn")
	s := start(t, Options{ReadOnly: true}, "node pooled.cjs")
	s.get("/query")
	s.await("the request", func(f *feed.Frame) bool { return f.Latest.Figures.Requests.Offered > 0 })
	if f := s.Frame(); f.Scenario.Reach != nil || f.Scenario.Resources != nil || s.turn(scenario.PoolSize, "9") == nil {
		t.Errorf("there are knobs: %v", f.Scenario.Reach)
	}
}

func TestSavingHasTheSettingsAsTurned(t *testing.T) {
	for name, options := range map[string]Options{"plain": {}, "profiled": {Profile: true}} {
		t.Run(name, func(t *testing.T) {
			s := startPooled(t, options, "")
			s.get("/query")
			s.await("the request", func(f *feed.Frame) bool { return f.Latest.Figures.Requests.Offered > 0 })
			must(t, s.turn(poolSize, "8"))
			must(t, s.turn("slo.lag_p99", "15ms"))
			path := filepath.Join(t.TempDir(), "turned.toml")
			_, err := s.Save(path, false)
			must(t, err)
			saved, _, err := scenario.ReadFile(path)
			must(t, err)
			// The timeout is tarn's default.
			if len(saved.Resources) != 1 || saved.Resources[0].Size != 8 || saved.Resources[0].Timeout != 30*time.Second || saved.SLO.LagP99 != 15*time.Millisecond {
				t.Errorf("saved %v and %v", saved.Resources, saved.SLO)
			}
		})
	}
}

func TestAdviceForARealProcessTurnsAKnobThatActs(t *testing.T) {
	s := startPooled(t, Options{Profile: true}, "")
	if err := s.Predict(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "no traffic") {
		t.Errorf("with no requests, predicting gives %v", err)
	}
	const clients = 30
	var burst sync.WaitGroup
	for range clients {
		burst.Go(func() { s.send("/query") })
	}
	burst.Wait()
	s.await("the answers", func(*feed.Frame) bool { return s.Report().Requests.Completed == clients })

	found := s.tryLiveCures(context.Background(), s.Frame().Scenario)
	if found == nil || len(found.Set) != 1 || !strings.HasPrefix(found.Set[0], poolSize+"=") || found.After == nil {
		t.Fatalf("the advice is %+v", found)
	}
	if seen := s.Report().Latency.P99; found.After.Latency.P99 >= seen {
		t.Errorf("p99 was %v, and is predicted to be %v", seen, found.After.Latency.P99)
	}
}

func TestOnlyAProbesOwnKeysBecomeSettings(t *testing.T) {
	m, err := parseMessage([]byte(`{"pid": 9, "live": {"module": true,
		"knobs": {"loop.chunk_time": 2.5, "loop.yield": "timeout", "pool.size": -3, "task.GET /a.b.concurrency": 4,
			"load.trace": "other.csv", "resource.\u001b[2J.size": 3, "task.\n.concurrency": 1, "loop.chunk_size": {}},
		"fixed": {"loop.shed_lag": 20, "loop.concurrency": 2}}}`))
	must(t, err)
	plain := placeholder([]string{"node"})
	s := m.Live.settings(plain, m.Live.values())
	got := map[string]string{}
	for _, k := range s.Knobs() {
		if was, err := plain.Knob(k.Key); k.Live() && (err != nil || was.String() != k.String()) {
			got[k.Key] = k.String()
		}
	}
	want := map[string]string{"loop.chunk_time": "2.5ms", "loop.yield": "timeout", "loop.concurrency": "2", "task.GET /a.b.concurrency": "4"}
	if diff := cmp.Diff(want, got); diff != "" || s.Load.Trace != "" {
		t.Errorf("the trace is %q\n%s", s.Load.Trace, diff)
	}
	if k, _ := s.Knob("loop.chunk_time"); probeValue(k) != 2.5 {
		t.Errorf("the probe would be sent %v", probeValue(k))
	}
}
