package scenario

import (
	"cmp"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/knob"
	"github.com/tuneloop/tuneloop/workload"
)

// The keys that other packages treat specially.
const (
	PoolSize    = "pool.size"
	ChunkSize   = "loop.chunk_size"
	PriorityMix = "priority.mix"
)

const (
	hour     = time.Hour
	maxQueue = 1_000_000
	maxRate  = 10_000_000
)

// A Knob is one row of the table that the file format, --set, the dashboard, the
// tuner and the reference page all read. Its Value is bound to one Scenario.
type Knob struct {
	Key   string
	Label string // on the dashboard; "" if it cannot change during a run
	knob.Value
	Help string
	Moot string // why it has no effect as things stand, or ""
}

// Live reports whether the knob can change during a run.
func (k Knob) Live() bool { return k.Label != "" }

func unless(matters bool, why string) string {
	if matters {
		return ""
	}
	return why
}

// serviceKnobs is the table of every key outside [[task]] and [[step]], in the
// order of the file.
func (s *Scenario) serviceKnobs() []Knob {
	load, loop, pool := &s.Load, &s.Loop, &s.Pool
	var (
		generated = unless(load.Trace == "", "the trace supplies the requests")
		open      = unless(load.Arrivals != workload.Closed, "closed-loop clients set the pace")
		bursts    = unless(load.Arrivals == workload.Burst, `load.arrivals is not "burst"`)
		closed    = unless(load.Arrivals == workload.Closed, `load.arrivals is not "closed"`)
		chunked   = unless(s.Uses(engine.Chunked), "no task is chunked")
		bySize    = unless(loop.ChunkTime == 0, "loop.chunk_time is set")
		pooled    = unless(s.Uses(engine.Pool), "no task runs on the pool")
		threaded  = unless(s.Uses(engine.Pool, engine.Spawn), "no task runs on a worker")
		elastic   = unless(pool.MinSize != followsSize && pool.MinSize < pool.Size, "pool.min_size is not below pool.size")
		defers    = unless(pool.Overflow == engine.Defer, `pool.overflow is not "defer"`)
		guesses   = unless(pool.Overflow == engine.Approximate, `pool.overflow is not "approximate"`)
		untimed   = unless(pool.Timeout == 0 && pool.RunTimeout == 0, "Piscina runs a task that can time out alone")
		libuv     = unless(s.Uses(engine.Threadpool), "no task runs on libuv's pool")
	)
	knobs := []Knob{
		{"name", "", knob.Text(&s.Name, 200), "What the dashboard and reports call the scenario; by default its file's name.", ""},
		{"about", "", knob.Text(&s.About, 500), "A sentence on what to watch, shown when the dashboard opens.", ""},
		{"seed", "", knob.Count(&s.Seed, 0, 1<<53-1), "The same seed gives the same requests.", ""},

		{"machine.cores", "cores", knob.Count(&s.Machine.Cores, 0, 1024), "Cores that the virtual clock models; 0 is this machine's.", ""},
		{"machine.cpu_quota", "CPU quota", knob.Real(&s.Machine.Quota, 0.1, 1024), "A container's limit in cores, enforced every 100 ms on the virtual clock; 0 is none.", ""},

		{"load.rate", "request rate", knob.Real(&load.Rate, 1, maxRate), "Requests a second, sent whether or not earlier ones are done.", cmp.Or(generated, open)},
		{"load.arrivals", "arrivals", knob.Choice(&load.Arrivals, workload.Poisson, workload.Steady, workload.Burst, workload.Closed), "How requests are spread over time: at random, evenly, in bursts, or from clients that wait for answers.", generated},
		{"load.burst_size", "burst size", knob.Size(&load.BurstSize, 1, 100_000), "Requests that arrive together in one burst.", cmp.Or(generated, bursts)},
		{"load.clients", "clients", knob.Size(&load.Clients, 1, 100_000), "Closed-loop clients, like autocannon -c.", cmp.Or(generated, closed)},
		{"load.duration", "", knob.Duration(&load.Duration, time.Millisecond, MaxRun), "When arrivals stop in a run without the dashboard.", unless(load.Trace == "", "a trace runs to its end")},
		{"load.drain", "", knob.Duration(&load.Drain, 0, MaxRun), "The longest wait after that; what is left is unfinished.", ""},
		{"load.trace", "", knob.Text(&load.Trace, 4096), "A CSV file of requests to replay, relative to the scenario file.", ""},

		{"priority.aging", "aging", knob.Duration(&s.Aging, 0, hour), "A waiting request rises one priority each time it has waited this long; 0 is never.", ""},
		{PriorityMix, "priority mix", mixValue{&s.Mix}, "Weights of critical/high/normal/low among tasks with no priority of their own.", ""},
	}
	for p := range engine.Priority(engine.Priorities) {
		knobs = append(knobs, Knob{PriorityMix + "." + p.String(), p.String() + " weight", knob.Real(&s.Mix[p], 1, maxWeight), "The weight of " + p.String() + " in the priority mix.", ""})
	}
	knobs = append(knobs, []Knob{
		{ChunkSize, "chunk size", knob.Size(&loop.ChunkSize, 1, 1_000_000_000), "Items between two yields. Smaller chunks let other requests in sooner.", cmp.Or(chunked, bySize)},
		{"loop.chunk_time", "chunk time", knob.Duration(&loop.ChunkTime, 0, hour), "Yield after this much CPU time instead; 0 goes by chunk size.", chunked},
		{"loop.chunks_per_turn", "chunks a turn", knob.Count(&loop.ChunksPerTurn, 0, 10_000), "Most chunks in one turn of the loop, requests taking turns; 0 is one chunk of each.", chunked},
		{"loop.yield", "yield", knob.Choice(&loop.Yield, engine.YieldImmediate, engine.YieldTimeout, engine.YieldMicrotask, engine.YieldNextTick), "How a chunk gives the loop back. microtask and nexttick let no timer or I/O in.", chunked},
		{"loop.concurrency", "chunked at once", knob.Count(&loop.Concurrency, 0, maxQueue), "Chunked requests in progress at once, the rest waiting by priority; 0 is no limit.", chunked},
		{"loop.queue_limit", "chunked limit", knob.Size(&loop.QueueLimit, 1, maxQueue), "Chunked requests waiting or in progress; more are rejected.", chunked},
		{"loop.lag_threshold", "lag threshold", knob.Duration(&loop.LagThreshold, 0, hour), "A stall longer than this is an alert; 0 is no alerts.", ""},
		{"loop.shed_lag", "shed lag", knob.Duration(&loop.ShedLag, 0, hour), "Reject all but critical requests while the last second's mean lag is above this; 0 is never.", ""},

		{PoolSize, "pool size", knob.Count(&pool.Size, 1, MaxWorkers), "Worker threads. More than the cores only helps tasks that wait.", pooled},
		{"pool.min_size", "min pool size", minSizeValue{pool}, "Workers kept alive when idle. The rest start on demand.", pooled},
		{"pool.idle_timeout", "idle timeout", knob.Duration(&pool.IdleTimeout, 0, 24*hour), "How long a worker above the minimum may idle before it ends; at 0 it ends at once.", cmp.Or(pooled, elastic)},
		{"pool.startup", "startup", knob.Duration(&pool.Startup, 0, hour), "CPU time before a new worker is ready, loading its modules included.", threaded},
		{"pool.tasks_per_worker", "tasks a worker", knob.Count(&pool.TasksPerWorker, 1, 1000), "Tasks in flight on one worker. More than 1 overlaps their waits.", cmp.Or(pooled, untimed)},
		{"pool.queue_limit", "queue limit", knob.Size(&pool.QueueLimit, 0, maxQueue), "Requests that may wait for a worker; 0 is no waiting at all.", pooled},
		{"pool.overflow", "overflow", knob.Choice(&pool.Overflow, engine.Reject, engine.EvictLowest, engine.Cached, engine.Approximate, engine.Defer), "What happens to a request that finds the queue full.", pooled},
		{"pool.defer_limit", "", knob.Size(&pool.DeferLimit, 0, maxQueue), "Deferred requests that may wait; more are rejected.", defers},
		{"pool.approximation", "approximation", knob.Weight(&pool.Approximation, 0.01, 1), "The share of a request's CPU time that an approximate answer takes, on the loop.", guesses},
		{"pool.timeout", "timeout", knob.Duration(&pool.Timeout, 0, 24*hour), "Give up this long after arrival, killing the worker if need be; 0 is never.", threaded},
		{"pool.run_timeout", "run timeout", knob.Duration(&pool.RunTimeout, 0, 24*hour), "Kill the worker this long after the work starts; 0 is never.", threaded},
		{"pool.retries", "retries", knob.Count(&pool.Retries, 0, 100), "Further attempts after a crash or an error on a worker.", threaded},
		{"pool.batch", "batch", knob.Size(&pool.Batch, 1, 10_000), "Most waiting tasks in one message to a worker.", pooled},

		{"io.threads", "libuv threads", knob.Count(&s.IO.Threads, 1, 1024), "UV_THREADPOOL_SIZE: threads for crypto, zlib and the file system.", libuv},
		{"io.concurrency", "I/O at once", knob.Size(&s.IO.Concurrency, 0, 100_000), "I/O waits in flight from the loop, like a connection pool; 0 is no limit.", ""},

		{"slo.lag_p99", "SLO lag p99", knob.Duration(&s.SLO.LagP99, 0, 24*hour), "The target for event-loop lag at p99; 0 is none.", ""},
		{"slo.latency_p99", "SLO p99", knob.Duration(&s.SLO.LatencyP99, 0, 24*hour), "The target for latency at p99 over all requests, a miss counting as infinitely slow; 0 is none.", ""},
	}...)
	return append(knobs, costKnobs(&s.Costs)...)
}

