package watch

import (
	"fmt"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const (
	// probation is how long after a change a rise in errors is put down to it, and how long its undoing is told of.
	probation = 30 * time.Second
	maxUndone = 10
)

// A guard takes back a change after which errors rise.
type guard struct {
	until    time.Time      // when the latest change's probation ends
	undone   []string       // a sentence on each that was taken back
	undoneAt time.Time      // the last
	failed   map[string]int // the least value of each knob that was
}

// news is the sentence on the latest undoing, while that is recent.
func (g *guard) news() string {
	if time.Since(g.undoneAt) > probation {
		return ""
	}
	return g.undone[len(g.undone)-1]
}

// checkErrors undoes the latest change if it has done harm.
func (s *Session) checkErrors() {
	g := &s.guard
	if time.Now().After(g.until) {
		return
	}
	change, before, after, rose := s.book.ErrorsRose()
	if !rose {
		return
	}
	var back []scenario.Setting
	for _, d := range change.Diff {
		back = append(back, scenario.Setting{Key: d.Key, Value: d.From})
		to, _ := strconv.Atoi(d.To)
		if from, _ := strconv.Atoi(d.From); to > from {
			g.failed[d.Key] = to
		}
	}
	was, err := s.scenario.With(back...)
	if err == nil {
		err = s.set(was)
	}
	outcome := "so it was undone"
	if err != nil {
		outcome = "and it could not be undone: " + err.Error()
	}
	sentence := fmt.Sprintf("Errors rose from %s to %s of requests after %s, %s.", format.Percent(before), format.Percent(after), change.String(), outcome)
	g.undone = append(g.undone[max(0, len(g.undone)+1-maxUndone):], sentence)
	g.until, g.undoneAt = time.Time{}, time.Now()
}
