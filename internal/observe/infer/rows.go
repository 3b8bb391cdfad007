package infer

import (
	"cmp"
	"slices"
	"time"
)

// rows turns each request into a row of a trace. The time that it spent behind
// others is taken out, since a run of the scenario will put it back.
func (a *analysis) rows() []row {
	rows, stalls := make([]row, len(a.requests)), a.stalls()
	a.unstallWaits()
	unhindered := make([][]micros, len(a.tasks))
	for i, r := range a.requests {
		if stalls[i] == 0 {
			unhindered[r.route] = append(unhindered[r.route], r.took)
		}
	}
	typical := quantileOfEach(unhindered, 0.5)

	for i, r := range a.requests {
		// A wait goes on while the loop is held, so a stall may have cost it nothing.
		usual := toMicros(max(typical[r.route], a.floor[r.route]))
		own := max(r.took-stalls[i], min(r.took, usual))
		rows[i] = row{at: r.start(), cpu: r.loop, took: r.took, task: uint16(r.route), steps: r.steps}
		t := &a.tasks[r.route]
		if !t.timed && a.timing != Exact {
			rows[i].cpu = min(own, toMicros(t.holds))
		}
		if r.steps != 0 {
			_, rows[i].wait = a.split(r.steps, func(s *step) bool { return a.isWork(&r, s) })
		} else if t.timed || t.holds < throughout {
			rows[i].wait = own - min(own, rows[i].cpu)
		}
	}
	if a.timing != Exact {
		a.spread(rows, stalls)
	}
	return rows
}

// startAtZero puts rows in time order, and counts their times from the first's, which it returns.
func startAtZero(rows []row) time.Duration {
	slices.SortFunc(rows, func(p, q row) int {
		if p.at != q.at {
			return cmp.Compare(p.at, q.at)
		}
		return cmp.Compare(p.task, q.task)
	})
	first := rows[0].at
	for i := range rows {
		rows[i].at -= first
	}
	return first
}
