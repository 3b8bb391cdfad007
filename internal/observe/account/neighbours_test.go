package account

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// serveBesideANeighbour is a request that works for 6 ms, loses its core meanwhile, and makes one call of a kind.
func (p puppet) serveBesideANeighbour(lost time.Duration, kind probe.Kind) {
	unit := p.Begin("GET /", p.Now)
	p.Hold(unit, 6*ms+lost)
	p.CPU -= lost
	p.AwaitingCore += lost
	asked := p.Now
	p.Idle(20 * ms)
	p.reply(unit, kind, asked)
	p.End(unit, 200)
	p.Idle(50 * ms)
}

func TestTimeThatADatabaseTookFromTheLoopIsSavedWithItsReplies(t *testing.T) {
	for name, c := range map[string]struct {
		lost  time.Duration
		kind  probe.Kind
		quota float64
		added time.Duration
	}{
		"a database":                     {lost: 2 * ms, kind: probe.Socket, added: 2 * ms},
		"more than one call can explain": {lost: 40 * ms, kind: probe.Socket, added: mostDisplaced},
		"no call to a server":            {lost: 2 * ms, kind: probe.Timer},
		"a quota, which the model has":   {lost: 2 * ms, kind: probe.Socket, quota: 0.5},
	} {
		t.Run(name, func(t *testing.T) {
			b, p := newServer(Options{})
			p.peer.machine.Quota = c.quota
			for range 100 {
				p.serveBesideANeighbour(c.lost, c.kind)
			}
			model, err := b.Traffic().Model("node", b.Values())
			check.Must(t, err)
			task := modelled(t, b)
			own := task.Stages[0].CPU.Duration()
			if added := task.CPU.Duration() - own - ms/10; (added-c.added).Abs() > ms/5 || (own-6*ms).Abs() > ms/2 {
				t.Errorf("it has %v of its own work and %v more, want 6ms and %v", own, added, c.added)
			}
			check.Equal(t, "a note says so", strings.Contains(strings.Join(model.Notes, ""), "had the loop's core"), c.added > 0)
		})
	}
}

func TestTimeThatTheServicesOwnThreadsTookFromTheLoopIsLeftToTheModel(t *testing.T) {
	for threads, want := range map[int]time.Duration{1: 2 * ms, 2: 0} {
		b, p := newServer(Options{})
		hashing := map[probe.UnitID]time.Duration{}
		for range threads {
			unit := p.Begin("GET /hash", p.Now)
			p.Hold(unit, ms)
			hashing[unit] = p.Now
		}
		for range 100 {
			p.serveBesideANeighbour(2*ms, probe.Socket)
		}
		for unit, asked := range hashing {
			p.Tell(&probe.Woke{At: p.Now, Ready: probe.Ready{From: p.Now, By: p.Now}, Source: 100 + int64(unit), Kind: probe.Compute, Owner: unit})
			p.Now += ms / 10
			p.Tell(&probe.Ran{Until: p.Now, Owner: unit, Asked: asked})
			p.End(unit, 200)
		}
		p.settle()
		if added := modelled(t, b).CPU.Duration() - 6100*time.Microsecond; (added - want).Abs() > ms/5 {
			t.Errorf("beside %d busy threads on two cores, %v is added to a request's work, want %v", threads, added, want)
		}
	}
}

func TestTimeThatADatabaseTookGoesToTheRouteWhoseCallsTookIt(t *testing.T) {
	b, p := newServer(Options{})
	for i := range 200 {
		asked := map[probe.UnitID]time.Duration{}
		call := func(name string, lost time.Duration) {
			unit := p.Begin(name, p.Now)
			p.Hold(unit, ms+lost)
			p.CPU -= lost
			p.AwaitingCore += lost
			asked[unit] = p.Now
		}
		call("GET /light", 0)
		if i%2 == 0 {
			call("GET /heavy", 2*ms)
		}
		p.Idle(10 * ms)
		for _, unit := range slices.Sorted(maps.Keys(asked)) {
			p.reply(unit, probe.Socket, asked[unit])
			p.End(unit, 200)
		}
		p.Idle(50 * ms)
	}
	model, err := b.Traffic().Model("node", b.Values())
	check.Must(t, err)
	check.Equal(t, "routes", len(model.Tasks), 2)
	for _, task := range model.Tasks {
		want := map[string]time.Duration{"GET /heavy": 2 * ms}[task.Name]
		if added := task.CPU.Duration() - 1100*time.Microsecond; (added - want).Abs() > ms/5 {
			t.Errorf("%v is added to the work of %s, want %v", added, task.Name, want)
		}
	}
}

func TestARequestClaimsNoCoreWhileItWaitsLong(t *testing.T) {
	reply := infer.Step{Activity: infer.Activity{Kind: infer.Driver}, Took: ms}
	hash := infer.Step{Activity: infer.Activity{Kind: infer.Compute}, Began: 10 * ms, Took: 200 * ms}
	req := &logged{scaledSteps: unscaled([]infer.Step{reply, reply, hash, reply}), start: time.Second, took: 220 * ms}
	var got [][3]time.Duration
	for _, c := range claimsOfReplies(req) {
		got = append(got, [3]time.Duration{c.from, c.to, time.Duration(c.most)})
	}
	check.Equal(t, "each one's start, end and most", got, [][3]time.Duration{{1000 * ms, 1010 * ms, 2 * mostDisplaced}, {1210 * ms, 1220 * ms, mostDisplaced}})
}
