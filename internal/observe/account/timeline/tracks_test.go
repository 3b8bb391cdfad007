package timeline

import (
	"fmt"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// A story has the last that was told of each lane, at each instant.
type story map[string]string

func (s story) Begin(lane engine.Lane, at time.Duration, a engine.Activity) {
	s[fmt.Sprint(lane.Kind, " ", at)] = fmt.Sprintf("%v for %d, %d waiting", a.State, a.Task, a.Waiting)
}

func (story) Stall(_ engine.Lane, _, _ time.Duration) {}

func TestATraceHasEachVisitPauseAndLease(t *testing.T) {
	s := newScript(t, &probe.Queue{Number: 1, Name: "pg", Size: 1}, &probe.Paused{From: 4 * ms, At: 6 * ms})
	s.request(1, 1, 0, 1, &probe.Asked{At: ms, Lease: 1, Queue: 1, Unit: 1}, &probe.Granted{At: ms, Lease: 1})
	s.request(2, 2, 2, 9, &probe.Asked{At: 9 * ms, Lease: 2, Queue: 1, Unit: 2})
	s.tell(&probe.Released{At: 21 * ms, Lease: 1}, &probe.Granted{At: 21 * ms, Lease: 2})
	s.Flush()
	got := story{}
	s.Trace(got, 0, 30*ms)
	check.Equal(t, "the lanes", got, story{
		"loop 0s":  "running for 1, 0 waiting",
		"loop 1ms": "idle for -1, 0 waiting",
		"loop 2ms": "running for 2, 0 waiting",
		"loop 4ms": "collecting for -1, 0 waiting",
		"loop 6ms": "running for 2, 0 waiting",
		"loop 9ms": "idle for -1, 0 waiting",

		"queue 1ms":  "running for 1, 0 waiting",
		"queue 9ms":  "running for 1, 1 waiting",
		"queue 21ms": "running for 2, 0 waiting",
	})
}
