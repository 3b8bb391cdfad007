package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// A queue is M/M/4, with its servers busy three quarters of the time.
type queue struct {
	rate    float64       // of arrivals
	service time.Duration // the mean
	stages  bool          // a query and a render follow
}

// erlangWait is the mean wait in such a queue, in service times.
const erlangWait = 0.509

// check refuses a figure from a simulation that got the queue wrong.
func (q queue) check(who string, meanWait time.Duration) error {
	if got := float64(meanWait) / float64(q.service); math.Abs(got-erlangWait) > 0.25*erlangWait {
		return fmt.Errorf("%s has a mean wait of %.3f service times, and theory says %v", who, got, erlangWait)
	}
	return nil
}

// virtualClock runs the same queue on two time scales, since tuneloop also samples
// lag a hundred times in each simulated second, however few requests that holds.
func virtualClock(l *lab) (rows []row, err error) {
	// Debian's packages are for its own Python, which may not be first on the path.
	simpy := l.find("SimPy", []string{"python3", "/usr/bin/python3"}, "-c", "import simpy; print(simpy.__version__)")
	var allocations float64
	for _, q := range []queue{{30, 100 * time.Millisecond, false}, {3000, time.Millisecond, false}, {3000, time.Millisecond, true}} {
		rates, err := inTurns(3,
			func() (float64, error) {
				rate, each, err := q.inTuneloop(l)
				if !q.stages {
					allocations = max(allocations, each)
				}
				return rate, err
			},
			simpy.ifFound(func() (float64, error) { return q.inSimPy(l, simpy) }))
		if err != nil {
			return nil, err
		}
		what := fmt.Sprintf("Virtual clock, requests a CPU second: M/M/4 with %s tasks", elapsed(q.service))
		if q.stages {
			what += ", then a query and a render"
		}
		rows = append(rows, contest{what, simpy, rates[0], rates[1], number}.atLeast(30))
	}
	// What a run allocates at its start is spread over its requests.
	return append(rows, row{"Allocations per request of one stage", fmt.Sprintf("%.3f", allocations), "", "none", holds(allocations < 0.01)}), nil
}

func (q queue) inTuneloop(l *lab) (rate, allocations float64, err error) {
	const requests = 1_000_000
	file, cpu := "scenarios/mm4.toml", "task.job.cpu="
	if q.stages {
		file, cpu = "scenarios/stages.toml", "task.job.stage.compute.cpu="
	}
	s, _, err := scenario.ReadFile(file, fmt.Sprint("load.rate=", q.rate), fmt.Sprint(cpu, q.service), fmt.Sprintf("load.duration=%.0fs", requests/q.rate))
	if err != nil {
		return 0, 0, err
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start, errStart := cpuTime(os.Getpid())
	report, err := runner.Run(l.ctx, s, runner.Options{Clock: runner.Virtual})
	end, errEnd := cpuTime(os.Getpid())
	if err := errors.Join(errStart, err, errEnd); err != nil {
		return 0, 0, err
	}
	done := float64(report.Requests.Completed)
	runtime.ReadMemStats(&after)
	return done / (end - start), float64(after.Mallocs-before.Mallocs) / done, q.check("tuneloop", report.Tasks["job"].Wait.Mean.Duration())
}

func (q queue) inSimPy(l *lab, simpy peer) (float64, error) {
	const requests = 100_000
	var result struct{ Seconds, Wait float64 }
	if err := decode(l.command(simpy.program, "peers/mm4.py", strconv.Itoa(requests), fmt.Sprint(q.rate), fmt.Sprint(q.service.Seconds()), fmt.Sprint(q.stages)), &result); err != nil {
		return 0, err
	}
	return requests / result.Seconds, q.check("SimPy", time.Duration(result.Wait*float64(time.Second)))
}
