package infer

import (
	"strings"
	"testing"
	"time"
)

func TestOnlyATimerThatEndsAtAFixedTimeIsSavedAsADeadline(t *testing.T) {
	for _, tc := range []struct {
		name       string
		timer      func(hash time.Duration) time.Duration
		isDeadline bool
	}{
		{"padding", func(hash time.Duration) time.Duration { return 500*ms - hash }, true},
		{"padding, but for a few that sleep long", func(hash time.Duration) time.Duration {
			if hash > 290*ms {
				return 3 * time.Second
			}
			return 500*ms - hash
		}, true},
		{"a fixed sleep", func(time.Duration) time.Duration { return 300 * ms }, false},
		{"a sleep that grows", func(hash time.Duration) time.Duration { return hash }, false},
	} {
		log := new(Log)
		for i := range 12 {
			hash := time.Duration(100+20*i) * ms
			steps := []Step{
				{Activity: Activity{Kind: Compute, Call: "argon2"}, To: hash, Took: hash},
				{Activity: Activity{Kind: Wait, Call: Timer}, From: hash, To: hash + tc.timer(hash), Began: hash, Took: tc.timer(hash)},
			}
			add(t, log, Request{Route: "POST /login", Start: at(time.Duration(i) * time.Second), Duration: steps[1].To, Steps: steps})
		}
		m := model(t, log, profiled())
		calls := *m.Replay().Rows[0].Calls
		if _, wait := calls.Total(); wait != tc.timer(100*ms) {
			t.Errorf("%s waits for %v", tc.name, wait)
		}
		if calls[1].Until != tc.isDeadline || calls.Shortest() != 100*ms+tc.timer(100*ms) || m.Caveat != "" || m.Fit.Model.Max < m.Fit.Observed.Max*9/10 {
			t.Errorf("%s is saved as %+v: %s", tc.name, calls, m.Caveat)
		}
	}
}

func TestTheSleepsOfARetryAreNoDeadlineAndAreACaveat(t *testing.T) {
	log := new(Log)
	for i, retries := range []int{1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 4} {
		var steps []Step
		var took time.Duration
		for retry := range retries {
			sleep := 100 * ms << retry
			steps = append(steps, Step{Activity: Activity{Kind: Wait, Call: Timer}, From: took, To: took + sleep, Began: took, Took: sleep})
			took += sleep
		}
		add(t, log, Request{Route: "GET /quote", Start: at(time.Duration(i) * time.Second), Duration: took, Steps: steps})
	}
	m := model(t, log, profiled())
	if m.Fit.Model.Max < m.Fit.Observed.Max*9/10 || !strings.Contains(m.Caveat, "GET /quote polls or retries") {
		t.Errorf("the fit is %+v: %s", m.Fit, m.Caveat)
	}
}
