package cure

import "github.com/tuneloop/tuneloop/internal/model/scenario"

const (
	// noise is the share by which badness must fall for a step to count as a gain.
	noise = 0.02
	// A step that is tooFar times as bad as the best has gone past it.
	tooFar = 1.3
	// patience is how many steps in a row may gain nothing.
	patience = 3
)

// Walk tries a cure's steps, in strides that lengthen, and returns the best. try gives a
// step's badness, and whether it does all that is wanted. The walk ends there, or after
// several steps that gain nothing. One that goes too far is followed by those it skipped.
func (c Cure) Walk(from float64, try func(step []scenario.Setting) (badness float64, enough bool)) (best []scenario.Setting) {
	least, bestAt := from, -1
	last := len(c.Steps) - 1
	triesLeft, hasTriedLast := patience, false
	for i, stride := 0, 1; triesLeft > 0; stride++ {
		badness, enough := try(c.Steps[i])
		triesLeft--
		switch {
		case enough:
			return c.Steps[i]
		case badness < least*(1-noise):
			best, least, bestAt = c.Steps[i], badness, i
			triesLeft = patience
		case best != nil && badness > least*tooFar:
			if i == bestAt+1 {
				return best
			}
			last = i - 1
			i, stride = bestAt, 1
		case triesLeft == 0 && badness < least*(1+noise) && !hasTriedLast:
			// A limit has no effect until it is reached, so try the strongest step before giving up.
			triesLeft, hasTriedLast = 1, true
			stride = last
		}
		if i == last {
			break
		}
		i = min(i+stride, last)
	}
	return best
}
