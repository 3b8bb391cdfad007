package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"time"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// growthScenario has a task of each kind, and loses requests in every way. It has
// 1,000 requests a second.
const growthScenario = "scenarios/mixed.toml"

// sizes are those of the smaller input and the larger.
var sizes = [2]int{100_000, 1_000_000}

func moreRequests(l *lab) ([]row, error) {
	var settings [2]string
	for i, n := range sizes {
		settings[i] = fmt.Sprintf("load.duration=%dms", n)
	}
	return l.longerRun("requests", settings)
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
	return l.longerRun("trace rows", settings)
}

func moreLogLines(l *lab) ([]row, error) {
	var commands [2][]string
	for i, n := range sizes {
		var log []byte
		for line := range n {
			log = fmt.Appendf(log, `{"level":30,"time":%d,"req":{"id":%d,"method":"GET","url":"/shelf%d/%[2]d"},"res":{"statusCode":200},"responseTime":%[4]d,"msg":"request completed"}`+"\n",
				1_800_000_000_000+int64(line)*5, line, line%50, 1+line%23)
		}
		path, err := l.write(fmt.Sprint(n, ".log"), log)
		if err != nil {
			return nil, err
		}
		commands[i] = []string{"import", path, "--force", "--out", filepath.Join(l.dir, "imported.toml")}
	}
	slower, err := l.timeGrowth("log lines", commands)
	return []row{slower}, err
}

// longerRun compares two runs, of which the second is ten times the first.
func (l *lab) longerRun(what string, settings [2]string) ([]row, error) {
	var commands [2][]string
	var held [2]int64
	for i, setting := range settings {
		commands[i] = []string{"run", growthScenario, "--clock=virtual", "--set", setting}
		var err error
		if held[i], err = l.heldByRun(setting); err != nil {
			return nil, err
		}
	}
	slower, err := l.timeGrowth(what, commands)
	larger := float64(held[1]) / float64(held[0])
	return []row{slower, {"Memory held after " + fromTo(what), megabytes(held[0]) + " → " + megabytes(held[1]), "", "at most 1.1×", holds(larger <= 1.1) + ", " + multiple(larger)}}, err
}

func fromTo(what string) string {
	return fmt.Sprintf("%s → %s %s", number(float64(sizes[0])), number(float64(sizes[1])), what)
}

// timeGrowth runs tuneloop with each list of arguments.
func (l *lab) timeGrowth(what string, commands [2][]string) (row, error) {
	var trials []trial
	for _, args := range commands {
		trials = append(trials, func() (ms float64, err error) {
			ms, _, err = timed(l.command(l.tuneloop, args...))
			return ms, err
		})
	}
	times, err := inTurns(3, trials...)
	if err != nil {
		return row{}, err
	}
	slower := times[1] / times[0]
	return row{"CPU time for " + fromTo(what), millis(times[0]) + " → " + millis(times[1]), "", "at most 12×", holds(slower <= 12) + ", " + multiple(slower)}, nil
}

// heldByRun is the heap that a run can still reach a second before its end. The
// size of the process would not show a leak so well: it includes up to 16 MB of
// garbage, which a short run ends too soon to make.
func (l *lab) heldByRun(setting string) (int64, error) {
	s, _, err := scenario.ReadFile(growthScenario, setting)
	if err != nil {
		return 0, err
	}
	before := liveHeap()
	r, err := runner.Start(s, runner.Options{Clock: runner.Virtual})
	if err != nil {
		return 0, err
	}
	r.Advance(l.ctx, r.Until()-time.Second)
	held := liveHeap() - before
	return held, errors.Join(r.Stop(), l.ctx.Err())
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // a sync.Pool lets go at the second
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
