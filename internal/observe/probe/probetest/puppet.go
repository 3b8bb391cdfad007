// Package probetest plays the part of a probe, for tests of what reads one.
package probetest

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// A Puppet is a Node process whose every instant a test chooses. It begins at one second.
type Puppet struct {
	Now, Due time.Duration
	// These are the loop's totals.
	Slept, CPU, AwaitingCore, Own time.Duration
	// Next is sent as the next message, with the facts so far and those times.
	Next probe.Message

	deliver func(*probe.Message)
	units   probe.UnitID
	holder  *probe.UnitID // of a callback that has yet to return
}

// New returns a puppet that follows every callback.
func New(pid int, deliver func(*probe.Message)) *Puppet {
	p := &Puppet{Now: time.Second, Due: time.Second, deliver: deliver}
	p.Next.Hello = &probe.Hello{Version: probe.Version, PID: pid, Node: "v24.0.0", CanFollow: true}
	p.Tell(&probe.Following{On: true})
	return p
}

// Tell adds facts to the next message.
func (p *Puppet) Tell(facts ...probe.Fact) { p.Next.Facts = append(p.Next.Facts, facts...) }

// Send delivers the next message.
func (p *Puppet) Send() {
	m := p.Next
	m.Now, m.Due, m.CPU = probe.Millis(p.Now), probe.Millis(p.Due), probe.Millis(p.CPU)
	p.Next = probe.Message{Threads: m.Threads, Lost: m.Lost}
	p.deliver(&m)
}

// Listen begins to serve a program.
func (p *Puppet) Listen(program probe.Program) {
	p.Due = p.Now
	p.Tell(&probe.Listened{At: p.Now, Program: program})
}

// Idle runs every heartbeat on time, and the first as late as any work has made it.
func (p *Puppet) Idle(d time.Duration) {
	p.giveBack()
	for range d / engine.LagInterval {
		p.Tell(&probe.Beat{At: p.Now, Due: p.Due, Idle: p.Slept, CPU: p.CPU, AwaitingCore: p.AwaitingCore, Own: p.Own})
		p.Now += engine.LagInterval
		p.Slept += engine.LagInterval
		p.Due = p.Now
		p.Send()
	}
}

// Begin reads a request that came at some time since an instant.
func (p *Puppet) Begin(name string, since time.Duration) probe.UnitID {
	p.giveBack()
	p.units++
	p.Tell(&probe.Began{At: p.Now, Unit: p.units, Name: name, Ready: probe.Ready{From: since, By: p.Now}, Port: int(p.units), Followed: true})
	return p.units
}

// Hold gives the loop to a unit, or to a timer of nobody's, until the puppet does something else.
func (p *Puppet) Hold(unit probe.UnitID, d time.Duration) {
	const between = 100 * time.Millisecond // messages
	if p.holder == nil || *p.holder != unit {
		p.giveBack()
		kind := probe.Incoming
		if unit == probe.Nobody {
			kind = probe.Timer
		}
		p.Tell(&probe.Woke{At: p.Now, Ready: probe.Ready{From: p.Now, By: p.Now}, Source: int64(unit), Kind: kind, Owner: unit})
		p.holder = &unit
	}
	for ; d > 0; d -= between {
		p.Now += min(d, between)
		p.CPU += min(d, between)
		if d >= between {
			p.Send()
		}
	}
}

func (p *Puppet) giveBack() {
	if p.holder != nil {
		p.Tell(&probe.Ran{Until: p.Now, Owner: *p.holder})
		p.holder = nil
	}
}

// End answers a request.
func (p *Puppet) End(unit probe.UnitID, status int) {
	p.giveBack()
	p.Tell(&probe.Ended{At: p.Now, Unit: unit, Status: status})
}

// Serve reads a request as it comes, works on it for that long, and answers it.
func (p *Puppet) Serve(name string, work time.Duration) {
	unit := p.Begin(name, p.Now)
	p.Hold(unit, work)
	p.End(unit, 200)
}

// Answer tells of a request that has just ended, and was only timed.
func (p *Puppet) Answer(name string, status int, took time.Duration) {
	began := p.Now - took
	p.units++
	p.Tell(&probe.Began{At: began, Unit: p.units, Name: name, Ready: probe.Ready{From: began, By: began}})
	p.Tell(&probe.Ended{At: p.Now, Unit: p.units, Status: status})
}