func costKnobs(c *engine.Costs) []Knob {
	row := func(key string, p *time.Duration, help string) Knob {
		return Knob{Key: "costs." + key, Value: knob.Duration(p, 0, 10*time.Second), Help: help}
	}
	return []Knob{
		row("yield_immediate", &c.YieldImmediate, "CPU time for setImmediate, or for setting a timer."),
		row("yield_microtask", &c.YieldMicrotask, "CPU time for await or process.nextTick."),
		row("yield_timeout", &c.YieldTimeout, "The delay that setTimeout(0) really asks for."),
		row("request_warm", &c.Request.Warm, "The loop's own cost for a request, when they come back to back."),
		row("request_cold", &c.Request.Cold, "The same after a long gap, with cold caches."),
		row("handoff_warm", &c.HandOff.Warm, "The loop's cost for a message to a worker and its reply, back to back."),
		row("handoff_cold", &c.HandOff.Cold, "The same after a long gap."),
		row("handoff_worker_warm", &c.HandOffWorker.Warm, "The worker's cost for that message and reply, back to back."),
		row("handoff_worker_cold", &c.HandOffWorker.Cold, "The same after a long gap."),
		row("cool_down", &c.CoolDown, "The gap at which a cost is halfway from warm to cold."),
		row("object_send", &c.ObjectSend, "Per MB of plain object, for the sender."),
		row("object_receive", &c.ObjectReceive, "Per MB of plain object, for the receiver."),
		row("buffer_send", &c.BufferSend, "Per MB of Buffer, for the sender."),
		row("buffer_receive", &c.BufferReceive, "Per MB of Buffer, for the receiver."),
		row("transfer", &c.Transfer, "Per MB transferred, for the sender."),
		row("spawn", &c.Spawn, "The loop's cost for new Worker."),
		row("spawn_helper", &c.SpawnHelper, "CPU time on V8's helper threads while a worker starts."),
		row("timer_grain", &c.TimerGrain, "A sleep for a timer lasts a whole number of these."),
		row("timer_slack", &c.TimerSlack, "Virtual clock: how late such a sleep ends."),
		row("time_slice", &c.TimeSlice, "Virtual clock: the longest a running thread keeps the waking loop off its core."),
	}
}

