package watch

import "errors"

// A profileSlice is a stretch of V8's sampling profile, from js/samples.cjs.
type profileSlice struct {
	Until   micros // there are no more samples to come from before this
	Glimpse bool   // it is of a loop that is still blocked, and a later slice repeats it
	Frames  []frame
	Stacks  []sliceStack // a parent comes before its children
	Routes  []sliceRoute
	Samples []sliceSample
}

type sliceStack struct{ Parent, Frame int } // -1 is the root

type sliceRoute struct {
	Method, Path string
	Status       int // 0 if the request is open
}

type sliceSample struct {
	At           micros
	Stack, Route int // -1 for none
}

// A frame is a function as V8 saw it.
type frame struct {
	callFrame
	Probe bool // it is the probe's own
}

// A callFrame is the DevTools protocol's. Its line and column count from 0.
type callFrame struct {
	Function string `json:"functionName"`
	Script   string `json:"scriptId"`
	URL      string `json:"url"`
	Line     int    `json:"lineNumber"`
	Column   int    `json:"columnNumber"`
}

// check makes sure that every index is one. There need not be a slice.
func (s *profileSlice) check() error {
	if s == nil {
		return nil
	}
	for i, stack := range s.Stacks {
		if stack.Parent < -1 || stack.Parent >= i || stack.Frame < 0 || stack.Frame >= len(s.Frames) {
			return errors.New("a stack has no such parent or frame")
		}
	}
	for _, sample := range s.Samples {
		if sample.Stack < -1 || sample.Stack >= len(s.Stacks) || sample.Route < -1 || sample.Route >= len(s.Routes) {
			return errors.New("a sample has no such stack or route")
		}
	}
	return nil
}

// retime puts the slice, if there is one, on another clock.
func (s *profileSlice) retime(clock func(micros) micros) {
	if s == nil {
		return
	}
	s.Until = clock(s.Until)
	for i := range s.Samples {
		s.Samples[i].At = clock(s.Samples[i].At)
	}
}
