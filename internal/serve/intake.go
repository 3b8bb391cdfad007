package serve

import (
	"context"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/live"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/workload"
)

// An intake lets real clients' requests into a live run. Once the run has started
// it is safe for concurrent use. It holds one request for each call to ask that
// has yet to return, so its callers bound it.
type intake struct {
	engine *live.Engine
	inbox  inbox
}

// The inbox is the engine's side of an intake, and is guarded by the engine's lock.
// It is the run's source, and passes on what the run observes.
type inbox struct {
	engine.SlotObserver
	draws   *workload.Generator // for what a request leaves to its task
	unread  []engine.Request
	waiting map[uint64]chan<- engine.Result
	closed  bool
}

// Start implements [runner.External].
func (in *intake) Start(s *scenario.Scenario, observer engine.SlotObserver, tracer engine.Tracer) (*live.Engine, error) {
	in.inbox = inbox{SlotObserver: observer, draws: workload.New(silent(s), uint64(s.Seed), engine.Never), waiting: map[uint64]chan<- engine.Result{}}
	var err error
	in.engine, err = live.Start(engine.Config{Settings: servedSettings(s), Source: &in.inbox, Trails: true, Observer: &in.inbox, Tracer: tracer})
	return in.engine, err
}

// silent is the scenario's traffic, with no arrivals of its own.
func silent(s *scenario.Scenario) workload.Spec {
	spec := s.Traffic()
	spec.Arrivals, spec.Rate = workload.Steady, 0
	for i := range spec.Tasks {
		spec.Tasks[i].Every = 0
	}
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

// Apply implements [runner.External].
func (in *intake) Apply(s *scenario.Scenario) {
	in.engine.Supply(func() {
		in.inbox.draws.Change(0, silent(s))
		in.inbox.draws.Peek() // is what puts a change into effect
	})
	in.engine.Apply(servedSettings(s))
}

// ask sends in a request that is due now, and waits for its outcome. That is
// Unfinished if ctx ends first, or the run does.
func (in *intake) ask(ctx context.Context, row workload.Row, work engine.Computation) engine.Result {
	var r engine.Request
	answer := make(chan engine.Result, 1)
	in.engine.Supply(func() {
		row.At = in.engine.Now()
		r = in.inbox.draws.Complete(row)
		r.Computation = work
		in.inbox.unread, in.inbox.waiting[r.ID] = append(in.inbox.unread, r), answer
	})
	select {
	case result := <-answer:
		return result
	case <-ctx.Done():
	case <-in.engine.Done():
	}
	in.engine.Supply(func() { in.inbox.withdraw(r.ID, in.engine.Now()) })
	in.engine.HangUp(r.ID)
	return <-answer
}

// inspect shows f the state of the run, from any goroutine.
func (in *intake) inspect(f func(engine.Snapshot)) { in.engine.Inspect(f) }

// close lets the run end when it has finished what it holds, and waits for that
// or for ctx.
func (in *intake) close(ctx context.Context) {
	in.engine.Supply(func() { in.inbox.closed = true })
	select {
	case <-in.engine.Done():
	case <-ctx.Done():
	}
}

// withdraw ends a request if the loop has yet to read it.
func (b *inbox) withdraw(id uint64, now time.Duration) {
	if i := slices.IndexFunc(b.unread, func(r engine.Request) bool { return r.ID == id }); i >= 0 {
		b.Ended(engine.Result{Request: b.unread[i], Outcome: engine.Unfinished, At: now})
		b.unread = slices.Delete(b.unread, i, i+1)
	}
}

func (b *inbox) Peek() (due time.Duration, more bool) {
	switch {
	case len(b.unread) > 0:
		return b.unread[0].Due, true
	case b.closed:
		return 0, false
	}
	return engine.Never, true
}

func (b *inbox) Take() engine.Request {
	r := b.unread[0]
	b.unread = b.unread[1:]
	return r
}

func (b *inbox) Answered(time.Duration) {}

func (b *inbox) Ended(r engine.Result) {
	b.SlotObserver.Ended(r)
	b.waiting[r.ID] <- r
	delete(b.waiting, r.ID)
}
