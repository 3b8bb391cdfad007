package runner

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// Tee tells two observers everything. The second may be nil.
func Tee(first, second engine.Observer) engine.SlotObserver {
	if slots, ok := first.(engine.SlotObserver); ok && second == nil {
		return slots
	}
	if second == nil {
		second = OnEvent(func(engine.Event) {})
	}
	return &tee{first, second}
}

type tee [2]engine.Observer

func (t *tee) Ended(r engine.Result)     { t[0].Ended(r); t[1].Ended(r) }
func (t *tee) Lag(at, lag time.Duration) { t[0].Lag(at, lag); t[1].Lag(at, lag) }
func (t *tee) NodeDelay(at, delay time.Duration) {
	t[0].NodeDelay(at, delay)
	t[1].NodeDelay(at, delay)
}
func (t *tee) Event(e engine.Event) { t[0].Event(e); t[1].Event(e) }

func (t *tee) SlotWait(resource int, at, waited time.Duration) {
	for _, observer := range t {
		if slots, ok := observer.(engine.SlotObserver); ok {
			slots.SlotWait(resource, at, waited)
		}
	}
}

func (t *tee) ProcessLag(process int, at, lag time.Duration) {
	for _, observer := range t {
		if processes, ok := observer.(engine.ProcessObserver); ok {
			processes.ProcessLag(process, at, lag)
		}
	}
}

// OnEvent is an observer that cares only for events.
type OnEvent func(engine.Event)

// Event implements [engine.Observer].
func (f OnEvent) Event(e engine.Event) { f(e) }

// Ended implements [engine.Observer].
func (OnEvent) Ended(engine.Result) {}

// Lag implements [engine.Observer].
func (OnEvent) Lag(_, _ time.Duration) {}

// NodeDelay implements [engine.Observer].
func (OnEvent) NodeDelay(_, _ time.Duration) {}
