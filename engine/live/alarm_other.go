//go:build !linux

package live

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// An alarm is what the loop sleeps on.
type alarm struct {
	timer  *time.Timer
	closed chan struct{}
}

func newAlarm() (*alarm, error) {
	return &alarm{time.NewTimer(engine.Never), make(chan struct{})}, nil
}

// set makes the alarm ring after d, instead of when it would have.
func (a *alarm) set(d time.Duration) { a.timer.Reset(d) }

// ring makes it ring now.
func (a *alarm) ring() { a.timer.Reset(0) }

// wait returns when the alarm rings or is closed.
func (a *alarm) wait() {
	select {
	case <-a.timer.C:
	case <-a.closed:
	}
}

func (a *alarm) close() { close(a.closed) }
