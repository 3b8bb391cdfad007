// Package stacks keeps the call stacks at which a process was sampled.
package stacks

import (
	"iter"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
)

// maxFrames bounds a Table, at about 30 MB.
const maxFrames = 100_000

// A Frame is a function with the chain of its callers. It never changes, and equal stacks
// of one Table are one Frame. nil is the empty stack.
type Frame struct {
	report.Function
	Own    bool // it is the application's
	Caller *Frame
}

// A Table makes frames. The zero value is ready to use.
type Table struct {
	frames map[Frame]*Frame
}

// Frame returns the table's own copy of f. Once it is full, a new frame counts as its caller.
func (t *Table) Frame(f Frame) *Frame {
	if known := t.frames[f]; known != nil {
		return known
	}
	if len(t.frames) == maxFrames {
		return f.Caller
	}
	if t.frames == nil {
		t.frames = map[Frame]*Frame{}
	}
	t.frames[f] = &f
	return &f
}

// Outward yields f, and then its callers.
func (f *Frame) Outward() iter.Seq[*Frame] {
	return func(yield func(*Frame) bool) {
		for at := f; at != nil && yield(at); {
			at = at.Caller
		}
	}
}

// Path is the stack from its outermost caller to f.
func (f *Frame) Path() []*Frame {
	path := slices.Collect(f.Outward())
	slices.Reverse(path)
	return path
}

// Site is the innermost of the application's own functions, or else nothing. Code outside
// node_modules beats the packages that are taken for the application.
func (f *Frame) Site() (site report.Function) {
	for frame := range f.Outward() {
		if frame.Own && frame.InApplication() {
			return frame.Function
		}
		if frame.Own && site.Name == "" {
			site = frame.Function
		}
	}
	return site
}

// Times say how long each stack was the one that ran.
type Times map[*Frame]time.Duration

// Total is their sum.
func (t Times) Total() (total time.Duration) {
	for _, d := range t {
		total += d
	}
	return total
}
