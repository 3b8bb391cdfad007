package runner

import (
	"cmp"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/workload"
)

// Caveat is what the user must know to trust the figures as they now are, or "".
func (r *Runner) Caveat() string {
	return cmp.Or(r.auditor.caveat(), r.options.Clock.Caveat(r.scenario))
}

// audit gives the auditor a reading of a live run, if that long has passed since
// the last.
func (r *Runner) audit(after time.Duration) {
	driver, ok := r.engine.(auditable)
	if !ok || r.Now()-r.auditor.last.now < after {
		return
	}
	read := reading{Audit: driver.Audit(), usage: readUsage(), nextDue: engine.Never, intake: r.scenario.Costs.Request.Warm}
	r.Inspect(func(snap engine.Snapshot) {
		read.now, read.busy = snap.Now, snap.Loop.Busy
		if r.traffic == nil {
			return
		}
		if due, more := r.traffic.Peek(); more {
			read.nextDue = due
		}
	})
	switch load, t := r.scenario.Load, r.options.Trace; {
	case r.traffic == nil || r.auditor.last.now >= r.until:
	case t != nil:
		read.rate = float64(t.Len) / max(t.End.Seconds(), 1)
	case load.Arrivals != workload.Closed:
		read.rate = load.Rate
	}
	r.auditor.add(read)
}
