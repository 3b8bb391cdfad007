// Package cluster is what stands in front of a service's processes: the clients, the
// balancer and the liveness probe. It gives each of the source's requests exactly one
// outcome, however many attempts that takes.
//
// Like a service, it has no clock, goroutine, lock or random source of its own.
package cluster

import (
	"math"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/internal/deadline"
	"github.com/tuneloop/tuneloop/engine/internal/service"
)

// maxUnsent is how many requests that were due and never sent are counted at the end of a run.
const maxUnsent = 2_000_000

// A Platform runs the processes. The cluster and their services are only ever touched by one
// goroutine at a time.
type Platform interface {
	// Start begins a service for the process with that ID. It calls exited when the
	// service's Run has returned.
	Start(id int, cfg engine.Config, exited func()) Instance
	// Reschedule says that Next may be sooner than it was, or that the run is over.
	Reschedule()
}

// An Instance is a running service.
type Instance interface {
	Service() *service.Service
	// Snapshot is the service's, with what the platform knows besides.
	Snapshot() engine.Snapshot
	// Kill halts its loop and its threads, at once or very soon.
	Kill()
}

// A Cluster acts when its platform calls Act, and when its processes answer.
type Cluster struct {
	platform   Platform
	source     engine.Source
	observer   engine.Observer
	tally      engine.ProcessTally // or nil
	settings   engine.Settings
	trails     bool
	skipCauses bool
	tracer     engine.Tracer // or nil

	nextDue time.Duration // of the source's next request, or else of its end
	more    bool          // it has one
	timers  deadline.Queue[timed]

	processes []*process // by ID less one, including those that have stopped
	balancer  balancer
	clients   clients
	totals    totals

	// The first process may have taken requests before there was a cluster. Their IDs are
	// below firstID.
	servers   service.Servers
	inherited int
	firstID   uint64

	running  int  // instances
	ending   bool // every request has its outcome, and the processes finish what work they have
	deadlock string
	stopping bool
}

// A timed is something that the cluster does at an instant.
type timed interface{ onTime(at time.Duration) }

// IsNeeded reports whether the settings take more than a service alone.
func IsNeeded(s *engine.Settings) bool {
	return s.Cluster.Processes > 1 || s.Client.Timeout > 0 || s.Client.Retries > 0 || s.Liveness.Every > 0
}

// Around puts a cluster in front of a service that was started with cfg, and which becomes its
// first process. Call Apply next, and exited when that service's Run returns.
func Around(first Instance, cfg engine.Config, platform Platform) (c *Cluster, exited func()) {
	c = &Cluster{
		platform: platform, source: cfg.Source, observer: cfg.Observer, settings: cfg.Settings,
		trails: cfg.Trails, skipCauses: cfg.SkipCauses, tracer: cfg.Tracer, firstID: math.MaxUint64,
	}
	c.tally, _ = cfg.Tally.(engine.ProcessTally)
	c.clients.init(c)
	p := c.addProcess()
	p.instance, p.state, c.running = first, engine.ProcessServing, 1
	c.servers = first.Service().Servers()
	c.inherited = first.Service().Redirect(p, p, p.tally())
	return c, p.exited
}

// Apply changes the settings of the cluster and of every process, and looks at the source
// again.
func (c *Cluster) Apply(settings engine.Settings, now time.Duration) {
	if c.ending {
		return
	}
	c.settings = settings
	for len(c.processes) < settings.Cluster.Processes {
		c.addProcess()
	}
	for _, p := range c.processes {
		p.reconfigure(now)
	}
	c.regroup()
	c.Resupply()
}

func (c *Cluster) addProcess() *process {
	p := newProcess(c, len(c.processes)+1)
	c.processes = append(c.processes, p)
	return p
}

// regroup follows a change in which processes run, or serve.
func (c *Cluster) regroup() {
	c.balancer.follow(c.processes)
	c.totals.rebase(c.processes)
}

// Resupply looks at the source again.
func (c *Cluster) Resupply() {
	c.nextDue, c.more = c.source.Peek()
	c.platform.Reschedule()
}

// Next is when Act has something to do, or engine.Never.
func (c *Cluster) Next() time.Duration {
	switch {
	case c.ending:
		return engine.Never
	case !c.more && c.awaitsAnswers():
		return c.timers.Next()
	}
	return min(c.nextDue, c.timers.Next())
}

func (c *Cluster) awaitsAnswers() bool { return len(c.clients.open)+c.inherited > 0 }

// IsEnding reports whether every request has its outcome. Apply then changes nothing.
func (c *Cluster) IsEnding() bool { return c.ending }

// IsOver reports whether there is no more to do, or a process has deadlocked.
func (c *Cluster) IsOver() bool { return c.stopping || c.deadlock != "" || c.ending && c.running == 0 }

// Act does the earliest thing that is due, if any is.
func (c *Cluster) Act(now time.Duration) {
	switch at := c.timers.Next(); {
	case c.more && c.nextDue <= min(at, now):
		r := c.source.Take()
		if r.ID < c.firstID {
			c.firstID = r.ID
			c.processes[0].attempts += int(r.ID - 1) // it took all those before
		}
		c.nextDue, c.more = c.source.Peek()
		c.clients.begin(r)
	case !c.more && c.nextDue <= now && !c.awaitsAnswers():
		c.ending = true
		for _, p := range c.processes {
			if p.instance != nil {
				p.instance.Service().Resupply()
			}
		}
	case at <= now:
		c.timers.Pop().onTime(at)
	}
}

func (c *Cluster) schedule(timer *deadline.Item[timed], at time.Duration) {
	c.timers.Push(timer, at)
	c.platform.Reschedule()
}

// answer gives a request its one outcome.
func (c *Cluster) answer(result engine.Result) {
	result.Background = c.settings.Tasks[result.Task].Background
	c.observer.Ended(result)
	if !result.Scheduled && result.Outcome != engine.Unfinished {
		c.source.Answered(result.At)
	}
	c.Resupply()
}

// HangUp ends a request whose client has gone, if a loop has taken it.
func (c *Cluster) HangUp(id uint64) {
	if k := c.clients.open[id]; k != nil && k.process != nil {
		k.process.instance.Service().HangUp(id)
	} else if id < c.firstID && c.inherited > 0 {
		c.processes[0].instance.Service().HangUp(id)
	}
}

// Stop kills every process. Call Finish once they have all exited.
func (c *Cluster) Stop() {
	c.stopping = true
	for _, p := range c.processes {
		if p.instance != nil {
			p.instance.Kill()
		}
	}
}

// Finish ends as Unfinished whatever is due and has no outcome.
func (c *Cluster) Finish(now time.Duration) {
	for c.timers.Len() > 0 {
		if waiting, ok := c.timers.Pop().(*call); ok {
			waiting.end(engine.Result{Request: waiting.attempt(), Outcome: engine.Unfinished, At: now})
		}
	}
	for counted := 0; c.more && c.nextDue <= now; counted++ {
		if counted == maxUnsent {
			c.totals.past.Uncounted = true
			return
		}
		unsent := engine.Result{Request: c.source.Take(), Outcome: engine.Unfinished, At: now}
		unsent.Breakdown.Parts[engine.PartLoop] = now - unsent.Due
		c.answer(unsent)
	}
}
