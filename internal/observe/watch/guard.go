package watch

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const (
	// probation is how long after a change a rise in errors is put down to it.
	probation = 30 * time.Second
	maxUndone = 10
)

// A guard takes back a change after which errors rise.
type guard struct {
	change []scenario.Difference // the latest of knobs that act
	until  time.Time             // when the latest change's probation ends
	undone []string              // a sentence on each that was taken back
	news   news                  // of the last
	failed map[string]int        // the least value of each knob that was
}

// watch begins a change's probation. Turns of one knob in a row are undone together.
func (g *guard) watch(change []scenario.Difference) {
	const oneGesture = 2 * time.Second
	if time.Until(g.until) > probation-oneGesture && len(change) == 1 && change[0].Key == g.change[0].Key {
		change[0].From = g.change[0].From
	}
	g.change, g.until = change, time.Now().Add(probation)
}

// checkErrors undoes the latest change if it has done harm.
func (s *Session) checkErrors() {
	g := &s.guard
	if time.Now().After(g.until) {
		return
	}
	before, after, rose := s.book.ErrorsRose()
	if !rose {
		return
	}
	var back []scenario.Setting
	var change []string
	for _, d := range g.change {
		change = append(change, d.String())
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
	sentence := fmt.Sprintf("Errors rose from %s to %s of requests after %s, %s.", format.Percent(before), format.Percent(after), strings.Join(change, ", "), outcome)
	g.undone = append(g.undone[max(0, len(g.undone)+1-maxUndone):], sentence)
	g.until = time.Time{}
	g.news.tell(sentence)
}
