// Package trace reads recorded requests from CSV, with the columns
// at_ms and task, and optionally cpu_ms, wait_ms, priority and calls.
package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/workload"
)

// MaxHeld is the most rows that are ever held in memory: to sort them, or to
// replay them many times over. A trace in time order may be of any length.
const MaxHeld = 5_000_000

// A Trace is a file that has been checked from end to end, so that a run does
// not fail halfway. Unless they are held, its rows are read again as they are needed.
type Trace struct {
	Len int
	End time.Duration // when the last request is due

	start time.Duration // and the first

	path   string
	tasks  []scenario.Task
	traced []scenario.TracedTask
	held   []workload.Row // in order; nil if the file is streamed
}

// scan checks and surveys the trace of s in one pass. If it is to hold the rows, it does so
// unless they are too many.
func scan(s *scenario.Scenario, hold bool) (*Trace, error) {
	t := &Trace{path: s.TracePath(), tasks: s.Tasks, start: MaxAt}
	totals, sorted := newTotals(s.Tasks), true
	var rows []workload.Row
	for row, err := range t.Rows() {
		if err != nil {
			return nil, err
		}
		sorted = sorted && row.At >= t.End
		t.start = min(t.start, row.At)
		t.Len, t.End = t.Len+1, max(t.End, row.At)
		totals[row.Task].add(row)
		if hold && t.Len <= MaxHeld {
			rows = append(rows, row)
		}
	}
	t.traced = survey(totals, t.End)
	switch {
	case t.Len == 0:
		return nil, fmt.Errorf("%s: no requests below the header", t.path)
	case !sorted && t.Len > MaxHeld:
		return nil, fmt.Errorf("%s: not in time order, and too long to sort; sort it by at_ms, or keep to %d rows", t.path, MaxHeld)
	case len(rows) == t.Len:
		t.keep(rows)
	case !sorted:
		return t, t.Hold()
	}
	return t, nil
}

// Of is a trace of rows that are in time order, and in no file. It notes on the tasks of s
// what the rows decide for each.
func Of(s *scenario.Scenario, rows []workload.Row) *Trace {
	t := &Trace{Len: len(rows), start: rows[0].At, End: rows[len(rows)-1].At, tasks: s.Tasks, held: rows}
	totals := newTotals(s.Tasks)
	for _, row := range rows {
		totals[row.Task].add(row)
	}
	t.traced = survey(totals, t.End)
	s.NoteTraced(t.traced)
	return t
}

// Until is when a run at that scale has had so many of the rows that are held, or 0 if there are no more than that.
func (t *Trace) Until(rows int, scale float64) time.Duration {
	if len(t.held) <= rows {
		return 0
	}
	return time.Duration(float64(t.held[rows].At) / scale)
}

// IsBatch reports whether the trace is too brief to have a rate. t may be nil.
func (t *Trace) IsBatch() bool { return t != nil && t.End-t.start < time.Second }

// Hold reads the trace into memory, if it is not too long.
func (t *Trace) Hold() error {
	if t.held != nil || t.Len > MaxHeld {
		return nil
	}
	rows := make([]workload.Row, 0, t.Len)
	for row, err := range t.Rows() {
		if err != nil {
			return err
		}
		rows = append(rows, row)
	}
	t.keep(rows)
	return nil
}

func (t *Trace) keep(rows []workload.Row) {
	slices.SortStableFunc(rows, func(a, b workload.Row) int { return cmp.Compare(a.At, b.At) })
	t.held = rows
}

// Rows yields the requests in time order. An error is the last thing it yields.
func (t *Trace) Rows() iter.Seq2[workload.Row, error] {
	return func(yield func(workload.Row, error) bool) {
		if t.held == nil {
			if err := t.stream(func(row workload.Row) bool { return yield(row, nil) }); err != nil {
				yield(workload.Row{}, err)
			}
			return
		}
		for _, row := range t.held {
			if !yield(row, nil) {
				return
			}
		}
	}
}

func (t *Trace) stream(yield func(workload.Row) bool) error {
	file, err := os.Open(t.path)
	if err != nil {
		return err
	}
	defer file.Close()
	p, err := newParser(file, t.tasks)
	if err != nil {
		return fmt.Errorf("%s:%w", t.path, err)
	}
	for {
		row, err := p.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", t.path, p.table.Line(), err)
		}
		if !yield(row) {
			return nil
		}
	}
}
