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
	displaced         time.Duration // how long the servers of its calls had the loop's core
	coreless          float32       // the share of its work on other threads in which those waited for a core
}

func unscaled(steps []infer.Step) scaledSteps {
	return scaledSteps{steps: steps, onLoop: 1, elsewhere: 1}
}

// work is their time on the loop.
func (s scaledSteps) work() time.Duration {
	return time.Duration(float64(infer.LoopTime(s.steps)) * float64(s.onLoop))
}

// hold is how long they held the loop, with or without its core.
func (s scaledSteps) hold() time.Duration { return s.work() + s.displaced }

// onWorkers is their time on a pool of workers.
func (s scaledSteps) onWorkers() (total time.Duration) {
	for _, step := range s.steps {
		if step.Kind == infer.Worker {
			total += step.Took
		}
	}
	return time.Duration(float64(total) * float64(s.elsewhere))
}

// replies is how many times they read one.
func (s scaledSteps) replies() (count int) {
	for _, step := range s.steps {
		if step.Kind == infer.Driver {
			count++
		}
	}
	return count
}

// setWork scales the steps on the loop to some work, as far as all must fit in a time.
func (s *scaledSteps) setWork(work, within time.Duration) {
	work = min(work, within)
	s.onLoop = float32(work) / float32(max(infer.LoopTime(s.steps), 1))
	s.shortenWaits(within - work)
}

// setDisplaced lengthens the replies by a time in all, as far as all must fit in another.
func (s *scaledSteps) setDisplaced(displaced, within time.Duration) {
	left := max(0, within-s.work())
	s.displaced = min(displaced, left)
	s.shortenWaits(left - s.displaced)
}

func (s *scaledSteps) scaleHold(by float64) {
	s.onLoop *= float32(by)
	s.displaced = time.Duration(by * float64(s.displaced))
}

// shortenWaits has the steps that are not on the loop take no more than a time.
func (s *scaledSteps) shortenWaits(most time.Duration) {
	if s.away > 0 {
		s.elsewhere = min(s.elsewhere, float32(most)/float32(s.away))
	}
}

// appendTo appends the steps, as long as they took.
func (s scaledSteps) appendTo(steps []infer.Step) []infer.Step {
	displacedEach := s.displaced / time.Duration(max(s.replies(), 1))
	for _, step := range s.steps {
		scale := float64(s.elsewhere)
		if step.OnLoop() {
			scale = float64(s.onLoop)
		} else if step.ComputesOnThread() {
			scale *= float64(1 - s.coreless)
		}
		step.Took = time.Duration(float64(step.Took) * scale)
		step.Unsure = time.Duration(float64(step.Unsure) * scale)
		if step.Kind == infer.Driver {
			step.Took += displacedEach
		}
		steps = append(steps, step)
	}
	return steps
}
