package account

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// query is a followed request that has a connection at once, and its reply after 10 ms.
func (p puppet) query() {
	const lease = 1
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
		p.query()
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

func TestATimedRequestWaitedBehindWhoeverHadTheLoopThen(t *testing.T) {
	b, p := newServer(Options{})
	p.Serve("GET /", ms)
	from := p.Now
	p.Serve("GET /report", 200*ms)
	p.Tell(&probe.Following{})
	unit := p.beginUnseenSince("GET /", from)
	p.End(unit, 200)
	p.settle()
	wait := b.Report().Tasks["GET /"].Breakdown.Waits[0]
	check.Equal(t, "behind", wait.Behind, "GET /report")
	near(t, "the wait", wait.Time, b.Report().Tasks["GET /"].Latency.Max.Duration())
}

func TestATimedRequestDoesNotWaitForAPoolThatItNeverUses(t *testing.T) {
	b, p := newServer(Options{})
	p.Tell(&probe.Queue{Number: 1, Name: "pg", Size: 1}, &probe.Queue{Number: 2, Name: "agent", Size: 1}, &probe.Place{ID: 1, Name: "SELECT ticket"})
	p.query()
	p.Tell(&probe.Following{})
	unit := p.beginUnseen("GET /")
	p.Tell(&probe.Asked{At: p.Now, Lease: 2, Queue: 2}, &probe.Granted{At: p.Now, Lease: 2}, &probe.Asked{At: p.Now, Lease: 3, Queue: 2})
	p.Idle(200 * ms)
	p.End(unit, 200)
	p.settle()
	check.Equal(t, "its wait for a slot", b.Report().Tasks["GET /"].Breakdown.Mean[engine.PartResource], 0)
}

func TestATimedRequestThatWaitedFarLongerThanAnyExample(t *testing.T) {
	slowAtTimes := func(protocol probe.Protocol) *Book {
		b, p := newServer(Options{})
		p.Tell(&probe.Queue{Number: 1, Name: "pg", Size: 10}, &probe.Place{ID: 1, Name: "SELECT ticket", Protocol: protocol})
		p.query()
		p.Tell(&probe.Following{})
		for i := range 60 {
			unit := p.beginUnseen("GET /")
			p.Idle(map[bool]time.Duration{true: time.Second, false: 20 * ms}[i%10 == 0])
			p.End(unit, 200)
		}
		p.settle()
		return b
	}
	t.Run("had a slow call, if it makes only one", func(t *testing.T) {
		advice := diagnose.Measured(slowAtTimes(probe.SQL).Evidence(Whole))
		if len(advice) != 1 || !strings.Contains(advice[0].Text, "sometimes waits 999 ms for one call, SELECT ticket") {
			t.Errorf("the advice is %+v", advice)
		}
	})
	t.Run("is otherwise not called healthy", func(t *testing.T) {
		if summary, _ := diagnose.Summary(slowAtTimes(0).Evidence(Whole), nil); !strings.Contains(summary, "--profile would show") {
			t.Errorf("the summary is %q", summary)
		}
	})
}

func TestABlockIsNotLentToRequestsDuringWhichThereWasNone(t *testing.T) {
	b, p := newServer(Options{})
	p.serveWithAWait(100*ms, 10*ms)
	p.serveWithAWait(ms, 10*ms)
	p.Tell(&probe.Following{})
	for range 50 {
		unit := p.beginUnseen("GET /")
		p.workUnseen(ms, 110*ms)
		p.End(unit, 200)
	}
	p.settle()
	check.Equal(t, "long holds", b.blocking(), map[string]time.Duration{"GET /": 100 * ms})
	if work := b.Report().Tasks["GET /"].Breakdown.Mean[engine.PartCPU].Duration(); work > 4*ms {
		t.Errorf("a request has %v of work", work)
	}
}
