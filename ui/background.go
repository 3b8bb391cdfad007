package ui

import (
	"context"
	"fmt"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// A background is work that goes on while frames are drawn, which look in on it.
type background[T any] struct {
	cancel context.CancelFunc
	done   chan struct{}
	value  T
	err    error
}

func inBackground[T any](work func(context.Context) (T, error)) *background[T] {
	ctx, cancel := context.WithCancel(context.Background())
	b := &background[T]{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(b.done)
		defer func() {
			if r := recover(); r != nil { // here it would leave the terminal raw
				b.err = fmt.Errorf("internal error: %v", r)
			}
		}()
		b.value, b.err = work(ctx)
	}()
	return b
}

// finished reports whether value and err may be read.
func (b *background[T]) finished() bool {
	select {
	case <-b.done:
		return true
	default:
		return false
	}
}

// stop does not wait: the work holds nothing but CPU, and lets go promptly.
func (b *background[T]) stop() {
	if b != nil {
		b.cancel()
	}
}

// spareThreads leaves a live run a core, so that predicting disturbs it less.
func spareThreads(f *feed.Frame) int {
	if f.Source == string(runner.Virtual) {
		return scenario.UsableCores()
	}
	return scenario.UsableCores() - 1
}
