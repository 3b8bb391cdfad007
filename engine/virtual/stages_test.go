package virtual_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// The stages of a staged bench's task 0.
const (
	query = iota
	begin
	render
	chunks
	resize
	hash
	fetch
	lock
)

// newStaged is a bench with the resources db and cache, of one slot each.
func newStaged() *bench {
	b := newBench(engine.Inline)
	b.Resources = []engine.Resource{{Name: "db"}, {Name: "cache"}}
	b.Tasks[0].Name, b.Tasks[1].Name = "page", "block"
	b.Tasks[0].Stages = &engine.Stages{
		query:  {Run: engine.IO, Use: "db"},
		begin:  {Run: engine.IO, Use: "db", Keep: true},
		render: {Run: engine.Inline},
		chunks: {Run: engine.Chunked, Items: 100},
		resize: {Run: engine.Pool},
		hash:   {Run: engine.Threadpool},
		fetch:  {Run: engine.IO},
		lock:   {Run: engine.IO, Use: "cache", Keep: true},
	}
	return b
}

func (b *bench) stage(i int) *engine.TaskStage { return &(*b.Tasks[0].Stages)[i] }

func (b *bench) calls(at time.Duration, calls ...engine.Call) {
	b.add(engine.Request{Due: at, Priority: engine.Normal, Calls: new(engine.Calls(calls))})
}

func (b *bench) block(at, cpu time.Duration) {
	b.add(engine.Request{Task: 1, Due: at, CPU: cpu, Priority: engine.Normal})
}

func wait(stage int, d time.Duration) engine.Call { return engine.Call{Stage: stage, Wait: d * ms} }
func work(stage int, d time.Duration) engine.Call { return engine.Call{Stage: stage, CPU: d * ms} }

func also(call engine.Call) engine.Call {
	call.Parallel = true
	return call
}

