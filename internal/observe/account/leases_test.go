package account

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func serverWithPool() (*Book, puppet) {
	b, p := newServer(Options{})
	p.Tell(&probe.Queue{Number: 1, Name: "pg", Size: 10})
	return b, p
}

// take gives a unit, or nobody, a connection at once. Its socket has the lease's number.
func (p puppet) take(lease int64, unit probe.UnitID) {
	p.Tell(&probe.Asked{At: p.Now, Lease: lease, Queue: 1, Unit: unit}, &probe.Granted{At: p.Now, Lease: lease, Socket: lease})
}

func (p puppet) giveUp(lease int64) { p.Tell(&probe.Released{At: p.Now, Lease: lease}) }

// read spends 1 ms on a reply on a lease's socket.
func (p puppet) read(lease int64, unit probe.UnitID, asked time.Duration) {
	p.Tell(&probe.Woke{At: p.Now, Ready: probe.Ready{From: p.Now, By: p.Now}, Source: lease, Kind: probe.Socket, Owner: unit})
	p.Now += ms
	p.CPU += ms
	p.Tell(&probe.Ran{Until: p.Now, Owner: unit, Asked: asked, Driver: true})
}

// unawaited is how long each pool's slots were held for what nobody waited for, by "POOL for TASK".
func (b *Book) unawaited() map[string]time.Duration {
	held := map[string]time.Duration{}
	for _, pool := range b.Evidence(Whole).Pools {
		for holder, d := range pool.Unawaited {
			held[pool.Name+" for "+holder.Task] += d
		}
	}
	return held
}

func TestTransactionsSideBySideAreSavedEachWithItsOwnSlot(t *testing.T) {
	b, p := serverWithPool()
	unit := p.Begin("GET /", p.Now)
	p.Hold(unit, ms/2)
	p.take(1, unit)
	p.take(2, unit)
	asked := map[int64]time.Duration{1: p.Now, 2: p.Now}
	p.Hold(unit, ms/2)
	for i, lease := range []int64{1, 2, 1, 2} {
		p.Idle(10 * ms)
		p.read(lease, unit, asked[lease])
		if i >= 2 {
			p.giveUp(lease)
		}
		asked[lease] = p.Now - ms/2
	}
	p.End(unit, 200)
	p.settle()
	_, trace := b.saved(t)
	want := "0,GET /,,,before=1 pg=0/10&pg=0/21&pg_reply=1^2&pg=0/21^1&pg_reply=1^3&pg=0/21^1&pg_reply=1^3&pg_reply=1^2"
	check.Equal(t, "its row", strings.Split(trace, "\n")[1], want)
}

func TestASlotThatARequestLeavesBehindIsSavedWhetherOrNotItWasFollowed(t *testing.T) {
	b, p := serverWithPool()
	for lease := range int64(10) {
		if lease == 5 {
			p.Tell(&probe.Following{})
		}
		if lease < 5 {
			unit := p.Begin("GET /", p.Now)
			p.Hold(unit, ms)
			p.take(lease, unit)
			p.End(unit, 200)
		} else {
			p.take(lease, probe.Nobody)
			p.Tell(&probe.Began{At: p.Now, Unit: probe.UnitID(100 + lease), Name: "GET /", Ready: probe.Ready{From: p.Now, By: p.Now}})
			p.End(probe.UnitID(100+lease), 200)
		}
		p.Idle(80 * ms)
		p.giveUp(lease)
		p.settle()
	}
	p.Serve("GET /last", ms)
	p.settle()
	saved, trace := b.saved(t)
	check.Equal(t, "the slots left behind", strings.Count(trace, infer.Leftover+",,,pg=0/80\n"), 10)
	check.Equal(t, "the route's own stages", len(saved.Task("GET /").Stages), 0)
	check.Equal(t, "a job is saved too", saved.Task(infer.BackgroundCalls) != nil, false)
}

func TestAJobsCallsAreSavedTogetherThoughNothingWasFollowed(t *testing.T) {
	b, p := serverWithPool()
	p.Tell(&probe.Following{})
	for range 6 {
		p.Answer("GET /", 200, ms)
		p.settle()
		for lease := range int64(4) {
			p.take(lease, probe.Nobody)
		}
		p.Idle(100 * ms)
		for lease := range int64(4) {
			p.giveUp(lease)
		}
		p.Idle(380 * ms)

		// This one is not known to be background work, since a request was open throughout.
		unit := p.beginUnseen("GET /slow")
		p.take(9, probe.Nobody)
		p.Idle(200 * ms)
		p.giveUp(9)
		p.End(unit, 200)
		p.Idle(300 * ms)
	}
	saved, _ := b.saved(t)
	job := saved.Task(infer.BackgroundCalls)
	check.Equal(t, "its period", job.Every, time.Second)
	check.Equal(t, "its calls at once", job.Stages[0].Parallel, 4)
	check.Equal(t, "the wait of each", job.Stages[0].Wait, 100*ms)
}

