// Package virtual runs the scheduler on a simulated machine. Time passes only
// when asked to, much faster than real time, and the same input always gives
// the same run, however it is cut into calls.
package virtual

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/internal/cluster"
)

// A Machine is the computer to simulate.
type Machine struct {
	Cores int     // each shared equally among the threads placed on it; at least 1
	Quota float64 // a container's CPU limit in cores, enforced per 100 ms; 0: none
}

// An Engine is one simulated run. It is not safe for concurrent use, and calls
// the source and the observer only from within its own methods.
type Engine struct {
	first    *process
	platform *platform // nil until the settings need a cluster

	// What a cluster starts from.
	cfg     engine.Config
	machine Machine
	stepped bool // the first process has reached a breakpoint
}

// New returns a run at time zero. Call Stop to free it.
func New(cfg engine.Config, machine Machine) *Engine {
	e := &Engine{first: newProcess(newKernel(machine, 0), cfg), cfg: cfg, machine: machine}
	e.first.host.tracer = cfg.Tracer
	if cluster.IsNeeded(&cfg.Settings) {
		e.Apply(cfg.Settings)
	}
	return e
}

// Now is how much time has been simulated.
func (e *Engine) Now() time.Duration {
	if e.platform != nil {
		return e.platform.now
	}
	return e.first.host.now
}

// RunUntil simulates up to the given instant, and reports whether the run is
// still going.
func (e *Engine) RunUntil(t time.Duration) bool {
	e.stepped = false
	defer e.catchUp()
	if e.platform != nil {
		return e.platform.runUntil(t, &e.stepped)
	}
	e.first.host.horizon = max(t, e.Now())
	_, running := e.first.resume()
	return running
}

// catchUp takes the samples that any loop has slept through, up to where the run stands.
func (e *Engine) catchUp() {
	before := e.Now()
	if !e.stepped {
		before++ // all of the present instant has happened
	}
	if e.platform == nil {
		e.first.host.catchUp(before)
		return
	}
	for _, p := range e.platform.processes {
		p.host.catchUp(before)
	}
}

// IdleUntil is an instant that RunUntil reaches at next to no cost, however far
// off it is. Without an [engine.Tally], or in a cluster without an [engine.ProcessTally],
// it is never in the future.
func (e *Engine) IdleUntil() time.Duration {
	_, byProcess := e.cfg.Tally.(engine.ProcessTally)
	switch h := e.first.host; {
	case e.platform != nil && byProcess:
		return min(e.platform.cluster.Next(), e.platform.queue.Next(), e.Now()+longestSkip)
	case e.platform == nil && h.sampler != nil && !h.woken:
		return min(h.workAt, h.stepEnd)
	}
	return 0
}

// stepper is the process that Step and Queues are about.
func (e *Engine) stepper() *process {
	if e.platform != nil {
		return e.platform.processes[0]
	}
	return e.first
}

// Step simulates until the first process's loop is about to enter its next phase or drain
// its microtasks, or until that process is killed. It reports whether the run is still going.
func (e *Engine) Step() bool {
	p := e.stepper()
	if e.platform != nil && p.host.sampler != nil {
		e.platform.bringToPresent(p.host.kernel)
	}
	p.host.stopSkipping()
	l := p.service.Loop()
	l.Breakpoint = func() {
		e.stepped = true
		p.host.standStill()
	}
	defer func() { l.Breakpoint = nil }()
	if e.platform != nil && p.exited == nil { // it is dead, and has no phases
		return e.RunUntil(e.Now() + engine.LagInterval)
	}
	p.onKill = func() { e.stepped = true } // or the step would never end
	defer func() { p.onKill = nil }()
	return e.RunUntil(engine.Never)
}

// Queues describes the callbacks that the first process's loop has yet to run.
func (e *Engine) Queues() []engine.CallbackQueue { return e.stepper().service.Loop().Queues() }

// Apply changes the settings at the loop's next prepare phase. Call it also
// after changing the source.
func (e *Engine) Apply(settings engine.Settings) {
	if e.platform == nil && cluster.IsNeeded(&settings) {
		e.platform = newPlatform(e.first, e.cfg, e.machine)
	}
	if e.platform != nil {
		e.platform.apply(settings)
		return
	}
	e.first.host.costs = settings.Costs
	e.first.service.Apply(settings)
}

// SetMachine changes the machine from now on.
func (e *Engine) SetMachine(machine Machine) {
	e.machine = machine
	if e.platform != nil {
		e.platform.setMachine(machine)
		return
	}
	e.first.host.setMachine(machine)
	e.first.host.disturbed = true
}

// Snapshot returns the state of the run.
func (e *Engine) Snapshot() engine.Snapshot {
	if e.platform != nil {
		return e.platform.cluster.Snapshot(e.platform.now)
	}
	return e.first.Snapshot()
}

// Stop ends the run where it stands; open requests end as Unfinished.
func (e *Engine) Stop() {
	if e.platform != nil {
		e.platform.stop()
		return
	}
	e.first.stop()
}
