package virtual_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/internal/enginetest"
	"github.com/tuneloop/tuneloop/engine/virtual"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ms = time.Millisecond

// A bench is a run in which the runtime costs nothing, so that every figure can
// be worked out by hand. Its one task runs as given; task 1 is inline.
type bench struct {
	engine.Settings
	enginetest.Log
	*virtual.Engine
	machine  virtual.Machine
	requests []engine.Request
}

func newBench(run engine.Placement, cpus ...time.Duration) *bench {
	b := &bench{machine: virtual.Machine{Cores: 8}}
	b.Loop = engine.LoopSettings{ChunkSize: 100, QueueLimit: 100, LagThreshold: 100 * ms}
	b.Pool = engine.PoolSettings{Size: 1, MinSize: 100, QueueLimit: 100}
	b.Tasks = []engine.Task{{Run: run, Items: 100}, {Run: engine.Inline}}
	for _, cpu := range cpus {
		b.add(engine.Request{CPU: cpu, Priority: engine.Normal})
	}
	return b
}

// work is the one stage of the first task.
func (b *bench) work() *engine.TaskStage {
	b.Tasks[0].Stages = new(b.Tasks[0].AllStages())
	return &(*b.Tasks[0].Stages)[0]
}

func (b *bench) add(r engine.Request) { b.requests = append(b.requests, r) }

func (b *bench) waits(d time.Duration) {
	for i := range b.requests {
		b.requests[i].Wait = d
	}
}

func (b *bench) start(t *testing.T) {
	b.Engine = virtual.New(engine.Config{Settings: b.Settings, Source: &enginetest.Script{Requests: b.requests}, Observer: &b.Log}, b.machine)
	t.Cleanup(b.Stop)
}

// finish runs to the end, and tells who ended when: "1@10 2@20:rejected".
func (b *bench) finish(t *testing.T) string {
	if b.Engine == nil {
		b.start(t)
	}
	if b.RunUntil(time.Minute) {
		t.Error("the run did not end")
	}
	var ends []string
	for _, r := range b.Results {
		end := fmt.Sprintf("%d@%g", r.ID, float64(r.At.Round(time.Microsecond))/float64(ms))
		if r.Outcome != engine.Completed {
			end += ":" + r.Outcome.String()
		}
		ends = append(ends, end)
	}
	return strings.Join(ends, " ")
}

func times(n int, cpu time.Duration) []time.Duration { return slices.Repeat([]time.Duration{cpu}, n) }

