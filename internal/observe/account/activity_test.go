package account

import (
	"slices"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestABlockIsDrawnWhileItLastsAndAfter(t *testing.T) {
	b, p := newServer(Options{})
	held := func() (total time.Duration) {
		for span := range b.Frame().Spans(engine.Lane{}, 0, engine.Never) {
			if span.Level == 1 {
				total += span.Length()
			}
		}
		return total.Truncate(100 * ms)
	}
	p.Idle(time.Second)
	p.Hold(probe.Nobody, 500*ms)
	check.Equal(t, "the block so far", held(), 500*ms)
	p.Hold(probe.Nobody, 200*ms)
	p.Idle(time.Second)
	check.Equal(t, "the block", held(), 700*ms)
	check.Equal(t, "the stalls", slices.Collect(b.Frame().Stalls), []feed.Stall{{From: time.Second, To: 1700 * ms}})
}

func TestAServiceThatIsNotDrawnHasItsFiguresAndNoLanes(t *testing.T) {
	b, p := newServer(Options{Undrawn: true})
	p.Idle(time.Second)
	p.Hold(probe.Nobody, 700*ms)
	p.Idle(2 * time.Second)
	f := b.Frame()
	hasLanes := func(s feed.Stretch) bool { return len(s.Tracks) > 0 }
	check.Equal(t, "lanes", hasLanes(f.Ongoing) || slices.ContainsFunc(f.Activity, hasLanes), false)
	check.Equal(t, "the longest lag", f.Latest.Figures.Lag.Max.Duration().Round(100*ms), 700*ms)
}
