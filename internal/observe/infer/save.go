package infer

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/internal/safefile"
	"github.com/tuneloop/tuneloop/workload"
)

// lagTarget is the lag that a saved scenario suggests as its target.
const lagTarget = 50 * time.Millisecond

// TracePath is where Save puts the trace of the scenario at path.
func TracePath(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) + ".csv" }

// CheckPath refuses a name for a scenario that its trace would need.
func CheckPath(path string) error {
	if strings.EqualFold(path, TracePath(path)) {
		return errors.New(path + ": the trace needs this name; end the scenario's in .toml")
	}
	return nil
}

// Save writes the scenario to path and its trace to TracePath(path). Unless
// overwrite is set, neither is written if either exists, and the error matches
// fs.ErrExist.
func (m *Model) Save(path string, overwrite bool) error {
	tracePath := TracePath(path)
	if err := CheckPath(path); err != nil {
		return err
	}
	if _, err := os.Lstat(path); err == nil && !overwrite {
		return &fs.PathError{Op: "open", Path: path, Err: fs.ErrExist}
	}
	// The trace goes first, so that there is never a scenario without one.
	earlier := safefile.Keep(tracePath)
	if err := m.saveTrace(tracePath, overwrite); err != nil {
		return errors.Join(err, earlier.Commit())
	}
	if err := safefile.Write(path, m.encode(tracePath), overwrite); err != nil {
		if where := earlier.Revert(); where != "" { // the earlier scenario needs it
			return fmt.Errorf("%w; %s", err, where)
		}
		return err
	}
	return earlier.Commit()
}

func (m *Model) saveTrace(path string, overwrite bool) error {
	r, w := io.Pipe()
	var writer sync.WaitGroup
	defer writer.Wait()
	defer r.CloseWithError(nil) // frees the writer if the file fails
	writer.Go(func() { w.CloseWithError(m.writeTrace(w)) })
	return safefile.Copy(path, r, overwrite)
}

func (m *Model) writeTrace(to io.Writer) error {
	w := csv.NewWriter(bufio.NewWriterSize(to, 1<<16))
	cells, tasks := []string{"at_ms", "task", "cpu_ms", "wait_ms"}, m.scenario().Tasks
	staged := slices.ContainsFunc(m.rows, func(r row) bool { return m.calls(r) != nil })
	if staged {
		cells = append(cells, "calls")
	}
	_ = w.Write(cells) // Error has any
	for _, r := range m.rows {
		cells = append(cells[:0], millis(r.at), m.Tasks[r.task].Name)
		switch calls := m.calls(r); {
		case calls != nil:
			cells = append(cells, "", "", trace.FormatCalls(calls, &tasks[r.task]))
		case staged:
			cells = append(cells, millis(r.cpu.duration()), millis(r.wait.duration()), "")
		default:
			cells = append(cells, millis(r.cpu.duration()), millis(r.wait.duration()))
		}
		_ = w.Write(cells)
	}
	w.Flush()
	return w.Error()
}

// millis is right to the microsecond, and several times quicker than a float.
func millis(d time.Duration) string {
	us := d.Round(time.Microsecond).Microseconds()
	b := append(strconv.AppendInt(make([]byte, 0, 24), us/1000, 10), '.', byte('0'+us/100%10), byte('0'+us/10%10), byte('0'+us%10))
	return string(bytes.TrimSuffix(bytes.TrimRight(b, "0"), []byte(".")))
}

// scenario is the model without its trace or its targets.
func (m *Model) scenario() *scenario.Scenario {
	s := scenario.New()
	s.Caveat, s.Uncertainty = m.Caveat, m.uncertainty
	s.Client.Connections, s.Client.KeepAlive = m.client.Connections, m.client.KeepAlive
	m.configureCluster(s)
	if m.profile != nil {
		m.profile.configure(s)
	}
	for _, r := range m.Resources {
		s.Resources = append(s.Resources, engine.Resource{Name: r.Name, Size: r.Size, Timeout: r.timeout, Capacity: r.capacity, Seen: min(r.seen, r.Size*m.cluster.Processes)})
	}
	for _, t := range m.Tasks {
		task := scenario.NewTask(t.Name)
		task.Background, task.Staggered = t.background, t.background
		if t.opensConnections {
			task.Connection = scenario.NewConnection
		}
		if task.Background {
			task.Movable = 0
			task.Priority = scenario.Priority(engine.Critical) // no timer can be shed
		}
		for _, stage := range t.Stages {
			setting := stage.setting(len(t.Stages))
			if stage.activity.Kind == Chunks {
				setting.Items = max(1, m.profile.Items[t.Name])
			}
			task.Stages = append(task.Stages, setting)
		}
		if t.Stages == nil && t.holds == never {
			task.Run = engine.IO
		}
		s.Tasks = append(s.Tasks, task)
	}
	s.Take(m.present())
	return s
}

