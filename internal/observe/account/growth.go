package account

import (
	"slices"
	"time"
)

const (
	maxReadings = 512
	// shortestLeak is how long memory must grow for that to be more than a start.
	shortestLeak = 8 * time.Second
	// backlog is how many more open requests account for any growth.
	backlog = 100
)

// A growth is the readings of some memory, in order of time.
type growth []reading

type reading struct {
	at    time.Duration
	bytes uint64
	open  int // requests
}

// add keeps the lower of each two earlier readings, once there are too many.
func (g *growth) add(r reading) {
	if len(*g) == maxReadings {
		var fewer growth
		for pair := range slices.Chunk(*g, 2) {
			fewer = append(fewer, slices.MinFunc(pair, func(a, b reading) int { return int(a.bytes>>10) - int(b.bytes>>10) }))
		}
		*g = fewer
	}
	*g = append(*g, r)
}

// rate is in bytes a second if the memory has kept growing, by at least so much, and otherwise 0.
// It may have begun late, or have paused with the traffic, which was last seen at trafficAt.
func (g growth) rate(least uint64, trafficAt time.Duration) (rate float64, sure bool) {
	busy := slices.DeleteFunc(slices.Clone(g), func(r reading) bool { return r.at > trafficAt })
	for _, part := range []growth{g[len(g)/2:], g, busy[len(busy)/2:], busy} {
		if found, isSure := part.steadyRate(least); found > 0 && (rate == 0 || isSure && !sure) {
			rate, sure = found, isSure
		}
	}
	return rate, sure
}

// steadyRate asks for growth in each third of the time. That is sure only if some reading
// lies in the middle, since a cache may have filled at any time between two.
func (g growth) steadyRate(least uint64) (rate float64, sure bool) {
	if len(g) < 3 {
		return 0, false
	}
	// What was freed later was no leak. Nothing shows that yet of the last of many readings.
	floor := slices.Clone(g)
	for i := len(floor) - 2; i >= 0; i-- {
		floor[i].bytes = min(floor[i].bytes, floor[i+1].bytes)
	}
	floor = floor[:len(floor)-len(floor)/8]
	first, last := floor[0], floor[len(floor)-1]
	span, total := last.at-first.at, last.bytes-first.bytes
	isLongEnough := span >= shortestLeak || span >= shortestLeak/4 && total > first.bytes
	if !isLongEnough || total < max(least, first.bytes/10) || last.open > first.open+backlog {
		return 0, false
	}
	for third := range time.Duration(3) {
		if floor.at(first.at+span*(third+1)/3)-floor.at(first.at+span*third/3) < float64(total)/10 {
			return 0, false
		}
	}
	isInMiddle := func(r reading) bool { return first.at+span/4 <= r.at && r.at <= last.at-span/8 }
	return (float64(last.bytes) - floor.at(last.at-span/2)) / (span / 2).Seconds(), isLongEnough && span >= shortestLeak*2/3 && slices.ContainsFunc(floor, isInMiddle)
}

// at is the size at an instant, on the line between the readings around it.
func (g growth) at(instant time.Duration) float64 {
	i := max(1, slices.IndexFunc(g, func(r reading) bool { return r.at >= instant }))
	before, after := g[i-1], g[i]
	share := float64(instant-before.at) / float64(max(after.at-before.at, 1))
	return float64(before.bytes) + share*(float64(after.bytes)-float64(before.bytes))
}
