package diagnose

import (
	"fmt"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
)

// findBacklogs looks for jobs that wait for their worker for longer than they take.
func (q *inquiry) findBacklogs() {
	for _, t := range q.Tasks {
		each := t.Backlog / time.Duration(max(t.Units, 1))
		if t.Units < fewestCalls || each < max(SlowUnit, t.meanLatency()) {
			continue
		}
		f := q.add(&finding{Advice: about("jobs-queued", each, SlowUnit), vary: anotherFolder})
		f.Tasks = []string{t.Name}
		if !q.isExplained(t) { // or else that is the cause, and this its effect
			f.cost = t.Backlog
		}
		f.Headline = fmt.Sprintf("%s waits %s for its worker", t.Name, format.Duration(each))
		f.Cause = fmt.Sprintf("%s waits %s in its queue, and then takes %s. Its worker runs %d at a time.", t.Name, format.Duration(each), format.Duration(t.meanLatency()), t.Slots)
		f.Cure = "Raise the Worker's concurrency, or run more workers."
		if 2*t.Loop*time.Duration(t.Slots) > t.latency() {
			f.Cure = "It mostly computes, so more concurrency would not help. Make it cheaper, or run more workers in processes of their own."
		}
	}
}

// isExplained reports whether some finding accounts for most of a task's own time.
func (q *inquiry) isExplained(t *Task) bool {
	for _, f := range q.findings {
		if len(f.Tasks) > 0 && f.Tasks[0] == t.Name && 2*f.cost > t.latency() {
			return true
		}
	}
	return false
}