// where tells where the request with that ID spent its time: "cpu 5, loop 2 (1: 2)",
// with the tasks that it waited behind in brackets.
func (b *bench) where(id uint64) string {
	r := b.Results[slices.IndexFunc(b.Results, func(r engine.Result) bool { return r.ID == id })]
	var parts []string
	for part, d := range r.Breakdown.Parts {
		if d == 0 {
			continue
		}
		text := fmt.Sprintf("%v %g", engine.Part(part), float64(d)/float64(ms))
		for _, behind := range r.Breakdown.Behind {
			if behind.For > 0 && behind.Queue.Part() == engine.Part(part) {
				text += fmt.Sprintf(" (%d: %g)", behind.Task, float64(behind.For)/float64(ms))
			}
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, ", ")
}

func TestStagesEndWhenAndWhy(t *testing.T) {
	for _, tc := range []struct {
		name  string
		setUp func(*bench)
		ends  string
		of    uint64 // the request whose breakdown is given
		parts string
	}{
		{"stages run in order, each in its place", func(b *bench) {
			b.calls(0, wait(query, 5), work(render, 3), work(chunks, 4), work(resize, 10), work(hash, 7), wait(fetch, 1))
		}, "1@30", 1, "cpu 24, io 6"},
		{"a call that is beside others can wait for one of them", func(b *bench) {
			b.calls(0, wait(fetch, 5), also(wait(fetch, 20)), engine.Call{Stage: render, CPU: 10 * ms, Parallel: true, After: 2}, work(render, 1))
		}, "1@21", 1, "cpu 1, io 20"},
		{"the loop turns between the pieces of a stream", func(b *bench) {
			b.calls(0, engine.Call{Stage: render, CPU: 5 * ms, Yield: true}, engine.Call{Stage: render, CPU: 5 * ms, Yield: true}, work(render, 5))
			b.block(ms, 2*ms)
		}, "2@7 1@17", 1, "cpu 15, loop 2 (1: 2)"},
		{"calls past a server's capacity share it", func(b *bench) {
			b.Resources[0].Size, b.Resources[0].Capacity = 9, 1
			b.calls(0, wait(query, 20))
			b.calls(10*ms, wait(query, 2))
			b.calls(20*ms, wait(query, 10))
		}, "2@14 1@24 3@32", 1, "io 24"},
		{"a server works on while the loop is held", func(b *bench) {
			b.Resources[0].Size, b.Resources[0].Capacity = 9, 1
			b.calls(0, wait(query, 5))
			b.calls(0, wait(query, 10))
			b.block(ms, 30*ms)
		}, "3@31 1@31 2@31", 2, "io 15, loop 16 (1: 16)"},
		{"all processes share one server", func(b *bench) {
			b.Resources[0].Capacity, b.Cluster.Processes = 1, 2
			b.calls(0, wait(query, 5))
			b.calls(0, wait(query, 10))
		}, "1@10 2@15", 2, "io 15"},
		{"each reply waits for the loop", func(b *bench) {
			b.calls(0, wait(query, 5), wait(query, 5))
			b.block(ms, 10*ms)
			b.block(12*ms, 10*ms)
		}, "2@11 3@22 1@22", 1, "io 10, loop 12 (1: 12)"},
		{"a slot stays taken until the loop has read the reply", func(b *bench) {
			b.calls(0, wait(query, 5))
			b.calls(0, wait(query, 5))
			b.block(ms, 20*ms)
		}, "3@21 1@21 2@26", 2, "io 5, resource 21 (0: 21)"},
		{"a freed slot is handed on before its user goes on", func(b *bench) {
			b.calls(0, wait(query, 5), work(render, 20))
			b.calls(0, wait(query, 5))
		}, "1@25 2@25", 2, "io 5, loop 15 (0: 15), resource 5 (0: 5)"},
		{"a resource knows no priorities", func(b *bench) {
			for range 3 {
				b.calls(0, wait(query, 5))
			}
			b.requests[2].Priority = engine.Critical
		}, "1@5 2@10 3@15", 3, "io 5, resource 10 (0: 10)"},
		{"the driver costs the loop twice", func(b *bench) {
			b.Costs.Query = engine.Warmth{Warm: ms, Cold: ms}
			b.calls(0, wait(query, 5), wait(fetch, 5))
		}, "1@12", 1, "cpu 2, io 10"},
		{"a transaction keeps its slot", func(b *bench) {
			b.calls(0, wait(begin, 5), wait(fetch, 50), wait(query, 5))
			b.calls(ms, wait(query, 5))
		}, "1@60 2@65", 2, "io 5, resource 59 (0: 59)"},
		{"a call can give a kept slot back", func(b *bench) {
			b.calls(0, wait(begin, 5), engine.Call{Stage: query, Wait: 5 * ms, Release: true}, wait(fetch, 50))
			b.calls(ms, wait(query, 5))
		}, "2@15 1@60", 2, "io 5, resource 9 (0: 9)"},
		{"transactions side by side each keep a slot of their own", func(b *bench) {
			b.Resources[0].Size = 2
			b.calls(0, wait(query, 5), also(wait(query, 8)), inherit(2, wait(fetch, 20)), inherit(2, wait(query, 30)), inherit(2, wait(query, 5)))
			b.calls(ms, wait(query, 5))
		}, "2@35 1@38", 2, "io 5, resource 29 (0: 29)"},
		{"an error frees a slot that was being passed on", func(b *bench) {
			b.stage(render).ErrorRate = 1
			b.calls(0, wait(query, 5), inherit(1, work(render, 1)), inherit(1, wait(query, 50)))
			b.calls(0, wait(query, 5))
		}, "1@6:failed 2@11", 2, "io 5, resource 6 (0: 6)"},
		{"parallel calls on a kept slot take turns", func(b *bench) {
			b.Resources[0].Size = 5
			b.calls(0, wait(begin, 5), wait(query, 5), also(wait(query, 5)))
		}, "1@15", 1, "io 15"},
		{"a fan-out follows the call that ended last", func(b *bench) {
			b.Resources[0].Size = 2
			b.calls(0, wait(query, 10), also(wait(query, 4)), also(wait(query, 9)), work(render, 1))
		}, "1@14", 1, "cpu 1, io 9, resource 4 (0: 4)"},
		{"a wait for a slot times out", func(b *bench) {
			b.Resources[0].Timeout = 8 * ms
			for range 3 {
				b.calls(0, wait(query, 5))
			}
		}, "1@5 3@8:timed_out 2@10", 3, "resource 8 (0: 8)"},
		{"an error frees a kept slot, and skips the rest", func(b *bench) {
			b.stage(render).ErrorRate = 1
			b.calls(0, wait(begin, 5), work(render, 1), wait(fetch, 50))
			b.calls(0, wait(query, 5))
		}, "1@6:failed 2@11", 1, "cpu 1, io 5"},
		{"a failed call withdraws those that are queued, but not those under way", func(b *bench) {
			b.stage(fetch).ErrorRate = 1
			b.calls(0, wait(query, 10), also(wait(query, 10)), also(wait(fetch, 2)))
			b.calls(ms, wait(query, 5))
		}, "1@2:failed 2@15", 1, "io 2"},
		{"a worker's timeout counts from its own stage, and frees a kept slot", func(b *bench) {
			b.Pool.Timeout = 10 * ms
			b.calls(0, wait(begin, 20), work(resize, 99))
			b.calls(0, wait(query, 5))
		}, "1@30:timed_out 2@35", 1, "cpu 10, io 20"},
		{"a worker is refilled before the next stage runs", func(b *bench) {
			b.calls(0, work(resize, 10), work(render, 30))
			b.calls(0, work(resize, 10))
		}, "1@40 2@40", 2, "cpu 10, loop 20 (0: 20), pool 10 (0: 10)"},
		{"a failed attempt is a retry's cost", func(b *bench) {
			b.stage(resize).ErrorRate, b.Pool.Retries = 1, 2
			b.calls(0, work(resize, 10))
		}, "1@30:failed", 1, "cpu 10, retry 20"},
		{"a worker's start and a clone are hand-offs", func(b *bench) {
			b.Pool.MinSize, b.Pool.Startup = 0, 20*ms
			b.Costs.StringSend, b.Costs.StringReceive, b.Costs.ObjectSend = ms, 2*ms, 4*ms
			b.stage(resize).PayloadKind, b.stage(resize).ResultKind = engine.String, new(engine.Object)
			b.stage(resize).Payload, b.stage(resize).Result = 1e6, 1e6
			b.calls(0, work(resize, 10))
		}, "1@37", 1, "cpu 10, handoff 27"},
		{"sharing a core is not the request's own work", func(b *bench) {
			b.machine.Cores, b.IO.Threads = 1, 2
			b.calls(0, work(hash, 10), also(work(hash, 10)))
		}, "1@20", 1, "cpu 10, cores 10"},
		{"nor is a spent quota the fault of who held the loop", func(b *bench) {
			b.machine.Quota = 0.5
			b.block(0, 60*ms)
			b.calls(0, work(render, 1))
		}, "1@110 2@111", 2, "cpu 1, loop 60 (1: 60), cores 50"},
		{"or of those that queued up before it in the freeze", func(b *bench) {
			b.machine.Quota = 0.5
			b.block(0, 50*ms)
			b.block(60*ms, 2*ms)
			b.block(70*ms, 2*ms)
			b.block(80*ms, ms)
		}, "1@50 2@102 3@104 4@105", 4, "cpu 1, loop 4 (1: 4), cores 20"},
		{"a collection stops the loop in mid-chunk", func(b *bench) {
			b.GC.Major = engine.Collection{Every: 15 * ms, Pause: 50 * ms}
			b.Loop.ChunkSize = 50
			b.calls(0, work(chunks, 20))
			b.block(12*ms, ms)
		}, "1@70 2@71", 2, "cpu 1, loop 8 (0: 8), gc 50"},
		{"a task's cap rejects, and frees as requests end", func(b *bench) {
			b.Tasks[0].Concurrency = 1
			b.calls(0, wait(fetch, 10))
			b.calls(5*ms, wait(fetch, 10))
			b.calls(11*ms, wait(fetch, 10))
		}, "2@5:rejected 1@10 3@21", 2, ""},
		{"a turn accepts one connection, and the next reads it", func(b *bench) {
			b.Tasks[1].NewConnection, b.Loop.ChunkSize = true, 10
			b.calls(0, work(chunks, 100))
			b.block(25*ms, 0)
			b.block(25*ms, 0)
		}, "2@40 3@50 1@100", 3, "loop 25 (0: 25)"},
		{"a request that finds all the connections in use opens one, which is kept", func(b *bench) {
			b.Client.Connections, b.Loop.ChunkSize = 2, 10
			b.calls(0, work(chunks, 100))
			for _, at := range []time.Duration{25, 25, 55, 55} {
				b.block(at*ms, 0)
			}
		}, "2@30 3@40 4@60 5@60 1@100", 3, "loop 15 (0: 15)"},
		{"a connection that has been idle for too long is closed", func(b *bench) {
			b.Client.Connections, b.Client.KeepAlive, b.Loop.ChunkSize = 3, 30*ms, 10
			b.calls(0, work(chunks, 100))
			for _, at := range []time.Duration{25, 35, 75} {
				b.block(at*ms, 0)
			}
		}, "2@30 3@40 4@90 1@100", 4, "loop 15 (0: 15)"},
		{"a wait until a time is shorter by what its request has queued", func(b *bench) {
			b.calls(0, wait(fetch, 10), engine.Call{Stage: fetch, Wait: 50 * ms, Until: true})
			b.block(5*ms, 20*ms)
		}, "2@25 1@50", 1, "io 35, loop 15 (1: 15)"},
		{"a wait until a time that has passed takes none", func(b *bench) {
			b.calls(0, wait(fetch, 10), engine.Call{Stage: fetch, Wait: 50 * ms, Until: true})
			b.block(5*ms, 60*ms)
		}, "2@65 1@65", 1, "io 10, loop 55 (1: 55)"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			b := newStaged()
			tc.setUp(b)
			if got := b.finish(t); got != tc.ends {
				t.Errorf("got  %s\nwant %s", got, tc.ends)
			}
			if got := b.where(tc.of); got != tc.parts {
				t.Errorf("got  %s\nwant %s", got, tc.parts)
			}
		})
	}
}

