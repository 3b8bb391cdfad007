package panel

import (
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tuneloop/tuneloop/internal/advise/cure"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/workload"
)

// verdict says what the change comes to, in as much detail as fits a width.
func (s *Sides) verdict(diff []scenario.Difference, room int) []span {
	before, after := s.Frames[0], s.Frames[1]
	was, now := before.Latest.Figures.SLO, after.Latest.Figures.SLO
	switch {
	case s.Stale:
		return []span{dim("simulating the new settings…")}
	case diff == nil:
		return []span{{"Turn a knob, and the right side runs with it.", canvas.Accent}}
	case after.Snapshot.Deadlock != "":
		return []span{{"✗ With the change, it ends in a deadlock.", canvas.Alarm}}
	case before.Snapshot.Deadlock != "":
		return []span{{"✓ With the change, there is no deadlock so far.", canvas.Good}}
	case len(now.Checks) == 0:
		return overallEffect(before, after, room)
	case now.Met && was.Missed():
		return []span{{"✓ The change meets the SLO, which was missed before.", canvas.Good}}
	case now.Met:
		return []span{{"✓ The SLO is met, with or without the change.", canvas.Good}}
	case !now.Missed():
		return []span{dim("? No request has come lately to test part of the SLO.")}
	}

	missed, missedBefore := missedTargets(after), missedTargets(before)
	var cured, broken, left []string
	for _, name := range missed {
		if slices.Contains(missedBefore, name) {
			left = append(left, name)
		} else {
			broken = append(broken, name)
		}
	}
	for _, goal := range cure.Stated(after.Scenario, now) {
		if goal.Met && slices.Contains(missedBefore, goal.Name()) {
			cured = append(cured, goal.Name())
		}
	}
	var named, counted []span
	add := func(lead string, names []string, ink canvas.Ink) {
		if names != nil {
			named = append(named, span{" " + lead + english.WordSeries(names, "and") + ". ", ink})
			counted = append(counted, span{" " + lead + format.Count(len(names), "target") + ". ", ink})
		}
	}
	add("✓ It cures ", cured, canvas.Good)
	add("✗ It breaks ", broken, canvas.Alarm)
	add("✗ Still missed: ", left, canvas.Bad)
	for i := len(named) - 1; i >= 0 && width(named...) > room; i-- {
		named[i] = counted[i]
	}
	return named
}

func missedTargets(f *feed.Frame) (names []string) {
	for _, goal := range cure.Stated(f.Scenario, f.Latest.Figures.SLO) {
		if goal.Missed() {
			names = append(names, goal.Name())
		}
	}
	return names
}

// overallEffect stands in for a verdict where there is no SLO.
func overallEffect(before, after *feed.Frame, room int) []span {
	was, now := &before.Latest.Figures, &after.Latest.Figures
	spans := effect("lag p99", was.Lag.P99, now.Lag.P99)
	next := effect("   latency p99", was.Latency.P99, now.Latency.P99)
	if was.Requests.Missed()+now.Requests.Missed() > 0 {
		next = []span{dim("   missed "), {format.Percent(was.Requests.MissRate()) + " → " + format.Percent(now.Requests.MissRate()), canvas.Plain}}
	}
	if width(spans...)+width(next...) <= room {
		return append(spans, next...)
	}
	return spans
}

// method says what the two sides have in common, and what to press.
func (s *Sides) method(diff []scenario.Difference) string {
	after := s.Frames[1].Scenario
	traffic := "Identical traffic"
	changesTraffic := func(d scenario.Difference) bool {
		k, _ := after.Knob(d.Key) // it has every key of the Diff
		return k.Group == scenario.GroupTraffic
	}
	switch {
	case slices.ContainsFunc(diff, changesTraffic):
		traffic = "Different traffic"
	case after.Load.Trace == "" && after.Load.Arrivals == workload.Closed:
		traffic = "The same clients"
	}
	next := "b goes back"
	if s.Advised {
		next = "a applies it"
	}
	return traffic + " on the virtual clock · last 10 s · " + next
}
