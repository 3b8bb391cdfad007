package runner

import (
	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/live"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// An External feeds a live engine with requests from outside the scenario.
type External interface {
	// Start starts the engine, which tells observer everything. The tracer may be nil.
	Start(s *scenario.Scenario, observer engine.SlotObserver, tracer engine.Tracer) (*live.Engine, error)
	// Apply changes the engine's settings.
	Apply(s *scenario.Scenario)
}

type externalDriver struct {
	*liveDriver
	external External
}

func startExternal(external External, observer engine.SlotObserver, tracer engine.Tracer, s *scenario.Scenario) (driver, error) {
	reserveThreads(s)
	e, err := external.Start(s, observer, tracer)
	return externalDriver{&liveDriver{e}, external}, err
}

func (d externalDriver) apply(s *scenario.Scenario) {
	reserveThreads(s)
	d.external.Apply(s)
}
