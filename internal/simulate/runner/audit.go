package runner

import (
	"cmp"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/simulate/runner/audit"
	"github.com/tuneloop/tuneloop/workload"
)

// auditInterval is how often a live run is audited.
const auditInterval = time.Second

// Caveat is what the user must know to trust the figures as they now are, or "".
func (r *Runner) Caveat(now *engine.Snapshot) string {
	return cmp.Or(DeadlockNote(now.Deadlock), r.auditor.Caveat(), r.options.Clock.Caveat(r.scenario), r.scenario.Caveat)
}

// Crowded reports whether other programs have lately taken the cores of a live run.
func (r *Runner) Crowded() bool { return r.auditor.Crowded() }

// audit gives the auditor a reading of a live run, if that long has passed since
// the last.
func (r *Runner) audit(after time.Duration) {
	driver, ok := r.engine.(auditable)
	if !ok || r.Now()-r.auditor.ReadAt() < after {
		return
	}
	read := audit.Reading{Audit: driver.Audit(), NextDue: engine.Never, Intake: r.scenario.Costs.Request.Warm}
	r.Inspect(func(snap engine.Snapshot) {
		read.Now, read.Busy = snap.Now, snap.Loop.Busy
		if r.traffic == nil {
			return
		}
		if due, more := r.traffic.Peek(); more {
			read.NextDue = due
		}
	})
	switch load, t := r.scenario.Load, r.options.Trace; {
	case r.traffic == nil || r.auditor.ReadAt() >= r.until:
	case t != nil:
		read.Rate = load.Scale * float64(t.Len) / max(t.End.Seconds(), 1)
	case load.Arrivals != workload.Closed:
		read.Rate = load.Scale * load.Rate
	}
	r.auditor.Add(read)
}
