package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/workload"
)

// tuning counts one run of the default scenario's traffic as one try, on each side.
func tuning(l *lab) ([]row, error) {
	c := contest{what: "Settings tried a second by `tune`, each on 30 s of traffic", peer: l.piscina(), format: number}
	if c.peer.found() {
		c.peer = l.node()
	}
	ours, err := inTurns(3, func() (float64, error) {
		out, err := output(l.command("go", "-C", top, "test", "./internal/advise/tune", "-run=^$", "-bench=^BenchmarkTrySettings$"))
		if err != nil {
			return 0, err
		}
		return figure(out, `([\d.]+) settings/s`)
	})
	if err != nil {
		return nil, err
	}
	c.ours = ours[0]
	c.theirs, err = c.peer.ifFound(func() (float64, error) { return replayInNode(l) })()
	return []row{c.atLeast(20_000)}, err
}

// figure reads the number that the pattern captures.
func figure(out []byte, pattern string) (float64, error) {
	match := regexp.MustCompile(pattern).FindSubmatch(out)
	if match == nil {
		return 0, fmt.Errorf("no %s in:\n%s", pattern, out)
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

// A plan is a scenario as peers/replay.cjs reads it.
type plan struct {
	Workers    int       `json:"workers"`
	QueueLimit int       `json:"queueLimit"`
	Requests   []planned `json:"requests"`
}

type planned struct {
	At     stats.Millis `json:"at"`
	CPU    stats.Millis `json:"cpu"`
	Wait   stats.Millis `json:"wait"`
	Chunks int          `json:"chunks"`
	Pooled bool         `json:"pooled"`
}

func replayInNode(l *lab) (perSecond float64, err error) {
	s, _, err := scenario.ReadFile(filepath.Join(top, "config.toml"), "pool.size=2")
	if err != nil {
		return 0, err
	}
	p := plan{Workers: s.Pool.Size, QueueLimit: s.Pool.QueueLimit}
	traffic := workload.New(s.Traffic(), uint64(s.Seed), s.Load.Duration)
	for _, more := traffic.Peek(); more; _, more = traffic.Peek() {
		r := traffic.Take()
		task, chunks := &s.Tasks[r.Task], 1
		if task.Run == engine.Chunked {
			chunks = (task.Items + s.Loop.ChunkSize - 1) / s.Loop.ChunkSize
		}
		p.Requests = append(p.Requests, planned{stats.Millis(r.Due), stats.Millis(r.CPU), stats.Millis(r.Wait), chunks, task.Run == engine.Pool})
	}
	data, err := json.Marshal(p)
	if err != nil {
		return 0, err
	}
	path, err := l.write("plan.json", data)
	if err != nil {
		return 0, err
	}
	var seconds float64
	err = decode(l.command("node", "peers/replay.cjs", path), &seconds)
	return 1 / seconds, err
}
