package account

import (
	"slices"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

var timers = probe.CallFrame{Function: "listOnTimeout", URL: "node:internal/timers"}

// stallUnseen holds the loop for 90 ms while no callback is followed, and then tells of the samples.
func (p puppet) stallUnseen(stack ...probe.CallFrame) {
	from := p.Now
	p.workUnseen(90*ms, 10*ms)
	p.sample(from, stretch{length: 90 * ms, stack: stack})
	p.Idle(400 * ms)
}

// blocking is how long each task of the evidence has had the loop in long holds, to 50 ms.
func (b *Book) blocking() map[string]time.Duration {
	held := map[string]time.Duration{}
	for _, task := range b.Evidence(Whole).Tasks {
		if task.Blocking > 0 {
			held[task.Name] = task.Blocking.Round(50 * ms)
		}
	}
	return held
}

func TestAHoldThatWasNotFollowedIsKnownByItsSamples(t *testing.T) {
	for name, c := range map[string]struct {
		followed []stretch
		stack    []probe.CallFrame
		task     string // of its stall
		blocking map[string]time.Duration
	}{
		"a timer's callback": {
			stack: []probe.CallFrame{timers, parse}, blocking: map[string]time.Duration{infer.Background: 900 * ms},
		},
		"code that a route was seen to block in": {
			followed: []stretch{{50 * ms, "/report", []probe.CallFrame{handler, parse}}},
			stack:    []probe.CallFrame{handler, parse}, task: "GET /report", blocking: map[string]time.Duration{"GET /report": 50 * ms},
		},
		"code that two routes were seen to block in": {
			followed: []stretch{{50 * ms, "/a", []probe.CallFrame{parse}}, {50 * ms, "/b", []probe.CallFrame{parse}}},
			stack:    []probe.CallFrame{parse}, task: diagnose.UnknownRoute, blocking: map[string]time.Duration{"GET /a": 50 * ms, "GET /b": 50 * ms},
		},
		"code that is new": {
			stack: []probe.CallFrame{handler, parse}, task: diagnose.UnknownRoute, blocking: map[string]time.Duration{diagnose.UnknownRoute: 900 * ms},
		},
	} {
		t.Run(name, func(t *testing.T) {
			b, p := sampledServer()
			p.Serve("GET /", ms)
			for _, followed := range c.followed {
				p.stall(followed)
			}
			p.Tell(&probe.Following{})
			p.Idle(100 * ms)
			for range 10 {
				p.stallUnseen(c.stack...)
			}
			p.Serve("GET /", ms)
			p.settle()
			longest := b.Report().Stalls[0]
			check.Equal(t, "the longest stall", []string{longest.Task, longest.Name}, []string{c.task, "parse"})
			check.Equal(t, "long holds", b.blocking(), c.blocking)
		})
	}
}

func TestALongTurnOfShortRequestsIsNoHold(t *testing.T) {
	b, p := sampledServer()
	p.Serve("GET /", ms)
	p.Tell(&probe.Following{})
	for range 10 {
		from := p.Now
		for range 90 {
			unit := p.beginUnseen("GET /")
			p.Now += ms
			p.CPU += ms
			p.End(unit, 200)
		}
		p.Idle(10 * ms)
		p.sample(from, stretch{length: 90 * ms, stack: []probe.CallFrame{handler}})
	}
	check.Equal(t, "long holds", b.blocking(), map[string]time.Duration{})
}

// query is a followed request that has a connection at once, and its reply after 10 ms.
func (p puppet) query(lease int64) {
	unit := p.Begin("GET /", p.Now)
	p.Hold(unit, ms)
	asked := p.Now
	p.Tell(&probe.Asked{At: asked, Lease: lease, Queue: 1, Unit: unit}, &probe.Granted{At: asked, Lease: lease, Socket: 99}, &probe.Called{At: asked, Unit: unit, Source: 99, Place: 1})
	p.Idle(10 * ms)
	p.Tell(&probe.Woke{At: p.Now, Ready: probe.Ready{From: p.Now, By: p.Now}, Source: 99, Kind: probe.Socket, Owner: unit}, &probe.Released{At: p.Now, Lease: lease})
	p.Now += ms / 100
	p.Tell(&probe.Ran{Until: p.Now, Owner: unit, Asked: asked})
	p.End(unit, 200)
	p.Idle(50 * ms)
}

func TestWhatATimedRequestTookBeyondItsExampleGoesToWhatKeptRequestsWaiting(t *testing.T) {
	for part, meanwhile := range map[engine.Part]func(puppet){
		engine.PartIO:   func(p puppet) { p.Idle(200 * ms) },
		engine.PartLoop: func(p puppet) { p.workUnseen(200*ms, 0) },
		engine.PartResource: func(p puppet) {
			p.Tell(&probe.Asked{At: p.Now, Lease: 2, Queue: 1}, &probe.Granted{At: p.Now, Lease: 2}, &probe.Asked{At: p.Now, Lease: 3, Queue: 1})
			p.Idle(200 * ms)
			p.Tell(&probe.Released{At: p.Now, Lease: 2}, &probe.Granted{At: p.Now, Lease: 3}, &probe.Released{At: p.Now, Lease: 3})
		},
	} {
		b, p := newServer(Options{})
		p.Tell(&probe.Queue{Number: 1, Name: "pg", Size: 1}, &probe.Place{ID: 1, Name: "SELECT ticket"})
		p.query(1)
		p.Tell(&probe.Following{})
		unit := p.beginUnseen("GET /")
		meanwhile(p)
		p.Idle(10 * ms)
		p.End(unit, 200)
		p.settle()
		mean := b.Report().Tasks["GET /"].Breakdown.Mean
		if largest := slices.Max(mean[:]); mean[part] != largest || largest < stats.Millis(95*ms) {
			t.Errorf("want 100 ms in %v, and the mean breakdown is %v", part, mean)
		}
	}
}
