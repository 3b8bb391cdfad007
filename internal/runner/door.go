package runner

import (
	"context"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/live"
	"github.com/tuneloop/tuneloop/internal/scenario"
	"github.com/tuneloop/tuneloop/workload"
)

// A Door lets real clients' requests into a live run. Once the run has started
// it is safe for concurrent use. It holds one request for each call to Ask that
// has yet to return, so its callers bound it.
type Door struct {
	engine *live.Engine
	hall   hall
}

// The hall is the engine's side of a door, and is guarded by the engine's lock.
// It is the run's source, and passes on what the run observes.
type hall struct {
	engine.Observer
	draws   *workload.Generator // for what a request leaves to its task
	unread  []engine.Request
	waiting map[uint64]chan<- engine.Result
	closed  bool
}

func (d *Door) start(observer engine.Observer, s *scenario.Scenario) (driver, error) {
	d.hall = hall{Observer: observer, draws: workload.New(silent(s), uint64(s.Seed), engine.Never), waiting: map[uint64]chan<- engine.Result{}}
	reserveThreads(s)
	var err error
	d.engine, err = live.Start(engine.Config{Settings: servedSettings(s), Source: &d.hall, Observer: &d.hall})
	return doorDriver{&liveDriver{d.engine}, &d.hall}, err
}

// silent is the scenario's traffic, with no arrivals of its own.
func silent(s *scenario.Scenario) workload.Spec {
	spec := s.Traffic()
	spec.Arrivals, spec.Rate = workload.Steady, 0
	return spec
}

// servedSettings do not charge for handling a request, unless the scenario asks
// for that: a real one has cost real CPU already.
func servedSettings(s *scenario.Scenario) engine.Settings {
	settings := s.Settings()
	if settings.Costs.Request == engine.NodeCosts().Request {
		settings.Costs.Request = engine.Warmth{}
	}
	return settings
}

type doorDriver struct {
	*liveDriver
	hall *hall
}

func (d doorDriver) apply(s *scenario.Scenario) {
	reserveThreads(s)
	d.Supply(func() {
		d.hall.draws.Change(0, silent(s))
		d.hall.draws.Peek() // is what puts a change into effect
	})
	d.Apply(servedSettings(s))
}

// Ask sends in a request that is due now, and waits for its outcome. That is
// Unfinished if ctx ends first, or the run does.
func (d *Door) Ask(ctx context.Context, row workload.Row, work engine.Computation) engine.Result {
	var r engine.Request
	answer := make(chan engine.Result, 1)
	d.engine.Supply(func() {
		row.At = d.engine.Now()
		r = d.hall.draws.Complete(row)
		r.Computation = work
		d.hall.unread, d.hall.waiting[r.ID] = append(d.hall.unread, r), answer
	})
	select {
	case result := <-answer:
		return result
	case <-ctx.Done():
	case <-d.engine.Done():
	}
	d.engine.Supply(func() { d.hall.withdraw(r.ID, d.engine.Now()) })
	d.engine.HangUp(r.ID)
	return <-answer
}

// Inspect is [Runner.Inspect], for any goroutine.
func (d *Door) Inspect(f func(engine.Snapshot)) { d.engine.Inspect(f) }

// Close lets the run end when it has finished what it holds, and waits for that
// or for ctx.
func (d *Door) Close(ctx context.Context) {
	d.engine.Supply(func() { d.hall.closed = true })
	select {
	case <-d.engine.Done():
	case <-ctx.Done():
	}
}

// withdraw ends a request if the loop has yet to read it.
func (h *hall) withdraw(id uint64, now time.Duration) {
	if i := slices.IndexFunc(h.unread, func(r engine.Request) bool { return r.ID == id }); i >= 0 {
		h.Ended(engine.Result{Request: h.unread[i], Outcome: engine.Unfinished, At: now})
		h.unread = slices.Delete(h.unread, i, i+1)
	}
}

func (h *hall) Peek() (due time.Duration, more bool) {
	switch {
	case len(h.unread) > 0:
		return h.unread[0].Due, true
	case h.closed:
		return 0, false
	}
	return engine.Never, true
}

func (h *hall) Take() engine.Request {
	r := h.unread[0]
	h.unread = h.unread[1:]
	return r
}

func (h *hall) Answered(time.Duration) {}

func (h *hall) Ended(r engine.Result) {
	h.Observer.Ended(r)
	h.waiting[r.ID] <- r
	delete(h.waiting, r.ID)
}
