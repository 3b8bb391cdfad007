//go:build !linux && !darwin

package live

import (
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// burnCPU does as much arithmetic as takes that long on an undisturbed core,
// or until goOn says no. There is no precise per-thread CPU clock here.
func burnCPU(cpu time.Duration, goOn func() bool) {
	for ; cpu > 0 && goOn(); cpu -= burnSlice {
		churn(int(float64(min(cpu, burnSlice)) * stepsPerNanosecond()))
	}
}

// stepsPerNanosecond takes the fastest of many trials: the others were
// interrupted.
var stepsPerNanosecond = sync.OnceValue(func() float64 {
	const trials, steps = 200, 500_000
	fastest := time.Duration(math.MaxInt64)
	for range trials {
		start := time.Now()
		churn(steps)
		if took := time.Since(start); took > 0 {
			fastest = min(fastest, took)
		}
	}
	return steps / float64(fastest)
})

// sink keeps the compiler from removing churn's loop.
var sink atomic.Uint64

func churn(steps int) {
	x := uint64(1)
	for range steps {
		x = x*6364136223846793005 + 1
	}
	sink.Store(x)
}
