package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const libuvThreads = "io.threads"

// findFullThreads looks for waiting for a worker, for a new thread, and for one of libuv's.
func (q *inquiry) findFullThreads() {
	const leastShare = 0.15 // of some route's latency
	waiting := func(id, what string, part engine.Part, cost time.Duration) *finding {
		tasks := q.waiters(func(t *Task) time.Duration { return t.Parts[part] })
		if len(tasks) == 0 || cost == 0 {
			return nil
		}
		task := q.Tasks[slices.IndexFunc(q.Tasks, func(t *Task) bool { return t.Name == tasks[0] })]
		each := task.Parts[part] / time.Duration(task.Units)
		if ratio(each, task.meanLatency()) < leastShare {
			return nil
		}
		verb, ofLatency := "waits", " of its "+format.Duration(task.meanLatency())
		if each < longWait/2 && part == engine.PartThreadpool {
			verb, ofLatency, each = "sometimes waits", "", task.longWaitForLibuv()
		}
		if each < longWait/2 {
			return nil
		}
		f := q.add(&finding{Advice: about(id, each, longWait/2), cost: cost})
		f.Tasks, f.Cause = tasks, fmt.Sprintf("%s %s %s%s ", subject(tasks), verb, format.Duration(each), ofLatency)
		f.Headline = fmt.Sprintf("%s %s %s for %s", tasks[0], verb, format.Duration(each), what)
		return f
	}
	if f := waiting("pool-saturated", "a worker", engine.PartPool, q.total(engine.PartPool)); f != nil {
		f.Cause += "for one of " + format.Count(q.Workers, "worker") + "."
		if calls := slices.DeleteFunc(q.calls(), func(c *Call) bool { return c.Name != "worker" }); len(calls) > 0 {
			f.nameLongest(calls)
		}
		f.turn = &turn{key: scenario.PoolSize, up: true, from: q.Workers, cure: raising("the pool's maxThreads", q.Workers)}
		f.turn.otherwise = "More workers would only share the same " + format.Count(q.Machine.Cores, "core") + ". Make their work cheaper, or add cores."
		f.Cure = f.turn.cure(0)
	}
	if f := waiting("threadpool-saturated", "a libuv thread", engine.PartThreadpool, q.unexplained(engine.QueueThreadpool)); f != nil {
		f.Cause += fmt.Sprintf("for one of libuv's %d threads.", q.Threads)
		besides, raise := q.nameThreadHolder(f), raising("UV_THREADPOOL_SIZE", q.Threads)
		f.turn = &turn{key: libuvThreads, up: true, from: q.Threads, cure: func(to int) string { return raise(to) + besides }}
		f.turn.otherwise = "More threads would only share the same " + format.Count(q.Machine.Cores, "core") + ". Let fewer of those calls run at once, make them cheaper, or add cores."
		f.Cure = f.turn.cure(0)
	}
	if f := waiting("spawn-per-request", "a new thread", engine.PartHandOff, q.total(engine.PartHandOff)); f != nil {
		f.Cause += "for a new thread to start."
		f.Cure = "Keep the threads in a pool, such as Piscina."
	}
}

// longWaitForLibuv is the mean wait of the calls that find every thread taken, if that is long and
// common enough to set the task's p99. Otherwise it is 0.
func (t *Task) longWaitForLibuv() time.Duration {
	delayed := 0
	for _, c := range t.Calls {
		if c.Class == Libuv {
			delayed += c.Delayed
		}
	}
	wait := t.Parts[engine.PartThreadpool] / time.Duration(max(delayed, 1))
	if delayed < fewestCalls || ratio(delayed, t.Units) < oftenFull || wait < longWait {
		return 0
	}
	return wait
}

// nameThreadHolder adds to a finding the call that keeps libuv's threads taken. It returns any cure for that, beside more threads.
func (q *inquiry) nameThreadHolder(f *finding) (cure string) {
	holder := q.longestThreadHolder()
	if holder.Call == "" {
		return ""
	}
	f.Call, f.Function = holder.Call, holder.Site
	calls := slices.DeleteFunc(q.calls(), func(c *Call) bool {
		isElsewhere := c.File != "" && holder.Site.File != "" && c.site() != holder.Site
		return c.Name != holder.Call || isElsewhere
	})
	if len(calls) > 0 && !q.isBehindBackground(engine.QueueThreadpool) {
		f.nameLongest(calls)
		return ""
	}
	f.Cause += fmt.Sprintf(" %s%s has them longest. No request was seen to wait for that call, so it may be a timer's job, or come after an answer.", holder.Call, in(f.Function))
	if f.File == "" {
		f.Cause += " Its line is not known."
	}
	return " Or have that work make fewer calls at once than there are threads."
}

// nameLongest adds to a finding the one of some calls that has its threads for the longest.
func (f *finding) nameLongest(calls []*Call) {
	f.nameHoldingCall(slices.MaxFunc(calls, func(a, b *Call) int { return cmp.Compare(a.waited(), b.waited()) }))
}

// longestThreadHolder goes by the calls' names first, since only some of those of no request have a site.
func (q *inquiry) longestThreadHolder() (holder CallAhead) {
	names := map[string]time.Duration{}
	for h, delay := range q.ThreadHolders {
		names[h.Call] += delay
	}
	holder.Call, _ = largest(names, cmp.Compare)
	holder.Site = longestSiteOf(holder.Call, q.ThreadHolders)
	return holder
}

// raising is the cure of a larger number.
func raising(what string, from int) func(to int) string {
	return func(to int) string {
		if to == 0 {
			return "Raise " + what + ", if there are cores to spare."
		}
		return fmt.Sprintf("Raise %s from %d to %d.", what, from, to)
	}
}

func (q *inquiry) findShortageOfCores() {
	const leastShare, leastWait = 0.3, 5 * time.Millisecond
	waited := q.total(engine.PartCores)
	share := ratio(waited, q.latency())
	if share < leastShare || waited < leastWait*time.Duration(q.Requests()) {
		return
	}
	f := q.add(&finding{Advice: aboutShare("threads-over-cores", share, leastShare), cost: waited})
	f.Tasks = q.waiters(func(t *Task) time.Duration { return t.Parts[engine.PartCores] })
	f.Cause = fmt.Sprintf("Requests spend %s of their time while the loop waits for one of %s.", format.Percent(share), format.Count(q.Machine.Cores, "core"))
	f.Headline = "The loop waits for a core"
	f.Cure = "Other threads or programs are using them. Run fewer of those, or add cores."
	if q.Throttled {
		f.ID, f.Headline = "cpu-quota", "The CPU quota freezes the process"
		f.Cause = fmt.Sprintf("Requests spend %s of their time frozen by the CPU quota of %g cores.", format.Percent(share), q.Machine.Quota)
		f.Cure = "Raise the container's CPU limit, or add replicas."
	}
}
