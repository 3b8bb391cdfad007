package audit

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tuneloop/tuneloop/engine"
)

const µs, ms = time.Microsecond, time.Millisecond

// A second is what happened in one, on a machine with that many cores.
type second struct {
	cores       int
	own, others float64
	busy, work  time.Duration
	steps       int64
	rate        float64
	behind      time.Duration
	skipped     time.Duration
}

func (a *Auditor) live(s second) {
	r := a.last
	r.at, r.cores = r.at.Add(time.Second), s.cores
	r.total, r.own, r.idle = r.total+float64(s.cores), r.own+s.own, r.idle+float64(s.cores)-s.own-s.others
	r.Now, r.Busy, r.Work, r.Steps, r.Skipped = r.Now+time.Second, r.Busy+s.busy, r.Work+s.work, r.Steps+s.steps, r.Skipped+s.skipped
	r.Rate, r.Intake, r.NextDue = s.rate, 15*µs, engine.Never
	if s.behind > 0 {
		r.NextDue = r.Now - s.behind
	}
	a.last.cores = s.cores
	a.add(r)
}

func TestTheAuditorNamesWhatLimitsTheFigures(t *testing.T) {
	for name, tc := range map[string]struct {
		second
		want string
	}{
		"a plain overload":        {second{cores: 2, own: 2, busy: time.Second, work: time.Second, steps: 100, rate: 5000, behind: 900 * ms}, ""},
		"its own workers crowd":   {second{cores: 2, own: 2, busy: time.Second, work: 100 * ms, steps: 1000}, ""},
		"a terminal draws":        {second{cores: 2, own: 1.6, others: 0.3}, ""},
		"others leave room":       {second{cores: 16, own: 3, others: 10}, ""},
		"tiny steps, loop idle":   {second{cores: 2, own: 0.1, busy: 100 * ms, work: ms, steps: 100_000}, ""},
		"others take a core":      {second{cores: 2, own: 0.8, others: 1.1}, "Other programs took 1.1 of this machine's 2 cores"},
		"others share the one":    {second{cores: 1, own: 0.5, others: 0.5}, "Other programs took 0.5 of this machine's 1 core,"},
		"a flood":                 {second{cores: 2, own: 1, others: 1, rate: 1e7}, "at most 67k requests a second, at 15 µs each, and was sent 10M."},
		"tiny steps, loop full":   {second{cores: 2, own: 1, busy: time.Second, work: 200 * ms, steps: 3e6}, "they get only 20% of the loop's time"},
		"stopped while others go": {second{cores: 2, others: 2, skipped: 3 * time.Second}, "stopped, asleep or without a core for 3 s"},
	} {
		var a Auditor
		a.live(tc.second)
		if got := a.Caveat(); !strings.Contains(got, tc.want) || (got == "") != (tc.want == "") {
			t.Errorf("%s: the caveat is %q, want %q", name, got, tc.want)
		}
		if a.Crowded() != strings.HasPrefix(tc.want, "Other programs") {
			t.Errorf("%s: crowded is %v", name, a.Crowded())
		}
	}
}

func TestADoubtLeavesTheScreenButStaysInTheReport(t *testing.T) {
	var a Auditor
	a.live(second{cores: 2, rate: 1e5})
	a.live(second{cores: 2, rate: 10, behind: 1500 * ms}) // still reading the first second's
	for range 8 {
		a.live(second{cores: 2, rate: 10})
		if shown := a.Caveat() != ""; shown != (a.last.Now < 2*time.Second+caveatTime) {
			t.Errorf("at %v the caveat is %q", a.last.Now, a.Caveat())
		}
	}
	want := []string{"These figures are limited by tuneloop itself: its loop takes in at most 67k requests a second, at 15 µs each, and was sent 100k. That held for 20% of the run."}
	if diff := cmp.Diff(want, a.Notes()); diff != "" {
		t.Error(diff)
	}
}

func TestASystemThatCountsNoTimeBlamesNobody(t *testing.T) {
	if others := (coreTimes{at: time.Time{}.Add(time.Second), cores: 2}).crowding(coreTimes{cores: 2}); others != 0 {
		t.Errorf("others took %v cores", others)
	}
}
