package feed

import (
	"context"
	"errors"
	"time"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// A Pair is two runs in step on the virtual clock. Traffic does not depend on how it is
// served, so they get the same requests unless their settings for it differ. It is not safe
// for concurrent use.
type Pair struct {
	scenarios [2]*scenario.Scenario
	runs      []*Run
	now       time.Duration
}

// NewPair does no work: the runs start when they are first played.
func NewPair(first, second *scenario.Scenario) *Pair {
	return &Pair{scenarios: [2]*scenario.Scenario{first, second}}
}

// Now is how far the runs have got. One that ends in a deadlock stays behind.
func (p *Pair) Now() time.Duration { return p.now }

// Play carries both runs through the beats up to an instant, and returns their frames. It
// returns after an earlier beat if it has taken longer than patience.
func (p *Pair) Play(ctx context.Context, to, patience time.Duration) (frames [2]*Frame, err error) {
	for _, s := range p.scenarios[len(p.runs):] {
		run, err := Simulate(s)
		if err != nil {
			return frames, err
		}
		p.runs = append(p.runs, run)
	}
	for began := time.Now(); p.now+Beat <= to && time.Since(began) < patience && ctx.Err() == nil; p.now += Beat {
		for _, run := range p.runs {
			run.Play(ctx)
		}
	}
	return [2]*Frame{p.runs[0].Frame(), p.runs[1].Frame()}, ctx.Err()
}

// Close ends the runs.
func (p *Pair) Close() (err error) {
	for _, run := range p.runs {
		err = errors.Join(err, run.Close())
	}
	return err
}
