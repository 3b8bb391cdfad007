package observed

import (
	"cmp"
	"slices"
	"time"
)

// rows turns the requests into a trace. The time that each spent behind others is
// taken out, since a run of the scenario will put it back.
func (a *analysis) rows() []row {
	rows := make([]row, len(a.requests))
	stalls := make([]micros, len(a.requests)) // how long others held the loop during each
	from := 0
	for loop := range a.loops() {
		if a.timing == Exact {
			a.stallsByOverlap(loop, stalls[from:])
		} else {
			a.stallsByOrder(loop, stalls[from:])
		}
		from += len(loop)
	}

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
		rows[i] = row{at: r.start(), cpu: r.loop, took: r.took, task: uint16(r.route), process: r.process}
		switch t := &a.tasks[r.route]; {
		case t.Basis == Measured || !t.holds:
			rows[i].wait = own - min(own, r.loop)
		case a.timing != Exact:
			rows[i].cpu = own
		}
	}
	if a.timing != Exact {
		a.spread(rows, stalls)
	}

	slices.SortFunc(rows, func(p, q row) int { return cmp.Or(cmp.Compare(p.at, q.at), cmp.Compare(p.task, q.task)) })
	first := rows[0].at
	for i := range rows {
		rows[i].at -= first
	}
	return rows
}

// stallsByOverlap gives each request that holds the loop its time there: at most
// the time since the one before it finished. From those it works out the stalls.
func (a *analysis) stallsByOverlap(loop []request, stalls []micros) {
	held := make([]time.Duration, len(loop)+1) // by all the requests before each
	for i := range loop {
		r := &loop[i]
		switch t := &a.tasks[r.route]; {
		case t.Basis == Measured:
		case !t.holds:
			r.loop = 0
		case i == 0:
			r.loop = r.took
		default:
			r.loop = min(r.took, toMicros(max(r.end-loop[i-1].end, a.floor[r.route])))
		}
		if held[i+1] = held[i]; r.loop.duration() >= brief {
			held[i+1] += r.loop.duration()
		}
		stalls[i] = min(r.took, toMicros(held[i]-held[firstAfter(loop[:i], r.start()+blur/2)]))
	}
}

// stallsByOrder blames the loop for each run of late requests behind one that
// holds it. How long they stalled is not known, so it may be all their time.
func (a *analysis) stallsByOrder(loop []request, stalls []micros) {
	behind := false
	for i := range loop {
		r := &loop[i]
		if behind = behind && a.late(r); behind {
			stalls[i] = r.took
		}
		behind = behind || a.tasks[r.route].holds && a.floor[r.route] >= brief
	}
}
