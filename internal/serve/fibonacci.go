package serve

import (
	"math"
	"sync"
	"time"
)

const (
	defaultN, maxN = 35, 45
	// leafN is the largest call that runs unbroken, in some 30 µs.
	leafN = 20
)

func fib(n int) int {
	if n < 2 {
		return n
	}
	return fib(n-1) + fib(n-2)
}

// A fibonacci is an [engine.Computation] that makes the same calls as fib(n). The
// outer ones are on a stack of its own, so that it can yield, pause or be killed.
type fibonacci struct {
	n       int
	mu      sync.Mutex
	pending []int
	sum     int
}

func newFibonacci(n int) *fibonacci { return &fibonacci{n: n} }

// Do goes by the sum for its progress, since fib's result is in proportion to its
// calls.
func (f *fibonacci) Do(from, to float64, goOn func() bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if from == 0 {
		f.pending, f.sum = []int{f.n}, 0
	}
	goal := to * f.approximate()
	for len(f.pending) > 0 && (to == 1 || float64(f.sum) < goal) && goOn() {
		last := len(f.pending) - 1
		if n := f.pending[last]; n > leafN {
			f.pending = append(f.pending[:last], n-2, n-1)
		} else {
			f.pending, f.sum = f.pending[:last], f.sum+fib(n)
		}
	}
}

func (f *fibonacci) result() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.sum
}

// approximate is Binet's formula, less its small term.
func (f *fibonacci) approximate() float64 { return math.Pow(math.Phi, float64(f.n)) / math.Sqrt(5) }

// estimate is the CPU time that f should take on this machine.
func (f *fibonacci) estimate() time.Duration { return time.Duration(f.approximate() * nanosPerUnit()) }

// nanosPerUnit takes the fastest of many trials: the others were interrupted.
var nanosPerUnit = sync.OnceValue(func() float64 {
	const trials, n = 20, leafN + 4
	fastest := math.Inf(1)
	for range trials {
		start := time.Now()
		result := fib(n)
		fastest = min(fastest, float64(time.Since(start))/float64(result))
	}
	return fastest
})
