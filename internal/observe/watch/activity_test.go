package watch

import (
	"slices"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
)

func TestABlockIsDrawnWhileItLastsAndAfter(t *testing.T) {
	s := noCommand()
	p := s.puppet(100).listen()
	held := func() (total time.Duration) {
		for span := range s.Frame().Spans(engine.Lane{}, 0, engine.Never) {
			if span.Level == 1 {
				total += span.Length()
			}
		}
		return total.Truncate(100 * ms)
	}
	p.idle(time.Second)
	p.block(500*ms, "GET /report")
	equal(t, "the block so far", held(), 500*ms)
	p.block(200*ms, "GET /report")
	p.idle(time.Second)
	equal(t, "the block", held(), 700*ms)
	equal(t, "the stalls", slices.Collect(s.Frame().Stalls), []feed.Stall{{From: time.Second, To: 1700 * ms}})
}
