package infer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/virtual"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/workload"
)

// withStalls is 12 s of quick requests and slivers of background work, and 200 ms of
// background work at each of the given milliseconds.
func withStalls(t *testing.T, stalls ...time.Duration) *Log {
	log := new(Log)
	work := func(route string, from, took time.Duration) {
		add(t, log, Request{Route: route, Start: at(from), Duration: took, Steps: []Step{{Took: took}}})
	}
	for i := range time.Duration(240) {
		work("GET /health", i*50*ms, ms)
		work(Background, i*50*ms+10*ms, (2+i%3)*ms)
	}
	for _, from := range stalls {
		work(Background, from*ms, 200*ms)
	}
	return log
}

// savedBothWays reads a saved profile with its trace, and with that line deleted.
func savedBothWays(t *testing.T, log *Log) (traced, untraced *scenario.Scenario) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved.toml")
	if err := model(t, log, Options{Profile: &Profile{Threads: 4, Machine: report.Machine{Cores: 2}}}).Save(path, false); err != nil {
		t.Fatal(err)
	}
	load := func() *scenario.Scenario {
		s, warnings, err := scenario.Reader{Survey: new(trace.Cache).Survey}.ReadFile(path)
		if err != nil || len(warnings) > 0 {
			t.Fatal(err, warnings)
		}
		return s
	}
	traced = load()
	if err := os.WriteFile(path, []byte(strings.Replace(read(t, path), `trace = "saved.csv"`, "", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	return traced, load()
}

func TestATimerThatStallsTheLoopStillDoesWithoutTheTrace(t *testing.T) {
	traced, s := savedBothWays(t, withStalls(t, 1500, 3510, 5500, 7505, 9500, 11500))
	if timer := s.Tasks[2]; timer.Every != 2*time.Second || timer.CPU != 200*ms || !timer.Background || s.Tasks[0].CPU > 3*ms || s.Tasks[1].CPU > 3*ms {
		t.Errorf("the tasks are %+v", s.Tasks)
	}
	if every := traced.Traffic().Tasks[2].Every; every != 2*time.Second || traced.Tasks[2].Traced.CPU {
		t.Errorf("beside the trace the timer comes every %v; in it, it would grow with load.scale", every)
	}

	seen := (&Model{Tasks: make([]Task, len(s.Tasks))}).newLatencies(nil)
	e := virtual.New(engine.Config{Settings: s.Settings(), Source: workload.New(s.Traffic(), 1, time.Minute), Observer: seen}, virtual.Machine{Cores: 2})
	e.RunUntil(time.Minute)
	e.Stop()
	if lag := seen.lag.Dist().P99; lag.Duration() < 170*ms || lag.Duration() > 210*ms {
		t.Errorf("lag p99 is %v, where a tenth of the time is in stalls of 200 ms", lag)
	}
}

func TestStallsWithNoPeriodKeepTheirRateAtAnyTraffic(t *testing.T) {
	for name, stalls := range map[string][]time.Duration{
		"irregular": {1000, 1700, 5000, 6500, 11000},
		"a burst":   {1000, 1500, 2000, 2500},
	} {
		s, _ := savedBothWays(t, withStalls(t, stalls...))
		if long, mean := s.Tasks[2], 12*time.Second/time.Duration(len(stalls)); (long.Every-mean).Abs() > 20*ms || long.CPU != 200*ms {
			t.Errorf("%s: the task is %+v", name, long)
		}
	}
}

func TestALoneStallStaysInTheTrace(t *testing.T) {
	s, _ := savedBothWays(t, withStalls(t, 1500))
	if long := s.Tasks[2]; long.Every != 0 || long.Share != 1 || long.CPU != 200*ms {
		t.Errorf("the task is %+v", long)
	}
}

func TestCostsThatVaryWidelyKeepTheirSpread(t *testing.T) {
	log := new(Log)
	for i := range time.Duration(100) {
		cpu := 2 * ms
		if i%10 == 0 {
			cpu = 80 * ms
		}
		wait := Step{Activity: Activity{Kind: Wait}, Took: 5 * ms}
		add(t, log, Request{Route: "GET /plain", Start: at(i * time.Second), Duration: cpu, Steps: []Step{{Took: cpu}}})
		add(t, log, Request{Route: "GET /staged", Start: at(i*time.Second + 500*ms), Duration: cpu + 8*ms, Steps: []Step{{Took: 3 * ms}, wait, {Took: cpu}}})
	}
	_, s := savedBothWays(t, log)
	plain, staged := s.Tasks[0].Stage, s.Tasks[1].Stages
	// The mean is 9.8 ms and the standard deviation 23.4 ms.
	for _, varied := range []scenario.Stage{plain, staged[2]} {
		if varied.Distribution != workload.Lognormal || varied.Sigma != 1.38 {
			t.Errorf("%s is %v, with a sigma of %v", varied.Name, varied.Distribution, varied.Sigma)
		}
	}
	if staged[0].Distribution != workload.Fixed {
		t.Errorf("a steady stage is %v", staged[0].Distribution)
	}
}
