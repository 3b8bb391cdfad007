package scenario

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/knob"
	"github.com/tuneloop/tuneloop/workload"
)

// The keys that other packages treat specially.
const (
	PoolSize    = "pool.size"
	ChunkSize   = "loop.chunk_size"
	PriorityMix = "priority.mix"
	ShedLag     = "loop.shed_lag"
	Processes   = "cluster.processes"
	Backoff     = "client.backoff"
	Machines    = "cluster.machines"
)

const (
	hour     = time.Hour
	maxQueue = 1_000_000
	maxRate  = 10_000_000
)

// serviceKnobs is the table of every key outside the tables in double brackets, in the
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
		untimed   = unless(!pool.HasTimeout(), "Piscina runs a task that can time out alone")
		libuv     = unless(s.Uses(engine.Threadpool), "no task runs on libuv's pool")
	)
	return slices.Concat(group(GroupGeneral,
		row("name", "", knob.Text(&s.Name, 200), "What the dashboard and reports call the scenario; by default its file's name.").notOnScreen(),
		row("about", "", knob.Text(&s.About, 500), "A sentence on what to watch, shown when the dashboard opens.").notOnScreen(),
		row("caveat", "", knob.Text(&s.Caveat, 1000), "Why its figures should not be trusted, which every report repeats. watch and import write one if the model is far from what they saw.").notOnScreen(),
		row("uncertainty", "", knob.Real(&s.Uncertainty, 0.01, 0.9), "The share by which its CPU times may be off. run then gives a range for each p99. watch writes one from how far they varied.").notOnScreen(),
		row("seed", "", knob.Count(&s.Seed, 0, 1<<53-1), "The same seed gives the same requests."),
	), group(GroupMachine,
		row("machine.cores", "cores", knob.Count(&s.Machine.Cores, 0, 1024), "Cores that the virtual clock models; 0 is this machine's."),
		row("machine.cpu_quota", "CPU quota", knob.Real(&s.Machine.Quota, 0.1, 1024), "A container's limit in cores, enforced every 100 ms on the virtual clock; 0 is none.").
			cures(Relaxing, "0.5 1 2 4 8 16 0", raise(WaitsForCore, "cpu-quota")).onlyIf(s.Machine.Quota > 0),
	), group(GroupTraffic,
		row("load.rate", "request rate", knob.Real(&load.Rate, 1, maxRate), "Requests a second, sent whether or not earlier ones are done.").needs(generated, open).ranked(rankRate),
		row("load.scale", "traffic scale", knob.Between(&load.Scale, 0.0001, 1000), "Multiplies the rate and the clients, and plays a trace that much faster. A task on a period keeps it."),
		row("load.arrivals", "arrivals", knob.Choice(&load.Arrivals, workload.Poisson, workload.Steady, workload.Burst, workload.Closed), "How requests are spread over time: at random, evenly, in bursts, or from clients that wait for answers.").needs(generated),
		row("load.burst_size", "burst size", knob.Size(&load.BurstSize, 1, 100_000), "Requests that arrive together in one burst.").needs(generated, bursts),
		row("load.clients", "clients", knob.Size(&load.Clients, 1, 100_000), "Closed-loop clients, like autocannon -c.").needs(generated, closed),
		row("load.duration", "", knob.Duration(&load.Duration, time.Millisecond, MaxRun), "When arrivals stop in a run without the dashboard.").needs(unless(load.Trace == "", "a trace runs to its end")).notOnScreen(),
		row("load.drain", "", knob.Duration(&load.Drain, 0, MaxRun), "The longest wait after that; what is left is unfinished.").notOnScreen().
			cures(Relaxing, "1m 10m 1h", raise(Unfinished, "drain-too-short")).noting("Requests that are open when it ends count as missed."),
		row("load.trace", "", knob.Text(&load.Trace, 4096), "A CSV file of requests to replay, relative to the scenario file."),
	), group(GroupPriority,
		row("priority.aging", "aging", knob.Duration(&s.Aging, 0, hour), "A waiting request rises one priority each time it has waited this long; 0 is never.").acting(ByQueues).
			cures(Tuning, "10ms 50ms 200ms 1s 0s", lower(WaitsForWorker, "priority-starved"), lower(WaitsForChunkSlot, "priority-starved"), lower(WaitsForIOSlot, "priority-starved")).onlyIf(s.UsesPriorities()),
		row(PriorityMix, "priority mix", mixValue{&s.Mix}, "Weights of critical/high/normal/low among tasks with no priority of their own.").acting(ByQueues).ranked(rankMix),
	), s.weightKnobs(), group(GroupLoop,
		row(ChunkSize, "chunk size", knob.Size(&loop.ChunkSize, 1, 1_000_000_000), "Items between two yields. Smaller chunks let other requests in sooner.").acting(ByChunks).needs(chunked, bySize).ranked(rankChunkSize).
			cures(Tuning, s.chunkSizes(), lower(WaitsForLoop, "chunks-too-large"), raise(Computes, "chunks-too-small"), raise(HandsOff, "chunks-too-small")),
		row("loop.chunk_time", "chunk time", knob.Duration(&loop.ChunkTime, 0, hour), "Yield after this much CPU time instead; 0 goes by chunk size.").acting(ByChunks).needs(chunked).
			cures(Tuning, "200us 500us 1ms 2ms 5ms 10ms 20ms 50ms 0s", lower(WaitsForLoop, "chunks-too-large"), raise(Computes, "chunks-too-small"), raise(HandsOff, "chunks-too-small")),
		row("loop.chunks_per_turn", "chunks a turn", knob.Count(&loop.ChunksPerTurn, 0, 10_000), "Most chunks in one turn of the loop, requests taking turns; 0 is one chunk of each.").acting(ByChunks).needs(chunked).
			cures(Tuning, "1 2 4 0", lower(WaitsForLoop, "chunks-share-turn")),
		row("loop.yield", "yield", knob.Choice(&loop.Yield, engine.YieldImmediate, engine.YieldTimeout, engine.YieldMicrotask, engine.YieldNextTick), "How a chunk gives the loop back. microtask and nexttick let no timer or I/O in.").acting(ByChunks).needs(chunked).
			cures(Tuning, "immediate", raise(WaitsForLoop, "yield-starves"), raise(HandsOff, "chunks-too-small")).noting("That is setImmediate."),
		row("loop.concurrency", "chunked at once", knob.Count(&loop.Concurrency, 0, maxQueue), "Chunked requests in progress at once, the rest waiting by priority; 0 is no limit.").acting(ByChunks).needs(chunked).
			cures(Tuning, "1 2 4 8 0", lower(WaitsForLoop, "chunks-share-turn"), raise(WaitsForChunkSlot, "chunk-slots-full")),
		row("loop.queue_limit", "chunked limit", knob.Size(&loop.QueueLimit, 1, maxQueue), "Chunked requests waiting or in progress; more are rejected.").acting(ByChunks).needs(chunked).shedding().
			cures(Tuning, queueLimits, raise(ChunkQueueFull, "queue-too-short")),
		row("loop.lag_threshold", "lag threshold", knob.Duration(&loop.LagThreshold, 0, hour), "A stall longer than this is an alert; 0 is no alerts."),
		row(ShedLag, "shed lag", knob.Duration(&loop.ShedLag, 0, hour), "Reject all but critical requests while the last second's mean lag is above this; 0 is never.").acting(ByAdmit).shedding().
			cures(Refusing, "10ms 20ms 50ms 100ms 200ms 500ms 1s 0s", lower(WaitsForLoop, "shed-load"), lower(Retried, "retry-storm"), raise(Shed, "shedding-too-eager")),
	), group(GroupPool,
		row(PoolSize, "pool size", knob.Count(&pool.Size, 1, MaxWorkers), "Worker threads. More than the cores only helps tasks that wait.").acting(ByWorkers).needs(pooled).ranked(rankPoolSize).
			cures(Tuning, fewToMany, raise(WaitsForWorker, "pool-saturated"), lower(WaitsForCore, either(s.Machine.Quota > 0, "threads-over-quota", "threads-over-cores"))),
		row("pool.min_size", "min pool size", minSizeValue{pool}, "Workers kept alive when idle. The rest start on demand.").needs(pooled).
			cures(Tuning, "size", raise(HandsOff, "workers-restarting")).noting("That keeps idle workers alive."),
		row("pool.idle_timeout", "idle timeout", knob.Duration(&pool.IdleTimeout, 0, 24*hour), "How long a worker above the minimum may idle before it ends; at 0 it ends at once.").needs(pooled, elastic).
			cures(Tuning, "1s 10s 1m 10m", raise(HandsOff, "workers-restarting")),
		row("pool.startup", "startup", knob.Duration(&pool.Startup, 0, hour), "CPU time before a new worker is ready, loading its modules included.").needs(threaded),
		row("pool.tasks_per_worker", "tasks a worker", knob.Count(&pool.TasksPerWorker, 1, 1000), "Tasks in flight on one worker. More than 1 overlaps their waits.").needs(pooled, untimed).
			byHand(pool.TasksPerWorker > pool.InFlight(), "Piscina gives a task with a timeout a whole worker").
			cures(Tuning, "1 2 4 8 16 32 64 128", raise(WaitsForWorker, "io-holds-workers")).onlyIf(s.workersWait()),
		row("pool.queue_limit", "queue limit", knob.Size(&pool.QueueLimit, 0, maxQueue), "Requests that may wait for a worker; 0 is no waiting at all.").acting(ByWorkers).needs(pooled).ranked(rankQueueLimit).
			cures(Tuning, queueLimits, raise(PoolQueueFull, "queue-too-short"), lower(PoolTimeout, "queue-too-long")),
		row("pool.overflow", "overflow", knob.Choice(&pool.Overflow, engine.Reject, engine.EvictLowest, engine.Cached, engine.Approximate, engine.Defer), "What happens to a request that finds the queue full.").needs(pooled).
			byHand(pool.Overflow != engine.Reject, "here a full queue rejects the new task"),
		row("pool.defer_limit", "", knob.Size(&pool.DeferLimit, 0, maxQueue), "Deferred requests that may wait; more are rejected.").needs(defers).
			byHand(defers == "", "put aside at most this many tasks"),
		row("pool.approximation", "approximation", knob.Weight(&pool.Approximation, 0.01, 1), "The share of a request's CPU time that an approximate answer takes, on the loop.").needs(guesses).
			byHand(guesses == "", "spend this share of the CPU time on a rough answer"),
		row("pool.timeout", "timeout", knob.Duration(&pool.Timeout, 0, 24*hour), "Give up this long after arrival, or after a later stage begins, killing the worker if need be; 0 is never.").needs(threaded).
			cures(Relaxing, "0s", raise(PoolTimeout, "timeout")).noting("It counts time in the queue, which pool.run_timeout does not."),
		row("pool.run_timeout", "run timeout", knob.Duration(&pool.RunTimeout, 0, 24*hour), "Kill the worker this long after the work starts; 0 is never.").needs(threaded).
			cures(Relaxing, "0s", raise(RunTimeout, "workers-restarting")).noting("Each timeout kills a worker."),
		row("pool.retries", "retries", knob.Count(&pool.Retries, 0, 100), "Further attempts after a crash or an error on a worker.").needs(threaded).
			cures(Rewriting, "1 2 3 5", raise(Fails, "crashes")).noting("Retries only hide the cause, so fix that too."),
		row("pool.batch", "batch", knob.Size(&pool.Batch, 1, 10_000), "Most waiting tasks in one message to a worker.").needs(pooled).
			byHand(pool.Batch > 1, "send up to this many waiting tasks as one").
			cures(Tuning, "1 2 5 10 20 50 100", raise(WaitsForWorker, "tiny-tasks"), raise(HandsOff, "tiny-tasks")).onlyIf(s.handOffsCount()),
	), group(GroupIO,
		row("io.threads", "libuv threads", knob.Count(&s.IO.Threads, 1, 1024), "UV_THREADPOOL_SIZE: threads for crypto, zlib and the file system.").needs(libuv).
			cures(Tuning, fewToMany+manyToMost, raise(WaitsForLibuv, "threadpool-saturated"), lower(WaitsForCore, either(s.Machine.Quota > 0, "threads-over-quota", "threads-over-cores"))).noting("That is UV_THREADPOOL_SIZE."),
		row("io.concurrency", "I/O at once", knob.Size(&s.IO.Concurrency, 0, 100_000), "I/O waits in flight from the loop, like a connection pool; 0 is no limit.").
			byHand(s.IO.Concurrency > 0, "limit your connection pool to this").
			cures(Tuning, fewToMany+manyToMost+" 2000 5000 10000 0", raise(WaitsForIOSlot, "connections-exhausted")).countingConnections(),
	), group(GroupGC, slices.Concat(
		collectionKnobs("minor", "scavenges", "--max-semi-space-size", &s.GC.Minor), collectionKnobs("major", "full collections", "--max-old-space-size", &s.GC.Major))...,
	), s.clusterKnobs(), group(GroupSLO,
		row("slo.lag_p99", "SLO lag p99", knob.Duration(&s.SLO.LagP99, 0, 24*hour), "The target for event-loop lag at p99; 0 is none."),
		row("slo.latency_p99", "SLO p99", knob.Duration(&s.SLO.LatencyP99, 0, 24*hour), "The target for latency at p99 over all requests, a miss counting as infinitely slow; 0 is none."),
	), group(GroupGeneral, costKnobs(&s.Costs)...))
}

