package stats

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// A Process is one place in the cluster, replacements included.
type Process struct {
	ID              int     `json:"id"`
	Lag             Dist    `json:"lag_ms"`
	LoopUtilization float64 `json:"loop_utilization"`
	Attempts        int     `json:"attempts"`
	Restarts        int     `json:"restarts"`
}

// ProcessLag implements [engine.ProcessObserver].
func (c *Collector) ProcessLag(process int, at, lag time.Duration) {
	c.lagOf(process).add(at, lag)
}

// RepeatProcess implements [engine.ProcessTally].
func (c *Collector) RepeatProcess(process int, lags []time.Duration, times int64) {
	repeat(c.lagOf(process), lags, times)
}

func (c *Collector) lagOf(process int) series {
	if c.newProcessLag == nil {
		return ignored{}
	}
	for len(c.processLags) < process {
		c.processLags = append(c.processLags, c.newProcessLag())
	}
	return c.processLags[process-1]
}

// addProcesses comes after the figures of the whole, which are those of a process that is alone.
func (c *Collector) addProcesses(f *Figures, from, to *engine.Snapshot) {
	f.Attempts = f.Requests.Offered + to.Clients.Resent - from.Clients.Resent
	f.Wasted = Millis(to.Clients.Wasted - from.Clients.Wasted)
	f.Processes = []Process{{ID: 1, Lag: f.Lag, LoopUtilization: f.LoopUtilization, Attempts: f.Attempts}}
	if len(to.Processes) > 0 {
		f.Processes = f.Processes[:0]
	}
	for i, now := range to.Processes {
		was := ProcessAt(from, i)
		p := Process{ID: now.ID, Attempts: now.Attempts - was.Attempts, Restarts: now.Restarts - was.Restarts}
		if from.Processes == nil && from.Now > 0 { // the first's count is from the start of the run
			p.Attempts = min(p.Attempts, f.Attempts)
		}
		p.LoopUtilization = min(1, ratio(float64(now.Busy-was.Busy), float64(f.Duration)))
		if i < len(c.processLags) {
			p.Lag = c.processLags[i].since(from.Now).Dist()
		}
		f.Processes = append(f.Processes, p)
	}
}

// ProcessAt is the process with an index as it was in a snapshot, which may be from before it began,
// or before there was a cluster.
func ProcessAt(snap *engine.Snapshot, i int) engine.Process {
	switch {
	case i < len(snap.Processes):
		return snap.Processes[i]
	case i == 0:
		return engine.Process{Busy: snap.Loop.Busy, Own: snap}
	}
	return engine.Process{}
}

// A ProcessDetail is what the dashboard shows of one process, beyond its figures.
type ProcessDetail struct {
	Shape   Shape
	Workers []float64 `json:",omitempty"` // the utilisation of each
}

// ProcessDetails describes each process from a mark to now.
func (w *Window) ProcessDetails(from *Mark, now *engine.Snapshot) []ProcessDetail {
	details := make([]ProcessDetail, len(now.Processes))
	for i := range now.Processes {
		w.eachLagOf(i, from.At(), now, details[i].Shape.count)
		details[i].Shape.normalize()
		details[i].Workers = workerShares(ProcessAt(&from.snapshot, i), now.Processes[i], now.Now-from.At())
	}
	return details
}

// workerShares counts only the time since the process last started, as its totals do.
func workerShares(was, now engine.Process, span time.Duration) (shares []float64) {
	if now.Own == nil {
		return nil
	}
	for i, w := range now.Own.Workers {
		if was.Own != nil && was.Restarts == now.Restarts && i < len(was.Own.Workers) && was.Own.Workers[i].Busy <= w.Busy {
			w.Busy -= was.Own.Workers[i].Busy
		}
		shares = append(shares, min(1, ratio(float64(w.Busy), float64(span))))
	}
	return shares
}

// Kills is how many times a process was killed for failing its liveness probe.
func (f *Figures) Kills() (n int) {
	for _, p := range f.Processes {
		n += p.Restarts
	}
	return n
}
