package workload_test

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/workload"
)

// The same seed always gives the same requests.
func Example() {
	traffic := workload.New(workload.Spec{
		Arrivals: workload.Poisson,
		Rate:     50,
		Mix:      workload.Mix{engine.High: 1, engine.Low: 1},
		Tasks: []workload.Task{
			{Share: 1, CPU: time.Millisecond},
			{Share: 1, CPU: 40 * time.Millisecond, Distribution: workload.Exponential},
		},
	}, 1, engine.Never)

	for range 5 {
		r := traffic.Take()
		fmt.Printf("at %v: task %d, %v, %v of CPU\n", r.Due.Round(time.Millisecond), r.Task, r.Priority, r.CPU.Round(time.Millisecond))
	}
	// Output:
	// at 4ms: task 0, low, 1ms of CPU
	// at 65ms: task 0, low, 1ms of CPU
	// at 114ms: task 0, high, 1ms of CPU
	// at 124ms: task 1, high, 22ms of CPU
	// at 184ms: task 0, high, 1ms of CPU
}

// What a row leaves out comes from its task.
func ExampleReplay() {
	next, stop := iter.Pull(slices.Values([]workload.Row{
		{At: 0},
		{At: 15 * time.Millisecond, CPU: 80 * time.Millisecond, HasCPU: true},
	}))
	defer stop()
	traffic := workload.Replay(workload.Spec{Tasks: []workload.Task{{CPU: 5 * time.Millisecond}}}, 1, engine.Never, next)

	for _, more := traffic.Peek(); more; _, more = traffic.Peek() {
		r := traffic.Take()
		fmt.Printf("at %v: %v of CPU\n", r.Due, r.CPU)
	}
	// Output:
	// at 0s: 5ms of CPU
	// at 15ms: 80ms of CPU
}

// A change applies by when requests are due, however late they are taken.
func ExampleGenerator_Change() {
	spec := workload.Spec{Arrivals: workload.Steady, Rate: 1, Tasks: []workload.Task{{Share: 1}}}
	traffic := workload.New(spec, 1, 3*time.Second)
	spec.Rate = 4
	traffic.Change(2*time.Second, spec)

	var dues []time.Duration
	for _, more := traffic.Peek(); more; _, more = traffic.Peek() {
		dues = append(dues, traffic.Take().Due)
	}
	fmt.Println(dues)
	// Output: [0s 1s 2s 2.25s 2.5s 2.75s]
}
