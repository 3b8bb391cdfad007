// Package live runs the scheduler in real time, on real threads that burn real
// CPU.
//
// For the kernel to share the cores among those threads as it does for Node's,
// GOMAXPROCS must be a few more than the number that can be busy at once. That
// is for the program to arrange: this package leaves the Go runtime alone.
package live

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/internal/service"
)

// An Engine is one run in real time. Its methods are safe for concurrent use,
// and none of them waits for a blocked loop.
type Engine struct {
	host    *host
	service *service.Service
}

// Start begins a run. Call Stop to end it and free its threads.
func Start(cfg engine.Config) (*Engine, error) {
	h, err := newHost()
	if err != nil {
		return nil, err
	}
	e := &Engine{host: h, service: service.New(h, cfg)}
	h.clock.resume()
	h.threads.Go(h.guarded(func() {
		defer h.stop()
		h.locked(e.service.Run)
	}))
	return e, nil
}

// Now is the time since the run began, less any pauses.
func (e *Engine) Now() time.Duration { return e.host.clock.now() }

// Done is closed when the run ends, by itself or by Stop.
func (e *Engine) Done() <-chan struct{} { return e.host.done }

// Apply changes the settings at the loop's next prepare phase. Call it also
// after changing the source.
func (e *Engine) Apply(settings engine.Settings) {
	e.host.locked(func() { e.service.Apply(settings) })
}

// Supply calls f, which may add to the source or end it, and then has the loop
// look at the source again. Like Inspect's, f must be quick.
func (e *Engine) Supply(f func()) {
	e.host.locked(func() {
		f()
		e.service.Resupply()
	})
}

// HangUp ends a request that the loop has taken as Unfinished, unless it has
// ended already. It loses its place in any queue; work that has begun goes on.
func (e *Engine) HangUp(id uint64) {
	e.host.locked(func() { e.service.HangUp(id) })
}

// Inspect calls f with the state of the run. Neither the source nor the
// observer is in use meanwhile, so f may read or change them; but the loop
// stands still, so f must be quick and must not call the Engine.
func (e *Engine) Inspect(f func(engine.Snapshot)) {
	e.host.locked(func() { f(e.service.Snapshot()) })
}

// SetPaused stops or restarts the run's clock, and every thread with it.
func (e *Engine) SetPaused(paused bool) {
	if paused {
		e.host.clock.pause()
	} else if !e.host.stopped.Load() {
		e.host.clock.resume()
	}
}

// Stop ends the run at once and waits for its threads; open requests end as
// Unfinished. The error is a panic on one of those threads, if there was one.
func (e *Engine) Stop() error {
	e.host.stop()
	return e.host.threads.Wait()
}
