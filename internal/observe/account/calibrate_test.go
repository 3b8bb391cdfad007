package account

import (
	"slices"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func (p puppet) beginUnseen(name string) probe.UnitID { return p.beginUnseenSince(name, p.Now) }

func (p puppet) beginUnseenSince(name string, since time.Duration) probe.UnitID {
	unit := p.Begin(name, since)
	p.Next.Facts[len(p.Next.Facts)-1].(*probe.Began).Followed = false
	return unit
}

// workUnseen holds the loop while no callback is followed, and then sleeps.
func (p puppet) workUnseen(work, sleep time.Duration) {
	p.Now += work
	p.CPU += work
	p.Idle(sleep)
}

func TestRequestsThatWereOnlyTimedAreSavedWithTheWorkThatTheLoopDid(t *testing.T) {
	b, p := newServer(Options{})
	for _, route := range []string{"GET /light", "GET /heavy"} {
		p.Serve(route, 15*ms) // each route's only example, which is unlike its later requests
		p.Idle(100 * ms)
	}
	p.Tell(&probe.Following{})
	for range 300 {
		for route, work := range map[string]time.Duration{"GET /light": 5 * ms, "GET /heavy": 25 * ms} {
			unit := p.beginUnseen(route)
			p.workUnseen(work, 30*ms)
			p.End(unit, 200)
			p.Idle(50 * ms)
		}
	}
	saved, _ := b.saved(t)
	for route, want := range map[string]time.Duration{"GET /light": 5 * ms, "GET /heavy": 25 * ms} {
		if got := saved.Task(route).CPU; (got - want).Abs() > want/10 {
			t.Errorf("%s is saved with %v of work, want %v", route, got, want)
		}
	}
}

// serveWithAWait is a followed request that works, and then waits for a socket.
func (p puppet) serveWithAWait(work, wait time.Duration) {
	unit := p.Begin("GET /", p.Now)
	p.Hold(unit, work)
	asked := p.Now
	p.Idle(wait)
	p.Tell(&probe.Woke{At: p.Now, Ready: probe.Ready{From: p.Now, By: p.Now}, Source: 99, Kind: probe.Socket, Owner: unit})
	p.Now += ms / 100
	p.CPU += ms / 100
	p.Tell(&probe.Ran{Until: p.Now, Owner: unit, Asked: asked})
	p.End(unit, 200)
	p.Idle(50 * ms)
}

func TestARequestThatWaitsIsNotGivenTheWorkOfOthers(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(puppet)
		most      time.Duration
	}{
		"a timer": {func(p puppet) { p.workUnseen(30*ms, 10*ms) }, 7 * ms / 2},
		"a route with no example": {func(p puppet) {
			unit := p.beginUnseen("GET /heavy")
			p.workUnseen(30*ms, 10*ms)
			p.End(unit, 200)
		}, 2 * ms},
		"a block that is told of before the next heartbeat": {func(p puppet) {
			unit := p.beginUnseen("GET /heavy")
			p.workUnseen(300*ms, 0)
			p.Tell(&probe.Ended{At: p.Now, Unit: unit, Status: 200, InOneTurn: true})
			p.Send()
		}, 2 * ms},
	} {
		t.Run(name, func(t *testing.T) {
			b, p := newServer(Options{})
			p.serveWithAWait(ms, 100*ms)
			p.Tell(&probe.Following{})
			for range 100 {
				unit := p.beginUnseen("GET /")
				p.workUnseen(ms, 40*ms)
				c.meanwhile(p)
				p.Idle(60 * ms)
				p.End(unit, 200)
				p.Idle(50 * ms)
			}
			if task := modelled(t, b); task.CPU.Duration() > c.most {
				t.Errorf("its 1 ms of work is saved as %v", task.CPU)
			}
		})
	}
}

func TestARequestThatWasFollowedForAWhileKeepsThatWork(t *testing.T) {
	b, p := newServer(Options{})
	p.serveWithAWait(20*ms, 100*ms)
	for range 100 {
		p.Tell(&probe.Following{On: true})
		unit := p.Begin("GET /", p.Now)
		p.Hold(unit, 20*ms)
		p.Idle(50 * ms)
		p.Tell(&probe.Following{})
		p.workUnseen(ms, 60*ms)
		p.End(unit, 200)
		p.Idle(50 * ms)
	}
	near(t, "its work", modelled(t, b).CPU, 20*ms)
}

func TestMoreWorkLeavesLessWaiting(t *testing.T) {
	b, p := newServer(Options{})
	p.serveWithAWait(20*ms, 40*ms)
	p.Tell(&probe.Following{})
	for range 100 {
		unit := p.beginUnseen("GET /")
		p.workUnseen(50*ms, 10*ms)
		p.End(unit, 200)
		p.Idle(50 * ms)
	}
	task := modelled(t, b)
	near(t, "its work and its wait", task.CPU+task.Wait, 60*ms)
	if task.CPU.Duration() < 45*ms {
		t.Errorf("its 50 ms of work are saved as %v", task.CPU)
	}
}

// modelled is the task of GET /.
func modelled(t *testing.T, b *Book) infer.Task {
	t.Helper()
	model, err := b.Traffic().Model("node", b.Values())
	check.Must(t, err)
	return model.Tasks[slices.IndexFunc(model.Tasks, func(task infer.Task) bool { return task.Name == "GET /" })]
}

func TestACaveatNamesWaitingForACore(t *testing.T) {
	b, p := newServer(Options{})
	for range 20 {
		unit := p.Begin("GET /", p.Now)
		p.Hold(unit, 80*ms)
		p.CPU, p.AwaitingCore = p.CPU-60*ms, p.AwaitingCore+60*ms
		p.End(unit, 200)
		p.Idle(120 * ms)
	}
	saved, _ := b.saved(t)
	check.Contains(t, saved.Caveat, "The loop waited for a core 29%")
}

func TestExamplesCannotMakeTheLoopBusierThanItWas(t *testing.T) {
	b, p := newServer(Options{})
	p.Serve("GET /", 15*ms)
	p.Tell(&probe.Following{})
	for range 200 {
		unit := p.beginUnseen("GET /")
		p.workUnseen(5*ms, 20*ms)
		p.End(unit, 200)
	}
	p.settle()
	near(t, "its time on the loop", stats.Millis(b.Evidence(Whole).Tasks[0].Loop), 1015*ms)
}
