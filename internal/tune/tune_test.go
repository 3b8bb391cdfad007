package tune

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/tuneloop/tuneloop/internal/report"
	"github.com/tuneloop/tuneloop/internal/runner"
	"github.com/tuneloop/tuneloop/internal/scenario"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const service = `version = 1
machine.cores = 8
pool.size = 1
load = { rate = 40, duration = "10s", drain = "2s" }
task = [{ name = "job", run = "pool", cpu = "60ms" }, { name = "report", run = "chunked", cpu = "100ms", share = 0 }]
`

func read(t testing.TB, text, settings string) *scenario.Scenario {
	t.Helper()
	s, _, err := scenario.Read(strings.NewReader(text), "test.toml", strings.Fields(settings)...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func tuned(t testing.TB, s *scenario.Scenario, options Options) *Result {
	t.Helper()
	options.Threads = max(options.Threads, 2)
	result, err := Tune(context.Background(), s, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestTheSearchCostsNoMoreThanTryingEverything(t *testing.T) {
	for _, tc := range []struct{ settings, only string }{
		{"slo.latency_p99=150ms pool.queue_limit=0", "pool.size,pool.queue_limit"},
		{"slo.latency_p99=1s pool.size=7", "pool.size,pool.batch"},
		{"slo.lag_p99=15ms slo.latency_p99=2s task.report.share=0.1 loop.chunk_size=500 pool.size=4", "loop.chunk_size,loop.chunks_per_turn,loop.concurrency"},
		{"slo.lag_p99=30ms slo.latency_p99=400ms task.report.share=0.05 loop.chunk_size=1000", "pool.size,loop.chunk_size"},
	} {
		t.Run(tc.only, func(t *testing.T) {
			t.Parallel()
			s := read(t, service, tc.settings)
			l, err := newLab(context.Background(), s, 1)
			if err != nil {
				t.Fatal(err)
			}
			defer l.close()
			l.seen = l.report(s, l.full)
			got := (&tuner{l, s, Options{Only: strings.Split(tc.only, ",")}}).solve(l.full, false)

			everything := []point{got.own()}
			for size := 2; size <= 8 && !got.sizeFixed; size++ {
				everything = append(everything, point{size, got.own().indices}, point{1, got.own().indices})
			}
			for dim := range got.dims {
				for _, p := range everything {
					everything = append(everything, got.along(p, dim)...)
				}
			}
			slices.SortFunc(everything, got.compare)
			i := slices.IndexFunc(everything, func(p point) bool {
				return !slices.ContainsFunc(got.seeds, func(seed int) bool { return l.failing(got.scenario(p), l.full, []int{seed}) != nil })
			})
			if i < 0 || !got.passed || got.cost(got.point) != got.cost(everything[i]) || got.point == got.own() {
				t.Errorf("found %v, at %+v; the cheapest is number %d of %d", s.Diff(got.scenario(got.point)), got.cost(got.point), i, len(everything))
			}
		})
	}
}

func TestTheAnswerIsRepeatableConfirmedAndLeavesTheTrafficAlone(t *testing.T) {
	s := read(t, service, "slo.lag_p99=20ms slo.latency_p99=500ms task.report.share=0.05 loop.chunk_size=1000")
	var texts [2]bytes.Buffer
	var result *Result
	for i := range texts {
		result = tuned(t, s, Options{Threads: 2 + i})
		if err := report.WriteJSON(&texts[i], result); err != nil {
			t.Fatal(err)
		}
	}
	if texts[0].String() != texts[1].String() {
		t.Error("two searches differ")
	}
	if !result.Met || result.Replicas != 1 || result.Before.SLO.Met || len(result.Confirmed) != confirmSeeds {
		t.Fatal(result.Text())
	}
	for _, change := range s.Diff(result.Tuned) {
		if !slices.Contains(Keys(), change.Key) {
			t.Errorf("it changed %v", change)
		}
	}
	meets := func(settings ...scenario.Setting) bool {
		s, err := result.Tuned.With(settings...)
		if err != nil {
			t.Fatal(err)
		}
		r, err := runner.Run(context.Background(), s, runner.Options{Clock: runner.Virtual})
		return err == nil && r.SLO.Met
	}
	for _, seed := range result.Confirmed {
		if !meets(scenario.Setting{Key: "seed", Value: fmt.Sprint(seed)}) {
			t.Errorf("it fails on seed %d", seed)
		}
	}
	rate := func(factor float64) scenario.Setting {
		return scenario.Setting{Key: "load.rate", Value: fmt.Sprint(result.Headroom.Rate * factor)}
	}
	if !meets(rate(1)) || meets(rate(1.5)) {
		t.Errorf("headroom = %+v", result.Headroom)
	}
}

func TestNeitherAGrowingQueueNorSheddingPasses(t *testing.T) {
	// 2.4 workers' worth: two would meet each of these SLOs for the length of the run.
	for _, settings := range []string{
		"slo.latency_p99=1m load.drain=1m pool.queue_limit=10000",
		"slo.lag_p99=50ms pool.queue_limit=5",
	} {
		if result := tuned(t, read(t, service, settings), Options{}); result.Settings["pool.size"] != int64(3) {
			t.Errorf("%s:\n%s", settings, result.Text())
		}
	}
	if !growing([]int{0, 1, 2, 3, 5, 6, 8, 9}) || growing([]int{0, 9, 2, 3, 0, 0, 9, 12}) {
		t.Error("growing cannot tell a climb from a burst")
	}
}

func TestTooMuchForOneMachineCountsReplicas(t *testing.T) {
	result := tuned(t, read(t, service, "load.rate=100 task.job.cpu=200ms slo.latency_p99=3s"), Options{})
	if result.Met || result.Replicas != 3 || !result.After.SLO.Met || !strings.Contains(result.Reason, "cores of work") {
		t.Error(result.Text())
	}
}

func TestReplicasDoNotPassByMissingARareSlowTask(t *testing.T) {
	// Stalls take 20% of the time, so lag p99 needs over 20 replicas, and one replica's
	// own run would mostly have none.
	s := read(t, service, "task.job.run=inline task.job.cpu=1ms task.report.run=inline task.report.cpu=2s task.report.share=0.0025 slo.lag_p99=50ms")
	if result := tuned(t, s, Options{}); result.Met || result.Replicas != 0 || result.Placement == nil {
		t.Error(result.Text())
	}
}

func TestATraceIsSharedAmongReplicas(t *testing.T) {
	rows := "at_ms,task,cpu_ms\n"
	for i := range 300 {
		rows += fmt.Sprintf("%d,job,30\n", 20*i)
	}
	s := read(t, service, "machine.cores=1 slo.latency_p99=100ms")
	s.Load.Trace = filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(s.Load.Trace, []byte(rows), 0o644); err != nil {
		t.Fatal(err)
	}
	if result := tuned(t, s, Options{}); result.Replicas != 2 || result.After.Requests.Completed != 150 {
		t.Error(result.Text())
	}
}

func TestATaskSlowerThanItsSLOIsHopeless(t *testing.T) {
	if result := tuned(t, read(t, service, "slo.latency_p99=50ms"), Options{}); result.Met || result.Replicas != 0 || !strings.Contains(result.Reason, "latency_p99") {
		t.Error(result.Text())
	}
}

func TestTasksMoveOnlyWhenAllowed(t *testing.T) {
	s := read(t, service, "task.job.run=inline load.rate=5 slo.lag_p99=20ms")
	if result := tuned(t, s, Options{}); result.Met || !slices.Contains(result.Placement, "task.job.run=chunked") || result.Tuned.Tasks[0].Run != s.Tasks[0].Run {
		t.Error(result.Text())
	}
	if result := tuned(t, s, Options{Placement: true}); !result.Met || result.Settings["task.job.run"] != "chunked" {
		t.Error(result.Text())
	}
	s = read(t, service, "task.job.run=inline slo.lag_p99=20ms slo.latency_p99=1s")
	if result := tuned(t, s, Options{Placement: true}); !result.Met || result.Settings["task.job.run"] != "pool" || result.Settings["pool.size"] != int64(3) {
		t.Error(result.Text())
	}
}

func TestItStopsWhenAsked(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	_, err := Tune(ctx, read(t, service, "slo.latency_p99=50ms"), Options{Progress: func(Progress) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
}

func shop(b *testing.B) *scenario.Scenario {
	text, err := os.ReadFile("../../config.toml")
	if err != nil {
		b.Fatal(err)
	}
	return read(b, string(text), "machine.cores=2")
}

// On two cores this should take under 3 s.
func BenchmarkTuneDefault(b *testing.B) {
	s := shop(b)
	for b.Loop() {
		tuned(b, s, Options{})
	}
}

// Each setting gets a whole run: 30 s at 100 requests a second. Two cores should
// try 500 a second or more.
func BenchmarkTrySettings(b *testing.B) {
	s := shop(b)
	l, err := newLab(context.Background(), s, 2)
	if err != nil {
		b.Fatal(err)
	}
	defer l.close()
	sp := newSpace(s, l.report(s, l.full).Tasks, nil, false)
	points := sp.cheapest(point{2, sp.own().indices}, thorough)
	for b.Loop() {
		(&search{sp, l, l.full, []int{s.Seed}, map[point][]ruling{}}).try(points...)
	}
	b.ReportMetric(float64(l.tried.Load())/b.Elapsed().Seconds(), "settings/s")
}
