package infer

import (
	"iter"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/virtual"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/workload"
)

const (
	// fitRequests and fitSpan bound the replay, and so the time that it takes.
	fitRequests = 100_000
	fitSpan     = 2 * time.Hour
	// longestLull is as much of an idle stretch as the replay sits through.
	longestLull = 50 * time.Millisecond
)

// A Fit sets the latency that was seen beside the model's, for the same requests.
type Fit struct {
	Observed stats.Dist `json:"observed_ms"`
	Model    stats.Dist `json:"model_ms"`
}

// A replayed is some rows, with the latencies that were seen and those of the model.
type replayed struct {
	rows               []row
	observed, modelled *latencies
	hasLag             bool
}

// compare replays the requests from an instant on. lag may be nil.
func (m *Model) compare(from time.Duration, lag iter.Seq2[time.Time, time.Duration]) *replayed {
	rows := m.fitRows(from)
	r := &replayed{rows: rows, observed: m.newLatencies(rows), modelled: m.replay(rows, 1)}
	var end time.Duration
	for _, row := range rows {
		if !row.missed {
			r.observed.add(int(row.task), row.took.duration())
		}
		end = max(end, row.at+row.took.duration())
	}
	if lag == nil {
		return r
	}
	for at, late := range lag {
		if since := at.Sub(m.origin); from <= since && since <= end {
			r.observed.Lag(since, late)
			r.hasLag = true
		}
	}
	return r
}

// setFit keeps a replay's figures.
func (m *Model) setFit(r *replayed) {
	m.Fit = Fit{r.observed.all.Dist(), r.modelled.all.Dist()}
	if r.hasLag {
		m.Lag = Fit{r.observed.lag.Dist(), r.modelled.lag.Dist()}
	}
	for i := range m.Tasks {
		m.Tasks[i].Fit = Fit{r.observed.tasks[i].Dist(), r.modelled.tasks[i].Dist()}
	}
}

// replay runs rows under the settings that they met, with their CPU times multiplied.
func (m *Model) replay(rows []row, cpuScale float64) *latencies {
	s, next := m.initial().WithCPUScale(cpuScale), 0
	traffic := workload.Replay(s.Traffic(), uint64(s.Seed), engine.Never, func() (workload.Row, bool) {
		if next == len(rows) {
			return workload.Row{}, false
		}
		next++
		return m.traced(rows[next-1]), true
	})
	modelled := m.newLatencies(rows)
	e := virtual.New(engine.Config{Settings: s.Settings(), Source: traffic, Observer: modelled, SkipCauses: true}, virtual.Machine{Cores: s.Cores(), Quota: s.Machine.Quota})
	until := rows[len(rows)-1].at
	m.replayTurns(e, s, until)
	e.RunUntil(until + maxDuration)
	e.Stop()
	return modelled
}

// traced is a row as a trace gives it.
func (m *Model) traced(r row) workload.Row {
	if calls := m.calls(r); calls != nil {
		return workload.Row{At: r.at, Task: int(r.task), Calls: &calls}
	}
	return workload.Row{At: r.at, Task: int(r.task), CPU: r.cpu.duration(), Wait: r.wait.duration(), HasCPU: true, HasWait: true}
}

// fitRows is the trace's first requests from an instant on, without a log's long lulls.
func (m *Model) fitRows(from time.Duration) []row {
	lull := longestLull
	if m.watched() {
		lull = fitSpan // lag is weighted by time, so the lulls count
	}
	var rows []row
	var skipped, idleFrom time.Duration
	for _, r := range m.rows {
		if r.at < from {
			continue
		}
		skipped += max(0, r.at-skipped-idleFrom-lull)
		r.at -= skipped
		if r.at > from+fitSpan || len(rows) == fitRequests {
			break
		}
		idleFrom = max(idleFrom+r.cpu.duration(), r.at+r.took.duration())
		rows = append(rows, r)
	}
	return rows
}

// latencies is an observer that needs less memory than a stats.Collector.
type latencies struct {
	all, lag *stats.Histogram
	of       []Task // all leaves out their background work
	tasks    []*stats.Histogram
	rows     []row // by a request's ID less one
}

func (m *Model) newLatencies(rows []row) *latencies {
	l := &latencies{all: stats.NewHistogram(), lag: stats.NewHistogram(), of: m.Tasks, rows: rows}
	for range m.Tasks {
		l.tasks = append(l.tasks, stats.NewHistogram())
	}
	return l
}

func (l *latencies) add(task int, d time.Duration) {
	if !l.of[task].background {
		l.all.Add(d)
	}
	l.tasks[task].Add(d)
}

// Ended leaves out the requests that missed, in the model or in the service.
func (l *latencies) Ended(r engine.Result) {
	if r.Outcome == engine.Completed && (r.ID > uint64(len(l.rows)) || !l.rows[r.ID-1].missed) {
		l.add(r.Task, r.At-r.Due)
	}
}

// Lag leaves out the time before the first row.
func (l *latencies) Lag(at, lag time.Duration) {
	if len(l.rows) == 0 || at >= l.rows[0].at {
		l.lag.Add(lag)
	}
}

func (*latencies) NodeDelay(_, _ time.Duration) {}
func (*latencies) Event(engine.Event)           {}
