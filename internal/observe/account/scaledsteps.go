package account

import (
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// scaledSteps are steps that may be shared, with how many times as long one request's took.
type scaledSteps struct {
	steps             []infer.Step
	onLoop, elsewhere float32
	away              time.Duration // how long the steps that are not on the loop take in a row, unscaled
}

func unscaled(steps []infer.Step) scaledSteps {
	return scaledSteps{steps: steps, onLoop: 1, elsewhere: 1}
}

// work is their time on the loop.
func (s scaledSteps) work() time.Duration {
	return time.Duration(float64(infer.LoopTime(s.steps)) * float64(s.onLoop))
}

// setWork scales the steps on the loop to some work, and shortens the others as far as all must be to fit in a time.
func (s *scaledSteps) setWork(work, within time.Duration) {
	work = min(work, within)
	s.onLoop = float32(work) / float32(max(infer.LoopTime(s.steps), 1))
	if s.away > 0 {
		s.elsewhere = min(s.elsewhere, float32(within-work)/float32(s.away))
	}
}

// appendTo appends the steps, as long as they took.
func (s scaledSteps) appendTo(steps []infer.Step) []infer.Step {
	for _, step := range s.steps {
		scale := float64(s.elsewhere)
		if step.OnLoop() {
			scale = float64(s.onLoop)
		}
		step.Took = time.Duration(float64(step.Took) * scale)
		step.Unsure = time.Duration(float64(step.Unsure) * scale)
		steps = append(steps, step)
	}
	return steps
}
