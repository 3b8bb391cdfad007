package account

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// takeOutCoreSharing shortens work on other threads by the time for which it had no core, because
// the service ran more threads than there are cores. A call's time has that in it, and the model would add it again.
func (r *requestLog) takeOutCoreSharing(cores int, workersAsleep float64) {
	clock := r.coreClock(float64(cores), workersAsleep)
	for i := range r.requests {
		req := &r.requests[i]
		var took, coreless float64
		for p, awake := range req.onThreads(workersAsleep) {
			took += float64(p.to - p.from)
			coreless += awake * float64(p.to-p.from-clock.at(p.to)+clock.at(p.from))
		}
		if took > 0 {
			req.coreless = float32(coreless / took)
		}
	}
}

// onThreads are the periods in which other threads worked for a request, each with the share of it for which that wanted a core.
func (r logged) onThreads(workersAsleep float64) iter.Seq2[period, float64] {
	at := func(since time.Duration) time.Duration {
		return r.start + time.Duration(float64(since)*float64(r.elsewhere))
	}
	return func(yield func(period, float64) bool) {
		for _, step := range r.steps {
			awake := 1.0
			if step.Kind == infer.Worker {
				awake -= workersAsleep
			}
			if step.ComputesOnThread() && !yield(period{at(step.Began), at(step.Began + step.Took)}, awake) {
				return
			}
		}
	}
}

// A coreClock is how long a thread that was always ready would have run, by each instant at which one began or ended its work.
type coreClock []coreReading

type coreReading struct {
	instant, ran time.Duration
	change       float64 // in how many threads are ready
}

// coreClock takes the cores to be shared evenly, and the loops to be as busy throughout as they are on average.
func (r *requestLog) coreClock(cores, workersAsleep float64) coreClock {
	var clock coreClock
	var onLoops time.Duration
	for _, req := range r.requests {
		onLoops += req.work()
		for p, awake := range req.onThreads(workersAsleep) {
			clock = append(clock, coreReading{instant: p.from, change: awake}, coreReading{instant: p.to, change: -awake})
		}
	}
	slices.SortFunc(clock, func(a, b coreReading) int { return cmp.Compare(a.instant, b.instant) })

	traffic := r.traffic()
	ready := min(float64(onLoops)/float64(max(traffic.to-traffic.from, 1)), float64(r.processes()))
	for i := 1; i < len(clock); i++ {
		last := clock[i-1]
		ready += last.change
		clock[i].ran = last.ran + time.Duration(float64(clock[i].instant-last.instant)*cores/max(ready, cores))
	}
	return clock
}

// at takes one of the clock's instants.
func (c coreClock) at(instant time.Duration) time.Duration {
	i, _ := slices.BinarySearchFunc(c, instant, func(r coreReading, at time.Duration) int { return cmp.Compare(r.instant, at) })
	return c[i].ran
}
