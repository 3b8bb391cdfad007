package scenario

import (
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/knob"
	"github.com/tuneloop/tuneloop/workload"
)

// The table methods list the keys of a table in double brackets: its name, which is
// part of the other keys and so no knob of the scenario, and then its knobs.

func (s *Scenario) resourceTable(r *engine.Resource) []Knob {
	return named(&r.Name, "Required, and different for each resource.", s.resourceKnobs(r))
}

func (s *Scenario) taskTable(t *Task) []Knob {
	return named(&t.Name, "Required, and different for each task.", s.taskKnobs(t))
}

func (s *Scenario) stageTable(stage *Stage) []Knob {
	return named(&stage.Name, "What keys and traces call it, besides its number from 1.", s.stageKnobs(stage))
}

func named(name *string, help string, knobs []Knob) []Knob {
	return append([]Knob{row("name", "", nameValue(name), help)}, knobs...)
}

// MaxName is the most characters in the name of a task, a stage or a resource.
const MaxName = 200

func nameValue(name *string) knob.Value { return knob.Text(name, MaxName) }

// taskKnobs is the table of a task's keys, without the "task.NAME." before each.
func (s *Scenario) taskKnobs(t *Task) []Knob {
	var (
		generated = unless(s.Load.Trace == "", "the trace supplies the requests")
		shared    = unless(t.Every == 0, "it arrives on its period")
		ranked    = unless(s.Load.Trace == "" || !t.Traced.Priority, "the trace gives each request's priority")
	)
	work := t.scaleAndMoveKnobs()
	if len(t.Stages) == 0 {
		work = s.workKnobs(&t.Stage, "task")
	}
	return slices.Concat(group(GroupTraffic,
		row("share", "share", knob.Real(&t.Share, 0.1, maxWeight), "Its weight in the traffic.").needs(shared, generated),
		row("every", "every", knob.Duration(&t.Every, 0, MaxRun), "It arrives on this period from the start, beside any trace, and not by share; 0 is by share. A trace's rows of a background task replace it."),
	), work, group(GroupPriority,
		row("priority", "priority", knob.Choice(&t.Priority, FromMix, Priority(engine.Critical), Priority(engine.High), Priority(engine.Normal), Priority(engine.Low)), "Its place in queues; mix draws one from the priority mix.").needs(ranked).
			cures(Rewriting, "high critical", raise(WaitsForWorker, "priority-starved"), raise(WaitsForChunkSlot, "priority-starved"), raise(WaitsForIOSlot, "priority-starved")),
	), group(GroupTask,
		row("concurrency", "at once", knob.Size(&t.Concurrency, 0, maxQueue), "The most of its requests in flight; more are rejected; 0 is no limit.").acting(ByAdmit).shedding().
			cures(Refusing, "1 2 5 10 20 50 100 0", lower(WaitsForLoop, "cap-task"), lower(WaitsForWorker, "cap-task"), lower(WaitsForLibuv, "cap-task"), lower(WaitsForIOSlot, "cap-task"), lower(WaitsForResource, "cap-task"), raise(OverCap, "cap-too-low")),
		row("connection", "connection", knob.Choice(&t.Connection, KeptConnection, NewConnection), "Whether each request opens a connection. The loop accepts one in a turn, and reads it in the next.").
			cures(Rewriting, "kept", raise(WaitsForLoop, "new-connections")),
		row("background", "", knob.Flag(&t.Background), "No client waits for it, as for a timer's work, so the overall requests and latency leave it out.").notOnScreen(),
		row("staggered", "", knob.Flag(&t.Staggered), "The processes of a cluster take turns at this background work, and do not all run it at once. Each keeps its period.").notOnScreen(),
		row("slo_p99", "SLO p99", knob.Duration(&t.SLO, 0, 24*hour), "The target for its latency at p99; 0 is none."),
	))
}

// stageKnobs is the table of a stage's keys, without the "task.NAME.stage.ID." before each.
func (s *Scenario) stageKnobs(stage *Stage) []Knob {
	counted := unless(s.Load.Trace == "" || !stage.Traced.Calls, "the trace gives each request's calls")
	return append(s.workKnobs(stage, "stage"), group(GroupTask,
		row("use", "use", useValue{&stage.Use, s.ResourceNames()}, "Each call needs a slot of this resource, until the loop has read its reply."),
		row("keep", "keep", knob.Flag(&stage.Keep), "Hold the slot until the request ends, and use it for later stages too: a transaction.").
			cures(Rewriting, "false", raise(WaitsForResource, "long-transaction")).noting("That gives the connection back between queries, so they are no longer one transaction."),
		row("repeat", "repeat", knob.Count(&stage.Repeat, 1, MaxCalls), "How many times it runs, one after another: an N+1 query.").needs(counted).
			cures(Rewriting, "1", lower(AwaitsIO, "n-plus-one"), lower(WaitsForLoop, "n-plus-one"), lower(WaitsForResource, "n-plus-one")).noting(fewerCalls),
		row("parallel", "parallel", knob.Count(&stage.Parallel, 1, MaxParallel), "How many calls start at once each time. The request goes on when all are done, as after Promise.all.").needs(counted).
			cures(Rewriting, "1 2 5 10", lower(WaitsForResource, "fan-out"), lower(WaitsForIOSlot, "fan-out")).noting(fewerCalls),
	)...)
}

