package panel

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

const (
	// slight is the least relative change that is given as a figure.
	slight = 0.05
	// noticeable is the least that is coloured good or bad. A verdict in words takes more:
	// see [feed.Summary.Exceeds].
	noticeable = 0.2
	// noticeableMisses is the least change in the share of misses that is worth showing.
	noticeableMisses = 0.01
)

// drawEffect is a change's before → after figures.
func drawEffect(c canvas.Canvas, s *scenario.Scenario, change *feed.Change) {
	switch {
	case !change.Before.Measured:
		c.Text(0, 0, "nothing was measured before it", canvas.Dim)
	case !change.After.Measured:
		c.Text(0, 0, "before → after: measuring…", canvas.Dim)
	case change.Predicted != nil:
		predicted := []span{dim("predicted: lag " + change.Predicted.Lag.String() + ", latency " + change.Predicted.Latency.String())}
		phrases(c, 0, 3, slices.Insert(effects(s, change), 1, predicted)...)
	default:
		phrases(c, 0, 3, effects(s, change)...)
	}
}

// effects puts first the figure that the knob is meant to move.
func effects(s *scenario.Scenario, change *feed.Change) [][]span {
	before, after := &change.Before, &change.After
	lag := effect("lag p99", before.Lag, after.Lag)
	latency := effect("latency p99", before.Latency, after.Latency)
	if before.Latency == 0 { // no request completed
		latency[1].text = format.None + " → "
	}
	if after.Latency == 0 {
		latency[2].text = format.None
	}
	missed := []span{dim("missed "), {format.Percent(before.MissRate) + " → " + format.Percent(after.MissRate), canvas.Plain}}
	if change.Restart {
		return [][]span{latency, lag, missed}
	}
	k, err := s.Knob(change.Diff[0].Key)
	capacity := slices.Contains([]scenario.Group{scenario.GroupPool, scenario.GroupIO, scenario.GroupCluster, scenario.GroupClient, scenario.GroupLiveness}, k.Group)
	switch {
	case err != nil: // a later tuneloop recorded it
	case math.Abs(after.MissRate-before.MissRate) > noticeableMisses && (capacity || k.Sheds || k.Group == scenario.GroupTraffic):
		return [][]span{missed, latency, lag}
	case k.Group == scenario.GroupPriority:
		if name := mostMoved(change); name != "" {
			return [][]span{effect(name+" p99", before.Tasks[name], after.Tasks[name]), missed, lag}
		}
	case capacity, k.Group == scenario.GroupTask && movement(before.Latency, after.Latency) > movement(before.Lag, after.Lag):
		return [][]span{latency, missed, lag}
	}
	return [][]span{lag, latency, missed}
}

func effect(label string, before, after stats.Millis) []span {
	return []span{dim(label + " "), {before.String() + " → ", canvas.Plain}, {after.String(), canvas.Strong}, shift(before, after)}
}

// shift is how far a figure has moved, as " −90%". It is empty if either is missing.
func shift(before, after stats.Millis) span {
	if before == 0 || after == 0 {
		return span{}
	}
	switch ratio := float64(after) / float64(before); {
	case ratio <= 1-noticeable:
		return span{fmt.Sprintf(" −%.0f%%", min(99, 100*(1-ratio))), canvas.Good}
	case ratio >= 2:
		return span{" ×" + format.Number(ratio), canvas.Bad}
	case ratio >= 1+noticeable:
		return span{fmt.Sprintf(" +%.0f%%", 100*(ratio-1)), canvas.Bad}
	case ratio <= 1-slight:
		return dim(fmt.Sprintf(" −%.0f%%", 100*(1-ratio)))
	case ratio >= 1+slight:
		return dim(fmt.Sprintf(" +%.0f%%", 100*(ratio-1)))
	}
	return dim(" ≈")
}

// mostMoved is the task whose p99 changed by the largest factor, or "".
func mostMoved(change *feed.Change) string {
	name, most := "", 0.0
	for _, task := range slices.Sorted(maps.Keys(change.After.Tasks)) {
		if moved := movement(change.Before.Tasks[task], change.After.Tasks[task]); moved > most {
			name, most = task, moved
		}
	}
	return name
}

// movement is the logarithm of the factor between two figures, or 0 if one is missing.
func movement(before, after stats.Millis) float64 {
	if before <= 0 || after <= 0 {
		return 0
	}
	return math.Abs(math.Log(float64(after) / float64(before)))
}
