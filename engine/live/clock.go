package live

import (
	"sync"
	"sync/atomic"
	"time"
)

// A clock is a stopwatch. Reading it takes no lock.
type clock struct {
	mu    sync.Mutex // orders pause and resume
	state atomic.Pointer[clockState]
}

type clockState struct {
	base    time.Duration // the reading at since
	since   time.Time
	resumed chan struct{} // nil while running
}

// newClock returns a clock that is paused at zero.
func newClock() *clock {
	c := new(clock)
	c.state.Store(&clockState{resumed: make(chan struct{})})
	return c
}

func (c *clock) now() time.Duration {
	s := c.state.Load()
	if s.resumed != nil {
		return s.base
	}
	return s.base + time.Since(s.since)
}

func (c *clock) pause() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state.Load().resumed == nil {
		c.state.Store(&clockState{base: c.now(), resumed: make(chan struct{})})
	}
}

func (c *clock) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.state.Load(); s.resumed != nil {
		c.state.Store(&clockState{base: s.base, since: time.Now()})
		close(s.resumed)
	}
}

// await blocks while the clock is paused. It returns false if done is closed
// first.
func (c *clock) await(done <-chan struct{}) bool {
	resumed := c.state.Load().resumed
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
