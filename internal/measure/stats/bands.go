package stats

import (
	"math"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

const (
	// leastBand is the top of the first band, which holds all that is less.
	leastBand      = 400 * time.Microsecond
	bandsPerDecade = 5
	mostBands      = 32
)

// Bands count lag samples on a logarithmic scale, up to the last band that has any.
type Bands []uint8

// BandMiddle is the lag in the middle of a band.
func BandMiddle(band int) time.Duration {
	return time.Duration(float64(leastBand) * math.Pow(10, (float64(band)-0.5)/bandsPerDecade))
}

// BandOf is the band that holds a lag.
func BandOf(lag time.Duration) int {
	above := math.Log10(float64(max(lag, leastBand)) / float64(leastBand))
	return min(int(math.Ceil(bandsPerDecade*above)), mostBands-1)
}

// Bands counts the lag since a mark. Counts that do not fit are scaled down together.
func (w *Window) Bands(from *Mark, now *engine.Snapshot) (bands Bands) {
	var counts [mostBands]int
	used := 0
	w.eachLag(from.At(), now, func(lag time.Duration) {
		band := BandOf(lag)
		counts[band]++
		used = max(used, band+1)
	})
	divisor := slices.Max(counts[:])/(math.MaxUint8+1) + 1
	for _, n := range counts[:used] {
		bands = append(bands, uint8(min((n+divisor-1)/divisor, math.MaxUint8)))
	}
	return bands
}
