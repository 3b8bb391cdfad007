package trace

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/tuneloop/tuneloop/internal/input"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/workload"
)

// Limits on a row's times.
const (
	MaxAt   = 31 * 24 * time.Hour
	maxCost = time.Hour
)

type parser struct {
	table                                *input.Table
	tasks                                []scenario.Task
	byName                               map[string]int // by scenario.NameKey
	at, task, cpu, wait, priority, calls int            // columns
}

// newParser's error starts with a line number.
func newParser(r io.Reader, tasks []scenario.Task) (*parser, error) {
	t, err := input.NewTable(input.Decode(r), func(h input.Header) bool { return h.Index("at_ms") >= 0 && h.Index("task") >= 0 })
	if errors.Is(err, input.ErrNoHeader) {
		err = errors.New("no header; a trace starts with at_ms,task,cpu_ms and may add wait_ms and priority")
	}
	if err != nil {
		return nil, fmt.Errorf("1: %w", err)
	}
	h, columns := t.Header, []string{"at_ms", "task", "cpu_ms", "wait_ms", "priority"}
	calls := -1 // without stages, a column of that name is the user's own
	if slices.ContainsFunc(tasks, func(t scenario.Task) bool { return len(t.Stages) > 0 }) {
		columns, calls = append(columns, "calls"), h.Index("calls")
	}
	for i, name := range h {
		if err := checkColumn(h, i, columns); err != nil {
			return nil, fmt.Errorf("%d: %s: %w", t.Line(), name, err)
		}
	}
	p := &parser{t, tasks, map[string]int{}, h.Index("at_ms"), h.Index("task"), h.Index("cpu_ms"), h.Index("wait_ms"), h.Index("priority"), calls}
	for i, task := range tasks {
		p.byName[scenario.NameKey(task.Name)] = i
	}
	return p, nil
}

// otherNames are words that people use for a column.
var otherNames = map[string][]string{
	"cpu_ms":  {"cpu"},
	"wait_ms": {"wait", "io", "iowait"},
	"calls":   {"stage", "stages"},
}

// checkColumn lets any other column be the user's own business, unless it looks like
// a slip for one that is missing.
func checkColumn(h input.Header, i int, columns []string) error {
	name := h[i]
	if slices.Contains(columns, name) {
		if h.Index(name) != i {
			return errors.New("two columns have this name; keep one")
		}
		return nil
	}
	for _, column := range columns {
		if h.Index(column) < 0 && isSlipFor(name, column) {
			return fmt.Errorf("unknown column; did you mean %s?", column)
		}
	}
	if strings.HasSuffix(name, "_ms") && h.Index("cpu_ms") < 0 {
		return errors.New("unknown column; call it cpu_ms if it is CPU time, or use tuneloop import for logged durations")
	}
	return nil
}

func isSlipFor(name, column string) bool {
	const slip = 2 // edits: two letters swapped
	for word := range strings.SplitSeq(name, "_") {
		if slices.Contains(otherNames[column], word) && (word == name || strings.HasSuffix(name, "_ms")) {
			return true
		}
	}
	return strings.HasPrefix(name, column[:3]) || len(name) > 2*slip && levenshtein.ComputeDistance(name, column) <= slip
}

func (p *parser) next() (row workload.Row, err error) {
	if err := p.table.Next(); err != nil {
		return row, err
	}
	if row.At, err = p.millis(p.at, MaxAt); err != nil {
		if text := p.table.Text(p.at); strings.IndexByte(text+".", '.') >= len("1000000000000") {
			err = fmt.Errorf("%w, counted from the first request and not from 1970", err)
		}
		return row, err
	}
	name, known := p.table.Text(p.task), false
	row.Task, known = p.byName[scenario.NameKey(name)]
	if !known {
		names := (&scenario.Scenario{Tasks: p.tasks}).TaskNames()
		return row, fmt.Errorf("task: the scenario has no task %s; did you mean %s?", input.Quote(name), input.Quote(scenario.Nearest(name, names)))
	}
	row.HasCPU = p.table.Text(p.cpu) != ""
	if row.HasCPU {
		if row.CPU, err = p.millis(p.cpu, maxCost); err != nil {
			return row, err
		}
	}
	row.HasWait = p.table.Text(p.wait) != ""
	if row.HasWait {
		if row.Wait, err = p.millis(p.wait, maxCost); err != nil {
			return row, err
		}
	}
	row.HasPriority = p.table.Text(p.priority) != ""
	if row.HasPriority {
		if row.Priority, err = scenario.ParsePriority(p.table.Text(p.priority)); err != nil {
			return row, fmt.Errorf("priority: %w", err)
		}
	}
	if text := p.table.Text(p.calls); text != "" {
		if row.Calls, err = parseCalls(text, &p.tasks[row.Task]); err != nil {
			return row, fmt.Errorf("calls: %w", err)
		}
	}
	return row, nil
}

func (p *parser) millis(column int, most time.Duration) (time.Duration, error) {
	d, err := p.table.Duration(column, time.Millisecond)
	if err == nil && d > most {
		err = fmt.Errorf("%s is out of range; use milliseconds from 0 to %d", p.table.Text(column), most.Milliseconds())
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", p.table.Header[column], err)
	}
	return d, nil
}
