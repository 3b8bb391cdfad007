package runner_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// twoTasks is changed by each test's settings. By default only "job" has traffic.
const twoTasks = `version = 1
machine.cores = 8
task = [{ name = "job", run = "pool" }, { name = "health", share = 0, cpu = "100us" }]
`

func load(t testing.TB, text, settings string) *scenario.Scenario {
	t.Helper()
	s, _, err := scenario.Read(strings.NewReader(text), "test.toml", strings.Fields(settings)...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func run(t testing.TB, text, settings string) *report.Report {
	t.Helper()
	r, err := runner.Run(context.Background(), load(t, text, settings), runner.Options{Clock: runner.Virtual})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// queueTheory is the mean wait, in service times, and the share rejected for
// M/M/c with room for that many to wait, at a load in Erlangs.
func queueTheory(load float64, servers, room int) (wait, rejected float64) {
	p, total, waiting := 1.0, 1.0, 0.0
	for n := 1; n <= servers+room; n++ {
		p *= load / float64(min(n, servers))
		total, waiting = total+p, waiting+p*float64(max(0, n-servers))
	}
	return waiting / (load * (total - p)), p / total
}

func TestThePoolMatchesQueueingTheory(t *testing.T) {
	testenv.Slow(t)
	for _, tc := range []struct {
		settings string
		load     float64
		room     int
	}{
		{"load.rate=30 pool.queue_limit=1000", 3, 1000},
		{"load.rate=36 pool.queue_limit=4", 3.6, 4},
		{"load.rate=36 pool.queue_limit=16", 3.6, 16},
	} {
		t.Run(tc.settings, func(t *testing.T) {
			t.Parallel()
			// Coarse timers spare the idle turns, and have no part in this.
			r := run(t, twoTasks, "pool.size=4 task.job.cpu=100ms task.job.distribution=exponential load.duration=8h costs.timer_grain=10s "+tc.settings)
			wantWait, wantRejected := queueTheory(tc.load, 4, tc.room)
			wait, rejected := r.Tasks["job"].Wait.Mean.Float()/100, r.Requests.MissRate()
			t.Logf("wait %.1f ms (theory %.1f), rejected %.2f%% (theory %.2f%%)", 100*wait, 100*wantWait, 100*rejected, 100*wantRejected)
			if math.Abs(wait/wantWait-1) > 0.05 || math.Abs(rejected-wantRejected) > 0.05*wantRejected+1e-9 {
				t.Error("that is not within 5%")
			}
		})
	}
}

func TestTheVirtualClockGivesTheSameBytes(t *testing.T) {
	var runs [2]bytes.Buffer
	for i := range runs {
		r := run(t, twoTasks, "machine.cores=2 pool.size=3 task.job.cpu=30ms task.job.distribution=lognormal task.job.crash_rate=0.1 task.health.share=1 priority.mix=even")
		if err := report.WriteJSON(&runs[i], r); err != nil || r.Crashes == 0 {
			t.Fatalf("%d crashes, %v", r.Crashes, err)
		}
	}
	if runs[0].String() != runs[1].String() {
		t.Error("two runs differ")
	}
}

func TestTrafficIgnoresTheScheduler(t *testing.T) {
	const text = twoTasks + `step = [{ at = "10s", set = { "load.rate" = 150, "priority.mix" = "even" } }]`
	const traffic = "task.job.cpu=12ms task.job.distribution=exponential "
	fast, blocked := run(t, text, traffic), run(t, text, traffic+"task.job.run=inline")
	if blocked.Requests.Unfinished == 0 || math.Abs(float64(fast.Requests.Offered)-4000) > 200 {
		t.Fatalf("the step should overload an inline service: %+v", blocked.Requests)
	}
	for name, want := range fast.Priorities {
		if got := blocked.Priorities[name]; got.Requests.Offered != want.Requests.Offered || got.CPU != want.CPU {
			t.Errorf("%s: %d of %v, want %d of %v", name, got.Requests.Offered, got.CPU, want.Requests.Offered, want.CPU)
		}
	}
}

func TestClosedClientsFindTheCapacity(t *testing.T) {
	r := run(t, twoTasks, "load.arrivals=closed load.clients=10 pool.size=2 task.job.cpu=20ms")
	if math.Abs(r.Throughput-99) > 1 || r.Queue.Max != 8 {
		t.Errorf("%v a second, with up to %d waiting", r.Throughput, r.Queue.Max)
	}
}

func TestATraceRunsToItsEndIsCutOrRepeats(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(path, []byte("at_ms,task,cpu_ms\n0,job,5\n40000,job,5\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	s := load(t, twoTasks, "")
	s.Load.Trace = path
	for until, want := range map[time.Duration]int{0: 2, time.Second: 1, engine.Never: 5} {
		r, err := runner.Start(s, runner.Options{Clock: runner.Virtual, Until: until})
		if err != nil {
			t.Fatal(err)
		}
		r.Advance(context.Background(), 130*time.Second)
		if err := r.Stop(); err != nil || r.Requests().Completed != want {
			t.Errorf("until %v: %+v, want %d completed; %v", until, r.Requests(), want, err)
		}
	}
}

// Ten simulated minutes at 1,000 requests a second should take under a second.
func BenchmarkTenMinutes(b *testing.B) {
	for b.Loop() {
		run(b, twoTasks, "load.rate=1000 load.duration=10m pool.size=4 task.job.cpu=6ms task.job.distribution=exponential task.health.share=1")
	}
}

// BenchmarkRequest is the virtual clock's time and memory for each request of a busy pool.
func BenchmarkRequest(b *testing.B) {
	const rate = 3000
	settings := fmt.Sprintf("load.rate=%d load.duration=%dms pool.size=4 pool.queue_limit=100000 task.job.distribution=exponential", rate, 1+1000*b.N/rate)
	b.ReportAllocs()
	run(b, twoTasks, settings)
}
