package engine_test

import (
	"flag"
	"reflect"
	"slices"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/internal/enginetest"
	"github.com/tuneloop/tuneloop/engine/live"
	"github.com/tuneloop/tuneloop/engine/virtual"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/workload"
)

// The seed is fixed unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	goleak.VerifyTestMain(m)
}

const tasks = 3

// A world draws random services whose times are multiples of its unit.
type world struct {
	*rapid.T
	unit      time.Duration
	clustered bool
	stages    [tasks]int // how many each task has, which cannot change during a run
}

func newWorld(t *rapid.T, unit time.Duration) world {
	w := world{T: t, unit: unit, clustered: rapid.Bool().Draw(t, "clustered")}
	for i := range w.stages {
		w.stages[i] = w.n(0, 3)
	}
	return w
}

func (w world) n(low, high int) int         { return rapid.IntRange(low, high).Draw(w.T, "n") }
func (w world) span(most int) time.Duration { return time.Duration(w.n(0, most)) * w.unit }
func (w world) maybe(d time.Duration) time.Duration {
	return d * time.Duration(w.n(0, 1))
}

func (w world) settings() engine.Settings {
	s := engine.Settings{
		Aging: w.maybe(w.span(20)), Costs: engine.NodeCosts(),
		Loop: engine.LoopSettings{
			ChunkSize: w.n(1, 20), ChunkTime: w.maybe(w.span(3)), ChunksPerTurn: w.n(0, 3), Yield: engine.Yield(w.n(0, 3)),
			Concurrency: w.n(0, 3), QueueLimit: w.n(1, 10), LagThreshold: w.span(20), ShedLag: w.maybe(w.span(20)),
		},
		Pool: engine.PoolSettings{
			Size: w.n(1, 5), MinSize: w.n(0, 5), IdleTimeout: w.span(10), Startup: w.span(10), TasksPerWorker: w.n(1, 3), Batch: w.n(1, 3),
			QueueLimit: w.n(0, 8), Overflow: engine.Overflow(w.n(0, 4)), DeferLimit: 3, Approximation: 0.1,
			Timeout: w.maybe(w.span(60)), RunTimeout: w.maybe(w.span(30)), Retries: w.n(0, 2),
		},
		IO: engine.IOSettings{Threads: w.n(1, 3), Concurrency: w.n(0, 3)},
		GC: engine.GCSettings{Minor: engine.Collection{Every: w.maybe(w.span(30)), Pause: w.span(3)}},
	}
	if w.clustered && w.n(0, 3) > 0 {
		s.Cluster = engine.ClusterSettings{Processes: w.n(1, 4), Balance: engine.Balance(w.n(0, 2)), Machines: engine.Machines(w.n(0, 1))}
		s.Client = engine.ClientSettings{Timeout: w.maybe(w.span(50)), Retries: w.n(0, 3), Backoff: w.maybe(w.span(20)), BackoffFactor: 2, Jitter: float64(w.n(0, 2)) / 2}
		s.Liveness = engine.LivenessSettings{Every: w.maybe(w.span(40)), Timeout: w.unit + w.span(10), Failures: w.n(1, 3), Restart: w.span(50)}
	}
	for _, name := range []string{"db", "cache"} {
		s.Resources = append(s.Resources, engine.Resource{Name: name, Size: w.n(1, 4), Timeout: w.maybe(w.span(40))})
	}
	for i := range tasks {
		only := engine.TaskStage{
			Run: engine.Placement((int(engine.Pool) + i*w.n(0, 5)) % 6), Items: w.n(1, 40), Payload: int64(w.n(0, 1)) * 1e5,
			ErrorRate: float64(w.n(0, 2)) / 5, CrashRate: float64(w.n(0, 2)) / 5,
		}
		s.Tasks = append(s.Tasks, engine.Task{Concurrency: w.n(0, 1) * w.n(1, 8), NewConnection: w.n(0, 3) == 3, Stages: new(engine.Stages)})
		if w.stages[i] == 0 {
			*s.Tasks[i].Stages = engine.Stages{only}
		}
		for range w.stages[i] {
			*s.Tasks[i].Stages = append(*s.Tasks[i].Stages, engine.TaskStage{
				Run: engine.Placement(w.n(0, 5)), Items: w.n(1, 40), Result: int64(w.n(0, 1)) * 1e5,
				ErrorRate: float64(w.n(0, 1)) / 10, CrashRate: float64(w.n(0, 1)) / 10,
				Use: []string{"", "db", "cache"}[w.n(0, 2)], Keep: w.n(0, 2) == 2,
			})
		}
	}
	return s
}

