package compare

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

const service = `version = 1
machine.cores = 4
pool.size = 1
load = { rate = 20, duration = "10s", drain = "1s" }
task = [{ name = "job", run = "pool", cpu = "80ms" }]
`

var scenarios = map[string]string{
	"pool":     service,
	"scripted": service + `step = [{ at = "5s", set = { "pool.size" = 2 } }]`,
}

func grid(names, settings, vary string) (*Grid, error) {
	return NewGrid(strings.Fields(names), strings.Fields(vary), nil, func(name string, values []string) (*scenario.Scenario, []string, error) {
		return scenario.Read(strings.NewReader(scenarios[name]), name, append(strings.Fields(settings), values...)...)
	})
}

func compared(t *testing.T, names, settings, vary string) *Comparison {
	t.Helper()
	g, err := grid(names, settings, vary)
	if err != nil {
		t.Fatal(err)
	}
	c, err := g.Run(t.Context(), Options{Clock: runner.Virtual, Timelines: true})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTheBest(t *testing.T) {
	const chunked = "task.job.run=chunked load.rate=5 "
	for _, tc := range []struct{ name, settings, vary, best string }{
		{"meets the SLO", "slo.latency_p99=500ms", "pool.size=1,3", "pool.size=3"},
		{"is fastest, with no SLO", "", "pool.size=2,3,1", "pool.size=3"},
		{"does not buy lag by turning work away", chunked + "slo.lag_p99=10ms", "loop.queue_limit=1,100", "loop.queue_limit=100"},
		{"is nearest to a target for lag", chunked + "slo.lag_p99=0.5ms loop.yield=timeout", "loop.chunk_size=50,20", "loop.chunk_size=20"},
		{"has completed something", "slo.lag_p99=50ms", "pool.timeout=1ms,200ms", "pool.timeout=200ms"},
		{"is nobody, if none has", "pool.timeout=1ms", "pool.size=1,2", ""},
		{"is not just the one with the loosest SLO", "", "slo.latency_p99=1ms,1h pool.size=3", "slo.latency_p99=1ms pool.size=3"},
		{"is one of two that are alike", "", "pool.size=2,2", "pool.size=2"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := compared(t, "pool", tc.settings, tc.vary)
			if marks := strings.Count(c.Text(), "← best"); c.Best != tc.best || marks != min(len(tc.best), 1) {
				t.Errorf("the best is %q, want %q:\n%s", c.Best, tc.best, c.Text())
			}
		})
	}
}

func TestAGridRunsEachCombinationOnTheSameRequests(t *testing.T) {
	c := compared(t, "pool pool", "", "pool.size=1,2 pool.queue_limit=0,9")
	var labels []string
	for _, run := range c.Runs {
		labels = append(labels, run.Label)
		if got, want := run.Report.Requests.Offered, c.Runs[0].Report.Requests.Offered; got != want {
			t.Errorf("%s was offered %d requests, want %d", run.Label, got, want)
		}
	}
	if len(labels) != 8 || labels[1] != "pool pool.size=1 pool.queue_limit=9" || labels[6] != "pool pool.size=2 pool.queue_limit=0 (2)" || len(c.Notes) > 0 {
		t.Errorf("labels = %q, notes = %q", labels, c.Notes)
	}
}

func TestNotesSayWhenRunsAreNotAlike(t *testing.T) {
	for _, tc := range []struct{ names, settings, vary, note string }{
		{"pool", "", "load.rate=1,2", "different traffic"},
		{"pool", "load.arrivals=closed", "pool.size=1,2", "Closed clients"},
		{"scripted", "", "POOL.size=1,2", "A [[step]] at 0:05 sets pool.size"},
	} {
		if notes := compared(t, tc.names, tc.settings, tc.vary).Notes; len(notes) != 1 || !strings.Contains(notes[0], tc.note) {
			t.Errorf("%+v: %q", tc, notes)
		}
	}
}

func TestABadGridIsRefused(t *testing.T) {
	forty := "=1" + strings.Repeat(",1", 39)
	for vary, want := range map[string]string{
		"pool.size":                           "KEY=A,B,C",
		"pool.size=1 Pool.Size=2":             "each key once",
		"pool.size=1,0":                       "pool.size",
		"seed" + forty + " pool.size" + forty: "too many runs",
	} {
		if _, err := grid("pool", "", vary); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: err = %v, want %q", vary, err, want)
		}
	}
}

func TestARunWithNoCompletionsShowsNoLatency(t *testing.T) {
	c := compared(t, "pool", "", "pool.timeout=1ms")
	var csv strings.Builder
	if err := c.WriteCSV(&csv); err != nil {
		t.Fatal(err)
	}
	if row := c.Rows()[1]; !slices.Equal(row[2:4], []string{"–", "–"}) || !strings.Contains(csv.String(), ",,,0,") {
		t.Errorf("%q\n%s", row, csv.String())
	}
}

func TestItStopsWhenAsked(t *testing.T) {
	g, err := grid("pool", "load.duration=1h", "pool.size=1,2")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := g.Run(ctx, Options{Clock: runner.Live, Progress: func(int, int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
}
