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
			a.unswap(loop)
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
		t := &a.tasks[r.route]
		if t.Basis != Measured && a.timing != Exact {
			rows[i].cpu = min(own, toMicros(t.holds))
		}
		if t.Basis == Measured || t.holds < throughout {
			rows[i].wait = own - min(own, rows[i].cpu)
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

// unswap moves each request that holds the loop ahead of any that finished too
// late for it to have done its work since. They overtook it after the server.
func (a *analysis) unswap(loop []request) {
	for i, r := range loop {
		if !a.blocks(int(r.route)) || a.tasks[r.route].Basis == Measured || r.duration() < brief {
			continue
		}
		to := i
		for to > 0 && r.end-loop[to-1].end <= blur && !a.blocks(int(loop[to-1].route)) {
			to--
		}
		r.took, r.end = r.took-toMicros(r.end-loop[to].end), loop[to].end
		copy(loop[to+1:], loop[to:i])
		loop[to] = r
	}
}

// stallsByOverlap gives each request that holds the loop its time there: at most
// the time since the one before it finished. From those it works out the stalls.
//
// What holds the loop in the middle of a wait delays nothing. A request's wait has
// begun once a newer request has finished, and is not over while other waits end.
func (a *analysis) stallsByOverlap(loop []request, stalls []micros) {
	held := make([]time.Duration, len(loop)+1) // by all the requests before each
	newest := make([]time.Duration, len(loop)) // the latest start, up to each
	waited, lastWait := 0, 0                   // the last wait to end, before this instant and at all
	for i := range loop {
		r := &loop[i]
		t := &a.tasks[r.route]
		if t.Basis != Measured {
			r.loop = toMicros(min(silenceBefore(loop, i), t.holds))
		}
		if held[i+1] = held[i]; r.loop.duration() > brief {
			held[i+1] += r.loop.duration()
		}
		if newest[i] = r.start(); i > 0 {
			newest[i] = max(newest[i], newest[i-1])
		}
		if r.end-loop[lastWait].end > brief {
			waited = lastWait
		}
		if t.holds == never && a.floor[r.route] > blur {
			lastWait = i
		}

		first := firstAfter(loop[:i], r.start()+blur/2)
		begun, _ := slices.BinarySearch(newest[first:i], r.start()+blur)
		harmless := max(0, held[waited]-held[first+begun])
		stalls[i] = min(r.took, toMicros(held[i]-held[first]-harmless))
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
		behind = behind || a.blocks(int(r.route))
	}
}
