package feed

import (
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

func TestOnlyAMeasuredGainIsASuccess(t *testing.T) {
	figures := func(latency time.Duration, missRate, throughput float64) *Summary {
		return &Summary{Measured: true, Latency: stats.Millis(latency * time.Millisecond), MissRate: missRate, Throughput: throughput}
	}
	const change, undo = "pg size 2 → 3", "u undoes it."
	for name, tc := range map[string]struct {
		predicted, after *Summary
		open             int
		text, offer      string
	}{
		"a gain": {figures(50, 0, 40), figures(60, 0, 40), 0,
			"✓ " + change + ": latency p99 was 500 ms, predicted 50 ms, measured 60 ms.", ""},
		"the load has ended": {figures(50, 0, 40), figures(0, 0, 0), 0,
			change + ": latency p99 was 500 ms, predicted 50 ms, measured –. Traffic has fallen from 40 to 0 a second, so that is no fair test.", ""},
		"nothing is answered": {nil, figures(0, 0, 0), 30,
			"✗ " + change + " made it worse: no request is being answered, and 30 are open.", undo},
		"a gain that was predicted and hardly came": {figures(300, 0, 40), figures(440, 0, 40), 0,
			change + ": latency p99 was 500 ms, predicted 300 ms, measured 440 ms. That is within chance.", ""},
		"a loss that was predicted": {figures(900, 0, 40), figures(900, 0, 40), 0,
			"Worse, as predicted. " + change + ": latency p99 was 500 ms, predicted 900 ms, measured 900 ms.", undo},
		"a gain by refusing": {figures(50, 0.6, 16), figures(50, 0.6, 16), 0,
			"A trade, as predicted. " + change + ": latency p99 was 500 ms, predicted 50 ms, measured 50 ms; misses were 0%, predicted 60%, measured 60%.", undo},
	} {
		f := &Frame{Watched: &Watched{Open: tc.open}}
		f.Snapshot.Now, f.Latest.Queued, f.Points = 11*time.Second, tc.open, []Point{{At: time.Second, Queued: 2}}
		f.Changes = []Change{{
			At: time.Second, Diff: []scenario.Difference{{Label: "pg size", From: "2", To: "3"}},
			Before: *figures(500, 0, 40), After: *tc.after, Predicted: tc.predicted,
		}}
		if got := f.Outcome(); got.Text != tc.text || got.MayUndo != (tc.offer == undo) {
			t.Errorf("%s: it says %q, and offers to undo it: %v", name, got.Text, got.MayUndo)
		}
		f.Snapshot.Pending = true
		if got := f.Outcome(); got.Text != "" && !strings.HasSuffix(got.Text, "The change waits for the loop.") {
			t.Errorf("%s: before the process has the change, it says %q", name, got.Text)
		}
	}
}

func TestAChangeIsNotBlamedForLoadThatBeganAfterIt(t *testing.T) {
	f := &Frame{Watched: new(Watched)}
	f.Snapshot.Now = 10 * time.Second
	f.Changes = []Change{{
		Diff:   []scenario.Difference{{Label: "pg size", From: "2", To: "3"}},
		Before: Summary{Measured: true}, After: Summary{Measured: true, Lag: stats.Millis(time.Second), Throughput: 40},
	}}
	if got := f.Outcome().Text; got != "" {
		t.Errorf("it says %q", got)
	}
}

func TestAFigureThatSwingsAnywayDoesNotSpoilAVerdict(t *testing.T) {
	const ms = stats.Millis(time.Millisecond)
	figures := func(lag, latency stats.Millis) *Summary {
		return &Summary{Measured: true, Lag: lag * ms, Latency: latency * ms, Throughput: 40}
	}
	for latency, want := range map[verdict.Verdict]string{
		verdict.Same:  "✓ chunk size 20000 → 1000: lag p99 was 120 ms, predicted 30 ms, measured 25 ms.",
		verdict.Worse: "✗ chunk size 20000 → 1000 made it worse: GET /a p99 380 ms → 610 ms.",
	} {
		f := &Frame{Watched: new(Watched)}
		f.Snapshot.Now = 40 * time.Second
		f.Changes = []Change{{
			At: 30 * time.Second, Diff: []scenario.Difference{{Label: "chunk size", From: "20000", To: "1000"}},
			Before: *figures(120, 380), Predicted: figures(30, 350), After: *figures(25, 610),
			Verdict: &verdict.Result{Changes: []verdict.Change{{Task: "GET /a", Figure: verdict.P99, Before: 380, After: 610, Verdict: latency}}},
		}}
		if got := f.Outcome().Text; got != want {
			t.Errorf("it says %q, want %q", got, want)
		}
	}
}

func TestWhatCountsAsWorse(t *testing.T) {
	figures := func(lag, latency time.Duration, missRate float64) *Summary {
		return &Summary{Measured: true, Lag: stats.Millis(lag * time.Millisecond), Latency: stats.Millis(latency * time.Millisecond), MissRate: missRate}
	}
	before := figures(100, 100, 0)
	for name, tc := range map[string]struct {
		predicted, after *Summary
		worse            bool
	}{
		"noise":                      {nil, figures(130, 140, 0.01), false},
		"slower":                     {nil, figures(100, 300, 0), true},
		"a trade":                    {nil, figures(5, 300, 0), false},
		"misses are no fair trade":   {nil, figures(5, 5, 0.3), true},
		"a trade that was predicted": {figures(5, 280, 0), figures(5, 300, 0), false},
		"a trade that was not":       {figures(5, 90, 0), figures(5, 300, 0), true},
		"only short of it":           {figures(5, 10, 0), figures(100, 100, 0), false},
	} {
		change := Change{Before: *before, After: *tc.after, Predicted: tc.predicted}
		if harm := new(Frame).harmDone(&change); (harm != "") != tc.worse {
			t.Errorf("%s: the harm is %q", name, harm)
		}
	}
}