// workKnobs are the keys of a stage that a task without stages has too. noun says which.
func (s *Scenario) workKnobs(w *Stage, noun string) []Knob {
	var (
		traced    = s.Load.Trace != ""
		called    = unless(!traced || !w.Traced.Calls, "the trace gives each request's calls (cpu_scale and wait_is_cpu change those)")
		drawn     = unless(!traced || !w.Traced.CPU, "the trace gives each request's cpu_ms (cpu_scale changes that)")
		waits     = unless(!traced || !w.Traced.Wait, "the trace gives each request's wait_ms (wait_is_cpu counts that as CPU time)")
		lognormal = unless(w.Distribution == workload.Lognormal, `its distribution is not "lognormal"`)
		chunked   = unless(w.Run == engine.Chunked, "the "+noun+" is not chunked")
		threaded  = unless(w.Run == engine.Pool || w.Run == engine.Spawn, "the "+noun+" does not run on a worker")
		clone     = either(w.Payload >= w.Result, "clone-payload", "clone-result")
	)
	const gigabyte = 1_000_000_000
	return append(group(GroupTask,
		row("run", "run", knob.Choice(&w.Run, engine.Inline, engine.Chunked, engine.Pool, engine.Spawn, engine.Threadpool, engine.IO), "Where its work runs: on the loop, whole or in chunks; on the pool, a new thread or libuv's pool; or mostly in I/O.").ranked(rankRun).
			byHand(w.Run == engine.Spawn, "start a Worker for each request").
			cures(Moving, "", raise(WaitsForLoop, "blocking-task"), raise(HandsOff, either(w.Run == engine.Spawn, "spawn-per-request", "tiny-tasks")), raise(WaitsForWorker, "tiny-tasks")),
		row("cpu", "cpu", knob.Duration(&w.CPU, 0, hour), "Mean CPU time of one call, unless a trace gives it.").needs(called, drawn),
		row("distribution", "distribution", knob.Choice(&w.Distribution, workload.Fixed, workload.Exponential, workload.Lognormal), "How CPU time varies around its mean.").needs(called, drawn),
		row("sigma", "sigma", knob.Real(&w.Sigma, 0.1, 3), "The spread of a lognormal: at 1 its p99 is ten times its median.").needs(called, drawn, lognormal),
		row("items", "items", knob.Size(&w.Items, 1, 1_000_000_000), "How many items a chunked call's CPU time is spread over.").needs(chunked).alsoForTune(),
		row("wait", "wait", knob.Duration(&w.Wait, 0, hour), "I/O time after the CPU time, unless a trace gives it. It holds a worker or a libuv thread, but never the loop.").needs(called, waits),
		row("wait_is_cpu", "wait is CPU", knob.Flag(&w.WaitIsCPU), "Count its wait, a trace's too, as CPU time: for a recorded route that was waiting for a worker."),
		row("payload", "payload", knob.Bytes(&w.Payload, 4*gigabyte), "Data cloned to the worker.").needs(threaded),
		row("result", "result", knob.Bytes(&w.Result, 4*gigabyte), "Data cloned back, and read on the loop.").needs(threaded),
		row("payload_kind", "payload kind", knob.Choice(&w.PayloadKind, payloadKinds...), "What the payload is. An object costs far more to clone than a Buffer or a string.").needs(threaded),
		row("result_kind", "result kind", resultKindValue{&w.ResultKind}, "What the result is, if not the same.").needs(threaded),
		row("transfer", "transfer", knob.Flag(&w.Transfer), "Move the payload and result instead of cloning them. They must be Buffers for that, whatever payload_kind says.").needs(threaded).
			byHand(w.Transfer, "pass a transferList, and return with Piscina.move").
			cures(Rewriting, "true", raise(WaitsForLoop, clone), raise(HandsOff, clone)).onlyIf(w.Payload+w.Result > 0).noting("That takes the data in a Buffer. If it is one string, set payload_kind to say so."),
		row("shared", "shared", knob.Flag(&w.Shared), "They are in a SharedArrayBuffer, and cost nothing to pass.").needs(threaded).
			byHand(w.Shared, "keep its data in a SharedArrayBuffer").
			cures(Rewriting, "true", raise(WaitsForLoop, clone), raise(HandsOff, clone)).onlyIf(w.Transfer).noting("That takes a SharedArrayBuffer."),
		row("error_rate", "error rate", knob.Weight(&w.ErrorRate, 0.001, 1), "The share of attempts that throw."),
		row("crash_rate", "crash rate", knob.Weight(&w.CrashRate, 0.001, 1), "The share of attempts that kill their worker.").needs(threaded),
	), w.scaleAndMoveKnobs()...)
}

// scaleAndMoveKnobs are the keys of a stage that a task with stages has too, for all of them.
func (w *Stage) scaleAndMoveKnobs() []Knob {
	return group(GroupTask,
		row("cpu_scale", "cpu scale", knob.Real(&w.CPUScale, 0.01, 1000), "Multiplies its CPU time, a trace's too: 0.5 is twice as fast.").
			byHand(w.CPUScale != 1, "make its CPU time this multiple of what it was"),
		row("movable", "", placesValue{&w.Movable}, "Where tune and advice may move it. What may be chunked may be inline too.").notOnScreen(),
	)
}
