package runner

import (
	"context"
	"fmt"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/live"
	"github.com/tuneloop/tuneloop/engine/virtual"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// A Clock is what a run takes place on.
type Clock string

// The clocks.
const (
	Live    Clock = "live"
	Virtual Clock = "virtual"
)

// Machine is what s gets on this clock.
func (c Clock) Machine(s *scenario.Scenario) report.Machine {
	if c == Virtual {
		return report.Machine{Cores: s.Cores(), Quota: s.Machine.Quota}
	}
	return report.Machine{Cores: scenario.UsableCores()}
}

// Caveat says so if this clock cannot give s the machine that it describes.
func (c Clock) Caveat(s *scenario.Scenario) string {
	if c == Virtual || !s.NeedsVirtual() {
		return ""
	}
	return fmt.Sprintf("The live clock uses this machine (%v), not the scenario's (%v); --clock virtual models that one.", c.Machine(s), Virtual.Machine(s))
}

// A driver is either engine, as a runner needs it.
type driver interface {
	now() time.Duration
	runUntil(ctx context.Context, t time.Duration) (running bool)
	apply(*scenario.Scenario)
	inspect(func(engine.Snapshot))
	setPaused(bool)
	stop() error
}

// An auditable driver is one on the live clock.
type auditable interface{ Audit() live.Audit }

func (c Clock) start(cfg engine.Config, s *scenario.Scenario) (driver, error) {
	if c == Virtual {
		return &virtualDriver{virtual.New(cfg, machine(s))}, nil
	}
	reserveThreads(s)
	e, err := live.Start(cfg)
	return &liveDriver{e}, err
}

func machine(s *scenario.Scenario) virtual.Machine {
	return virtual.Machine{Cores: s.Cores(), Quota: s.Machine.Quota}
}

type virtualDriver struct{ *virtual.Engine }

// stride is how much is simulated between two looks at the context, besides idle time.
const stride = 100 * time.Millisecond

func (v *virtualDriver) runUntil(ctx context.Context, t time.Duration) bool {
	for v.RunUntil(min(t, max(v.Now(), v.IdleUntil())+stride)) && ctx.Err() == nil {
		if v.Now() >= t {
			return true
		}
	}
	return false
}

func (v *virtualDriver) apply(s *scenario.Scenario) {
	v.SetMachine(machine(s))
	v.Apply(s.Settings())
}

func (v *virtualDriver) now() time.Duration              { return v.Now() }
func (v *virtualDriver) inspect(f func(engine.Snapshot)) { f(v.Snapshot()) }
func (v *virtualDriver) setPaused(bool)                  {}
func (v *virtualDriver) stop() error                     { v.Stop(); return nil }

type liveDriver struct{ *live.Engine }

func (l *liveDriver) runUntil(ctx context.Context, t time.Duration) bool {
	for {
		left := t - l.Now()
		select {
		case <-l.Done():
			return false
		default:
		}
		if left <= 0 {
			return true
		}
		select {
		case <-time.After(left):
		case <-l.Done():
		case <-ctx.Done():
			return false
		}
	}
}

func (l *liveDriver) apply(s *scenario.Scenario) {
	reserveThreads(s)
	l.Apply(s.Settings())
}

func (l *liveDriver) now() time.Duration              { return l.Now() }
func (l *liveDriver) inspect(f func(engine.Snapshot)) { l.Inspect(f) }
func (l *liveDriver) setPaused(paused bool)           { l.SetPaused(paused) }
func (l *liveDriver) stop() error                     { return l.Stop() }
