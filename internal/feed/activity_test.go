package feed

import (
	"math"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

func playPreset(t *testing.T, path string, tracer engine.Tracer, settings ...string) *Frame {
	s, _, err := scenario.ReadFile(path, settings...)
	if err != nil {
		t.Fatal(err)
	}
	r, err := start(s, runner.Options{Clock: runner.Virtual, Until: engine.Never, Tracer: tracer})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	for range 5 * time.Second / Beat {
		r.Play(t.Context())
	}
	return r.Frame()
}

// secondsIn is a lane's level, summed over the time that it was in one of those states.
func secondsIn(f *Frame, lane engine.Lane, states ...engine.LaneState) (total float64) {
	for s := range f.Spans(lane, 0, f.Snapshot.Now) {
		if slices.Contains(states, s.State) {
			total += float64(s.Level) * s.Length().Seconds()
		}
	}
	return total
}

func TestSpansAddUpToTheRunsOwnTotalsAndChangeNothing(t *testing.T) {
	testenv.Slow(t)
	presets, _ := filepath.Glob("../model/preset/*.toml")
	for _, path := range append(presets, "../../config.toml") {
		f := playPreset(t, path, new(Tracer))
		check := func(what string, got, want float64) {
			if math.Abs(got-want) > 0.02*want+0.005 {
				t.Errorf("%s: the spans of %s come to %.4f s, want %.4f", path, what, got, want)
			}
		}
		snap := &f.Snapshot
		if diff := cmp.Diff(playPreset(t, path, nil).Snapshot, *snap); diff != "" {
			t.Errorf("%s: tracing changed the run:\n%s", path, diff)
		}
		for p := range max(len(snap.Processes), 1) {
			process, loop := stats.ProcessAt(snap, p), engine.Lane{Process: p}
			if secondsIn(f, loop, engine.Starved) == 0 { // Node counts some of that as busy
				check("the loop", secondsIn(f, loop, engine.Running, engine.Collecting, engine.Starting), process.Busy.Seconds())
			}
			if process.Restarts > 0 {
				continue // its own totals began again
			}
			for _, w := range process.Own.Workers {
				check("a worker", secondsIn(f, engine.Lane{Kind: engine.LaneWorker, Index: w.ID, Process: p}, engine.Running, engine.Awaiting), w.Busy.Seconds())
			}
			for i, r := range process.Own.Resources {
				lane := engine.Lane{Kind: engine.LaneQueue, Index: int(engine.ResourceQueue(i)), Process: p}
				check(r.Name, float64(r.Size)*secondsIn(f, lane, engine.Running), r.Used)
			}
		}
		if frozen := secondsIn(f, engine.Lane{Kind: engine.LaneQuota}, engine.Frozen); frozen < snap.Throttled.Seconds()-0.001 || frozen > 1.2*snap.Throttled.Seconds() {
			t.Errorf("%s: frozen for %.3f s, and throttled for %v", path, frozen, snap.Throttled)
		}
	}
}

func TestALongSpanKeepsItsEndsAmongAFloodAndAcrossBeats(t *testing.T) {
	const ms, flood = time.Millisecond, 100 * time.Millisecond
	running := func(task int) engine.Activity {
		return engine.Activity{State: engine.Running, Task: task, Used: 1, Size: 1}
	}
	var tracer Tracer
	var f Frame
	for at := time.Duration(0); at < flood; at += 2 * time.Microsecond {
		tracer.Begin(engine.Lane{}, at, running(0))
		tracer.Begin(engine.Lane{}, at+time.Microsecond, engine.Activity{Task: engine.NoTask})
	}
	tracer.Begin(engine.Lane{}, flood, running(1))
	f.AddStretch(tracer.Cut(Beat))
	f.AddStretch(tracer.Cut(2 * Beat))
	tracer.Begin(engine.Lane{}, 600*ms, running(1))
	f.Ongoing = tracer.Peek(700 * ms)
	f.Snapshot.Now = f.Ongoing.To

	if n := len(f.Activity[0].Tracks[0].Spans); n > spansPerBeat {
		t.Errorf("a beat has %d spans", n)
	}
	if got := secondsIn(&f, engine.Lane{}, engine.Running); math.Abs(got-0.65) > 1e-4 {
		t.Errorf("the loop ran for %v s, want 0.65", got)
	}
	want := []Span{{From: flood, To: 600 * ms, Level: 1, Task: 1, State: engine.Running}, {From: 600 * ms, To: 700 * ms, Level: 1, Task: 1, State: engine.Running}}
	if diff := cmp.Diff(want, slices.Collect(f.Spans(engine.Lane{}, 550*ms, 650*ms))); diff != "" {
		t.Error(diff)
	}
}

func TestAFrameWithNoSpansHasEachBeatsTotal(t *testing.T) {
	f := playPreset(t, "../../config.toml", nil)
	if got, want := secondsIn(f, engine.Lane{}, engine.Running), f.Snapshot.Loop.Busy.Seconds(); math.Abs(got-want) > 0.05 {
		t.Errorf("the loop ran for %v s, want %v", got, want)
	}
}
