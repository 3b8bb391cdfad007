package htmlreport

import (
	"fmt"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// A tone is the colour of a headline, and its class in the page.
type tone string

const (
	good tone = "good"
	fair tone = "fair"
	bad  tone = "bad"
)

// A judgement is what the dashboard's header says of some figures: the verdict on
// the SLO, and the level of the lag.
type judgement struct {
	*stats.Figures
	level stats.LagLevel
}

func judge(f *stats.Figures, timeline *feed.Timeline) judgement {
	var threshold time.Duration
	if s := timeline.Scenario(); s != nil {
		threshold = s.Loop.LagThreshold
	}
	return judgement{f, stats.LevelOf(f.Lag.P99.Duration(), threshold)}
}

func (j judgement) hasSLO() bool { return len(j.SLO.Checks) > 0 }

func (j judgement) tone() tone {
	switch {
	case j.Deadlock != "", j.SLO.Missed(), !j.hasSLO() && j.level == stats.LagHigh:
		return bad
	case !j.SLO.Met, j.caution() != "", !j.hasSLO() && j.level == stats.LagFair:
		return fair
	}
	return good
}

// verdict is short, like "SLO met" or, without an SLO, "Lag ok (p99 2 ms)".
func (j judgement) verdict() string {
	if j.hasSLO() {
		return "SLO " + j.SLO.String()
	}
	return fmt.Sprintf("Lag %v (p99 %v)", j.level, j.Lag.P99)
}

// caution is the bad news that the verdict leaves out, as sentences that each begin
// with a space.
func (j judgement) caution() (text string) {
	if j.SLO.Missed() {
		return ""
	}
	if j.hasSLO() && j.level == stats.LagHigh {
		text += fmt.Sprintf(" Lag is high (p99 %v).", j.Lag.P99)
	}
	if stats.TooMany(j.Requests.Missed(), j.Requests.Offered) {
		text += fmt.Sprintf(" %s of requests were missed.", format.Percent(j.Requests.MissRate()))
	}
	return text
}

// headline is the verdict, with any words on when it held, and the caution.
func (j judgement) headline(when string) string {
	text := j.verdict() + when + "." + j.caution()
	if !j.hasSLO() {
		text += " No SLO is set."
	}
	return text
}
