package runner

import (
	"fmt"
	"strings"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const deadlockCure = "Take resources in one order, or give one a timeout: more slots only make it rarer."

// usuallyBelowPeak is a mean use, as a share of some peak, at which that peak is often passed.
const usuallyBelowPeak = 0.7

// DeadlockNote is "" if there was no deadlock.
func DeadlockNote(waits string) string {
	if waits == "" {
		return ""
	}
	return "The run ended in a deadlock: " + waits + ". " + deadlockCure
}

// Doubts are the reasons why a run of s may say little of a longer one.
func Doubts(s *scenario.Scenario, f *stats.Figures) (doubts []string) {
	if f.Deadlock != "" {
		return []string{DeadlockNote(f.Deadlock)}
	}
	if ring := s.Deadlockable(); ring != nil {
		doubts = append(doubts, "Requests can deadlock on "+strings.Join(ring, " and ")+", though these did not. "+deadlockCure)
	}
	for _, r := range s.Resources {
		slots := r.Size * max(1, s.Cluster.Processes)
		if inUse := f.Resources[r.Name].Utilization * float64(slots); r.Seen > 0 && slots > r.Seen && inUse > usuallyBelowPeak*float64(r.Seen) {
			doubts = append(doubts, fmt.Sprintf("This is a guess: the real %s was never seen with more than %s at once, and may answer more slowly with more.", r.Name, format.Count(r.Seen, "call")))
		}
	}
	var absent []string
	for _, task := range s.Tasks {
		offered := f.Tasks[task.Name].Requests.Offered
		switch {
		case !task.IsHeavy():
		case offered == 0 && task.Share > 0 && s.Load.Trace == "":
			absent = append(absent, task.Name)
		case offered > 0 && task.Period() > f.Arrivals():
			doubts = append(doubts, fmt.Sprintf("%s comes every %s, and came once in these %s, so it weighs more than it would over a whole period.",
				task.Name, format.Duration(task.Period()), format.Duration(f.Arrivals())))
		}
	}
	if absent != nil && f.Requests.Offered > 0 {
		const mostNamed = 5
		doubts = append(doubts, "No request came for "+format.Or(absent[:min(len(absent), mostNamed)])+", so the effect of that work on the others is untested.")
	}
	return doubts
}