func TestAResourceChangesSizeInMidRun(t *testing.T) {
	for size, want := range map[int]string{1: "1@10 2@10 3@20 4@30", 4: "1@10 2@10 3@15 4@15"} {
		b := newStaged()
		b.Resources[0].Size = 2
		for range 4 {
			b.calls(0, wait(query, 10))
		}
		b.start(t)
		b.RunUntil(5 * ms)
		b.Resources[0].Size = size
		b.Apply(b.Settings)
		if got := b.finish(t); got != want {
			t.Errorf("size %d: got  %s\nwant %s", size, got, want)
		}
	}
}

func TestADeadlockEndsTheRunUnlessSomethingCanBreakIt(t *testing.T) {
	for _, tc := range []struct {
		db             engine.Resource
		ends, deadlock string
	}{
		{engine.Resource{Name: "db"}, "1@5:unfinished 2@5:unfinished", "page keeps db and waits for cache; page keeps cache and waits for db"},
		{engine.Resource{Name: "db", Size: 2}, "2@10 1@15", ""},
		{engine.Resource{Name: "db", Timeout: 20 * ms}, "2@25:timed_out 1@30", ""},
	} {
		b := newStaged()
		b.Resources[0] = tc.db
		b.calls(0, wait(begin, 5), wait(lock, 5))
		b.calls(0, wait(lock, 5), wait(begin, 5))
		if got := b.finish(t); got != tc.ends || b.Snapshot().Deadlock != tc.deadlock {
			t.Errorf("with %+v: %s, and the deadlock is %q", tc.db, got, b.Snapshot().Deadlock)
		}
	}
}

// A long block must keep the blame for a backlog, however many requests then pass.
func TestALongBacklogIsStillPutDownToItsCause(t *testing.T) {
	b := newStaged()
	b.Tasks = append(b.Tasks, engine.Task{})
	b.block(0, 9*time.Second)
	for i := range 10_000 {
		b.add(engine.Request{Task: 2 * (i % 2), Due: ms, CPU: ms / 10})
	}
	b.finish(t)
	var behindBlock, all time.Duration
	for _, r := range b.Results[len(b.Results)-100:] {
		all += r.Breakdown.Parts[engine.PartLoop]
		for _, behind := range r.Breakdown.Behind {
			if behind.Task == 1 {
				behindBlock += behind.For
			}
		}
	}
	if share := float64(behindBlock) / float64(all); share < 0.88 || share > 0.92 {
		t.Errorf("%.3f of the last requests' wait is behind the block, want 0.9", share)
	}
}

func inherit(after int32, call engine.Call) engine.Call {
	call.Parallel, call.After, call.Inherits = true, after, true
	return call
}
