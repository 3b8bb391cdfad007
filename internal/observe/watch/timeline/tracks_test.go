package timeline

import (
	"fmt"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// A story has the last that was told of each lane, at each instant.
type story map[string]string

func (s story) Begin(lane engine.Lane, at time.Duration, a engine.Activity) {
	s[fmt.Sprint(lane.Kind, " ", at)] = fmt.Sprintf("%v for %d, %d waiting", a.State, a.Task, a.Waiting)
}

func (story) Stall(_ engine.Lane, _, _ time.Duration) {}

func TestATraceHasEachVisitPauseAndLease(t *testing.T) {
	s := newScript(t, `{"pools": [{"library": "pg", "size": 1}], "pauses": [{"from": 4000, "to": 6000}],
		"leases": [{"id": 1, "owner": 1, "asked": 1000, "got": 1000}, {"id": 2, "owner": 2, "asked": 9000, "got": 21000}],
		"releases": [{"id": 1, "at": 21000}]}`)
	s.callback(1, 0, 1, kindIncoming, 0)
	s.callback(2, 2, 9, kindIncoming, 0)
	line, _ := s.play(t)
	got := story{}
	line.Trace(got, 0, 30*ms)
	equal(t, got, story{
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
