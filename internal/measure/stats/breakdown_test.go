package stats

import (
	"math"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// waited is a request that took a millisecond of CPU time, after that long behind task 1.
func waited(id int, wait time.Duration) engine.Result {
	r := engine.Result{Request: engine.Request{ID: uint64(id), Due: time.Duration(id)}}
	r.At = r.Due + wait + time.Millisecond
	r.Breakdown.Parts[engine.PartCPU], r.Breakdown.Parts[engine.PartResource] = time.Millisecond, wait
	r.Breakdown.Behind[0] = engine.Behind{Queue: engine.ResourceQueue(0), Task: 1, For: wait}
	return r
}

var (
	twoTasks = Targets{Tasks: []TaskTarget{{Name: "page"}, {Name: "export"}}}
	withDB   = engine.Snapshot{Now: time.Hour, Resources: []engine.ResourceState{{Name: "db"}}}
)

func TestTheTailIsTheRequestsAtOrAboveP99(t *testing.T) {
	whole, window := NewCollector(2), NewWindow(2)
	for i := 1; i <= 300; i++ {
		r := waited(i, time.Duration(i*7%300+1)*time.Millisecond) // 1 to 300 ms, out of order
		whole.Ended(r)
		window.Ended(r)
	}
	recent, _ := window.Figures(&Mark{}, withDB, twoTasks)
	for _, f := range []Figures{whole.Figures(withDB, twoTasks), recent} {
		b := f.Tasks["page"].Breakdown
		if b.Mean.Total().Float() != 151.5 || b.Tail[engine.PartResource].Float() != 298.5 || b.Behind["export"].Float() != 298.5 {
			t.Errorf("%+v", b)
		}
		if got := b.Summary(); got != "100% of its tail is waiting for db, behind export" {
			t.Error(got)
		}
	}
}

func TestALongRunsTailIsSampledFairly(t *testing.T) {
	const n = 400_000
	c := NewCollector(2)
	for i := range n {
		c.Ended(waited(i+1, time.Duration(i*7919%n)*time.Microsecond))
	}
	tail := c.Figures(withDB, twoTasks).Tasks["page"].Breakdown.Tail[engine.PartResource].Float()
	if want := 0.995 * n / 1000; math.Abs(tail-want) > 0.001*want {
		t.Errorf("the tail waited %v ms, want %v", tail, want)
	}
}

func TestRequestsWithNoBreakdownAreNotGivenOne(t *testing.T) {
	c := NewCollector(2)
	c.Ended(engine.Result{At: time.Second})
	if b := c.Figures(withDB, twoTasks).Tasks["page"].Breakdown; b != nil {
		t.Errorf("%+v", b)
	}
}
