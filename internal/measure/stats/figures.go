// Package stats turns what a run did into figures and an SLO verdict. The
// dashboard, the reports and the tuner all get their percentiles here, so they
// cannot disagree.
package stats

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// Figures describe a span of a run. Their JSON is the body of the report.
type Figures struct {
	Duration   Millis  `json:"duration_ms"`
	Throughput float64 `json:"throughput_rps"`
	// Serving is Throughput without the end of a drain in which no request had yet to
	// start. A batch has none.
	Serving         float64 `json:"serving_rps,omitempty"`
	ArrivedOver     Millis  `json:"-"`               // 0: the whole span
	Batch           bool    `json:"batch,omitempty"` // the requests all came at about one instant
	LoopUtilization float64 `json:"loop_utilization"`
	Throttled       float64 `json:"throttled"` // the share of the time frozen by a CPU quota

	Lag       Dist `json:"lag_ms"`
	NodeDelay Dist `json:"node_delay_ms"`
	LagAlerts int  `json:"lag_alerts"`
	// LagCauses say who held the loop in its stalls, the largest share first.
	LagCauses []Cause `json:"-"`

	Requests Counts `json:"requests"`
	// Attempts are the requests as sent, the clients' retries included. Wasted is the CPU
	// time of those that were answered after their client had left.
	Attempts int    `json:"attempts,omitempty"`
	Wasted   Millis `json:"wasted_ms,omitempty"`
	Latency  Dist   `json:"latency_ms"`
	// Spectrum is the latency in full. Only a whole run's report has it.
	Spectrum Spectrum `json:"-"`

	Queue           Queue `json:"queue"` // the pool's
	ChunkedQueue    Queue `json:"chunked_queue"`
	ThreadpoolQueue Queue `json:"threadpool_queue"`
	IOQueue         Queue `json:"io_queue"`

	Tasks      map[string]Group `json:"tasks"`
	Priorities map[string]Group `json:"priorities"`
	Workers    []Worker         `json:"workers"`
	Processes  []Process        `json:"processes,omitempty"`
	Retries    int              `json:"retries"`
	Crashes    int              `json:"crashes"`

	Resources map[string]Resource `json:"resources,omitzero"` // nil where they were not measured
	GC        GC                  `json:"gc,omitzero"`
	// Deadlock says who waited for whom, if that ended the run.
	Deadlock string `json:"deadlock,omitempty"`

	SLO Verdict `json:"slo"`
}

// A Resource is how one was used.
type Resource struct {
	Size        int     `json:"size"`
	Utilization float64 `json:"utilization"` // of its slots
	Wait        Dist    `json:"wait_ms"`     // for a slot, of every call that got one or timed out
	TimedOut    int     `json:"timed_out"`
	Queue       Queue   `json:"queue"`
}

// GC is the collector's pauses.
type GC struct {
	Minor int  `json:"minor"`
	Major int  `json:"major"`
	Pause Dist `json:"pause_ms"`

	Unmeasured bool `json:"-"`
}

// IsZero keeps what was not measured out of JSON, where it would read as no pauses.
func (gc GC) IsZero() bool { return gc.Unmeasured }

// Queues yields every queue under a short name, the resources' last.
func (f *Figures) Queues() iter.Seq2[string, Queue] {
	return func(yield func(string, Queue) bool) {
		more := yield("pool", f.Queue) && yield("chunked", f.ChunkedQueue) && yield("libuv", f.ThreadpoolQueue) && yield("I/O", f.IOQueue)
		for _, name := range slices.Sorted(maps.Keys(f.Resources)) {
			more = more && yield(name, f.Resources[name].Queue)
		}
	}
}

