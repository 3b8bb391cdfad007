package account

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestATimersShortRunsThatWereNotFollowedAreKnownByTheirSamples(t *testing.T) {
	job := []probe.CallFrame{timers, parse}
	for name, c := range map[string]struct {
		followed []stretch
		want     time.Duration
	}{
		"it was followed once":     {[]stretch{{10 * ms, "", job}}, 1010 * ms},
		"it has run for a request": {[]stretch{{10 * ms, "/a", job}, {10 * ms, "", job}}, 10 * ms},
		"it was never followed":    {},
	} {
		t.Run(name, func(t *testing.T) {
			b, p := serverThatFollowedOnly(c.followed...)
			for range 100 {
				from := p.Now
				p.workUnseen(10*ms, 20*ms)
				p.sample(from, stretch{10 * ms, "", job}, stretch{20 * ms, "", []probe.CallFrame{idle}})
			}
			var got time.Duration
			for _, task := range b.Evidence(Whole).Tasks {
				if task.Name == infer.Background {
					got = task.Loop
					check.Equal(t, "its long holds", task.Blocking, 0)
				}
			}
			if (got - c.want).Abs() > c.want/20 {
				t.Errorf("background has had the loop for %v, want %v", got, c.want)
			}
		})
	}
}

func TestATimerThatRequestsLeaveBehindGrowsWithTheTrafficAndHasTheirRoute(t *testing.T) {
	job := []probe.CallFrame{timers, parse}
	for _, run := range []time.Duration{10 * ms, 60 * ms} {
		b, p := sampledServer()
		order := p.Begin("POST /order", p.Now)
		p.Hold(order, ms)
		p.End(order, 200)
		p.Hold(-order, run)
		p.Idle(10 * ms)
		p.sample(p.Now-run-10*ms, stretch{run, "", job}, stretch{10 * ms, "", []probe.CallFrame{idle}})
		p.Tell(&probe.Following{})
		p.Idle(100 * ms)
		p.sample(p.Now-100*ms, stretch{100 * ms, "", []probe.CallFrame{idle}})
		for range 20 {
			p.workUnseen(run, 20*ms)
			p.sample(p.Now-run-20*ms, stretch{run, "", job}, stretch{20 * ms, "", []probe.CallFrame{idle}})
		}
		runs := map[timeline.Cause]int{}
		for _, req := range b.service.requestLog.requests {
			if req.inSpell {
				runs[req.cause]++
			}
		}
		check.Equal(t, "its runs", runs, map[timeline.Cause]int{timeline.Leftover: 20})
		tasks := b.Evidence(Whole).Tasks
		check.Equal(t, "its route", slices.Collect(maps.Values(tasks[len(tasks)-1].LeftBy)), []string{"POST /order"})
	}
}
