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
		deadline, found := runs.deadline()
		for _, s := range runs.steps {
			if end := (s.from + s.took).duration(); found && (end-deadline).Abs() < deadline/4 { // any other is a sleep of its own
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

// deadline is when the timer ends, if that varies far less than its length does. Only the middle
// of each counts, since a request that lay in its socket seems to end later.
func (t *timerRuns) deadline() (deadline time.Duration, found bool) {
	const steadier = 3
	spread := func(times []micros) time.Duration { return quantile(times, 0.7) - quantile(times, 0.2) }
	return quantile(t.ends, 0.5), len(t.ends) >= enough && spread(t.lengths) > steadier*(spread(t.ends)+blur)
}
