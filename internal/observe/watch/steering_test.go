//go:build unix

package watch

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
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
		return s.book.Serving() && f.Scenario == s.scenario && f.Scenario.Reach.Acts(poolSize)
	})
	return s
}

func (s subject) turn(key, value string) error {
	to, err := s.Frame().Scenario.With(scenario.Setting{Key: key, Value: value})
	check.Must(s.t, err)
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
	check.Must(t, s.turn(poolSize, "5"))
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
	check.Must(t, s.turn(poolSize, "4"))
	if f := s.Frame(); !f.Snapshot.Pending || f.Scenario.Resources[0].Size != 4 || !strings.HasSuffix(f.Caption, "The change waits for the loop.") {
		t.Errorf("pending: %v; %v; the caption is %q", f.Snapshot.Pending, f.Scenario.Resources, f.Caption)
	}
	check.Must(t, os.WriteFile(release, nil, 0o600))
	s.says("has size 4")
	s.await("the change", func(f *feed.Frame) bool { return !f.Snapshot.Pending })
}

func TestEveryProcessGetsAChangeAndSoDoesOneThatRestarts(t *testing.T) {
	s := startPooled(t, Options{}, "WORKERS=2")
	check.Must(t, s.turn(poolSize, "6"))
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
	s := startPooled(t, Options{}, "")
	s.get("/query")
	s.await("the request", func(f *feed.Frame) bool { return f.Latest.Figures.Requests.Offered > 0 })
	check.Must(t, s.turn(poolSize, "8"))
	check.Must(t, s.turn("slo.lag_p99", "15ms"))
	path := filepath.Join(t.TempDir(), "turned.toml")
	_, err := s.Save(path, false)
	check.Must(t, err)
	saved, _, err := scenario.ReadFile(path)
	check.Must(t, err)
	// The timeout is tarn's default.
	if len(saved.Resources) != 1 || saved.Resources[0].Size != 8 || saved.Resources[0].Timeout != 30*time.Second || saved.SLO.LagP99 != 15*time.Millisecond {
		t.Errorf("saved %v and %v", saved.Resources, saved.SLO)
	}
}

func TestAdviceForARealProcessTurnsAKnobThatActs(t *testing.T) {
	s := startPooled(t, Options{}, "")
	if _, _, err := s.Predict(); err == nil || !strings.Contains(err.Error(), "no traffic") {
		t.Errorf("with no requests, predicting gives %v", err)
	}
	const clients = 30
	var burst sync.WaitGroup
	for range clients {
		burst.Go(func() { s.send("/query") })
	}
	burst.Wait()
	s.await("the answers", func(*feed.Frame) bool { return s.Report().Requests.Completed == clients })

	found := s.adviseOnWholeRun()
	if len(found) != 1 || found[0].Step == nil || !strings.HasPrefix(found[0].Step.Setting, poolSize+"=") {
		t.Fatalf("the advice is %+v", found)
	}
	if seen, predicted := s.Report().Latency.P99, found[0].Step.After.Latency.P99; predicted >= seen {
		t.Errorf("p99 was %v, and is predicted to be %v", seen, predicted)
	}
}

func TestASettingGivenAtTheStartActsOrSaysWhyNot(t *testing.T) {
	s := startPooled(t, Options{Set: []string{poolSize + "=7", "resource.mysql.size=3", "task.GET /query.slo_p99=1ms"}}, "")
	s.says("has size 7")
	s.get("/query")
	s.counts(1)
	rep := s.Report()
	check.Equal(t, "the first note", rep.Notes[0], "resource.mysql.size was set, but has not acted: the app has yet to use that pool.")
	check.Equal(t, "the target is met", rep.SLO.Met, false)
}

func TestASessionEndsAfterItsDuration(t *testing.T) {
	s := start(t, Options{Warmup: time.Second, Duration: time.Second}, "node server.mjs")
	s.ends(0)
	if rep := s.Report(); rep.Duration.Duration() < 800*ms {
		t.Errorf("it measured for %v", rep.Duration)
	}
	check.Contains(t, s.Report().Text(), "leave out a warm-up of 1 s")
}
