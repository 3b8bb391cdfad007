package account

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// takeOutCoreSharing shortens work on other threads by the time for which it had no core, because
// the service ran more threads than there are cores. A call's time has that in it, and the model would add it again.
func (r *requestLog) takeOutCoreSharing(cores int) {
	clock := r.coreClock(float64(cores))
	for i := range r.requests {
		req := &r.requests[i]
		var took, ran time.Duration
		for p := range req.onThreads() {
			took += p.to - p.from
			ran += clock.at(p.to) - clock.at(p.from)
		}
		if took > 0 {
			req.coreless = 1 - float32(ran)/float32(took)
		}
	}
}

// onThreads are the periods in which other threads computed for a request.
func (r logged) onThreads() iter.Seq[period] {
	at := func(since time.Duration) time.Duration {
		return r.start + time.Duration(float64(since)*float64(r.elsewhere))
	}
	return func(yield func(period) bool) {
		for _, step := range r.steps {
			if step.ComputesOnThread() && !yield(period{at(step.Began), at(step.Began + step.Took)}) {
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
func (r *requestLog) coreClock(cores float64) coreClock {
	var clock coreClock
	var onLoops time.Duration
	for _, req := range r.requests {
		onLoops += req.work()
		for p := range req.onThreads() {
			clock = append(clock, coreReading{instant: p.from, change: 1}, coreReading{instant: p.to, change: -1})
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