func (w world) traffic() workload.Spec {
	spec := workload.Spec{
		Arrivals: workload.Arrivals(w.n(0, 3)), Rate: float64(w.n(1, 10)) / (20 * w.unit).Seconds(), BurstSize: w.n(1, 10), Clients: w.n(1, 10),
		Mix: workload.Mix{1, 1, 1, 1},
	}
	for i := range tasks {
		var stages workload.Stages
		for range w.stages[i] {
			stages = append(stages, workload.Stage{CPU: w.span(2), Wait: w.maybe(w.span(5)), Distribution: workload.Exponential, Repeat: w.n(1, 2), Parallel: w.n(1, 3)})
		}
		spec.Tasks = append(spec.Tasks, workload.Task{
			Share: 1, CPU: w.span(10), Wait: w.maybe(w.span(10)), Distribution: workload.Exponential,
			Stages: &stages, Every: time.Duration(w.n(0, 5)/5) * 50 * w.unit,
		})
	}
	return spec
}

// checkState holds a snapshot to what must be true at any instant.
func checkState(t *rapid.T, snap engine.Snapshot, s engine.Settings) {
	for _, p := range snap.Processes {
		if p.Open < 0 || p.Busy < 0 || p.Busy > snap.Now || p.Own == nil && p.Open > 0 {
			t.Fatalf("a process has lost count: %+v", p)
		}
		if p.Own != nil && p.State != engine.ProcessRestarting {
			checkState(t, *p.Own, s)
		}
	}
	if snap.Processes != nil {
		return
	}
	if snap.Pool.Len() > snap.Pool.Limit || snap.Chunked.Len() > snap.Chunked.Limit || snap.Deferred > s.Pool.DeferLimit {
		t.Fatalf("a queue is over its limit: %+v", snap)
	}
	if !snap.Loop.Idle || snap.Pending {
		return // the loop may be about to hand work out
	}
	for _, w := range snap.Workers {
		if w.State == engine.WorkerIdle && snap.Pool.Len()+snap.Deferred > 0 {
			t.Fatalf("worker %d is idle while work waits: %+v", w.ID, snap)
		}
	}
	for _, r := range snap.Resources {
		if r.Len() > 0 && r.Running < r.Size {
			t.Fatalf("a slot is free while work waits: %+v", r)
		}
	}
	if snap.Threadpool.Len() > 0 && snap.Threadpool.Running < s.IO.Threads ||
		snap.IO.Len() > 0 && (s.IO.Concurrency == 0 || snap.IO.Running < s.IO.Concurrency) ||
		snap.Chunked.Len() > 0 && (s.Loop.Concurrency == 0 || snap.Chunked.Running < s.Loop.Concurrency) {
		t.Fatalf("a place is free while work waits: %+v", snap)
	}
}

// checkBreakdown checks that every instant of a request has one cause.
func checkBreakdown(t *rapid.T, r engine.Result) {
	var total, queued, behind time.Duration
	for part, d := range r.Breakdown.Parts {
		if d < 0 {
			t.Fatalf("%v is negative: %+v", engine.Part(part), r)
		}
		total += d
	}
	for _, part := range []engine.Part{engine.PartLoop, engine.PartPool, engine.PartThreadpool, engine.PartResource} {
		queued += r.Breakdown.Parts[part]
	}
	for _, entry := range r.Breakdown.Behind {
		behind += entry.For
	}
	if total != r.At-r.Due || behind != queued && r.Outcome != engine.Unfinished && r.Miss.Reason != engine.ReasonKilled && r.Miss.Reason != engine.ReasonClientTimeout {
		t.Fatalf("the parts add up to %v of %v, and %v of %v in queues is behind a task: %+v", total, r.At-r.Due, behind, queued, r)
	}
	if explained := r.Miss.Reason != engine.ReasonNone; explained == (r.Outcome == engine.Completed || r.Outcome == engine.Unfinished) {
		t.Fatalf("the reason does not fit the outcome: %+v", r)
	}
}

