package engine

import "time"

// Settings say how the service schedules its work. Any of them may change
// during a run, except the number and order of Tasks, their Stages and Resources.
//
// No value is negative. A count that must be at least 1 is taken as 1 if zero.
type Settings struct {
	Loop  LoopSettings
	Pool  PoolSettings
	IO    IOSettings
	Aging time.Duration // a waiting request rises one priority per this long; 0: never
	Costs Costs
	Tasks []Task

	Resources []Resource
	GC        GCSettings

	Cluster  ClusterSettings
	Client   ClientSettings
	Liveness LivenessSettings
}

// LoopSettings govern work that stays on the event loop.
type LoopSettings struct {
	ChunkSize     int           // items between two yields
	ChunkTime     time.Duration // yield after this much CPU instead; 0: by ChunkSize
	ChunksPerTurn int           // 0: one chunk of each request
	Yield         Yield
	Concurrency   int           // chunked requests in progress; 0: no limit
	QueueLimit    int           // chunked requests waiting or in progress
	LagThreshold  time.Duration // lag above this is an alert; 0: no alerts
	ShedLag       time.Duration // admit only Critical while a second's mean lag is above this; 0: never
}

// PoolSettings govern worker threads. Startup, the timeouts and Retries apply
// to Spawn tasks too.
type PoolSettings struct {
	Size           int
	MinSize        int // kept alive when idle, up to Size; the rest start on demand
	IdleTimeout    time.Duration
	Startup        time.Duration // CPU time before a new worker is ready
	TasksPerWorker int           // messages in flight on one worker
	Batch          int           // most requests in one message
	QueueLimit     int           // waiting requests; 0: no waiting at all
	Overflow       Overflow
	DeferLimit     int           // requests that Defer may put aside
	Approximation  float64       // the share of a request's CPU that Approximate spends
	Timeout        time.Duration // from when a request is due or, for a later call, from when that begins; 0: none
	RunTimeout     time.Duration // from when its work starts; 0: none
	Retries        int           // after a crash or an error
}

// HasTimeout reports whether a task on the pool can time out.
func (p *PoolSettings) HasTimeout() bool { return p.Timeout > 0 || p.RunTimeout > 0 }

// InFlight is how many messages a worker really takes at once. Piscina gives a
// task that can be aborted a worker to itself, so a timeout ends any overlap.
func (p *PoolSettings) InFlight() int {
	if p.HasTimeout() {
		return 1
	}
	return max(p.TasksPerWorker, 1)
}

// IOSettings govern I/O and libuv's thread pool.
type IOSettings struct {
	Threads     int // UV_THREADPOOL_SIZE
	Concurrency int // waits in flight; 0: no limit
}

// GCSettings govern the garbage collector, whose pauses stop the loop in the middle
// of any work.
type GCSettings struct{ Minor, Major Collection }

// A Collection is one kind of pause. If either time is 0 there are none.
type Collection struct {
	Every time.Duration // the loop's CPU time between two pauses
	Pause time.Duration
}

// A Task is one kind of request: a route, say.
type Task struct {
	Name  string
	Run   Placement
	Items int // what a Chunked request's CPU time is spread over
	// Stages, if set, replace Run and Items, and can say more.
	Stages *Stages

	Concurrency   int  // the most requests in flight; more are rejected; 0: no limit
	NewConnection bool // each request opens a connection, which the loop must accept first
	// Background marks work that no client waits for, such as a timer's. It is copied to
	// each Result, so that an observer can keep it out of the service's latency.
	Background bool
	// Staggered gives each run of background work to one process of a cluster, in turn.
	// Otherwise they all do it at once.
	Staggered bool
}

// Placement is where a task's work runs.
type Placement uint8

// The placements.
const (
	Inline     Placement = iota // on the loop, in one piece
	Chunked                     // on the loop, yielding between chunks
	Pool                        // on a pool of worker threads
	Spawn                       // on a new worker thread for each request
	Threadpool                  // on libuv's thread pool
	IO                          // a little on the loop, then a wait
)

func (p Placement) String() string {
	return [...]string{"inline", "chunked", "pool", "spawn", "threadpool", "io"}[p]
}

// Yield is how chunked work gives the loop back between chunks.
type Yield uint8

// The yields. The last two let no timer or I/O in.
const (
	YieldImmediate Yield = iota // setImmediate
	YieldTimeout                // setTimeout(0)
	YieldMicrotask              // await
	YieldNextTick               // process.nextTick
)

func (y Yield) String() string {
	return [...]string{"immediate", "timeout", "microtask", "nexttick"}[y]
}

// Overflow is what happens to a request that finds the pool's queue full.
type Overflow uint8

// The overflow policies.
const (
	Reject      Overflow = iota
	EvictLowest          // reject the newest waiting request of a lower priority instead
	Cached               // answer at once with old data
	Approximate          // answer with a cheaper computation on the loop
	Defer                // answer "later", and do the work when the queue is empty
)

func (o Overflow) String() string {
	return [...]string{"reject", "evict-lowest", "cached", "approximate", "defer"}[o]
}

// PayloadKind is the shape of the data that passes between threads.
type PayloadKind uint8

// The payload kinds.
const (
	Object PayloadKind = iota // structured-cloned, field by field
	Buffer                    // copied as bytes
	String                    // copied as characters
)

func (k PayloadKind) String() string { return [...]string{"object", "buffer", "string"}[k] }