func TestWhoEndsWhen(t *testing.T) {
	priorities := func(b *bench, ps ...engine.Priority) {
		for i, p := range ps {
			b.requests[i].Priority = p
		}
	}
	ping := func(b *bench, at time.Duration) { b.add(engine.Request{Task: 1, Due: at, Priority: engine.Normal}) }
	for _, tc := range []struct {
		name  string
		run   engine.Placement
		cpus  []time.Duration
		setUp func(*bench)
		want  string
	}{
		{"inline work holds up the next request", engine.Inline, times(1, 100*ms), func(b *bench) { ping(b, 12*ms) }, "1@100 2@100"},
		{"a chunk holds it only to the chunk's end", engine.Chunked, times(1, 100*ms), func(b *bench) { b.Loop.ChunkSize = 5; ping(b, 12*ms) }, "2@15 1@100"},
		{"a microtask lets nothing in", engine.Chunked, times(1, 100*ms), func(b *bench) { b.Loop.ChunkSize, b.Loop.Yield = 5, engine.YieldMicrotask; ping(b, 12*ms) }, "1@100 2@100"},
		{"nor does nextTick", engine.Chunked, times(1, 100*ms), func(b *bench) { b.Loop.ChunkSize, b.Loop.Yield = 5, engine.YieldNextTick; ping(b, 12*ms) }, "1@100 2@100"},
		{"each timeout yield adds its delay", engine.Chunked, times(1, 100*ms), func(b *bench) { b.Loop.ChunkSize, b.Loop.Yield, b.Costs.YieldTimeout = 25, engine.YieldTimeout, ms }, "1@103"},
		{"chunk time rounds up to whole items", engine.Chunked, times(1, 400*ms), func(b *bench) { b.Loop.ChunkTime = 10 * ms; ping(b, 25*ms) }, "2@36 1@400"},
		{"chunked requests take turns", engine.Chunked, times(2, 40*ms), func(b *bench) { b.Loop.ChunkSize = 25 }, "1@70 2@80"},
		{"they still do at one chunk a turn", engine.Chunked, times(3, 20*ms), func(b *bench) { b.Loop.ChunkSize, b.Loop.ChunksPerTurn = 50, 1 }, "1@40 2@50 3@60"},
		{"a freed place goes to the most urgent", engine.Chunked, times(3, 20*ms), func(b *bench) {
			b.Loop.ChunkSize, b.Loop.Concurrency = 50, 1
			priorities(b, engine.Normal, engine.Low, engine.High)
		}, "1@20 3@40 2@60"},
		{"chunked requests are bounded", engine.Chunked, times(2, 20*ms), func(b *bench) { b.Loop.ChunkSize, b.Loop.QueueLimit = 50, 1 }, "2@10:rejected 1@20"},

		{"each worker is refilled as it frees", engine.Pool, []time.Duration{50 * ms, 10 * ms, 10 * ms, 10 * ms}, func(b *bench) { b.Pool.Size = 2 }, "2@10 3@20 4@30 1@50"},
		{"the queue goes by priority", engine.Pool, times(4, 10*ms), func(b *bench) { priorities(b, engine.Low, engine.Low, engine.Normal, engine.Critical) }, "1@10 4@20 3@30 2@40"},
		{"an aged request overtakes", engine.Pool, times(2, 30*ms), func(b *bench) {
			b.Aging = 10 * ms
			priorities(b, engine.Low, engine.Low)
			b.add(engine.Request{Due: 29 * ms, CPU: 30 * ms, Priority: engine.High})
		}, "1@30 2@60 3@90"},
		{"a full queue rejects", engine.Pool, times(3, 10*ms), func(b *bench) { b.Pool.QueueLimit = 1 }, "3@0:rejected 1@10 2@20"},
		{"a limit of 0 is no waiting", engine.Pool, times(2, 10*ms), func(b *bench) { b.Pool.QueueLimit = 0 }, "2@0:rejected 1@10"},
		{"eviction needs a higher priority", engine.Pool, times(4, 10*ms), func(b *bench) {
			b.Pool.QueueLimit, b.Pool.Overflow = 1, engine.EvictLowest
			priorities(b, engine.Low, engine.Low, engine.High, engine.High)
		}, "2@0:rejected 4@0:rejected 1@10 3@20"},
		{"cached answers at once", engine.Pool, times(2, 10*ms), func(b *bench) { b.Pool.QueueLimit, b.Pool.Overflow = 0, engine.Cached }, "2@0:degraded 1@10"},
		{"approximate costs the loop its share", engine.Pool, times(2, 10*ms), func(b *bench) { b.Pool.QueueLimit, b.Pool.Overflow, b.Pool.Approximation = 0, engine.Approximate, 0.2 }, "2@2:degraded 1@10"},
		{"deferred work is bounded, and is done", engine.Pool, times(3, 10*ms), func(b *bench) {
			b.Pool.QueueLimit, b.Pool.Overflow, b.Pool.DeferLimit = 1, engine.Defer, 1
			b.add(engine.Request{CPU: 10 * ms})
			b.add(engine.Request{Due: 25 * ms, CPU: 10 * ms}) // it waits for number 3, which runs from 20 to 30
		}, "3@0:degraded 4@0:rejected 1@10 2@20 5@40"},

		{"a batch is answered together", engine.Pool, times(4, 10*ms), func(b *bench) { b.Pool.Batch = 2 }, "1@10 2@30 3@30 4@40"},
		{"I/O holds a worker", engine.Pool, times(2, 10*ms), func(b *bench) { b.waits(50 * ms) }, "1@60 2@120"},
		{"unless it may have two tasks", engine.Pool, times(2, 10*ms), func(b *bench) { b.waits(50 * ms); b.Pool.TasksPerWorker = 2 }, "1@60 2@70"},
		{"which a timeout forbids", engine.Pool, times(2, 10*ms), func(b *bench) { b.waits(50 * ms); b.Pool.TasksPerWorker, b.Pool.RunTimeout = 2, time.Second }, "1@60 2@120"},
		{"a shared worker makes the pool grow", engine.Pool, times(2, 10*ms), func(b *bench) {
			b.Pool.Size, b.Pool.MinSize, b.Pool.TasksPerWorker, b.Pool.IdleTimeout = 2, 1, 8, time.Second
			b.add(engine.Request{Due: 5 * ms, CPU: 10 * ms})
		}, "1@10 3@15 2@20"},
		{"a clone is paid on both sides, both ways", engine.Pool, times(1, 10*ms), func(b *bench) {
			b.Costs.ObjectSend, b.Costs.ObjectReceive, b.work().Payload, b.work().Result = 4*ms, 6*ms, 1e6, 2e6
			ping(b, ms)
			ping(b, 29*ms)
		}, "2@4 1@40 3@40"},
		{"a shared payload is free", engine.Pool, times(1, 10*ms), func(b *bench) { b.Costs.ObjectSend, b.work().Payload, b.work().Shared = 4*ms, 1e6, true }, "1@10"},
		{"a result waits for a blocked loop", engine.Pool, times(2, 10*ms), func(b *bench) { b.add(engine.Request{Task: 1, CPU: 50 * ms}) }, "3@50 1@50 2@60"},

		{"a timeout counts queueing and kills the worker", engine.Pool, times(3, 10*ms), func(b *bench) {
			b.Pool.Timeout, b.Pool.Startup = 15*ms, 5*ms
			b.add(engine.Request{Due: 16 * ms, CPU: 10 * ms})
		}, "1@10 2@15:timed_out 3@15:timed_out 4@30"},
		{"a run timeout does not", engine.Pool, []time.Duration{10 * ms, 10 * ms, 99 * ms}, func(b *bench) { b.Pool.RunTimeout = 15 * ms }, "1@10 2@20 3@35:timed_out"},
		{"nor does it count a worker's start", engine.Pool, times(1, 5*ms), func(b *bench) {
			b.Pool.MinSize, b.Pool.Startup, b.Pool.RunTimeout = 0, 200*ms, 150*ms
		}, "1@205"},
		{"even for a task that is handed to the starting worker", engine.Pool, times(1, 5*ms), func(b *bench) {
			b.Pool.MinSize, b.Pool.Startup, b.Pool.RunTimeout, b.Pool.QueueLimit = 0, 200*ms, 150*ms, 0
		}, "1@205"},
		{"an error is retried", engine.Pool, times(1, 10*ms), func(b *bench) { b.work().ErrorRate, b.Pool.Retries = 1, 2 }, "1@30:failed"},
		{"an idle worker ends, and the next must start", engine.Pool, times(1, 10*ms), func(b *bench) {
			b.Pool.MinSize, b.Pool.Startup, b.Pool.IdleTimeout = 0, 20*ms, 15*ms
			b.add(engine.Request{Due: 40 * ms, CPU: 10 * ms})
			b.add(engine.Request{Due: 70 * ms, CPU: 10 * ms})
		}, "1@30 2@50 3@100"},
		{"a pool with no queue can still start", engine.Pool, times(2, 10*ms), func(b *bench) { b.Pool.MinSize, b.Pool.QueueLimit, b.Pool.Startup = 0, 0, 20*ms }, "2@0:rejected 1@30"},
		{"spawn pays startup each time", engine.Spawn, times(2, 10*ms), func(b *bench) { b.Pool.Startup, b.Costs.Spawn = 20*ms, ms }, "1@31 2@32"},

		{"libuv's threads work on through a block", engine.Threadpool, times(3, 10*ms), func(b *bench) { b.add(engine.Request{Task: 1, CPU: 50 * ms}) }, "4@50 1@50 2@50 3@50"},
		{"and know no priorities", engine.Threadpool, times(3, 10*ms), func(b *bench) { priorities(b, engine.Low, engine.Low, engine.Critical) }, "1@10 2@20 3@30"},
		{"I/O waits overlap", engine.IO, times(2, ms), func(b *bench) { b.waits(20 * ms) }, "1@21 2@22"},
		{"up to a limit", engine.IO, times(2, ms), func(b *bench) { b.waits(20 * ms); b.IO.Concurrency = 1 }, "1@21 2@41"},
		{"failed I/O is reported", engine.IO, times(1, ms), func(b *bench) { b.waits(20 * ms); b.work().ErrorRate = 1 }, "1@21:failed"},
		{"shedding spares critical requests", engine.Inline, times(1, 500*ms), func(b *bench) {
			b.Loop.ShedLag = 50 * ms
			ping(b, 600*ms)
			b.add(engine.Request{Task: 1, Due: 600 * ms, Priority: engine.Critical})
			ping(b, 2000*ms)
		}, "1@500 2@600:rejected 3@600 4@2000"},

		{"four threads share two cores", engine.Pool, times(4, 10*ms), func(b *bench) { b.Pool.Size, b.machine.Cores = 4, 2 }, "1@20 2@20 3@20 4@20"},
		{"of three, one has a core to itself", engine.Threadpool, times(3, 10*ms), func(b *bench) { b.IO.Threads, b.machine.Cores = 3, 2 }, "2@10 1@15 3@15"},
		{"a spent quota freezes the loop too", engine.Pool, times(4, 30*ms), func(b *bench) { b.Pool.Size, b.machine.Quota = 4, 1; ping(b, 40*ms) }, "5@100 1@105 2@105 3@105 4@105"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			b := newBench(tc.run, tc.cpus...)
			tc.setUp(b)
			if got := b.finish(t); got != tc.want {
				t.Errorf("got  %s\nwant %s", got, tc.want)
			}
		})
	}
}

