package feed

import (
	"context"

	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// Play carries a run that nobody is steering to its next beat, as fast as its
// clock allows, and reports whether it is still going.
func (r *Run) Play(ctx context.Context) bool {
	going := r.runner.Advance(ctx, r.beat)
	if r.clock == runner.Live {
		r.frame.Process = r.gauge.Read(Beat)
	} else {
		r.frame.Process = Process{} // tuneloop's own says nothing of a simulation
	}
	r.measure(false)
	return going && !r.halted
}

// Runner is the run itself, for reading its progress.
func (r *Run) Runner() *runner.Runner { return r.runner }
