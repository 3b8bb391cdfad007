package infer

import "time"

// findDeadlines finds the timers that end a fixed time after their requests began, as when a login is padded
// so that its time tells nothing. Such a timer is shorter by however long its request has queued.
func (a *analysis) findDeadlines(isTimer func(*request, *step) bool) {
	type place struct {
		route uint32
		stage stageID
	}
	timers := map[place]*timerRuns{}
	for r, s := range a.allSteps(a.requests) {
		if !isTimer(r, s) {
			continue
		}
		key := place{r.route, s.stage}
		if timers[key] == nil {
			timers[key] = new(timerRuns)
		}
		timers[key].add(s, r.isLent)
	}
	for _, runs := range timers {
		if deadline, found := runs.deadline(); found {
			for _, s := range runs.steps {
				s.took, s.until = toMicros(deadline), true
			}
		}
	}
}

// timerRuns are those of one route's timer.
type timerRuns struct {
	steps         []*step
	lengths, ends []micros // of those that were measured
}

func (t *timerRuns) add(s *step, isLent bool) {
	t.steps = append(t.steps, s)
	if !isLent {
		t.lengths = append(t.lengths, s.took)
		t.ends = append(t.ends, s.from+s.took)
	}
}

// deadline is when the timer ends, if that varies far less than its length does. A request
// that lay in its socket only seems to end later, so the earlier ends decide.
func (t *timerRuns) deadline() (deadline time.Duration, found bool) {
	const steadier = 4
	earliest, middle := quantile(t.ends, 0), quantile(t.ends, 0.5)
	spreadOfLengths := quantile(t.lengths, 0.75) - quantile(t.lengths, 0.25)
	return middle, len(t.ends) >= enough && spreadOfLengths > steadier*(middle-earliest+blur)
}
