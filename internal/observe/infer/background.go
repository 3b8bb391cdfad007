package infer

import (
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// Background is the route of work that belongs to no request.
const Background = "background"

// longBackground names the tasks that are split from Background, the longest first.
var longBackground = [...]string{Background + " long", Background + " long 2", Background + " long 3"}

const (
	// longRatio is how many times longer than the rest long work is, in the mean.
	longRatio = 3
	// fewestPeriods is how many gaps must be alike for that to be no accident.
	fewestPeriods = 2
)

// splitBackground gives long background work tasks of its own, and finds the periods.
// In one mean with the slivers, a timer that stalls the loop would vanish.
func (a *analysis) splitBackground() {
	rest := slices.IndexFunc(a.tasks, func(t Task) bool { return t.Name == Background })
	if rest < 0 {
		return
	}
	a.tasks[rest].background = true
	for _, name := range longBackground {
		least, found := leastLong(a.durations(rest))
		if !found {
			break
		}
		long := Task{Name: name, background: true}
		for i := range a.requests {
			if r := &a.requests[i]; int(r.route) == rest && r.took >= least {
				r.route = uint32(len(a.tasks))
				long.Requests++
			}
		}
		a.tasks[rest].Requests -= long.Requests
		a.tasks = append(a.tasks, long)
	}
	for i := range a.tasks {
		if a.tasks[i].background {
			a.tasks[i].every = a.period(i)
		}
	}
}

func (a *analysis) durations(route int) (took []micros) {
	for _, r := range a.requests {
		if int(r.route) == route {
			took = append(took, r.took)
		}
	}
	return took
}

// leastLong cuts durations in two where that leaves the least variance (Otsu's method).
// It returns the first above the cut, if those stall the loop and stand apart.
func leastLong(took []micros) (least micros, found bool) {
	slices.Sort(took)
	var total, below, best float64
	for _, d := range took {
		total += float64(d)
	}
	for i := 1; i < len(took); i++ {
		below += float64(took[i-1])
		shorter, longer := float64(i), float64(len(took)-i)
		low, high := below/shorter, (total-below)/longer
		if between := shorter * longer * (high - low) * (high - low); between > best {
			best, least = between, took[i]
			found = least.duration() >= engine.LagInterval && high >= longRatio*low
		}
	}
	return least, found
}

// period is the time from one of a route's runs to the next on the same loop, or 0 if
// they do not keep to one from start to end.
func (a *analysis) period(route int) time.Duration {
	var gaps []time.Duration
	var watched time.Duration
	loops := 0
	for loop := range a.loops() {
		loops++
		watched += loop[len(loop)-1].end - loop[0].start()
		var last *request
		for i := range loop {
			if r := &loop[i]; int(r.route) == route {
				if last != nil {
					gaps = append(gaps, r.start()-last.start())
				}
				last = r
			}
		}
	}
	if len(gaps) < fewestPeriods {
		return 0
	}
	slices.Sort(gaps)
	usual := gaps[len(gaps)/2].Round(time.Millisecond)
	if usual < engine.LagInterval || usual > maxDuration {
		return 0
	}
	onTime := 0
	for _, gap := range gaps {
		if (gap - usual).Abs() <= usual/8 {
			onTime++
		}
	}
	// Each loop was watched for part of a period before its first run, and after its last.
	due := int(watched/usual) - loops
	if 4*onTime < 3*max(len(gaps), due) {
		return 0
	}
	return usual
}

// thinBackground leaves one process's share of each background task's work, since the
// scenario runs every such row in every process. The rows are in time order.
func (m *Model) thinBackground(rows []row) []row {
	ahead := make([]time.Duration, len(m.Tasks)) // the scenario's work so far, less the service's
	return slices.DeleteFunc(rows, func(r row) bool {
		t, work := &m.Tasks[r.task], r.took.duration()
		if !t.background {
			return false
		}
		// Half a run of slack keeps runs that differ a little in length to every nth.
		drop := ahead[r.task] > work/2
		ahead[r.task] -= work
		if drop {
			t.Requests--
		} else {
			ahead[r.task] += time.Duration(m.cluster.Processes) * work
		}
		return drop
	})
}

// recurrence is a sentence about a background task's period, or "".
func (t *Task) recurrence() string {
	if t.every == 0 {
		return ""
	}
	return fmt.Sprintf(" It came every %v, and without the trace it keeps to that.", t.every)
}
