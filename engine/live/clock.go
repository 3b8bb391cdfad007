package live

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// heartbeat is the longest that a running engine goes without reading its clock.
	heartbeat = 25 * time.Millisecond
	// longestGap is the most time between two readings that counts. After more, no
	// thread at all can have been running: the process was stopped, or the machine
	// asleep. It is above the 100 ms for which a CPU quota can freeze a process,
	// since that is lag which Node would have too.
	longestGap = 200 * time.Millisecond
	// grain spares most readings a write to memory that every thread shares.
	grain = time.Millisecond
)

// A clock is a stopwatch that leaves out the time for which the process did not
// run. It never goes backwards, and reading it takes no lock while it runs.
type clock struct {
	mu      sync.Mutex // orders changes of lap
	lap     atomic.Pointer[lap]
	skipped atomic.Int64 // a Duration: the total left out
}

// A lap is a stretch of time over which the clock runs steadily, or is paused.
type lap struct {
	base    time.Duration // the reading at since
	since   time.Time
	resumed chan struct{} // nil while running
	// seen is within a grain of the latest reading. It is lapOver once the lap is
	// ending, which makes every reader wait for the next.
	seen atomic.Int64
}

const lapOver = -1 << 62

// newClock returns a clock that is paused at zero.
func newClock() *clock {
	c := new(clock)
	c.lap.Store(&lap{resumed: make(chan struct{})})
	return c
}

func (c *clock) now() time.Duration {
	for {
		l := c.lap.Load()
		if l.resumed != nil {
			return l.base
		}
		now := l.base + time.Since(l.since)
		seen := l.seen.Load()
		switch gap := now - time.Duration(seen); {
		case gap > longestGap:
			c.skip(l)
		case gap <= grain || l.seen.CompareAndSwap(seen, int64(now)):
			return now
		}
	}
}

// skip carries on from where l was last seen, unless l is over already.
func (c *clock) skip(l *lap) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lap.Load() == l {
		c.runFrom(c.end(l))
	}
}

// end returns the last reading of a running lap.
func (c *clock) end(l *lap) time.Duration {
	seen := time.Duration(l.seen.Swap(lapOver))
	now := l.base + time.Since(l.since)
	if now-seen <= longestGap {
		return now
	}
	c.skipped.Add(int64(now - seen - grain))
	return seen + grain
}

func (c *clock) runFrom(base time.Duration) {
	l := &lap{base: base, since: time.Now()}
	l.seen.Store(int64(base))
	c.lap.Store(l)
}

func (c *clock) pause() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l := c.lap.Load(); l.resumed == nil {
		c.lap.Store(&lap{base: c.end(l), resumed: make(chan struct{})})
	}
}

func (c *clock) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l := c.lap.Load(); l.resumed != nil {
		c.runFrom(l.base)
		close(l.resumed)
	}
}

// await blocks while the clock is paused. It returns false if done is closed
// first.
func (c *clock) await(done <-chan struct{}) bool {
	resumed := c.lap.Load().resumed
	if resumed == nil {
		return true
	}
	select {
	case <-resumed:
		return true
	case <-done:
		return false
	}
}
