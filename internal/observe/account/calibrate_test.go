package account

import (
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func (p puppet) beginUnseen(name string) probe.UnitID {
	unit := p.Begin(name, p.Now)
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

func TestAStallOfNoRequestIsNotGivenToOneThatWasOpen(t *testing.T) {
	b, p := newServer(Options{})
	p.Serve("GET /", 2*ms)
	p.Tell(&probe.Following{})
	for i := range 100 {
		unit := p.beginUnseen("GET /")
		p.workUnseen(2*ms, 20*ms)
		if i == 50 {
			p.workUnseen(400*ms, 10*ms)
		}
		p.End(unit, 200)
		p.Idle(50 * ms)
	}
	saved, _ := b.saved(t)
	if got := saved.Task("GET /").CPU; got > 5*ms/2 {
		t.Errorf("its mean work is saved as %v, want about 2 ms", got)
	}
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
