package record

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/workload"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func shop(settings ...string) *scenario.Scenario {
	s, _, err := scenario.ReadFile("../../../config.toml", append(settings, "machine.cores=2")...)
	return must(s, err)
}

// cluster has retries and kills.
func cluster(processes int) *scenario.Scenario {
	s, _, err := scenario.ReadFile("../../model/preset/cluster-vs-pool.toml", fmt.Sprint("cluster.processes=", processes), fmt.Sprint("load.rate=", 50*processes),
		"cluster.machines=own", "client.timeout=150ms", "client.retries=1", "liveness.every=2s", "liveness.timeout=80ms", "liveness.failures=1", "liveness.restart=1s")
	return must(s, err)
}

// A session is a run that is being recorded.
type session struct {
	bytes.Buffer
	*Recorder
	run *feed.Run
	// advised has cures tried as a dashboard does, which costs more than all the rest.
	advised bool
}

func begin(s *scenario.Scenario) *session {
	x := &session{run: must(feed.Simulate(s))}
	x.Recorder = must(NewRecorder(&x.Buffer))
	return x
}

func (x *session) wait(d time.Duration) (last *feed.Frame) {
	for ; d > 0; d -= feed.Beat {
		if x.advised {
			x.run.Advance(feed.Beat)
		} else {
			x.run.Play(context.Background())
		}
		last = x.run.Frame()
		must(0, x.Add(x.run, last))
	}
	return last
}

func (x *session) set(key, value string) {
	must(0, x.run.Set(must(x.run.Frame().Scenario.With(scenario.Setting{Key: key, Value: value}))))
	must(0, x.Add(x.run, x.run.Frame()))
}

func (x *session) end() *report.Report {
	must(0, x.run.Close())
	must(0, x.End(x.run.Report()))
	return x.run.Report()
}

func open(data []byte) (*Recording, error) { return Open(bytes.NewReader(data)) }

func asJSON(v any) string { return string(must(json.MarshalIndent(v, "", " "))) }

func TestASeekShowsWhatTheRunShowed(t *testing.T) {
	testenv.Slow(t)
	x := begin(shop())
	x.advised = true
	shown := []*feed.Frame{x.wait(20 * time.Second)}
	x.set("pool.size", "3")
	shown = append(shown, x.wait(39*time.Second), x.wait(5*time.Second))
	x.set("loop.chunk_size", "10")
	shown = append(shown, x.wait(70*time.Second))
	want := x.end()

	rec := must(open(x.Bytes()))
	if diff := cmp.Diff(asJSON(want), asJSON(rec.Report())); diff != "" || rec.Warning != "" {
		t.Errorf("warning %q; report:\n%s", rec.Warning, diff)
	}
	if want := []time.Duration{20 * time.Second, 64 * time.Second}; !slices.Equal(rec.changes, want) {
		t.Errorf("changes at %v, want %v", rec.changes, want)
	}
	p := must(rec.Play())
	for _, i := range []int{3, 1} {
		p.Seek(shown[i].Snapshot.Now)
		got, want := p.Frame(), *shown[i]
		want.Latest.Events = nil // the list has them
		if diff := cmp.Diff(asJSON(want), asJSON(got)); diff != "" || want.Scenario.Diff(got.Scenario) != nil {
			t.Errorf("at %v:\n%s", want.Snapshot.Now, diff)
		}
	}
}

func transaction() *scenario.Scenario {
	s, _, err := scenario.ReadFile("../../model/preset/transaction.toml", "resource.db.size=2", "resource.db.timeout=200ms", "gc.major_every=10ms", "gc.major_pause=5ms")
	return must(s, err)
}

func TestStagesResourcesAndBreakdownsAreKept(t *testing.T) {
	x := begin(transaction())
	x.set("task.item.stage.query.repeat", "2")
	want := x.wait(5 * time.Second)
	rep := x.end()
	rec := must(open(x.Bytes()))
	var got *feed.Frame
	must(0, rec.Frames(func(f *feed.Frame) { got = f }))
	shown := func(f *feed.Frame) string {
		return asJSON([]any{f.Scenario.Values(), f.Latest.Figures, f.Snapshot, f.Latest.Figures.Tasks["item"].Explain()})
	}
	if diff := cmp.Diff(shown(want)+rep.Text(), shown(got)+rec.Report().Text()); diff != "" || !strings.Contains(shown(got), "waiting for db, behind order") {
		t.Errorf("%s\n%s", diff, shown(got))
	}
}

func TestThePlayerPausesAtTheEndAndStartsAgain(t *testing.T) {
	x := begin(shop())
	x.wait(10 * time.Second)
	x.end()
	p := must(must(open(x.Bytes())).Play())
	check := func(at time.Duration, paused bool) {
		t.Helper()
		if f := p.Frame(); f.Replay.At != at || f.Paused != paused {
			t.Errorf("at %v, paused %t; want %v, %t", f.Replay.At, f.Paused, at, paused)
		}
	}
	_ = p.Do(feed.Faster)
	p.Advance(2 * time.Second)
	check(4*time.Second, false)
	_ = p.Do(feed.Step)
	p.Advance(time.Second)
	check(4*time.Second+feed.Beat, true)
	_ = p.Do(feed.Pause)
	p.Advance(time.Hour)
	check(10*time.Second, true)
	_ = p.Do(feed.Pause)
	check(0, false)
}

