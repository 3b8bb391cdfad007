package panel

import (
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
)

// A call that is made leastStairs times in turn is drawn as a staircase, on so many lines if there is room.
const leastStairs, usualStairs, mostStairs = 4, 5, 10

func repeatsOf(row *feed.WaterfallRow) int {
	if row.Part != engine.PartIO || row.AtOnce > 1 || len(row.Bars) == 0 {
		return 0
	}
	return row.Calls
}

// withStairs spreads the line with the most calls over any that are spare, each with the next stretch of its time.
func withStairs(lines []waterfallLine, room int) []waterfallLine {
	most := 0
	for i, l := range lines {
		if l.repeats > lines[most].repeats {
			most = i
		}
	}
	if len(lines) == 0 || lines[most].repeats < leastStairs {
		return lines
	}
	whole := lines[most]
	from, to := whole.bars[0][0], whole.bars[len(whole.bars)-1][1]
	stairs := make([]waterfallLine, max(min(whole.repeats, room-len(lines)+1, mostStairs), 1))
	for i := range stairs {
		// Each is drawn solid, since the gaps between its calls are on other lines.
		bar := [2]int{from + (to-from)*i/len(stairs), from + (to-from)*(i+1)/len(stairs)}
		stairs[i] = waterfallLine{look: whole.look, bars: [][2]int{bar}, share: float64(bar[1]-bar[0]) / feed.Thousandths}
	}
	stairs[0].label, stairs[len(stairs)-1].words = whole.label, whole.words
	return slices.Replace(lines, most, most+1, stairs...)
}
