package tune

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

// day is a scenario of 3000 requests, 20 s apart but for 600 that come 25 ms apart.
// row gives the task and CPU time of each.
func day(t *testing.T, settings string, row func(i int, rush bool) string) *scenario.Scenario {
	t.Helper()
	var rows strings.Builder
	rows.WriteString("at_ms,task,cpu_ms\n")
	for i, at := 0, 0; i < 3000; i++ {
		rush := i >= 2000 && i < 2600
		at += 25
		if !rush {
			at += 20_000
		}
		fmt.Fprintf(&rows, "%d,%s\n", at, row(i, rush))
	}
	path := filepath.Join(t.TempDir(), "day.csv")
	if err := os.WriteFile(path, []byte(rows.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	s := read(t, service, "task.report.run=pool "+settings)
	s.Load.Trace = path
	return s
}

func jobs(int, bool) string { return "job,60" }

func TestALongTraceIsSearchedOnItsBusiestStretch(t *testing.T) {
	s := day(t, "slo.latency_p99=100ms", jobs)
	r := tuned(t, s, only("pool.size"))
	if r.Stretch == nil || !r.Met || !r.Stretch.Met || r.Tuned.Pool.Size != 3 {
		t.Fatalf("the rush is 2.4 workers of work:\n%s", r.Text())
	}
	if r.Before.Requests.Offered != 3000 || r.After.Requests.Offered != 3000 || !meets(t, r.Tuned, "") {
		t.Errorf("the answer is not for the whole trace:\n%s", r.Text())
	}
	if !strings.Contains(r.Text(), "busiest stretch") {
		t.Errorf("the stretch is not named:\n%s", r.Text())
	}
}

func TestTheWholeTraceRefutesAnAnswerForItsStretch(t *testing.T) {
	testenv.Slow(t)
	s := day(t, "task.report.run=inline slo.lag_p99=20ms", func(i int, _ bool) string {
		if i < 1000 {
			return "report,2000" // long before the rush
		}
		return "job,60"
	})
	tuner, err := newTuner(t.Context(), s, only("pool.size"))
	if err != nil {
		t.Fatal(err)
	}
	defer tuner.close()
	if r := tuner.byStretch(); r != nil {
		t.Errorf("no pool size cures the blocks outside the stretch:\n%s", r.Text())
	}
	if tuner.tried.Load() == 0 || tuner.full.trace.Len != 3000 {
		t.Errorf("tried %d settings, and left %d requests to search on", tuner.tried.Load(), tuner.full.trace.Len)
	}
}

func TestAStretchThatNothingMeetsIsNamed(t *testing.T) {
	testenv.Slow(t)
	s := day(t, "task.job.run=inline slo.lag_p99=10ms", func(_ int, rush bool) string {
		if rush {
			return "job,24"
		}
		return "job,1"
	})
	if r := tuned(t, s, only("pool.size")); !r.Met || !meets(t, r.Tuned, "") || !strings.Contains(r.Text(), "idle for over 99%") {
		t.Errorf("run passes, by idling, and tune says:\n%s", r.Text())
	}
	r := tuned(t, day(t, "machine.cores=2 slo.latency_p99=100ms", jobs), only("pool.size"))
	if r.Met || r.Stretch == nil || r.Replicas < 2 || !strings.HasPrefix(r.Verdict(), "In the busiest stretch") {
		t.Errorf("the rush is 2.4 cores of work:\n%s", r.Text())
	}
}

func TestAMoveToChunkedStatesTheItemsThatItAssumes(t *testing.T) {
	const blocking = "task.job.run=inline load.rate=3 slo.lag_p99=20ms"
	for _, options := range []Options{moving, {}} {
		r := tuned(t, read(t, service, blocking), options)
		if !slices.Contains(r.Alternative, "task.job.run=chunked") || r.Tuned.Tasks[0].Run == engine.Chunked || !slices.Equal(r.AssumedItems, []string{"job"}) || !strings.Contains(r.Text(), "default of 1000 items") {
			t.Errorf("the assumption is not stated:\n%s", r.Text())
		}
	}
	if r := tuned(t, read(t, service, blocking+" task.job.items=5000"), moving); r.AssumedItems != nil {
		t.Errorf("items were given:\n%s", r.Text())
	}
}
