package trace

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/scenario"
	"github.com/tuneloop/tuneloop/workload"
)

// Survey finds what the trace of s decides for each of its tasks. It returns nil
// for a trace that cannot be read, which is for whoever opens it to report.
func Survey(s *scenario.Scenario) []scenario.Traced {
	type tally struct {
		rows, cpus, waits, priorities int
		cpu, wait                     float64
	}
	t := &Trace{path: s.TracePath(), tasks: s.TaskNames()}
	if checkPlain(t.path) != nil {
		return nil
	}
	tallies := make([]tally, len(s.Tasks))
	for row, err := range t.Rows() {
		if err != nil {
			return nil
		}
		sum := &tallies[row.Task]
		sum.rows++
		if row.HasCPU {
			sum.cpus, sum.cpu = sum.cpus+1, sum.cpu+float64(row.CPU)
		}
		if row.HasWait {
			sum.waits, sum.wait = sum.waits+1, sum.wait+float64(row.Wait)
		}
		if row.HasPriority {
			sum.priorities++
		}
	}
	traced := make([]scenario.Traced, len(tallies))
	for i, sum := range tallies {
		if n := sum.rows; n > 0 {
			traced[i] = scenario.Traced{
				CPU: sum.cpus == n, Wait: sum.waits == n, Priority: sum.priorities == n,
				MeanCPU: time.Duration(sum.cpu / float64(n)), MeanWait: time.Duration(sum.wait / float64(n)),
			}
		}
	}
	return traced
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