func TestABlockIsManyLagSamplesButOneOfNodes(t *testing.T) {
	b := newBench(engine.Inline, 2800*ms)
	b.start(t)
	b.RunUntil(time.Second)
	if loop := b.Snapshot().Loop; loop.Request.ID != 1 || loop.Held != time.Second || loop.Lag != 990*ms {
		t.Errorf("in mid-block the loop is %+v", loop)
	}
	b.finish(t)
	if len(b.Lags) != 280 || b.Lags[0] != 2790*ms || b.Lags[279] != 0 {
		t.Errorf("%d lag samples from %v, want 280 from 2.79s", len(b.Lags), b.Lags[0])
	}
	if !slices.Equal(b.NodeDelays, []time.Duration{2800 * ms}) {
		t.Errorf("Node's samples = %v", b.NodeDelays)
	}
	if blocked, alerts := b.Count(engine.EventBlocked), b.Snapshot().Loop.Alerts; blocked != 1 || alerts != 1 {
		t.Errorf("%d blocked events and %d alerts, want one of each", blocked, alerts)
	}
}

func TestOnlyTheRequestThatHeldTheLoopIsBlamed(t *testing.T) {
	b := newBench(engine.Pool, ms)
	b.add(engine.Request{Task: 1, CPU: ms, Priority: engine.Normal}) // sent in the callback that reads the first's result
	b.work().Result, b.Tasks[1].Run = 1e6, engine.Pool
	b.Costs.ObjectReceive, b.Costs.HandOff = 200*ms, engine.Warmth{Warm: ms, Cold: ms}
	b.finish(t)
	if b.Count(engine.EventBlocked) != 1 || b.Results[1].Held > ms {
		t.Errorf("events %+v, results %+v", b.Events, b.Results)
	}
}