// restateMeans gives the load, tasks and stages their means over the trace, which has the
// quick answers too. Any other figure would be taken for an edit.
func (m *Model) restateMeans(s *scenario.Scenario) {
	costs := make([][]cost, len(s.Tasks))
	for i := range costs {
		costs[i] = make([]cost, max(1, len(s.Tasks[i].Stages)))
	}
	rows := make([]int64, len(s.Tasks))
	count := func(r row) {
		rows[r.task]++
		if r.steps == 0 {
			costs[r.task][0].add(r.cpu.duration(), r.wait.duration())
		}
		for _, call := range m.calls(r).Unqueued() {
			costs[r.task][call.Stage].add(call.CPU, call.Wait)
		}
	}
	for _, r := range m.rows {
		count(r)
	}
	traced := slices.Clone(rows)
	for _, r := range m.leftOut {
		if traced[r.task] == 0 { // so nothing else tells what the task costs
			count(r)
		}
	}
	var shares float64
	for i := range m.Tasks { // any more are named only by a setting, and have no rows
		task := &s.Tasks[i]
		for j, work := range slices.Collect(task.Work()) {
			costs[i][j].restate(work.Stage, rows[i])
		}
		task.Every = m.Tasks[i].every
		if task.Every == 0 {
			task.Share = float64(traced[i])
			shares += task.Share
		}
	}
	span := max(m.rows[len(m.rows)-1].at, time.Second)
	s.Load.Rate = math.Round(100*shares/span.Seconds()) / 100
}

// InMemory is the scenario that Save would write, less any guess at its targets, and its trace.
func (m *Model) InMemory() (*scenario.Scenario, *trace.Trace) {
	replay := m.Replay()
	return replay.Scenario, trace.Of(replay.Scenario, replay.Rows)
}

// Replay is the same in the form that cures are tried on.
func (m *Model) Replay() *diagnose.Model {
	replay := &diagnose.Model{Scenario: m.whole("watched.csv"), Rows: make([]workload.Row, len(m.rows)), Stages: make([][]diagnose.Stage, len(m.Tasks))}
	for i, r := range m.rows {
		replay.Rows[i] = m.traced(r)
	}
	roles := map[ActivityKind]diagnose.Role{Own: diagnose.Works, Driver: diagnose.Parses}
	for i, t := range m.Tasks {
		for _, s := range t.Stages {
			replay.Stages[i] = append(replay.Stages[i], diagnose.Stage{Call: s.activity.Call, Variant: s.activity.Variant, Role: roles[s.activity.Kind]})
		}
	}
	return replay
}

// whole is the scenario with its trace.
func (m *Model) whole(tracePath string) *scenario.Scenario {
	s := m.scenario()
	s.Dir, s.Load.Trace = filepath.Split(tracePath)
	m.restateMeans(s)
	for work := range s.Work() {
		if work.Task.Every == 0 && work.Task.Share > 0 {
			work.Traced = scenario.Traced{CPU: true, Wait: true, Calls: work.Task.Stages != nil}
		}
	}
	s.Load.Drain = min(max(s.Load.Drain, roundUp(m.unqueued().Max.Duration())), maxDuration)
	return s
}

// unqueued is the latency that the requests would have with no queueing at all.
func (m *Model) unqueued() stats.Dist {
	own := stats.NewHistogram()
	for _, r := range m.rows {
		if !m.Tasks[r.task].background {
			own.Add(r.cpu.duration() + r.wait.duration())
		}
	}
	return own.Dist()
}

// GuessTargets gives some that the requests could meet, for a user who has set none.
func (m *Model) GuessTargets() scenario.SLO {
	return scenario.SLO{LagP99: lagTarget, LatencyP99: min(roundUp(max(2*m.unqueued().P99.Duration(), lagTarget)), maxDuration)}
}

func (m *Model) encode(tracePath string) []byte {
	s := m.whole(tracePath)
	comments := scenario.Comments{Top: wrap(m.headline() + " Each request's own CPU time and wait are in the trace, which decides. A task's cpu and wait are only their means, and editing them changes no run of it."), Tasks: map[string][]string{}}
	for _, note := range m.Notes {
		comments.Top = append(append(comments.Top, ""), wrap(note)...)
	}
	for _, t := range m.Tasks {
		comments.Tasks[t.Name] = wrap(t.seen() + " " + t.verdict() + t.recurrence())
	}
	if s.SLO != (scenario.SLO{}) {
		return s.Encode(filepath.Dir(tracePath), comments)
	}
	guess, slo := m.GuessTargets(), sloHint
	if m.watched() {
		slo = sloTable
	}
	return fmt.Appendf(s.Encode(filepath.Dir(tracePath), comments), slo, m.unqueued().P99, guess.LagP99, guess.LatencyP99)
}

const sloTable = `
# These targets for tuneloop tune --placement are a guess: put in your own. With
# no queueing at all, p99 would be %v.
[slo]
lag_p99 = "%v"
latency_p99 = "%v"
`

// sloHint is commented out, so that run does not fail a target that nobody set.
const sloHint = `
# tuneloop tune --placement needs a target: uncomment these lines, and put in
# your own. With no queueing at all, p99 would be %v.
# [slo]
# lag_p99 = "%v"
# latency_p99 = "%v"
`

// roundUp is the next duration that is 1, 2 or 5 times a power of ten.
func roundUp(d time.Duration) time.Duration {
	for power := time.Millisecond; ; power *= 10 {
		for _, round := range []time.Duration{power, 2 * power, 5 * power} {
			if round >= d {
				return round
			}
		}
	}
}

func wrap(text string) []string {
	return strings.Split(strings.TrimSuffix(format.Paragraph("  ", text), "\n")[2:], "\n  ")
}

func (t *Task) seen() string {
	if t.Fit.Observed == (stats.Dist{}) {
		return format.Count(t.Requests, "request") + "."
	}
	return fmt.Sprintf("%s, which took %v at p50 and %v at p99, queueing included.", format.Count(t.Requests, "request"), t.Fit.Observed.P50, t.Fit.Observed.P99)
}
