package runner_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/preset"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// A cure is a fault that one figure shows, and the settings that remove it.
type cure struct {
	settings   string
	figure     func(*report.Report) float64
	sick, well float64 // the figure is above the first before, and below the second after
}

func lag(r *report.Report) float64    { return r.Lag.P99.Float() }
func missed(r *report.Report) float64 { return r.Requests.MissRate() }
func p99(task string) func(*report.Report) float64 {
	return func(r *report.Report) float64 { return r.Tasks[task].Latency.P99.Float() }
}

func (c cure) check(t *testing.T, text, settings string) (before, after *report.Report) {
	t.Helper()
	before, after = run(t, text, settings), run(t, text, settings+" "+c.settings)
	if sick, well := c.figure(before), c.figure(after); sick <= c.sick || well >= c.well {
		t.Errorf("%s took the figure from %g to %g; want from above %g to below %g", c.settings, sick, well, c.sick, c.well)
	}
	return before, after
}

func TestEachPresetHasItsFaultAndItsCure(t *testing.T) {
	cures := map[string]cure{
		"blocking":         {"task.export.run=pool", p99("health"), 2000, 10},
		"chunking":         {"loop.chunk_size=20", lag, 90, 10},
		"starvation":       {"loop.yield=immediate", lag, 140, 10},
		"priorities":       {"priority.aging=100ms", p99("email"), 1500, 500},
		"pool-sizing":      {"pool.size=2", p99("resize"), 3000, 300},
		"spawn-vs-pool":    {"task.hash.run=pool", p99("hash"), 30, 15},
		"overload":         {"pool.queue_limit=10", func(r *report.Report) float64 { return r.Tasks["render"].Requests.MissRate() }, 0.9, 0.55},
		"tiny-tasks":       {"pool.batch=50 load.duration=2s", p99("validate"), 60, 5},
		"big-payload":      {"task.transform.transfer=true", lag, 45, 5},
		"crashing-workers": {"pool.retries=2", missed, 0.01, 0.001},
		"io-in-workers":    {"pool.tasks_per_worker=8", p99("enrich"), 3000, 120},
		"threadpool":       {"io.threads=12", p99("login"), 1000, 80},
		"container":        {"pool.size=2", lag, 75, 10},
		"n-plus-one":       {"loop.chunk_size=10", p99("page"), 160, 80},
		"connection-pool":  {"loop.chunk_size=2", missed, 0.05, 0.001},
		"transaction":      {"task.order.stage.begin.keep=false", p99("item"), 100, 15},
		"fan-out":          {"task.feed.stage.posts.parallel=4 task.feed.stage.posts.repeat=10", p99("item"), 100, 40},
		"gc":               {"gc.major_every=20s", lag, 100, 15},
		"cluster-vs-pool":  {"cluster.processes=1 task.login.run=pool", p99("health"), 80, 10},
		"retry-storm":      {"client.retries=0", missed, 0.7, 0.1},
		"liveness-spiral":  {"liveness.failures=5", missed, 0.5, 0.001},
	}
	for _, name := range preset.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, _ := preset.Text(name)
			if _, warnings, _ := scenario.Read(strings.NewReader(text), name); warnings != nil {
				t.Errorf("warnings: %v", warnings)
			}
			machine := "machine.cores=2"
			if strings.Contains(text, "[machine]") {
				machine = ""
			}
			before, after := cures[name].check(t, text, machine)
			if len(before.SLO.Checks) > 0 && (before.SLO.Met || !after.SLO.Met) {
				t.Errorf("the SLO should go from missed to met: %v, then %v", before.SLO.Checks, after.SLO.Checks)
			}
		})
	}
}

func TestEachMainKnobCuresAFaultOfTheDefault(t *testing.T) {
	text, err := os.ReadFile("../../../config.toml")
	if err != nil {
		t.Fatal(err)
	}
	for _, machine := range []string{"machine.cores=2", "machine.cores=16"} {
		cure{"loop.chunk_size=50", lag, 100, 15}.check(t, string(text), machine)
		cure{"priority.mix=tiered", p99("checkout"), 4000, 1200}.check(t, string(text), machine)
		cure{"pool.size=2", missed, 0.04, 0.001}.check(t, string(text), machine)
		if r := run(t, string(text), machine+" loop.chunk_size=50 priority.mix=tiered pool.size=2"); !r.SLO.Met {
			t.Errorf("%s: all three together leave %v", machine, r.SLO.Checks)
		}
	}
}

func TestWhatTeamsReallyHit(t *testing.T) {
	for name, tc := range map[string]struct {
		fault string
		cure
	}{
		"21 jobs each run a 50 ms chunk in one turn": {
			"task.job.run=chunked task.job.cpu=500ms load.arrivals=burst load.burst_size=21 load.rate=1",
			cure{"loop.chunks_per_turn=1", lag, 1000, 55},
		},
		"items differ in cost": {
			"task.job.run=chunked task.job.cpu=100ms task.job.distribution=lognormal task.job.sigma=1.5 load.rate=2 load.duration=2m",
			cure{"loop.chunk_time=5ms", lag, 60, 10},
		},
		"idle workers end, and each new one reloads its modules": {
			"task.job.cpu=10ms load.rate=1 pool.size=2 pool.min_size=0 pool.startup=300ms",
			cure{"pool.idle_timeout=1m pool.min_size=1", p99("job"), 300, 25},
		},
		"reading the result is the stall that remains": {
			"task.job.cpu=50ms task.job.result=15MB load.rate=2",
			cure{"task.job.payload_kind=buffer", lag, 80, 10},
		},
		"async tasks waste a worker": {
			"task.job.wait=100ms load.rate=50 pool.size=2",
			cure{"pool.tasks_per_worker=10", p99("job"), 5000, 110},
		},
		"a timeout counts queueing": {
			"task.job.cpu=100ms load.arrivals=burst load.burst_size=20 load.rate=5 pool.size=2 pool.timeout=500ms",
			cure{"pool.timeout=0 pool.run_timeout=500ms", missed, 0.5, 0.001},
		},
		"shedding below the idle loop's own lag refuses everything": {
			"loop.shed_lag=400us",
			cure{"loop.shed_lag=50ms", missed, 0.95, 0.001},
		},
	} {
		t.Run(name, func(t *testing.T) { tc.check(t, twoTasks, tc.fault) })
	}
}
