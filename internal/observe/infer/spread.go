package infer

import "time"

// spread gives requests that are known only to the second an instant within it.
// Left together they would invent a stall. They keep their order; each has room
// for its CPU time; one that stalled comes right behind what held it up; and the
// others share the rest of the second evenly.
func (a *analysis) spread(rows []row, stalls []micros) {
	for loop := range a.loops() {
		first, last := a.logged(&loop[0]), a.logged(&loop[len(loop)-1])
		// A log begins and ends partway through a second: halfway, on average.
		rate := float64(len(loop)) / (last - first).Seconds()
		for second := range runs(loop, a.logged) {
			n, from, width := len(second), a.logged(&second[0]), time.Second
			if first != last && (from == first || from == last) {
				width = time.Duration(min(1, float64(n)/rate) * float64(time.Second))
			}
			if from == first {
				from += time.Second - width
			}
			a.place(rows[:n], stalls[:n], from, width)
			rows, stalls = rows[n:], stalls[n:]
		}
	}
}

func (a *analysis) place(rows []row, stalls []micros, at, width time.Duration) {
	var busy, free float64
	for i, r := range rows {
		busy += float64(r.cpu.duration())
		if stalls[i] == 0 {
			free++
		}
	}
	squeeze, gap := min(1, float64(width)/max(busy, 1)), max(0, float64(width)-busy)/max(free, 1)
	for i := range rows {
		r := &rows[i]
		if stalls[i] == 0 {
			at += time.Duration(gap)
		}
		r.at = at
		at += time.Duration(squeeze * float64(r.cpu.duration()))
		if a.timing == EndSecond {
			r.at = at - r.took.duration()
		}
	}
}
