package account

import (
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

func TestATimerThatRequestsLeaveBehindGrowsWithTheTraffic(t *testing.T) {
	job := []probe.CallFrame{timers, parse}
	b, p := sampledServer()
	p.Serve("GET /", ms)
	p.Hold(probe.Leftover, 10*ms)
	p.Idle(10 * ms)
	p.sample(p.Now-20*ms, stretch{10 * ms, "", job}, stretch{10 * ms, "", []probe.CallFrame{idle}})
	p.Tell(&probe.Following{})
	p.Idle(100 * ms)
	p.sample(p.Now-100*ms, stretch{100 * ms, "", []probe.CallFrame{idle}})
	for range 20 {
		p.workUnseen(10*ms, 20*ms)
		p.sample(p.Now-30*ms, stretch{10 * ms, "", job}, stretch{20 * ms, "", []probe.CallFrame{idle}})
	}
	runs := map[timeline.Cause]int{}
	for _, req := range b.service.requestLog.requests {
		if req.inSpell {
			runs[req.cause]++
		}
	}
	check.Equal(t, "its runs", runs, map[timeline.Cause]int{timeline.Leftover: 20})
}
