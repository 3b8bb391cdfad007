package virtual_test

import (
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

// at adds an inline request.
func (b *bench) at(due, cpu time.Duration) { b.add(engine.Request{Task: 1, Due: due, CPU: cpu}) }

func TestAClusterEndsEachRequestWhenAndHow(t *testing.T) {
	oneLongThenThree := func(b *bench) {
		b.Cluster.Processes = 2
		b.at(0, 100*ms)
		for i := range time.Duration(3) {
			b.at((i+1)*10*ms, ms)
		}
	}
	for _, tc := range []struct {
		name  string
		setUp func(b *bench)
		want  string
	}{
		{"round-robin sends every other request to a blocked process", oneLongThenThree, "2@11 4@31 1@100 3@101"},
		{"least-open goes round it", func(b *bench) {
			oneLongThenThree(b)
			b.Cluster.Balance = engine.LeastOpen
		}, "2@11 3@21 4@31 1@100"},
		{"kept connections stay where they are", func(b *bench) {
			b.Cluster = engine.ClusterSettings{Processes: 2, Balance: engine.Sticky}
			b.at(0, ms)
			b.at(10*ms, 20*ms) // on the same connection
			b.at(11*ms, ms)    // on a new one, to the other process
			b.at(40*ms, 20*ms) // on that, which has been idle longer
			b.at(41*ms, 20*ms)
			b.at(42*ms, ms) // on a third, to the first process
		}, "1@1 3@12 2@30 4@60 5@61 6@62"},
		{"two processes share one core", func(b *bench) {
			b.Cluster.Processes, b.machine.Cores = 2, 1
			b.at(0, 10*ms)
			b.at(0, 12*ms)
		}, "1@20 2@22"},
		{"they share a quota", func(b *bench) {
			b.Cluster.Processes, b.machine.Quota = 2, 0.5
			b.at(0, 30*ms)
			b.at(0, 32*ms)
		}, "1@105 2@107"},
		{"or have a machine each", func(b *bench) {
			b.Cluster, b.machine.Cores, b.machine.Quota = engine.ClusterSettings{Processes: 2, Machines: engine.OwnMachines}, 1, 0.5
			b.at(0, 30*ms)
			b.at(0, 30*ms)
		}, "1@30 2@30"},
		{"the server goes on working for a client that left", func(b *bench) {
			b.Client.Timeout = 30 * ms
			b.at(0, 50*ms)
			b.at(25*ms, ms)
		}, "1@30:timed_out 2@51"},
		{"retries back off, and wait behind their own first attempt", func(b *bench) {
			b.Client = engine.ClientSettings{Timeout: 30 * ms, Retries: 2, Backoff: 10 * ms, BackoffFactor: 2}
			b.at(0, 75*ms)
			b.at(ms, 2*ms) // sent at 1, 41 and 91; the loop is busy until 75+2+75+2+75
		}, "1@120:timed_out 2@121:timed_out"},
		{"a refusal is tried again", func(b *bench) {
			b.Client, b.Tasks[0].Concurrency = engine.ClientSettings{Retries: 1, Backoff: 15 * ms}, 1
			b.add(engine.Request{CPU: 10 * ms})
			b.add(engine.Request{CPU: 10 * ms})
		}, "1@10 2@25"},
		{"a killed process fails its requests, and comes back", func(b *bench) {
			b.Liveness = engine.LivenessSettings{Every: 20 * ms, Timeout: 5 * ms, Failures: 2, Restart: 50 * ms}
			b.at(0, 100*ms) // the probes of 20 and 40 fail
			b.at(30*ms, ms)
			b.at(60*ms, ms)
			b.at(100*ms, ms)
		}, "1@45:failed 2@45:failed 3@60:rejected 4@101"},
		{"a probe that is answered in between is forgiven", func(b *bench) {
			b.Liveness = engine.LivenessSettings{Every: 20 * ms, Timeout: 5 * ms, Failures: 2}
			b.at(0, 30*ms)
			b.at(50*ms, 20*ms)
		}, "1@30 2@70"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			b := newBench(engine.Pool)
			tc.setUp(b)
			if got := b.finish(t); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}

func TestARetriedRequestCountsOnceFromWhenItWasFirstDue(t *testing.T) {
	b := newBench(engine.Inline)
	b.Client = engine.ClientSettings{Timeout: 30 * ms, Retries: 1, Backoff: 20 * ms}
	b.Tasks[0].Background = true // nobody gives up on that
	b.add(engine.Request{CPU: 45 * ms})
	b.at(ms, 2*ms)
	if got := b.finish(t); got != "1@45 2@53" {
		t.Fatal(got)
	}
	parts, clients := b.Results[1].Breakdown.Parts, b.Snapshot().Clients
	if parts[engine.PartRetry] != 50*ms || parts[engine.PartCPU] != 2*ms || clients != (engine.ClientTotals{Resent: 1, Wasted: 2 * ms}) {
		t.Errorf("its parts are %v, and the clients' totals %+v", parts, clients)
	}
}

func TestProcessesComeAndGoWhileRequestsAreOpen(t *testing.T) {
	b := newBench(engine.Inline)
	b.at(0, 50*ms)
	b.at(20*ms, ms)
	b.at(21*ms, 40*ms)
	b.at(30*ms, ms)
	b.start(t)
	for _, change := range []struct {
		at        time.Duration
		processes int
	}{{10 * ms, 2}, {25 * ms, 1}} {
		b.RunUntil(change.at)
		b.Cluster.Processes = change.processes
		b.Apply(b.Settings)
	}
	if second := b.Snapshot().Processes[1]; second.State != engine.ProcessDraining || second.Open != 1 {
		t.Errorf("the second process is %+v", second)
	}
	if got := b.finish(t); got != "1@50 2@51 4@52 3@61" {
		t.Error(got)
	}
	if first := b.Snapshot().Processes[0]; first.Attempts != 3 {
		t.Errorf("the first process is %+v", first)
	}
}

func TestAStormIsRefusedPastALimit(t *testing.T) {
	testenv.Slow(t)
	const requests, limit = 260_000, 250_000
	b := newBench(engine.Inline, time.Hour)
	b.Cluster.Processes, b.Client.Retries = 1, 3
	for range requests {
		b.at(ms, 0)
	}
	b.start(t)
	b.RunUntil(time.Second)
	if open := b.Snapshot().Processes[0].Open; open > limit+1 || len(b.Results) < requests-limit {
		t.Errorf("%d are open, and %d were refused", open, len(b.Results))
	}
}

func TestBackgroundWorkRunsInEveryProcess(t *testing.T) {
	b := newBench(engine.Inline, 50*ms)
	b.Cluster.Processes, b.Tasks[0].Background = 2, true
	b.at(10*ms, ms)
	b.at(20*ms, ms)
	if got := b.finish(t); got != "1@50 2@51 3@51" && got != "1@50 3@51 2@51" {
		t.Error(got)
	}
}

func TestStaggeredWorkRunsInOneProcessAtATime(t *testing.T) {
	b := newBench(engine.Inline, 50*ms)
	b.Cluster.Processes, b.Tasks[0].Background, b.Tasks[0].Staggered = 2, true, true
	b.at(10*ms, ms)
	b.at(20*ms, ms)
	if got := b.finish(t); got != "2@11 1@50 3@51" && got != "3@21 1@50 2@51" {
		t.Error(got)
	}
}

func TestAStepEndsWhenItsProcessIsKilled(t *testing.T) {
	b := newBench(engine.Pool)
	b.Liveness = engine.LivenessSettings{Every: 20 * ms, Timeout: 5 * ms, Failures: 1, Restart: 50 * ms}
	b.at(0, time.Second)
	b.at(time.Hour, ms)
	b.start(t)
	b.RunUntil(10 * ms)
	if !b.Step() || b.Now() != 25*ms {
		t.Errorf("the step ended at %v, want 25ms", b.Now())
	}
	b.Stop()
}
