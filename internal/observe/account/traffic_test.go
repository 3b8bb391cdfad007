package account

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestARestartLosesNoTraffic(t *testing.T) {
	b := NewBook(Options{})
	for i, name := range []string{"GET /before", "GET /after"} {
		p := b.server(7+i, probe.Program{})
		p.Idle(time.Second)
		p.Serve(name, 10*ms)
		p.Idle(990 * ms)
		b.Part(p.peer)
	}
	b.server(9, probe.Program{}).Idle(time.Second)
	_, trace := b.saved(t)
	check.Equal(t, "trace", trace, "at_ms,task,cpu_ms,wait_ms\n0,GET /before,10,0\n2000,GET /after,10,0\n")
}

func TestAColdStartIsNotSaved(t *testing.T) {
	for name, c := range map[string]struct {
		cold  string
		saved int
	}{
		"of the route that has the work": {"GET /dear", 320},
		"of one that has next to none":   {"GET /cheap", 400},
	} {
		t.Run(name, func(t *testing.T) {
			b, p := newServer(Options{})
			for i := range 200 {
				work := map[string]time.Duration{"GET /dear": 4 * ms, "GET /cheap": ms / 20}
				if i < 40 {
					work[c.cold] *= 2
				}
				p.Serve("GET /dear", work["GET /dear"])
				p.Serve("GET /cheap", work["GET /cheap"])
				p.Idle(50 * ms)
			}
			_, trace := b.saved(t)
			check.Equal(t, "saved requests", strings.Count(trace, "GET"), c.saved)
			check.Equal(t, "the report says so", strings.Contains(b.Report().Text(), "cold start"), c.saved < 400)
		})
	}
}

func TestABacklogAtTheStartIsAColdStartUnlessTheTrafficMadeIt(t *testing.T) {
	for gap, want := range map[time.Duration]int{50 * ms: 3, 10 * ms: 0} {
		var requests []logged
		var at time.Duration
		for i := range 400 {
			req := logged{start: at, unread: ms}
			at += 50 * ms
			if i < 60 {
				req.unread, at = 300*ms, req.start+gap
			}
			requests = append(requests, req)
		}
		check.Equal(t, "stretches with a request every "+gap.String(), backloggedStretches(requests), want)
	}
}

func TestRequestsOfAProcessThatIsNearlyWarmAreSavedAsWarm(t *testing.T) {
	b, p := newServer(Options{})
	for _, work := range slices.Concat(slices.Repeat([]time.Duration{20 * ms}, 40), slices.Repeat([]time.Duration{12 * ms}, 120), slices.Repeat([]time.Duration{10 * ms}, 240)) {
		p.Serve("GET /", work)
		p.Idle(50 * ms)
	}
	saved, trace := b.saved(t)
	check.Equal(t, "saved requests", strings.Count(trace, "GET"), 360)
	near(t, "their work", stats.Millis(saved.Task("GET /").CPU), 10*ms)
}

func TestPeriodicWorkIsNotInTheTrace(t *testing.T) {
	b, p := newServer(Options{})
	for range 10 {
		p.Serve("GET /", 10*ms)
		p.Idle(440 * ms)
		p.Hold(probe.Nobody, 50*ms)
		p.Idle(500 * ms)
	}
	saved, trace := b.saved(t)
	timer := saved.Task(infer.Background)
	if strings.Contains(trace, infer.Background) || (timer.Every-time.Second).Abs() > 50*ms || timer.CPU != 50*ms || !timer.Staggered {
		t.Errorf("the timer is %+v, and the trace:\n%s", timer, trace)
	}
}

func TestARequestThatWasOnlyTimedHasTheWorkOfOneLikeIt(t *testing.T) {
	b, p := newServer(Options{})
	for _, work := range []time.Duration{2 * ms, 40 * ms} {
		p.Serve("GET /", work)
		p.Idle(100 * ms)
	}
	p.workUnseen(45*ms, 0)
	p.Answer("GET /", 200, 45*ms)
	p.settle()
	_, trace := b.saved(t)
	check.Equal(t, "the rows with the longer work", strings.Count(trace, "GET /,40,0"), 2)
	check.Equal(t, "followed", b.Report().Probe.Followed, 0.667)
}

func TestAColdStartThatTheModelLacksIsNoCaveat(t *testing.T) {
	b, p := newServer(Options{})
	for i := range 400 {
		unit := p.Begin("GET /", p.Now)
		p.Hold(unit, 4*ms)
		if i < 40 { // V8's compilers have the cores
			p.Hold(unit, 44*ms)
			p.CPU, p.AwaitingCore = p.CPU-40*ms, p.AwaitingCore+40*ms
		}
		p.End(unit, 200)
		p.Idle(50 * ms)
	}
	model, err := b.Traffic().Model("node", b.Values())
	check.Must(t, err)
	check.Equal(t, "caveat", model.Caveat, "")
	near(t, "the p99 that was seen", model.Fit.Observed.P99, 48*ms)
	check.Contains(t, model.Check(), "the cold start, which is in the table")
}

func TestRepliesThatCameTogetherAreSavedEachAfterItsOwnCall(t *testing.T) {
	b, p := newServer(Options{})
	unit := p.Begin("GET /", p.Now)
	p.Hold(unit, ms)
	asked := p.Now
	p.Idle(10 * ms)
	for call := range time.Duration(3) {
		p.reply(unit, probe.Socket, asked-3+call)
	}
	p.End(unit, 200)
	p.settle()
	_, trace := b.saved(t)
	check.Equal(t, "its row", strings.Split(trace, "\n")[1], "0,GET /,,,before=1 wait=0/10&wait=0/10.1&wait=0/10.2&reply=0.1@3&reply=0.1@3 reply=0.1")
}

func TestAReplyThatWasThereAtOnceStillCostsATurn(t *testing.T) {
	b, p := newServer(Options{})
	unit := p.Begin("GET /", p.Now)
	p.Hold(unit, ms)
	p.Idle(0)
	p.reply(unit, probe.Socket, p.Now)
	p.End(unit, 200)
	p.settle()
	_, trace := b.saved(t)
	check.Equal(t, "its row", strings.Split(trace, "\n")[1], "0,GET /,,,before=1 wait=0~ reply=0.1")
}
