package cluster

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/internal/deadline"
)

// A process is the cluster's record of one process ID, which outlasts restarts. It is the source
// and the observer of the service that runs under that ID.
type process struct {
	c        *Cluster
	id       int
	state    engine.ProcessState
	instance Instance             // nil unless it is running
	inbox    fifo[engine.Request] // what has been sent, and the loop has yet to take
	probe    probe
	restart  deadline.Item[timed]

	open, attempts, starts, restarts int
}

func newProcess(c *Cluster, id int) *process {
	p := &process{c: c, id: id}
	p.restart.Value = p
	p.probe.init(p)
	return p
}

func (p *process) isWanted() bool { return p.id <= max(p.c.settings.Cluster.Processes, 1) }

func (p *process) reconfigure(now time.Duration) {
	switch {
	case p.state == engine.ProcessRestarting:
	case p.instance == nil && p.isWanted():
		p.start()
	case p.instance != nil:
		p.state = engine.ProcessDraining
		if p.isWanted() {
			p.state = engine.ProcessServing
		}
		p.instance.Service().Apply(p.c.settings)
	}
	p.probe.reconfigure(now)
}

func (p *process) start() {
	p.state = engine.ProcessServing
	p.starts++
	p.c.running++
	cfg := engine.Config{
		Settings: p.c.settings, Source: p, Observer: p, Tally: p.tally(),
		SkipCauses: p.c.skipCauses, Trails: p.c.trails, Tracer: p.tracer(),
	}
	p.instance = p.c.platform.Start(p.id, cfg, p.exited)
	p.instance.Service().UseServers(p.c.servers)
}

func (p *process) kill(at time.Duration, cause string) {
	p.Event(engine.Event{At: at, Kind: engine.EventKilled, Cause: cause})
	p.state = engine.ProcessRestarting
	p.restarts++
	p.c.balancer.follow(p.c.processes)
	p.instance.Kill()
}

func (p *process) exited() {
	c, last := p.c, p.instance.Snapshot()
	c.running--
	if last.Deadlock != "" {
		c.deadlock = last.Deadlock
	}
	if c.ending || c.stopping || c.deadlock != "" {
		c.platform.Reschedule()
		return // it stays as it ended, to be looked at
	}
	c.totals.rebase(c.processes)
	p.instance = nil
	if p.state == engine.ProcessRestarting {
		p.traceLoop(last.Now, engine.Activity{State: engine.Killed, Used: 1, Size: 1})
		c.schedule(&p.restart, last.Now+c.settings.Liveness.Restart)
	} else {
		p.state = engine.ProcessStopped
	}
	c.regroup()
}

// onTime ends a restart.
func (p *process) onTime(at time.Duration) {
	p.state = engine.ProcessStopped
	p.traceLoop(at, engine.Activity{State: engine.Idle})
	if p.isWanted() {
		p.start()
		p.probe.reconfigure(at)
		p.Event(engine.Event{At: at, Kind: engine.EventRestarted, Cause: "it serves again"})
	}
	p.c.regroup()
}

func (p *process) receive(r engine.Request) {
	if !r.Probe {
		p.c.clients.sent++
	}
	if !r.Probe && !p.c.settings.Tasks[r.Task].Background {
		p.open++
		p.attempts++
	}
	p.inbox.push(r)
	if p.inbox.len() == 1 {
		p.instance.Service().Resupply()
	}
}

// Peek implements engine.Source. A process that is removed gets no more, and so ends by itself.
func (p *process) Peek() (due time.Duration, more bool) {
	switch {
	case p.inbox.len() > 0:
		return p.inbox.first().Due, true
	case p.state == engine.ProcessDraining || p.c.ending:
		return 0, false
	}
	return engine.Never, true
}

// Take implements engine.Source.
func (p *process) Take() engine.Request {
	r := p.inbox.pop()
	if k := p.c.clients.waitingFor(&r, p); k != nil {
		k.ticket = p.instance.Service().Taking()
	}
	return r
}

// Answered implements engine.Source. It is the client's answer that counts.
func (*process) Answered(time.Duration) {}

// Ended implements engine.Observer.
func (p *process) Ended(result engine.Result) {
	c := p.c
	if result.Probe {
		p.probe.answered(&result)
		return
	}
	if result.Outcome == engine.Unfinished && p.state == engine.ProcessRestarting {
		result.Outcome, result.Miss = engine.Failed, engine.Miss{Reason: engine.ReasonKilled}
	}
	result.Background = c.settings.Tasks[result.Task].Background
	if result.ID < c.firstID {
		c.inherited--
		c.answer(result)
		return
	}
	c.clients.sent--
	k := c.clients.waitingFor(&result.Request, p)
	if !result.Background {
		p.open--
		if k != nil {
			c.balancer.keep(c.settings.Cluster.Balance, p)
		} else if result.Started {
			c.clients.totals.Wasted += min(result.CPU, result.Breakdown.Parts[engine.PartCPU])
		}
	}
	if k != nil {
		k.attemptEnded(result)
	}
}

// Lag implements engine.Observer.
func (p *process) Lag(at, lag time.Duration) {
	p.c.observer.Lag(at, lag)
	if observer, ok := p.c.observer.(engine.ProcessObserver); ok {
		observer.ProcessLag(p.id, at, lag)
	}
}

// NodeDelay implements engine.Observer.
func (p *process) NodeDelay(at, delay time.Duration) { p.c.observer.NodeDelay(at, delay) }

// tally is nil unless the cluster's can tell the processes apart.
func (p *process) tally() engine.Tally {
	if p.c.tally == nil {
		return nil
	}
	return p
}

// Repeat implements engine.Tally.
func (p *process) Repeat(lags, nodeDelays []time.Duration, times int64) {
	p.c.tally.Repeat(lags, nodeDelays, times)
	p.c.tally.RepeatProcess(p.id, lags, times)
}

// Event implements engine.Observer.
func (p *process) Event(e engine.Event) {
	e.Process = p.id
	p.c.observer.Event(e)
}

// SlotWait implements engine.SlotObserver.
func (p *process) SlotWait(resource int, at, waited time.Duration) {
	if observer, ok := p.c.observer.(engine.SlotObserver); ok {
		observer.SlotWait(resource, at, waited)
	}
}
