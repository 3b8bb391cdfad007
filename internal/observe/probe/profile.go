package probe

import (
	"errors"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
)

// A Profile is a stretch of V8's sampling profile, from js/samples.cjs.
type Profile struct {
	Until   Millis // there are no more samples to come from before this
	Glimpse bool   // it is of a loop that is still blocked, and a later one repeats it
	Thread  int    // if it is a worker's
	Tree
	Samples []Sample
}

// Allocations are those that were sampled, and that have survived a collection.
type Allocations struct {
	Tree
	Survivors []struct {
		Stack int
		Bytes uint64
	}
}

// A Tree is the stacks that some samples refer to.
type Tree struct {
	Frames []Frame
	Stacks []Stack // a parent comes before its children
}

// A Stack is a frame on top of another stack, or of the root, which is -1.
type Stack struct{ Parent, Frame int }

// A Sample is the stack at one instant, or -1 for none.
type Sample struct {
	At    Millis
	Stack int
}

// A Frame is a function as V8 saw it.
type Frame struct {
	CallFrame
	Probe bool // it is the probe's own
}

// A CallFrame is the DevTools protocol's. Its line and column count from 0.
type CallFrame struct {
	Function string `json:"functionName"`
	Script   string `json:"scriptId"`
	URL      string `json:"url"`
	Line     int    `json:"lineNumber"`
	Column   int    `json:"columnNumber"`
}

// check makes sure that every index is one. It takes the pattern out of a regular expression's name.
func (t *Tree) check() error {
	for i, frame := range t.Frames {
		if strings.HasPrefix(frame.Function, "RegExp: ") {
			t.Frames[i].Function = report.RegExp
		}
	}
	for i, stack := range t.Stacks {
		if stack.Parent < -1 || stack.Parent >= i || stack.Frame < 0 || stack.Frame >= len(t.Frames) {
			return errors.New("a stack has no such parent or frame")
		}
	}
	return nil
}

var errNoStack = errors.New("a sample has no such stack")

// check takes nil for none.
func (p *Profile) check() error {
	if p == nil {
		return nil
	}
	for _, sample := range p.Samples {
		if sample.Stack < -1 || sample.Stack >= len(p.Stacks) {
			return errNoStack
		}
	}
	return p.Tree.check()
}

// check takes nil for none.
func (a *Allocations) check() error {
	if a == nil {
		return nil
	}
	for _, sample := range a.Survivors {
		if sample.Stack < 0 || sample.Stack >= len(a.Stacks) {
			return errNoStack
		}
	}
	return a.Tree.check()
}

// Retime puts all of a message on another clock.
func (m *Message) Retime(change func(time.Duration) time.Duration) {
	retime := func(at *Millis) { *at = Millis(change(at.Duration())) }
	retime(&m.Now)
	retime(&m.Due)
	m.Facts.Retime(change)
	if m.Slice != nil {
		retime(&m.Slice.Until)
		for i := range m.Slice.Samples {
			retime(&m.Slice.Samples[i].At)
		}
	}
}
