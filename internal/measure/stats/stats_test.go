package stats_test

import (
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

const ms = time.Millisecond

var targets = stats.Targets{Latency: 995 * ms, Tasks: []stats.TaskTarget{{Name: "a"}}}

func near(got stats.Millis, want time.Duration) bool {
	return (got.Duration() - want).Abs() <= want/100
}

func TestTasksWithOneNameHaveTheirLatencyTogether(t *testing.T) {
	twins := stats.Targets{Tasks: []stats.TaskTarget{{Name: "a"}, {Name: "a"}}}
	window, whole := stats.NewWindow(2), stats.NewCollector(2)
	for i, latency := range []time.Duration{100 * ms, 200 * ms, 600 * ms} {
		r := engine.Result{Request: engine.Request{Task: i % 2}, At: latency}
		window.Ended(r)
		whole.Ended(r)
	}
	end := engine.Snapshot{Now: time.Second}
	lately, _ := window.Figures(new(stats.Mark), end, twins)
	for _, f := range []stats.Figures{lately, whole.Figures(end, twins)} {
		if got := f.Tasks["a"].Latency; !near(got.P50, 200*ms) || !near(got.P99, 600*ms) {
			t.Errorf("the latency is %+v", got)
		}
	}
}

func TestMissesCountAsInfinitelySlow(t *testing.T) {
	for _, tc := range []struct {
		missed int
		met    bool
		finite bool
	}{{0, true, true}, {8, false, true}, {11, false, false}} {
		c := stats.NewCollector(1)
		for i := 1; i <= 1000; i++ {
			c.Ended(engine.Result{At: time.Duration(i) * ms})
		}
		for i := range tc.missed {
			c.Ended(engine.Result{Outcome: engine.Rejected + engine.Outcome(i%5)})
		}
		f := c.Figures(engine.Snapshot{Now: time.Second}, targets)
		if check := f.SLO.Checks[0]; f.SLO.Met != tc.met || (check.Value != nil) != tc.finite || f.Requests.Offered != 1000+tc.missed {
			t.Errorf("%d missed: %v, of %+v", tc.missed, check, f.Requests)
		}
		if !near(f.Latency.P50, 500*ms) || !near(f.Latency.P99, 990*ms) || f.Latency.Max.Duration() != time.Second {
			t.Errorf("%d missed: latency %+v", tc.missed, f.Latency)
		}
	}
}

func TestQuantileIsTheNearestRankAbove(t *testing.T) {
	h := stats.NewHistogram()
	for i := 1; i <= 160; i++ {
		h.Add(time.Duration(i*i) * ms)
	}
	if got := h.Quantile(0.99); !near(got, 159*159*ms) {
		t.Errorf("p99 = %v, want the 159th of 160", got)
	}
	h.Add(1000 * time.Hour)
	if h.Dist().Max.Duration() != 1000*time.Hour || !near(h.Quantile(1), 24*time.Hour) {
		t.Errorf("a sample past the range gave %+v", h.Dist())
	}
}

func TestAWindowForgetsThePastAndSeesABlockInProgress(t *testing.T) {
	w := stats.NewWindow(1)
	w.Lag(10*ms, time.Minute)
	w.Ended(engine.Result{At: 10 * ms, Outcome: engine.Rejected})
	mark := w.Mark(engine.Snapshot{Now: time.Second})
	for i := range 100 {
		w.Lag(time.Second+time.Duration(i+1)*10*ms, 0)
	}
	f, shape := w.Figures(mark, engine.Snapshot{Now: 3 * time.Second, Loop: engine.LoopState{Lag: 995 * ms}}, targets)
	if f.Requests.Offered != 0 || f.Lag.Max.Duration() != 995*ms || shape[0] != 0.5 || shape[9] != 0.25 {
		t.Errorf("requests %+v, lag %+v, shape %v", f.Requests, f.Lag, shape)
	}
}