// checkTrail checks that a request's steps are its breakdown, and lie within its time.
func checkTrail(t *rapid.T, r engine.Result) {
	if r.Trail == nil && !r.Started && r.Outcome != engine.Completed {
		return // the loop never read it
	}
	var parts [engine.Parts]time.Duration
	for _, step := range r.Trail.Steps {
		if step.From < r.Due || step.To > r.At || step.Took <= 0 || step.Took > step.To-step.From {
			t.Fatalf("the step %+v does not fit %+v", step, r)
		}
		parts[step.Part] += step.Took
	}
	if parts != r.Breakdown.Parts || len(r.Trail.Steps) > 256 {
		t.Fatalf("%d steps add up to %v: %+v", len(r.Trail.Steps), parts, r)
	}
}

// checkOutcomes checks that requests 1 to n, and no others, each ended once.
func checkOutcomes(t *rapid.T, log *enginetest.Log, source *workload.Generator) {
	ids := make([]uint64, len(log.Results))
	for i, r := range log.Results {
		ids[i] = r.ID
		checkBreakdown(t, r)
		checkTrail(t, r)
	}
	slices.Sort(ids)
	for i, id := range append(ids, source.Complete(workload.Row{}).ID) {
		if id != uint64(i+1) {
			t.Fatalf("request %d ended twice or never", i+1)
		}
	}
}

func TestInvariantsOnTheVirtualClock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, time.Millisecond)
		const end = 2 * time.Second
		settings, source, log := w.settings(), workload.New(w.traffic(), uint64(w.n(0, 1000)), end), new(enginetest.Log)
		machine := func() virtual.Machine { return virtual.Machine{Cores: w.n(1, 4), Quota: float64(w.n(0, 2)) / 2} }
		e := virtual.New(engine.Config{Settings: settings, Source: source, Observer: log, Trails: true}, machine())
		defer e.Stop()
		for step := 1; e.RunUntil(time.Duration(step) * 7 * w.unit); step++ {
			checkState(t, e.Snapshot(), settings)
			if e.Now() < end && step%50 == 0 {
				settings = w.settings()
				source.Change(e.Now(), w.traffic())
				e.Apply(settings)
				e.SetMachine(machine())
			}
			if e.Now() > 5*time.Minute {
				t.Fatalf("the run is stuck: %+v", e.Snapshot())
			}
		}
		checkOutcomes(t, log, source)
		last := e.Snapshot()
		if last.Deadlock != "" {
			return
		}
		for q, stage := range last.Queues() {
			if stage.Running > 0 || stage.Len() > 0 {
				t.Fatalf("queue %d has leaked a slot: %+v", q, stage)
			}
		}
		if slices.ContainsFunc(log.Results, func(r engine.Result) bool { return r.Outcome == engine.Unfinished }) {
			t.Fatal("a run that ended by itself left a request unfinished")
		}
	})
}

func ended(e *live.Engine) bool {
	select {
	case <-e.Done():
		return true
	default:
		return false
	}
}

func TestInvariantsOnTheLiveClock(t *testing.T) {
	testenv.SkipIfShort(t, "it runs on the live clock")
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, 100*time.Microsecond)
		settings, source, log := w.settings(), workload.New(w.traffic(), 1, engine.Never), new(enginetest.Log)
		e, err := live.Start(engine.Config{Settings: settings, Source: source, Observer: log, Trails: true})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = e.Stop() }()
		paused := false
		for range 3 {
			until := e.Now() + 40*w.unit
			if !testenv.Eventually(func() bool { return paused || e.Now() >= until || ended(e) }) {
				t.Fatalf("the clock is stuck at %v", e.Now())
			}
			e.Inspect(func(snap engine.Snapshot) { checkState(t, snap, settings) })
			settings = w.settings()
			e.Apply(settings)
			paused = w.n(0, 5) == 5
			e.SetPaused(paused)
		}
		if err := e.Stop(); err != nil {
			t.Fatal(err)
		}
		checkOutcomes(t, log, source)
	})
}

func TestAVirtualRunIsTheSameHoweverItIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, time.Millisecond)
		settings, traffic, machine := w.settings(), w.traffic(), virtual.Machine{Cores: w.n(1, 3), Quota: float64(w.n(0, 1))}
		run := func(stride time.Duration) *enginetest.Log {
			log := new(enginetest.Log)
			e := virtual.New(engine.Config{Settings: settings, Source: workload.New(traffic, 7, time.Second), Observer: log}, machine)
			for e.RunUntil(e.Now() + stride) {
				continue
			}
			return log
		}
		whole, cut := run(time.Hour), run(1234567)
		if !reflect.DeepEqual(whole, cut) {
			t.Fatal("the runs differ")
		}
	})
}