func (s *Scenario) weightKnobs() (rows []Knob) {
	for p := range engine.Priority(engine.Priorities) {
		name := p.String()
		rows = append(rows, row(PriorityMix+"."+name, name+" weight", knob.Real(&s.Mix[p], 1, maxWeight), "The weight of "+name+" in the priority mix.").acting(ByQueues).ranked(rankWeight))
	}
	return group(GroupPriority, rows...)
}

func collectionKnobs(kind, what, flag string, c *engine.Collection) []Knob {
	every, pause := "gc."+kind+"_every", "gc."+kind+"_pause"
	return []Knob{
		row(every, kind+" GC every", knob.Duration(&c.Every, 0, 24*hour), "The loop's CPU time between two "+what+"; 0 is none.").needs(unless(c.Pause > 0 || c.Every == 0, pause+" is 0")).
			cures(Relaxing, "1s 2s 5s 10s 30s 1m 10m", raise(Collects, "gc-"+kind)).onlyIf(c.Every > 0).noting("A larger " + flag + " makes " + what + " rarer."),
		row(pause, kind+" GC pause", knob.Duration(&c.Pause, 0, hour), "How long each of those stops the loop, in the middle of any chunk.").needs(unless(c.Every > 0, every+" is 0")),
	}
}

// resourceKnobs is the table of a resource's keys, without the "resource.NAME." before each.
func (s *Scenario) resourceKnobs(r *engine.Resource) []Knob {
	used := "no stage uses it"
	for work := range s.Work() {
		if work.Use == r.Name {
			used = ""
		}
	}
	return group(GroupIO,
		row("size", "size", knob.Count(&r.Size, 1, 10_000), "Its slots: the most connections that the pool opens.").acting(ByPool).needs(used).ranked(rankResourceSize).
			cures(Tuning, fewToMany+manyToMost+" 2000 5000 10000", raise(WaitsForResource, "connections-exhausted")).countingConnections(),
		row("timeout", "timeout", knob.Duration(&r.Timeout, 0, 24*hour), "The longest wait for a slot, after which the request times out; 0 is none.").needs(used).
			cures(Relaxing, "0s", raise(SlotTimeout, "timeout")),
		row("capacity", "capacity", knob.Count(&r.Capacity, 0, 10_000), "How many calls the server behind it runs at full speed, from all processes. More share that; 0 is any number.").needs(used).notOnScreen(),
		row("seen", "", knob.Count(&r.Seen, 0, 10_000_000), "The most calls that the real server was seen to have at once. A report says when it assumes more; 0 is not known.").notOnScreen(),
	)
}

