package account

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
)

// settlingTime is how long after it listens a server may still be starting, and stall for that.
const settlingTime = 2 * time.Second

// A wholeRun keeps the report's figures. Once there is traffic, they leave out the idle time
// before and after it, which would make any service look quiet.
type wholeRun struct {
	*stats.Collector
	from, to           engine.Snapshot // around the traffic, once there is any
	usageFrom, usageTo usage
	hasTraffic         bool
	hasStalled         bool // before the traffic, so that was not idle time
	isActive           bool // since to

	idle                 map[idleSample]int // since to; they count if the traffic goes on
	units, unitsFollowed int
	tallies              *tallies
	log                  verdict.Log
}

// An idleSample is a heartbeat that came with no request open.
type idleSample struct {
	process    int
	lag, delay time.Duration // delay is Node's own reading
}

// idleGrain keeps the different idle samples few.
const idleGrain = 50 * time.Microsecond

func newWholeRun() *wholeRun {
	return &wholeRun{Collector: stats.NewCollector(taskCount), idle: map[idleSample]int{}, tallies: newTallies()}
}

// noteTraffic says that the message being added has some.
func (w *wholeRun) noteTraffic() {
	if !w.hasTraffic && !w.hasStalled {
		w.ResetLag()
		w.tallies = newTallies()
		if w.to.Now > w.from.Now {
			w.from, w.usageFrom = w.to, w.usageTo
		}
	}
	w.hasTraffic = true
	w.resume()
}

func (w *wholeRun) resume() {
	w.isActive = true
	for sample, count := range w.idle {
		for range count {
			w.count(sample.process, sample.lag, sample.delay)
		}
	}
	clear(w.idle)
}

// addBeat gives each instant of the grid its own sample, so that lag is weighted
// by time: a block of 2.8 s is 280 samples, where Node's monitor has one.
func (w *wholeRun) addBeat(process int, beat period, delay time.Duration) {
	lag := beat.to - beat.from
	if stats.Millis(lag) > noticeableLag {
		w.hasStalled = w.hasStalled || beat.from > w.from.Now+settlingTime
		w.resume()
	}
	if w.hasTraffic && !w.isActive {
		w.idle[idleSample{process, lag.Truncate(idleGrain), delay.Truncate(idleGrain)}]++
	} else {
		w.count(process, lag, delay)
	}
}

func (w *wholeRun) count(process int, lag, delay time.Duration) {
	w.NodeDelay(0, delay)
	for lag = min(lag, longestStall); lag >= 0; lag -= engine.LagInterval {
		w.Lag(0, lag)
		w.ProcessLag(process, 0, lag)
	}
}

// endMessage moves the end of the figures on, unless the traffic has stopped.
func (w *wholeRun) endMessage(now func() engine.Snapshot, used usage) {
	if w.isActive || !w.hasTraffic {
		before := max(w.to.Now, w.from.Now)
		w.to, w.usageTo = now(), used
		w.tallies.now().span += max(0, w.to.Now-before)
		w.tallies.advance(w.to.Now)
	}
	w.isActive = false
}