func TestACrashedWorkerIsReplacedOnce(t *testing.T) {
	b := newBench(engine.Pool, 10*ms, 10*ms)
	b.work().CrashRate, b.Pool.TasksPerWorker, b.Pool.Retries = 1, 2, 1
	b.finish(t)
	// Both requests are on the worker for each of their two attempts.
	if w := b.Snapshot().Workers[0]; w.Restarts != 2 || b.Count(engine.EventCrashed) != 2 || b.Count(engine.EventRetried) != 2 || b.Count(engine.EventFailed) != 2 {
		t.Errorf("worker %+v after %+v", w, b.Events)
	}
}

func TestKnobsTurnInMidRun(t *testing.T) {
	for _, tc := range []struct {
		name string
		run  engine.Placement
		turn func(*engine.Settings)
		want string
	}{
		{"a shrinking pool lets busy workers finish", engine.Pool, func(s *engine.Settings) { s.Pool.Size = 1 }, "1@20 2@20 3@40 4@60"},
		{"a growing one takes from the queue", engine.Pool, func(s *engine.Settings) { s.Pool.Size = 4 }, "1@20 2@20 3@25 4@25"},
		{"a lower limit trims the queue", engine.Pool, func(s *engine.Settings) { s.Pool.QueueLimit = 1 }, "4@5:rejected 1@20 2@20 3@40"},
		{"chunks change size between turns", engine.Chunked, func(s *engine.Settings) { s.Loop.ChunkSize = 100 }, "1@32 2@48 3@64 4@80"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			b := newBench(tc.run, times(4, 20*ms)...)
			b.Pool.Size, b.Loop.ChunkSize = 2, 10
			b.start(t)
			b.RunUntil(5 * ms)
			tc.turn(&b.Settings)
			b.Apply(b.Settings)
			if got := b.finish(t); got != tc.want {
				t.Errorf("got  %s\nwant %s", got, tc.want)
			}
		})
	}
}

func TestStoppingAccountsForTheUnreadBacklog(t *testing.T) {
	b := newBench(engine.Inline, time.Second, ms)
	b.add(engine.Request{Due: 50 * ms})
	b.add(engine.Request{Due: 500 * ms})
	b.start(t)
	b.RunUntil(100 * ms)
	b.Stop()
	if got, want := b.finish(t), "1@100:unfinished 2@100:unfinished 3@100:unfinished"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSteppingVisitsEachQueue(t *testing.T) {
	b := newBench(engine.Chunked, 2*ms)
	b.Loop.ChunkSize, b.Loop.Yield = 50, engine.YieldMicrotask
	b.start(t)
	var visited []string
	for range 8 {
		b.Step()
		for _, q := range b.Queues() {
			if q.Current {
				visited = append(visited, fmt.Sprintf("%s:%d", q.Name, q.Len))
			}
		}
	}
	if got, want := strings.Join(visited, " "), "timers:2 pending:0 prepare:0 poll:1 microtask:1 check:0 close:1 timers:2"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