func costKnobs(c *engine.Costs) []Knob {
	cost := func(key string, p *time.Duration, help string) Knob {
		return row("costs."+key, "", knob.Duration(p, 0, 10*time.Second), help)
	}
	return []Knob{
		cost("yield_immediate", &c.YieldImmediate, "CPU time for setImmediate, or for setting a timer."),
		cost("yield_microtask", &c.YieldMicrotask, "CPU time for await or process.nextTick."),
		cost("yield_timeout", &c.YieldTimeout, "The delay that setTimeout(0) really asks for."),
		cost("request_warm", &c.Request.Warm, "The loop's own cost for a request, when they come back to back."),
		cost("request_cold", &c.Request.Cold, "The same after a long gap, with cold caches."),
		cost("accept_warm", &c.Accept.Warm, "The loop's cost for accepting a new connection and closing it, back to back."),
		cost("accept_cold", &c.Accept.Cold, "The same after a long gap."),
		cost("query_warm", &c.Query.Warm, "The loop's cost for sending a call through a resource, and again for reading its reply, back to back."),
		cost("query_cold", &c.Query.Cold, "The same after a long gap."),
		cost("handoff_warm", &c.HandOff.Warm, "The loop's cost for a message to a worker and its reply, back to back."),
		cost("handoff_cold", &c.HandOff.Cold, "The same after a long gap."),
		cost("handoff_worker_warm", &c.HandOffWorker.Warm, "The worker's cost for that message and reply, back to back."),
		cost("handoff_worker_cold", &c.HandOffWorker.Cold, "The same after a long gap."),
		cost("cool_down", &c.CoolDown, "The gap at which a cost is halfway from warm to cold."),
		cost("object_send", &c.ObjectSend, "Per MB of plain object, for the sender."),
		cost("object_receive", &c.ObjectReceive, "Per MB of plain object, for the receiver."),
		cost("buffer_send", &c.BufferSend, "Per MB of Buffer, for the sender."),
		cost("buffer_receive", &c.BufferReceive, "Per MB of Buffer, for the receiver."),
		cost("string_send", &c.StringSend, "Per MB of string, for the sender."),
		cost("string_receive", &c.StringReceive, "Per MB of string, for the receiver."),
		cost("transfer", &c.Transfer, "Per MB transferred, for the sender."),
		cost("spawn", &c.Spawn, "The loop's cost for new Worker."),
		cost("spawn_helper", &c.SpawnHelper, "CPU time on V8's helper threads while a worker starts."),
		cost("timer_grain", &c.TimerGrain, "A sleep for a timer lasts a whole number of these."),
		cost("timer_slack", &c.TimerSlack, "Virtual clock: how late such a sleep ends."),
		cost("time_slice", &c.TimeSlice, "Virtual clock: the longest a thread keeps a core that another waits for."),
	}
}
