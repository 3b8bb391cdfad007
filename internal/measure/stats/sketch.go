package stats

import (
	"maps"
	"slices"
	"time"
)

// A Sketch counts durations by their first three digits, and has only the buckets that are used.
// It is for where there are too many kinds to give each a Histogram. The zero value is ready to use.
type Sketch struct {
	counts map[time.Duration]int64
}

// Add counts a duration.
func (s *Sketch) Add(d time.Duration) {
	unit := time.Microsecond
	for d >= 1000*unit {
		unit *= 10
	}
	s.count(d.Round(unit), 1)
}

func (s *Sketch) count(bucket time.Duration, times int64) {
	if s.counts == nil {
		s.counts = map[time.Duration]int64{}
	}
	s.counts[bucket] += times
}

// Merge adds all of another's.
func (s *Sketch) Merge(other *Sketch) {
	for bucket, times := range other.counts {
		s.count(bucket, times)
	}
}

// Dist is all zero if there are none.
func (s *Sketch) Dist() (d Dist) {
	var total, below int64
	var sum time.Duration
	for bucket, times := range s.counts {
		total += times
		sum += bucket * time.Duration(times)
	}
	for _, bucket := range slices.Sorted(maps.Keys(s.counts)) {
		share := float64(below) / float64(total)
		if share < 0.5 {
			d.P50 = Millis(bucket)
		}
		if share < 0.9 {
			d.P90 = Millis(bucket)
		}
		if share < 0.99 {
			d.P99 = Millis(bucket)
		}
		d.Max = Millis(bucket)
		below += s.counts[bucket]
	}
	d.Mean = Millis((sum / time.Duration(max(total, 1))).Round(time.Microsecond))
	return d
}
