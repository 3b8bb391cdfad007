package engine

import (
	"iter"
	"time"
)

// A Snapshot is the state of a run at one instant. It shares no memory with
// the run. Totals count from the start, so a rate is the difference between
// two snapshots.
type Snapshot struct {
	Now     time.Duration
	Pending bool // new settings are waiting for the loop to reach its prepare phase
	Loop    LoopState
	Workers []Worker // every place the pool has ever had, by ID

	Pool       QueueState
	Chunked    QueueState
	Threadpool QueueState
	IO         QueueState
	Spawned    int // Spawn threads alive
	Deferred   int // answered requests whose work is yet to start

	// Uncounted is set if the run stopped with over two million requests that the
	// loop had yet to read. The observer is not told of those past that.
	Uncounted bool

	Throttled time.Duration // total time frozen by a CPU quota, on the virtual clock

	Stalls Stalls `json:"-"`

	Resources []ResourceState `json:",omitempty"`
	// Deadlock says who waits for whom, if the run ended because none could go on.
	Deadlock string `json:",omitempty"`

	// Processes is empty until a run has a cluster, impatient clients or a liveness probe. The
	// fields above then describe the processes together: counts are sums, busy times are means,
	// Loop is the one with most lag, and a worker stands for that place in each pool.
	Processes []Process    `json:",omitempty"`
	Clients   ClientTotals `json:",omitzero"`
}

// Queues yields every queue but the loop's own, whose length no process can see.
func (s *Snapshot) Queues() iter.Seq2[Queue, *QueueState] {
	return func(yield func(Queue, *QueueState) bool) {
		more := yield(QueueWorkers, &s.Pool) && yield(QueueChunks, &s.Chunked) && yield(QueueThreadpool, &s.Threadpool) && yield(QueueIO, &s.IO)
		for i := 0; more && i < len(s.Resources); i++ {
			more = yield(ResourceQueue(i), &s.Resources[i].QueueState)
		}
	}
}

// Waiting is how many calls are in all of those queues.
func (s *Snapshot) Waiting() int {
	n := 0
	for _, queue := range s.Queues() {
		n += queue.Len()
	}
	return n
}

// Stalls say who held the loop while timers waited. Each figure is time in a stall
// times the stall's length, in square seconds, so that long stalls count for as much
// as they do in the tail of lag.
type Stalls struct {
	Tasks            []float64
	GC, Cores, Spawn float64
}

// ResourceState is how a resource is being used.
type ResourceState struct {
	Name string
	Size int
	QueueState
	// Slots summed over time, in slot-seconds: those in use, and all that it had.
	Used, Offered float64
	TimedOut      int
}

// LoopState is what the event loop is doing.
type LoopState struct {
	Phase    Phase
	Idle     bool          // asleep in poll
	Request  Ref           // whose work is on the loop
	Held     time.Duration // how long it has been, without a break
	Lag      time.Duration // how overdue the lag probe is
	Busy     time.Duration // total time not asleep
	Alerts   int           // total stalls longer than the lag threshold
	Shedding bool
}

// A Phase is one step of a turn of the loop.
type Phase uint8

// The phases, in libuv's order.
const (
	PhaseTimers Phase = iota
	PhasePending
	PhasePrepare
	PhasePoll
	PhaseCheck
	PhaseClose
)

func (p Phase) String() string {
	return [...]string{"timers", "pending", "prepare", "poll", "check", "close"}[p]
}

// A Worker is one place in the pool. A replacement keeps the place's ID and
// totals.
type Worker struct {
	ID        int // from 1
	State     WorkerState
	Retiring  bool // the pool has shrunk, and this worker ends when it is done
	Request   Ref  // the first request it holds
	Holding   int  // how many it holds
	Busy      time.Duration
	Completed int
	Restarts  int // after a crash or a timeout
	Starts    int // every cold start, restarts included
}

// WorkerState is what a worker is doing.
type WorkerState uint8

// The worker states.
const (
	WorkerStopped WorkerState = iota
	WorkerStarting
	WorkerRestarting
	WorkerIdle
	WorkerBusy
	WorkerWaiting // held by I/O
	WorkerReplied // done, but the loop has not read the result
)

func (s WorkerState) String() string {
	return [...]string{"stopped", "starting", "restarting", "idle", "busy", "waiting", "replied"}[s]
}

// A QueueState is that of one queue, where requests wait for a limited resource.
type QueueState struct {
	Running int
	Waiting [Priorities]int
	Oldest  [Priorities]time.Duration // the longest current wait
	Limit   int                       // the most that may wait
	Peak    int                       // the most that have waited at once
	Area    float64                   // the queue's length summed over time, in request-seconds
}

// Len is how many requests are waiting.
func (s QueueState) Len() int {
	n := 0
	for _, waiting := range s.Waiting {
		n += waiting
	}
	return n
}

// A CallbackQueue is one of the lists that the loop runs callbacks from.
type CallbackQueue struct {
	Name    string // a phase, "nextTick" or "microtask"
	Current bool   // the loop is at this queue
	Len     int
	Next    []Callback // the first few, in the order they will run
}

// A Callback is something the loop has yet to run.
type Callback struct {
	Name    string
	Request Ref
	In      time.Duration // until it is ready; 0 if it is
}