func TestAnotherRunFollowsTheFirst(t *testing.T) {
	x := begin(shop())
	x.wait(5 * time.Second)
	x.run = must(feed.Simulate(shop("name=second")))
	x.wait(3 * time.Second)
	x.end()
	rec, frames := must(open(x.Bytes())), 0
	must(0, rec.Frames(func(*feed.Frame) { frames++ }))
	if rec.Length() != 8*time.Second || rec.Report().Name != "second" || frames != 12 || len(rec.changes) != 1 || !strings.Contains(rec.Warning, "from 0:05") {
		t.Errorf("%v long, %d frames of %q, changes at %v", rec.Length(), frames, rec.Report().Name, rec.changes)
	}
}

func TestAFileCutAnywhereOpensUpToItsLastSecond(t *testing.T) {
	testenv.Slow(t)
	x := begin(shop())
	var sizes []int // after each second
	for range 8 {
		x.wait(time.Second)
		sizes = append(sizes, x.Len())
	}
	for size := sizes[0]; size <= x.Len(); size += 331 {
		seconds, _ := slices.BinarySearch(sizes, size+1)
		whole := time.Duration(seconds) * time.Second
		rec, err := open(x.Bytes()[:size])
		if err != nil {
			t.Fatalf("%d bytes: %v", size, err)
		}
		if counted := rec.Report().Duration.Duration(); rec.Length() < whole || counted <= whole-time.Second || !strings.Contains(rec.Warning, "cut short") {
			t.Errorf("%d bytes hold %v, and gave %v with a report of %v: %q", size, whole, rec.Length(), counted, rec.Warning)
		}
	}
}

func TestAnyDamagedByteIsFoundAndTheRestCanBeSaved(t *testing.T) {
	x := begin(shop())
	x.wait(3 * time.Second)
	x.end()
	saved := 0
	stride := 41
	if testing.Short() {
		stride = 211
	}
	for at := len(firstLine); at < x.Len(); at += stride {
		data := slices.Clone(x.Bytes())
		data[at] ^= 0x10
		_, err := open(data)
		if !errors.Is(err, ErrDamaged) {
			t.Fatalf("byte %d: %v", at, err)
		}
		if _, advice, ok := strings.Cut(err.Error(), "its first "); ok {
			var size int
			_, _ = fmt.Sscan(advice, &size)
			must(open(data[:size]))
			saved++
		}
	}
	if saved == 0 {
		t.Error("no error said how to save the rest")
	}
}

func TestOtherFilesAreNamedForWhatTheyAre(t *testing.T) {
	for content, want := range map[string]string{
		"":                              "not a tuneloop recording",
		`{"version": 2, "width": 80}`:   "asciinema plays",
		strings.Repeat("x", 1<<17):      "not a tuneloop recording",
		"tuneloop recording 1\n":        "is empty",
		"tuneloop recording 2\nfuture!": "format version 2, and this tuneloop reads up to 1",
	} {
		if _, err := open([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: %v; want %q", content, err, want)
		}
	}
}

// crowd has that many tasks, on a pool of that size.
func crowd(tasks, workers int) *scenario.Scenario {
	s := shop()
	s.Machine.Cores, s.Pool.Size, s.Load.Rate, s.Tasks = workers, workers, float64(workers)*1.5, nil
	for i := range tasks {
		task := scenario.NewTask(fmt.Sprint("task ", i))
		task.Run, task.CPU, task.Distribution = engine.Pool, 500*time.Millisecond, workload.Exponential
		s.Tasks = append(s.Tasks, task)
	}
	return s
}

func TestALargeRunOpensAndSaysWhenItsPanelsAreOld(t *testing.T) {
	testenv.Slow(t)
	x := begin(crowd(scenario.MaxTasks+2, scenario.MaxWorkers)) // as serve has
	want := x.wait(15 * time.Second)
	x.end()
	var got *feed.Frame
	caveats := ""
	must(0, must(open(x.Bytes())).Frames(func(f *feed.Frame) { got, caveats = f, caveats+f.Caveat }))
	if !strings.Contains(caveats, "s old") || asJSON(got.Points) != asJSON(want.Points) || want.Scenario.Diff(got.Scenario) != nil {
		t.Errorf("%d of %d points, with the caveats %q", len(got.Points), len(want.Points), caveats)
	}
}

// BenchmarkAnHour times opening one, with a knob turned each minute.
func BenchmarkAnHour(b *testing.B) {
	for _, s := range []*scenario.Scenario{shop(), crowd(30, 16), crowd(scenario.MaxTasks, scenario.MaxWorkers), cluster(64)} {
		b.Run(fmt.Sprintf("%d tasks in %d processes", len(s.Tasks), s.Cluster.Processes), func(b *testing.B) {
			x := begin(s)
			x.advised = true
			for minute := range 60 {
				x.set("pool.queue_limit", fmt.Sprint(100+minute))
				x.wait(time.Minute)
			}
			x.end()
			for b.Loop() {
				must(must(open(x.Bytes())).Play())
			}
			b.ReportMetric(float64(x.Len())/1e6, "MB")
			if x.Len() >= 20e6 {
				b.Error("an hour should be under 20 MB")
			}
		})
	}
}
