package probe

import (
	"errors"
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// maxKnobs is above the knobs of any process: one for each pool and each task, and a few more.
const maxKnobs = scenario.MaxResources + scenario.MaxTasks + 100

// A Live is what a process says of its knobs, and of the exported module's queues. Values
// are numbers or words, and durations among them are in milliseconds.
type Live struct {
	Applied int               // the latest change that its loop has dealt with
	Refused map[string]string // the keys of that change which it would not take, and why
	Module  bool              // it has loaded a module from export --live
	Knobs   map[string]any    // that act
	Fixed   map[string]any    // that are known, but cannot be turned

	Pool, Chunked *LiveQueue // once the module has been used for each
	Shedding      bool
}

// A LiveQueue is one of the module's.
type LiveQueue struct {
	Running, Limit, Peak int
	Waiting              [engine.Priorities]int
	Oldest               [engine.Priorities]int64 // in microseconds
	Workers              []struct {
		ID      int // of its thread
		State   string
		Holding int
	}
}

// check refuses what no probe would send. l may be nil.
func (l *Live) check() error {
	if l == nil {
		return nil
	}
	var counts []int
	for _, q := range []*LiveQueue{l.Pool, l.Chunked} {
		if q != nil {
			counts = append(append(counts, q.Running, q.Limit, q.Peak), q.Waiting[:]...)
		}
	}
	switch {
	case max(len(l.Knobs), len(l.Fixed), len(l.Refused)) > maxKnobs:
		return errors.New("there are more knobs than a probe follows")
	case slices.ContainsFunc(counts, func(n int) bool { return n < 0 || n > 1<<31 }):
		return errors.New("a queue has a count that is out of range")
	}
	return nil
}
