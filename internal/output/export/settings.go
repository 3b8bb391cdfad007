package export

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// constants declares what the parts read; js/settings.d.mts has their types.
func (m module) constants() string {
	var b, setters strings.Builder
	declare := func(needed bool, name string, value any, meaning string) {
		if needed {
			fmt.Fprintf(&b, "const %s = %v; // %s\n", name, value, meaning)
		}
	}
	// A live module has every knob, as a variable.
	declareKnob := func(needed bool, name string, value any, meaning string) {
		declare(needed && !m.live, name, value, meaning)
		if m.live {
			fmt.Fprintf(&b, "let %s = %v; // %s\n", name, value, meaning)
			fmt.Fprintf(&setters, "  %s: (value) => (%[1]s = value),\n", name)
		}
	}
	loop, pool := m.Loop, m.Pool
	b.WriteString("export ")
	declareKnob(true, "chunkSize", loop.ChunkSize, "items between two yields")
	declareKnob(true, "chunkTimeMs", millis(loop.ChunkTime), "above 0, forEachChunked goes by this instead")
	declareKnob(false, "yieldBy", quote(loop.Yield.String()), "how a chunk gives the loop back")
	declareKnob(loop.ChunksPerTurn > 0, "chunksPerTurn", countOrNoLimit(loop.ChunksPerTurn), "in one turn of the event loop")
	declare(m.gated(), "chunkedConcurrency", countOrNoLimit(loop.Concurrency), "forEachChunked calls in progress")
	declareKnob(true, "chunkedLimit", loop.QueueLimit, "forEachChunked calls that have yet to finish")
	declareKnob(m.queues(), "agingMs", millisOrNever(m.Aging), "the wait that raises a priority by one")
	declare(m.guards(), "tasksInFlight", pool.Size*m.Pool.InFlight(), "handed to the pool at once")
	declare(m.guards(), "queueLimit", pool.QueueLimit, "tasks that may wait for the pool")
	declare(m.guards(), "timeoutMs", millisOrNever(pool.Timeout), "from a task's arrival")
	declare(m.guards(), "runTimeoutMs", millisOrNever(pool.RunTimeout), "from when a worker begins it")
	declare(m.guards(), "retries", pool.Retries, "after a crash or an error")
	declareKnob(m.sheds(), "shedLagMs", millisOrNever(loop.ShedLag), "admit sheds while the last second's mean lag is above this")
	declare(m.sheds(), "lagIntervalMs", millis(engine.LagInterval), "between two samples of lag")
	declare(m.sheds(), "taskLevels", m.taskLevels(), "0 is critical, and never shed")
	if m.live {
		fmt.Fprintf(&b, "\n/** @type {Record<string, (value: any) => void>} */\nconst setters = {\n%s};\n", &setters)
	}
	return b.String() + m.taskPriorities() + m.taskCaps() + m.resourceOptions()
}

func (m module) taskLevels() string {
	var entries []string
	for _, t := range m.Tasks {
		if t.Priority != scenario.FromMix {
			entries = append(entries, fmt.Sprintf("[%s, %d]", quote(t.Name), t.Priority))
		}
	}
	return "/** @type {ReadonlyMap<string, number>} */ (new Map([" + strings.Join(entries, ", ") + "]))"
}

func (m module) taskCaps() string {
	if !m.admits() {
		return ""
	}
	var entries strings.Builder
	for _, t := range m.Tasks {
		if t.Concurrency > 0 {
			fmt.Fprintf(&entries, "  [%s, %d],\n", quote(t.Name), t.Concurrency)
		}
	}
	return "\n/** @type {ReadonlyMap<string, number>} the most requests of a task in flight */\nconst taskCaps = new Map([\n" + entries.String() + "]);\n"
}

// taskPriorities is a Map because a task may be named __proto__.
func (m module) taskPriorities() string {
	var entries strings.Builder
	for _, t := range m.Tasks {
		if isRanked(t) {
			fmt.Fprintf(&entries, "  [%s, '%v'],\n", quote(t.Name), t.Priority)
		}
	}
	if !m.live && (entries.Len() == 0 || !m.prioritized()) {
		return ""
	}
	return "\n/** @type {ReadonlyMap<string, Priority>} */\nexport const taskPriorities = new Map([\n" + entries.String() + "]);\n"
}

func (m module) poolOptions() string {
	pool := m.Settings().Pool
	maxQueue := fmt.Sprintf("%d,", pool.QueueLimit)
	switch inFlight := pool.Size * m.Pool.InFlight(); {
	case pool.MinSize == 0 && m.Pool.InFlight() > 1 && pool.QueueLimit < inFlight:
		maxQueue = fmt.Sprintf("%d, // guard keeps the limit, and needs this room to replace the last worker", inFlight)
	case m.guarded() && pool.QueueLimit == 0 && pool.MinSize < pool.Size:
		maxQueue = "1, // guard queues nothing, but at 0 Piscina refuses tasks while it grows"
	}
	var taskQueue string
	if m.prioritized() {
		queue := "new PriorityQueue(levelOfTask)"
		if m.live {
			queue = "offerToProbe ? new PoolQueue() : " + queue
		}
		taskQueue = "  /** @returns {any} a new queue for each pool */\n  get taskQueue() {\n    return " + queue + ";\n  },\n"
	}
	var balancer string
	if m.live {
		balancer = "  ...balancerOption(" + strconv.Itoa(pool.TasksPerWorker) + "),\n"
	}
	return fmt.Sprintf(`export const poolOptions = {
  minThreads: %d,
  maxThreads: %d,
  idleTimeout: %d,
  maxQueue: %s
  concurrentTasksPerWorker: %d,
  stricterFIFO: true, // a task that finds every worker busy keeps its place
%s%s};
`, pool.MinSize, pool.Size, pool.IdleTimeout.Round(time.Millisecond).Milliseconds(), maxQueue, pool.TasksPerWorker, balancer, taskQueue)
}

func millis(d time.Duration) string {
	return strconv.FormatFloat(float64(d)/float64(time.Millisecond), 'f', -1, 64)
}

func millisOrNever(d time.Duration) string {
	if d == 0 {
		return "Infinity"
	}
	return millis(d)
}

func countOrNoLimit(n int) string {
	if n == 0 {
		return "Infinity"
	}
	return strconv.Itoa(n)
}

// quote writes a JavaScript string literal.
func quote(text string) string {
	literal, _ := json.Marshal(text) // a string always has one
	return string(literal)
}
