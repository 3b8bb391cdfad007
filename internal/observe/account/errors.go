package account

import (
	"math"

	"github.com/tuneloop/tuneloop/engine"
)

// errorCount is how many units have ended, and how many of those in an error.
type errorCount struct{ units, errors int }

// add takes a refusal for an error, unless the exported module may have meant it.
func (c *errorCount) add(outcome engine.Outcome, mayShed bool) {
	c.units++
	if outcome == engine.Failed || outcome == engine.TimedOut || outcome == engine.Rejected && !mayShed {
		c.errors++
	}
}

func (c errorCount) share() float64 { return float64(c.errors) / float64(max(c.units, 1)) }

// fewestToJudge is how many units must end before a change for there to be anything to compare with.
const fewestToJudge = 20

// noteErrorsBefore is for a change that is about to be made. One that closely follows another is judged as that was.
func (s *service) noteErrorsBefore() {
	if lately := s.whole.tallies.errors(); lately.units >= fewestToJudge {
		s.errorsBefore = lately
	}
}

// ErrorsRose reports whether more requests have failed since the latest change than chance
// would explain, and gives their shares before and after it.
func (b *Book) ErrorsRose() (before, after float64, rose bool) {
	const leastRise, fewestErrors, deviations = 0.02, 5, 4
	s := b.service
	was, now := s.errorsBefore, s.whole.tallies.errors()
	expected := float64(was.errors+1) / float64(was.units+1) * float64(now.units)
	isClear := now.errors >= fewestErrors && float64(now.errors) > expected+deviations*math.Sqrt(expected)
	return was.share(), now.share(), was.units > 0 && isClear && now.share() > was.share()+leastRise
}
