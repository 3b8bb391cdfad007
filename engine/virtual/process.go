package virtual

import (
	"iter"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/internal/loop"
	"github.com/tuneloop/tuneloop/engine/internal/service"
)

// A process is a service on a host. Its loop is a coroutine, so that it can stand still in
// mid-callback.
type process struct {
	host    *host
	service *service.Service
	resume  func() (_ struct{}, running bool)
	stop    func()
	exited  func() // in a cluster
	onKill  func() // during a step
}

func newProcess(k *kernel, cfg engine.Config) *process {
	p := &process{host: newHost(k, cfg.Settings.Costs)}
	p.service = service.New(p.host, cfg)
	p.resume, p.stop = iter.Pull(func(yield func(struct{}) bool) {
		p.host.suspend = func() {
			if !yield(struct{}{}) {
				p.host.stopSkipping()
				loop.Halt()
			}
		}
		p.service.Run()
	})
	return p
}

// joinCluster has the kernel resume the loop from now on. Loops that are due at one instant go
// by their IDs, so that their order does not depend on which turns they have skipped.
func (p *process) joinCluster(id int, exited func()) {
	p.host.alarm.done.Rank = uint16(id)
	p.exited, p.host.inCluster, p.host.disturbed = exited, true, true
	p.host.alarm.work = &loop.Work{Done: p.runUntilParked}
}

func (p *process) runUntilParked() {
	if _, running := p.resume(); !running {
		p.Kill()
	}
}

// Service implements cluster.Instance.
func (p *process) Service() *service.Service { return p.service }

// Snapshot implements cluster.Instance.
func (p *process) Snapshot() engine.Snapshot {
	snap := p.service.Snapshot()
	snap.Throttled = p.host.quota.throttled
	return snap
}

// Kill implements cluster.Instance.
func (p *process) Kill() {
	if p.exited == nil {
		return
	}
	exited := p.exited
	p.exited, p.host.parked = nil, false
	if p.host.suspend == nil { // it has yet to start, and may have requests to fail
		p.host.suspend = loop.Halt
		p.service.Run()
	}
	p.stop()
	p.host.remove(p.host)
	if p.onKill != nil {
		p.onKill()
	}
	exited()
}
