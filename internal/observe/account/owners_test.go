package account

import (
	"fmt"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

var timers = probe.CallFrame{Function: "listOnTimeout", URL: "node:internal/timers"}

// serverThatFollowedOnly has followed one request and some stalls, and follows no more.
func serverThatFollowedOnly(stalls ...stretch) (*Book, puppet) {
	b, p := sampledServer()
	p.Serve("GET /", ms)
	for _, followed := range stalls {
		p.stall(followed)
	}
	p.Tell(&probe.Following{})
	p.Idle(100 * ms)
	return b, p
}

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
			stack:    []probe.CallFrame{handler, parse}, task: "GET /report", blocking: map[string]time.Duration{"GET /report": 950 * ms},
		},
		"code that two routes were seen to block in": {
			followed: []stretch{{50 * ms, "/a", []probe.CallFrame{parse}}, {50 * ms, "/b", []probe.CallFrame{parse}}},
			stack:    []probe.CallFrame{parse}, task: diagnose.UnknownRoute, blocking: map[string]time.Duration{"GET /a": 50 * ms, "GET /b": 50 * ms},
		},
		"one of two functions that routes block in, under the same middleware": {
			followed: []stretch{{50 * ms, "/a", []probe.CallFrame{handler}}, {50 * ms, "/b", []probe.CallFrame{handler, parse}}},
			stack:    []probe.CallFrame{handler, parse}, task: "GET /b", blocking: map[string]time.Duration{"GET /a": 50 * ms, "GET /b": 950 * ms},
		},
		"code that is new": {
			stack: []probe.CallFrame{handler, parse}, task: diagnose.UnknownRoute, blocking: map[string]time.Duration{diagnose.UnknownRoute: 900 * ms},
		},
	} {
		t.Run(name, func(t *testing.T) {
			b, p := serverThatFollowedOnly(c.followed...)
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

func TestARareBlockAfterACallIsOfTheRouteThatMakesTheCall(t *testing.T) {
	b, p := sampledServer()
	p.Tell(&probe.Queue{Number: 1, Name: "pg", Size: 1}, &probe.Place{ID: 1, Name: "SELECT ticket"})
	p.Tell(&probe.SiteFrame{Place: 1, Function: handler.Function, URL: handler.URL, Line: handler.Line + 2, Column: 1, StartLine: handler.Line + 1, StartColumn: 1})
	p.query()
	p.Serve("GET /health", ms)
	p.Tell(&probe.Following{})
	for range 10 {
		unit := p.beginUnseen("GET /")
		p.Idle(20 * ms)
		from := p.Now
		p.workUnseen(90*ms, 0)
		p.End(unit, 200)
		victim := p.beginUnseenSince("GET /health", from)
		p.End(victim, 200)
		p.Idle(30 * ms)
		p.sample(from, stretch{length: 90 * ms, stack: []probe.CallFrame{handler, parse}})
		p.Idle(400 * ms)
	}
	check.Equal(t, "long holds", b.blocking(), map[string]time.Duration{"GET /": 900 * ms})
	if mean := modelled(t, b).CPU.Duration(); mean < 78*ms || mean > 90*ms {
		t.Errorf("its requests are saved with %v of work", mean)
	}
	check.Equal(t, "what the victims waited behind", b.Report().Tasks["GET /health"].Breakdown.Waits[0].Behind, "GET /")
}

func TestAHoldIsNeitherMadeOfLostFactsNorLostForWantOfSamples(t *testing.T) {
	for lost, want := range []map[string]time.Duration{{diagnose.UnknownRoute: 100 * ms}, {}} {
		b, p := sampledServer()
		p.Serve("GET /", ms)
		p.Tell(&probe.Following{})
		p.Idle(100 * ms)
		p.Next.Lost = lost
		p.Send()
		p.workUnseen(100*ms, 5*time.Second)
		p.Serve("GET /", ms)
		p.settle()
		check.Equal(t, "long holds", b.blocking(), want)
	}
}

func TestATimersHoldIsSavedOnlyOnce(t *testing.T) {
	b, p := sampledServer()
	p.serveWithAWait(ms, 120*ms)
	p.Tell(&probe.Following{})
	for range 20 {
		unit := p.beginUnseen("GET /")
		p.workUnseen(ms, 20*ms)
		from := p.Now
		p.workUnseen(90*ms, 20*ms)
		p.End(unit, 200)
		p.sample(from, stretch{length: 90 * ms, stack: []probe.CallFrame{timers, parse}})
		p.Idle(400 * ms)
	}
	if work := modelled(t, b).CPU.Duration(); work > 3*ms/2 {
		t.Errorf("a request's 1 ms of work is saved as %v", work)
	}
}

func TestManyRequestsThatGoOnTogetherAreNoHold(t *testing.T) {
	for together, holds := range map[int]int{1: 1, 24: 0} {
		_, p := newServer(Options{})
		p.Tell(&probe.Following{})
		var units []probe.UnitID
		for range together {
			units = append(units, p.beginUnseen("GET /"))
		}
		p.Idle(100 * ms)
		p.Now += 24 * ms
		p.CPU += 24 * ms
		for _, unit := range units {
			p.End(unit, 200)
		}
		p.settle()
		found := len(p.peer.timeline.TakeUnowned()) + len(p.peer.process.culprits.unowned)
		check.Equal(t, fmt.Sprint("holds, when ", together, " go on"), found, holds)
	}
}

func TestAHoldWithNoSamplesIsOfWhoeverHadAllThoseBeforeIt(t *testing.T) {
	b, p := serverThatFollowedOnly()
	for range 5 {
		p.stallUnseen(timers, parse)
	}
	for range 5 {
		p.workUnseen(90*ms, 400*ms)
	}
	p.Idle(3 * sliceOverdue)
	p.Serve("GET /", ms)
	p.settle()
	check.Equal(t, "long holds", b.blocking(), map[string]time.Duration{infer.Background: 900 * ms})
}
