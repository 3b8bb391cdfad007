package trace

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/workload"
)

func newTotals(tasks []scenario.Task) []taskTotals {
	totals := make([]taskTotals, len(tasks))
	for i, task := range tasks {
		totals[i].stages = make([]costTotals, len(task.Stages))
	}
	return totals
}

// survey turns the totals of a trace, whose last request is due at end, into means and rates.
func survey(totals []taskTotals, end time.Duration) []scenario.TracedTask {
	span := max(end, time.Second) // so that a few rows at once have a rate
	traced := make([]scenario.TracedTask, len(totals))
	for i, total := range totals {
		if total.rows > 0 {
			traced[i] = total.traced()
			traced[i].Rate = float64(total.rows) / span.Seconds()
		}
	}
	return traced
}

// taskTotals counts a task's rows, and those that give each thing.
type taskTotals struct {
	rows, cpus, waits, priorities, withCalls int
	costTotals
	stages []costTotals
}

type costTotals struct{ cpu, wait, calls float64 }

func (t *taskTotals) add(row workload.Row) {
	t.rows++
	t.cpu += float64(row.CPU)
	t.wait += float64(row.Wait)
	if row.HasCPU {
		t.cpus++
	}
	if row.HasWait {
		t.waits++
	}
	if row.HasPriority {
		t.priorities++
	}
	if row.Calls == nil {
		return
	}
	t.withCalls++
	for _, call := range row.Calls.Unqueued() {
		stage := &t.stages[call.Stage]
		stage.cpu += float64(call.CPU)
		stage.wait += float64(call.Wait)
		stage.calls++
	}
}

func (t *taskTotals) traced() scenario.TracedTask {
	means := func(c costTotals) scenario.Traced {
		n := float64(t.rows)
		return scenario.Traced{MeanCPU: time.Duration(c.cpu / n), MeanWait: time.Duration(c.wait / n), MeanCalls: c.calls / n}
	}
	task := scenario.TracedTask{Traced: means(t.costTotals)}
	task.CPU, task.Wait, task.Priority = t.cpus == t.rows, t.waits == t.rows, t.priorities == t.rows
	if t.withCalls == t.rows {
		for _, totals := range t.stages {
			stage := means(totals)
			stage.CPU, stage.Wait, stage.Calls = true, true, true
			task.Stages = append(task.Stages, stage)
		}
	}
	return task
}

// Busiest returns the n requests in a row that bring the most work a second, as a
// trace that starts at 0, and when they start in t. It returns nil if t is not
// held, or has fewer.
func (t *Trace) Busiest(n int, work func(workload.Row) time.Duration) (part *Trace, from time.Duration) {
	if n < 1 || len(t.held) < n {
		return nil, 0
	}
	var first int
	var sum, most float64
	for i, row := range t.held {
		sum += float64(work(row))
		if start := i + 1 - n; start >= 0 {
			if density := sum / float64(max(row.At-t.held[start].At, 1)); density > most {
				first, most = start, density
			}
			sum -= float64(work(t.held[start]))
		}
	}
	rows := slices.Clone(t.held[first : first+n])
	from = rows[0].At
	for i := range rows {
		rows[i].At -= from
	}
	return &Trace{Len: n, End: rows[n-1].At, held: rows}, from
}
