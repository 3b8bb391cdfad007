package advice_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/advise/advice"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/preset"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

const twoTasks = `version = 1
pool.size = 2
task = [{ name = "job", run = "pool" }, { name = "health", share = 0, cpu = "100us" }]
`

func run(t *testing.T, name string, settings ...string) *report.Report {
	t.Helper()
	text, ok := preset.Text(name)
	if name == "default" {
		data, err := os.ReadFile("../../../config.toml")
		if err != nil {
			t.Fatal(err)
		}
		text = string(data)
	} else if !ok {
		text = twoTasks
	}
	if name != "container" {
		settings = append([]string{"machine.cores=2"}, settings...)
	}
	s, _, err := scenario.Read(strings.NewReader(text), name, settings...)
	if err != nil {
		t.Fatal(err)
	}
	return advised(t, s)
}

func advised(t interface{ Fatal(...any) }, s *scenario.Scenario) *report.Report {
	options := runner.Options{Clock: runner.Virtual}
	r, err := runner.Run(context.Background(), s, options)
	if err != nil {
		t.Fatal(err)
	}
	advice.Add(context.Background(), r, s, options)
	return r
}

func ids(r *report.Report) (ids []string) {
	for _, a := range r.Advice {
		ids = append(ids, a.ID)
	}
	return ids
}

func TestEachFaultGetsItsOwnAdviceFirstAndTakingItHelps(t *testing.T) {
	lag := func(r *report.Report) float64 { return r.Lag.P99.Float() }
	latency := func(r *report.Report) float64 { return r.Latency.P99.Float() }
	missed := func(r *report.Report) float64 { return r.Requests.MissRate() }
	for _, tc := range []struct {
		preset, settings, id string
		harm                 func(*report.Report) float64 // nil if no setting can help
	}{
		{"default", "", "chunks-too-large", lag},
		{"blocking", "", "blocking-task", lag},
		{"chunking", "", "chunks-too-large", lag},
		{"starvation", "", "yield-starves", lag},
		{"priorities", "pool.run_timeout=1m", "priority-starved", func(r *report.Report) float64 { return r.Priorities["low"].Wait.P99.Float() }},
		{"pool-sizing", "", "pool-saturated", latency},
		{"spawn-vs-pool", "", "spawn-per-request", latency},
		{"overload", "", "queue-too-long", missed},
		{"tiny-tasks", "load.duration=2s", "tiny-tasks", latency},
		{"big-payload", "", "clone-payload", lag},
		{"crashing-workers", "", "crashes", missed},
		{"io-in-workers", "", "io-holds-workers", latency},
		{"threadpool", "", "threadpool-saturated", latency},
		{"container", "", "threads-over-quota", lag},
		{"retry-storm", "", "retry-storm", missed},
		{"liveness-spiral", "", "probe-too-tight", missed},

		{"chunking", "loop.chunk_time=90ms", "chunks-too-large", lag},
		{"chunking", "task.report.items=2", "chunks-too-large", lag},
		{"", "task.job.run=inline task.job.cpu=80ms load.rate=10", "blocking-task", lag},
		{"", "task.job.run=chunked task.job.cpu=200ms load.arrivals=burst load.burst_size=21 load.rate=2 task.job.items=10 loop.chunk_size=1", "chunks-share-turn", lag},
		{"", "task.job.run=chunked task.job.cpu=10ms task.job.items=100000 loop.chunk_size=1 load.rate=2 load.duration=3s", "chunks-too-small", latency},
		{"", "task.job.run=chunked task.job.cpu=10ms loop.chunk_size=10 loop.yield=timeout load.rate=2", "chunks-too-small", latency},
		{"", "task.job.cpu=50ms task.job.result=15MB load.rate=2", "clone-result", lag},
		{"", "task.job.cpu=10ms load.rate=1 pool.min_size=0 pool.startup=300ms", "workers-restarting", latency},
		{"", "task.job.cpu=50ms load.rate=10 pool.run_timeout=40ms", "workers-restarting", nil},
		{"", "task.job.cpu=50ms load.rate=30 load.arrivals=burst load.burst_size=30 pool.size=32 slo.lag_p99=3ms", "threads-over-cores", lag},
		{"", "task.job.cpu=200ms machine.cores=8 pool.size=8", "over-capacity", nil},
		{"", "task.job.run=chunked task.job.cpu=12ms loop.concurrency=1 machine.cores=4", "loop-saturated", latency},
		{"", "task.job.cpu=30ms load.rate=20 load.arrivals=burst load.burst_size=100 machine.cores=8 slo.latency_p99=500ms", "pool-bursts", latency},
		{"", "loop.shed_lag=400us", "shedding-too-eager", missed},
	} {
		t.Run(tc.preset+" "+tc.id, func(t *testing.T) {
			t.Parallel()
			settings := strings.Fields(tc.settings)
			before := run(t, tc.preset, settings...)
			if got := ids(before); len(got) == 0 || got[0] != tc.id {
				t.Fatalf("advice = %v", before.Advice)
			}
			first := before.Advice[0]
			t.Log(first.Text)
			if strings.Contains(first.Text, "%!") || (first.Set == nil) != (tc.harm == nil) {
				t.Fatalf("advice = %+v", first)
			}
			if tc.harm == nil {
				return
			}
			after := run(t, tc.preset, append(settings, first.Set...)...)
			if tc.harm(after) > 0.6*tc.harm(before) {
				t.Errorf("%v took the harm from %g only to %g", first.Set, tc.harm(before), tc.harm(after))
			}
			if tc.id != "crashes" && slices.Contains(ids(after), tc.id) {
				t.Errorf("after %v the advice stands: %v", first.Set, after.Advice)
			}
		})
	}
}

func TestAHealthyServiceGetsNone(t *testing.T) {
	for _, tc := range [][2]string{
		{"default", "loop.chunk_size=50 pool.size=2"},
		{"default", "loop.chunk_size=50 pool.size=15 machine.cores=16"},
		{"blocking", "task.export.run=pool"},
		{"pool-sizing", "pool.size=2"},
		{"io-in-workers", "pool.tasks_per_worker=8"},
		{"threadpool", "io.threads=12"},
		{"container", "pool.size=2"},
		{"", "load.rate=0"},
		{"", "task.job.run=io task.job.wait=50ms"},
	} {
		if r := run(t, tc[0], strings.Fields(tc[1])...); len(r.Advice) > 0 {
			t.Errorf("%v: %v", tc, r.Advice)
		}
	}
}
