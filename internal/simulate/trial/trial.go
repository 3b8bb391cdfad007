// Package trial runs variations of a scenario side by side, on the virtual clock.
package trial

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// A Lab shares some threads among runs. After an error, or once its context is done,
// every run ends at once and Err says why. It is safe for concurrent use.
type Lab struct {
	Context context.Context
	// Fail stops the lab. Call it with nil when the lab is no longer needed.
	Fail    context.CancelCauseFunc
	threads int
	totals  sync.Pool // of collectors, whose histograms keep their memory
}

// NewLab returns a lab for scenarios with that many tasks.
func NewLab(ctx context.Context, tasks, threads int) *Lab {
	l := &Lab{threads: max(threads, 1)}
	l.Context, l.Fail = context.WithCancelCause(ctx)
	l.totals.New = func() any { return stats.NewCollector(tasks) }
	return l
}

// Err is why the lab has stopped, or nil.
func (l *Lab) Err() error { return context.Cause(l.Context) }

// Each calls f for 0 to n-1, on all the lab's threads at once.
func (l *Lab) Each(n int, f func(i int)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(n, l.threads) {
		group.Go(func() {
			defer func() {
				if r := recover(); r != nil { // the dashboard may have a terminal to restore
					l.Fail(fmt.Errorf("a trial panicked: %v\n\n%s", r, debug.Stack()))
				}
			}()
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				f(i)
			}
		})
	}
	group.Wait()
}

// Report runs s to its end. It returns nil if the lab has stopped.
func (l *Lab) Report(s *scenario.Scenario, options runner.Options) (rep *report.Report) {
	l.run(s, options, func(r *runner.Runner) { rep = r.Report() })
	return rep
}

// Figures is the part of Report that trials are compared by.
func (l *Lab) Figures(s *scenario.Scenario, options runner.Options) (f *stats.Figures) {
	l.run(s, options, func(r *runner.Runner) { f = new(r.Figures()) })
	return f
}

// run calls read with the finished run, unless the lab has stopped.
func (l *Lab) run(s *scenario.Scenario, options runner.Options, read func(*runner.Runner)) {
	if l.Err() != nil {
		return
	}
	totals := l.totals.Get().(*stats.Collector)
	defer l.totals.Put(totals)
	options.Clock, options.Totals, options.SkipIdle = runner.Virtual, totals, true
	r, err := runner.Finish(l.Context, s, options)
	if err != nil {
		l.Fail(err)
	}
	if l.Err() == nil {
		read(r)
	}
}

// secondsPerRequest is how much simulated time costs about what a request does, at worst:
// with every core busy, the loop takes each turn of its lag timers.
const secondsPerRequest = 0.02

// Effort is about how long the run with those figures took to simulate, in requests.
func Effort(s *scenario.Scenario, f *stats.Figures) float64 {
	const longestGap = 4 * time.Second // past which the virtual clock leaps
	effort := min(f.Duration.Duration(), time.Duration(f.Requests.Offered+1)*longestGap).Seconds() / secondsPerRequest
	for work := range s.Work() {
		calls, _, _ := work.Mean()
		if work.Run == engine.Chunked {
			calls *= 1 + float64(work.Items)/float64(s.Loop.ChunkSize)/10
		}
		effort += calls * float64(f.Tasks[work.Task.Name].Requests.Offered)
	}
	return effort
}