func TestASlotIsLeftBehindForAllOfItsTimeWheneverItIsTaken(t *testing.T) {
	for name, serve := range map[string]func(puppet, probe.UnitID){
		"long before the answer": func(p puppet, unit probe.UnitID) {
			p.take(1, unit)
			p.Idle(80 * ms)
			p.End(unit, 200)
			p.Idle(20 * ms)
		},
		"just after it": func(p puppet, unit probe.UnitID) {
			p.End(unit, 200)
			p.take(1, unit)
			p.Idle(100 * ms)
		},
		"a while after it": func(p puppet, unit probe.UnitID) {
			p.End(unit, 200)
			p.Idle(50 * ms)
			p.take(1, unit)
			p.Idle(100 * ms)
		},
	} {
		b, p := serverWithPool()
		unit := p.Begin("GET /", p.Now)
		p.Hold(unit, ms)
		serve(p, unit)
		p.giveUp(1)
		p.settle()
		check.Equal(t, name, b.unawaited(), map[string]time.Duration{"pg for GET /": 100 * ms})
	}
}

func TestASlotThatIsLeftBehindIsNoCallThatItsRouteWaitsFor(t *testing.T) {
	for isLeftBehind, calls := range map[bool]int{true: 0, false: 1} {
		b, p := serverWithPool()
		p.Tell(&probe.Place{ID: 1, Name: "pg"})
		unit := p.Begin("GET /", p.Now)
		p.Hold(unit, ms)
		p.Tell(&probe.Asked{At: p.Now, Lease: 1, Queue: 1, Unit: unit, Place: 1})
		p.Idle(20 * ms)
		p.Tell(&probe.Granted{At: p.Now, Lease: 1})
		if !isLeftBehind {
			p.giveUp(1)
		}
		p.End(unit, 200)
		p.settle()
		check.Equal(t, "its calls", len(b.Evidence(Whole).Tasks[0].Calls), calls)
	}
}

func TestAnotherProcessLeavesBehindASlotOfTheSamePool(t *testing.T) {
	b := NewBook(Options{})
	p, other := b.worker(1), b.worker(2)
	p.Tell(&probe.Queue{Number: 1, Name: "pg", Size: 10}, &probe.Queue{Number: 2, Name: "redis", Size: 10})
	other.Tell(&probe.Following{}, &probe.Queue{Number: 1, Name: "redis", Size: 10}, &probe.Queue{Number: 2, Name: "pg", Size: 10})
	unit := p.Begin("GET /", p.Now)
	p.Hold(unit, ms)
	p.take(1, unit)
	p.End(unit, 200)
	together(80*ms, p, other)
	p.giveUp(1)
	together(40*ms, p, other)
	other.End(other.beginUnseen("GET /"), 200)
	together(40*ms, p, other)
	check.Equal(t, "the slots", b.unawaited(), map[string]time.Duration{"pg for GET /": 160 * ms})
}

func TestALeaseWhoseEndWasLostIsNotLent(t *testing.T) {
	b, p := serverWithPool()
	unit := p.Begin("GET /", p.Now)
	p.Hold(unit, ms)
	p.take(1, unit)
	p.End(unit, 200)
	p.Idle(time.Second)
	p.peer.timeline.Lose()
	p.Tell(&probe.Following{})
	p.End(p.beginUnseen("GET /"), 200)
	p.settle()
	check.Equal(t, "the slots", b.unawaited(), map[string]time.Duration{})
}

func TestAPoolThatStandsStillIsDeadlockedOnlyIfItsHoldersAreOfARouteThatNests(t *testing.T) {
	for holder, want := range map[string]string{"GET /nests": "GET /nests", "GET /other": "", "": ""} {
		b, p := serverWithPool()
		p.Tell(&probe.Place{ID: 1, Name: "BEGIN"})
		unit := p.Begin("GET /nests", p.Now)
		p.Hold(unit, ms)
		asked := p.Now
		p.take(1, unit)
		p.Tell(&probe.Called{At: asked, Unit: unit, Source: 1, Place: 1})
		p.Idle(10 * ms)
		p.read(1, unit, asked)
		p.take(2, unit)
		p.giveUp(2)
		p.giveUp(1)
		p.End(unit, 200)
		p.Tell(&probe.Following{})
		p.settle()

		for lease := range int64(10) {
			if holder != "" {
				p.beginUnseen(holder)
			}
			p.take(10+lease, probe.Nobody)
		}
		p.Tell(&probe.Asked{At: p.Now, Lease: 30, Queue: 1})
		p.settle()
		for range 10 { // these only wait
			p.beginUnseen("GET /nests")
		}
		p.Idle(1500 * ms)
		check.Equal(t, "who is blamed, when the slots are kept by "+holder, b.Evidence(Whole).Pools[0].Nester.Task, want)
		check.Equal(t, "the model is doubted", slices.Contains(b.service.profile().Doubts, poolStoodStill), want != "")
	}
}

func TestAJobsWaitForASlotIsNotItsOwnIO(t *testing.T) {
	b, p := serverWithPool()
	p.Serve("GET /", ms)
	p.settle()
	p.Tell(&probe.Asked{At: p.Now, Lease: 1, Queue: 1})
	p.Idle(90 * ms)
	p.Tell(&probe.Granted{At: p.Now, Lease: 1})
	p.Idle(10 * ms)
	p.giveUp(1)
	p.Serve("GET /", ms)
	p.Idle(300 * ms)
	mean := b.Frame().Latest.Figures.Tasks[infer.Background].Breakdown.Mean
	near(t, "its wait for a slot", mean[engine.PartResource], 90*ms)
	near(t, "its own I/O", mean[engine.PartIO], 10*ms)
}
