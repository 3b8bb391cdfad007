package main

import (
	"bytes"
	"fmt"
	"time"

	"github.com/shirou/gopsutil/v3/process"
)

// growthScenario has a task of each kind, and loses requests in every way.
const growthScenario = "scenarios/mixed.toml"

// The sizes of the shorter run and the longer, at the scenario's 1,000 requests a second.
var sizes = [2]int{200_000, 2_000_000}

func moreRequests(l *lab) ([]row, error) {
	var settings [2]string
	for i, n := range sizes {
		settings[i] = fmt.Sprintf("load.duration=%dms", n)
	}
	return l.grow("requests", settings)
}

func moreTraceRows(l *lab) ([]row, error) {
	tasks := []string{"browse", "query", "browse", "resize", "browse", "hash", "query", "report"}
	var settings [2]string
	for i, n := range sizes {
		csv := []byte("at_ms,task,cpu_ms\n")
		for at := range n {
			csv = fmt.Appendf(csv, "%d.5,%s,0.%d\n", at, tasks[at%len(tasks)], 1+at%7)
		}
		path, err := l.write(fmt.Sprint(n, ".csv"), csv)
		if err != nil {
			return nil, err
		}
		settings[i] = "load.trace=" + path
	}
	return l.grow("trace rows", settings)
}

// grow compares two runs, of which the second is ten times the first.
func (l *lab) grow(what string, settings [2]string) ([]row, error) {
	var trials []trial
	var peaks [2]int64
	for i, setting := range settings {
		trials = append(trials, func() (float64, error) {
			took, peak, err := l.footprint("run", growthScenario, "--clock=virtual", "--set", setting)
			peaks[i] = max(peaks[i], peak)
			return took.Seconds() * 1000, err
		})
	}
	times, err := inTurns(3, trials...)
	if err != nil {
		return nil, err
	}
	what = fmt.Sprintf("%s → %s %s", number(float64(sizes[0])), number(float64(sizes[1])), what)
	slower, larger := times[1]/times[0], float64(peaks[1])/float64(peaks[0])
	return []row{
		{"Time for " + what, millis(times[0]) + " → " + millis(times[1]), "", "at most 12×", holds(slower <= 12) + ", " + multiple(slower)},
		{"Peak memory for " + what, megabytes(peaks[0]) + " → " + megabytes(peaks[1]), "", "at most 1.2×", holds(larger <= 1.2) + ", " + multiple(larger)},
	}, nil
}

// footprint runs tuneloop, and returns how long it took and its largest resident
// size. That is sampled, because on Linux the kernel's own figure for a child
// starts from the size of its parent.
func (l *lab) footprint(args ...string) (took time.Duration, peak int64, err error) {
	var stderr bytes.Buffer
	cmd, start, ended := l.command(l.tuneloop, args...), time.Now(), make(chan error)
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		return 0, 0, err
	}
	go func() { ended <- cmd.Wait() }()
	child := &process.Process{Pid: int32(cmd.Process.Pid)}
	for look := time.Tick(5 * time.Millisecond); ; {
		select {
		case <-look:
			if memory, err := child.MemoryInfo(); err == nil {
				peak = max(peak, int64(memory.RSS))
			}
		case err := <-ended:
			if err != nil {
				err = fmt.Errorf("%v: %w\n%s", cmd, err, &stderr)
			}
			return time.Since(start), peak, err
		}
	}
}

// crowdedDashboard times keys once the queue has filled. Its tasks mostly wait, so
// that the workers are busy without taking the machine from the dashboard.
func crowdedDashboard(l *lab) (rows []row, err error) {
	const workers, tasks = 256, 200
	text := fmt.Appendf(nil, "version = 1\nload.rate = 25_000\npool = { size = %d, queue_limit = 100_000 }\n", workers)
	for i := range tasks {
		text = fmt.Appendf(text, "[[task]]\nname = 'route %d'\nrun = 'pool'\ncpu = '10us'\nwait = '100ms'\n", i)
	}
	path, err := l.write("crowd.toml", text)
	if err != nil {
		return nil, err
	}
	for _, clock := range []string{"live", "virtual"} {
		times, err := l.timeKeys(l.command(l.tuneloop, path, "--clock", clock), workers, `Queue (99\d{3}|100000)/100000`)
		if err != nil {
			return nil, err
		}
		rows = append(rows, promptness(fmt.Sprintf("Key to frame with %d workers, %d tasks and 100,000 queued, %s", workers, tasks, clock), times, 2*keyLimit))
	}
	return rows, nil
}