// A Group is the requests of one task or one priority.
type Group struct {
	Requests Counts `json:"requests"`
	Latency  Dist   `json:"latency_ms"` // of those that completed
	Wait     Dist   `json:"wait_ms"`    // of those that started
	// Means over all its requests, whatever became of them.
	CPU Millis `json:"cpu_ms"`
	IO  Millis `json:"io_ms"`
	// Held is a request's longest hold on the loop. Its mean is weighted by time,
	// as lag is, so that a few long holds are not lost among many short ones.
	Held Millis `json:"held_ms"`
	// Shed is how many were refused on purpose: for lag, or by the task's cap.
	Shed int `json:"-"`
	// Breakdown is nil for a priority, and where it is not known.
	Breakdown *Breakdown `json:"breakdown_ms,omitempty"`
	// Calls are those of a real service's task, with the most time first.
	Calls []Call `json:"calls,omitempty"`
}

// A Queue is the length of one over the span. Max is over the run so far.
type Queue struct {
	Mean float64 `json:"mean"`
	Max  int     `json:"max"`
}

// A Worker is one place in the pool, replacements included.
type Worker struct {
	ID          int     `json:"id"`
	Completed   int     `json:"completed"`
	Utilization float64 `json:"utilization"`
	Restarts    int     `json:"restarts"`
	Starts      int     `json:"starts"` // cold ones, for any reason
}

// Arrivals is the time over which the requests came, for working out their rate.
func (f *Figures) Arrivals() time.Duration { return cmp.Or(f.ArrivedOver, f.Duration).Duration() }

// Done is how many requests completed a second, as it is shown to people.
func (f *Figures) Done() float64 { return cmp.Or(f.Serving, f.Throughput) }

// Rate is n as a number a second over the span.
func (f *Figures) Rate(n int) float64 { return ratio(float64(n), f.Duration.Duration().Seconds()) }

// addMachine fills in what comes from the engine's own totals.
func (f *Figures) addMachine(from, to *engine.Snapshot) {
	span := to.Now - from.Now
	share := func(d time.Duration) float64 { return min(1, ratio(float64(d), float64(span))) }
	queue := func(from, to engine.QueueState) Queue { return describeQueue(from, to, span) }
	f.Duration = Millis(span)
	f.LoopUtilization = share(to.Loop.Busy - from.Loop.Busy)
	f.Throttled = share(to.Throttled - from.Throttled)
	f.LagAlerts = to.Loop.Alerts - from.Loop.Alerts
	f.Queue, f.ChunkedQueue = queue(from.Pool, to.Pool), queue(from.Chunked, to.Chunked)
	f.ThreadpoolQueue, f.IOQueue = queue(from.Threadpool, to.Threadpool), queue(from.IO, to.IO)

	f.Workers = make([]Worker, len(to.Workers))
	for i, w := range to.Workers {
		var was engine.Worker
		if i < len(from.Workers) {
			was = from.Workers[i]
		}
		f.Workers[i] = Worker{w.ID, w.Completed - was.Completed, share(w.Busy - was.Busy), w.Restarts - was.Restarts, w.Starts - was.Starts}
	}
}

func describeQueue(from, to engine.QueueState, span time.Duration) Queue {
	return Queue{Mean: ratio(to.Area-from.Area, span.Seconds()), Max: to.Peak}
}

func describeResource(from, to *engine.Snapshot, index int, wait Dist) Resource {
	var was engine.ResourceState
	if index < len(from.Resources) {
		was = from.Resources[index]
	}
	now := to.Resources[index]
	return Resource{
		Size: now.Size, Utilization: ratio(now.Used-was.Used, now.Offered-was.Offered), Wait: wait,
		TimedOut: now.TimedOut - was.TimedOut, Queue: describeQueue(was.QueueState, now.QueueState, to.Now-from.Now),
	}
}

// ratio is a/b to six places, or 0 if b is.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return math.Round(a/b*1e6) / 1e6
}

// BatchEnd says when a batch ended, as "over after 2.5 s".
func (f *Figures) BatchEnd() string {
	if f.Requests.Unfinished > 0 {
		return "not over after " + f.Duration.String()
	}
	return "over after " + f.Duration.String()
}