// knobs is the table of a task's keys, without the "task.NAME." before each.
func (t *Task) knobs(traced bool) []Knob {
	var (
		generated = unless(!traced, "the trace supplies the requests")
		drawn     = unless(!traced || !t.Traced.CPU, "the trace gives each request's cpu_ms")
		waits     = unless(!traced || !t.Traced.Wait, "the trace gives each request's wait_ms (wait_is_cpu counts that as CPU time)")
		ranked    = unless(!traced || !t.Traced.Priority, "the trace gives each request's priority")
		lognormal = unless(t.Distribution == workload.Lognormal, `its distribution is not "lognormal"`)
		chunked   = unless(t.Run == engine.Chunked, "the task is not chunked")
		threaded  = unless(t.Run == engine.Pool || t.Run == engine.Spawn, "the task does not run on a worker")
	)
	const gigabyte = 1_000_000_000
	return []Knob{
		{"name", "", knob.Text(&t.Name, 200), "Required, and different for each task.", ""},
		{"share", "share", knob.Real(&t.Share, 0.1, maxWeight), "Its weight in the traffic.", generated},
		{"run", "run", knob.Choice(&t.Run, engine.Inline, engine.Chunked, engine.Pool, engine.Spawn, engine.Threadpool, engine.IO), "Where its work runs: on the loop, whole or in chunks; on the pool, a new thread or libuv's pool; or mostly in I/O.", ""},
		{"cpu", "cpu", knob.Duration(&t.CPU, 0, hour), "Mean CPU time of one request, unless a trace gives it.", drawn},
		{"distribution", "distribution", knob.Choice(&t.Distribution, workload.Fixed, workload.Exponential, workload.Lognormal), "How CPU time varies around its mean.", drawn},
		{"sigma", "sigma", knob.Real(&t.Sigma, 0.1, 3), "The spread of a lognormal: at 1 its p99 is ten times its median.", cmp.Or(drawn, lognormal)},
		{"items", "items", knob.Size(&t.Items, 1, 1_000_000_000), "How many items a chunked request's CPU time is spread over.", chunked},
		{"wait", "wait", knob.Duration(&t.Wait, 0, hour), "I/O time after the CPU time, unless a trace gives it. It holds a worker or a libuv thread, but never the loop.", waits},
		{"wait_is_cpu", "wait is CPU", knob.Flag(&t.WaitIsCPU), "Count its wait, a trace's too, as CPU time: for a recorded route that was waiting for a worker.", ""},
		{"payload", "payload", knob.Bytes(&t.Payload, 4*gigabyte), "Data cloned to the worker.", threaded},
		{"result", "result", knob.Bytes(&t.Result, 4*gigabyte), "Data cloned back, and read on the loop.", threaded},
		{"payload_kind", "payload kind", knob.Choice(&t.PayloadKind, engine.Object, engine.Buffer), "What the payload and result are. An object costs far more to clone than a Buffer.", threaded},
		{"transfer", "transfer", knob.Flag(&t.Transfer), "Move the payload and result instead of cloning them. They must be Buffers for that, whatever payload_kind says.", threaded},
		{"shared", "shared", knob.Flag(&t.Shared), "They are in a SharedArrayBuffer, and cost nothing to pass.", threaded},
		{"priority", "priority", knob.Choice(&t.Priority, FromMix, Priority(engine.Critical), Priority(engine.High), Priority(engine.Normal), Priority(engine.Low)), "Its place in queues; mix draws one from the priority mix.", ranked},
		{"error_rate", "error rate", knob.Weight(&t.ErrorRate, 0.001, 1), "The share of attempts that throw.", ""},
		{"crash_rate", "crash rate", knob.Weight(&t.CrashRate, 0.001, 1), "The share of attempts that kill their worker.", threaded},
		{"slo_p99", "SLO p99", knob.Duration(&t.SLO, 0, 24*hour), "The target for its latency at p99; 0 is none.", ""},
	}
}
