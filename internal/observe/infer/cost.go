package infer

import (
	"math"
	"time"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/workload"
)

const (
	// CPU time varies widely if its standard deviation is at least both of these.
	wideShare     = 0.5 // of its mean
	wideDeviation = time.Millisecond
	// maxSigma is the most that a scenario allows.
	maxSigma = 3
)

// A cost adds up the calls to one task or stage, in microseconds.
type cost struct {
	calls, cpu, wait int64
	cpuSquares       float64
}

func (c *cost) add(cpu, wait time.Duration) {
	us := cpu.Microseconds()
	c.calls, c.cpu, c.wait = c.calls+1, c.cpu+us, c.wait+wait.Microseconds()
	c.cpuSquares += float64(us) * float64(us)
}

// restate gives a stage the means of the calls that so many requests made. CPU time that
// varies widely keeps its variance too, since that decides how long others wait.
func (c *cost) restate(stage *scenario.Stage, requests int64) {
	// Without the trace every request has every stage, so a rare one is spread over all.
	calls := max(c.calls, requests, 1)
	stage.CPU, stage.Wait = micros(c.cpu/calls).duration(), micros(c.wait/calls).duration()

	mean := float64(c.cpu) / float64(calls)
	deviation := math.Sqrt(max(0, c.cpuSquares/float64(calls)-mean*mean))
	if deviation >= max(wideShare*mean, float64(wideDeviation.Microseconds())) {
		sigma := math.Sqrt(math.Log1p(deviation * deviation / (mean * mean)))
		stage.Distribution, stage.Sigma = workload.Lognormal, min(math.Round(100*sigma)/100, maxSigma)
	}
}
