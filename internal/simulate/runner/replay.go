package runner

import (
	"iter"
	"time"

	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/workload"
)

// A replay hands a trace's rows to the workload one at a time.
type replay struct {
	next func() (workload.Row, bool)
	stop func()
	err  error // the file changed, or went, during the run
}

func newReplay(t *trace.Trace, repeat bool) *replay {
	// A repeat follows after the trace's average gap, and at most once a second.
	period := max(t.End+t.End/time.Duration(t.Len), time.Second)
	r := new(replay)
	r.next, r.stop = iter.Pull(func(yield func(workload.Row) bool) {
		for start, more := time.Duration(0), true; more; start += period {
			more = false
			for row, err := range t.Rows() {
				row.At += start
				r.err = err
				if err != nil || !yield(row) {
					return
				}
				more = repeat
			}
		}
	})
	return r
}

func (r *replay) close() error {
	r.stop()
	return r.err
}
