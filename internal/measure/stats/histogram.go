package stats

import (
	"math"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
)

// Millis is a duration that JSON holds as milliseconds, to the microsecond.
type Millis time.Duration

// ClearlyAbove reports whether a time is so much longer than another that it is no accident.
func (m Millis) ClearlyAbove(other Millis) bool {
	const factor, slack = 1.5, 10 * time.Millisecond
	return float64(m) > factor*float64(other)+float64(slack)
}

// Duration converts m.
func (m Millis) Duration() time.Duration { return time.Duration(m) }

// Float is m in milliseconds.
func (m Millis) Float() float64 {
	return float64(m.Duration().Round(time.Microsecond).Microseconds()) / 1000
}

func (m Millis) String() string { return format.Duration(m.Duration()) }

// MarshalJSON implements json.Marshaler.
func (m Millis) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, m.Float(), 'f', -1, 64), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (m *Millis) UnmarshalJSON(data []byte) error {
	ms, err := strconv.ParseFloat(string(data), 64)
	*m = Millis(math.Round(ms*1000)) * Millis(time.Microsecond)
	return err
}

// A Dist summarises a distribution. It is all zero if there were no samples.
type Dist struct {
	Mean Millis `json:"mean"`
	P50  Millis `json:"p50"`
	P90  Millis `json:"p90"`
	P99  Millis `json:"p99"`
	Max  Millis `json:"max"`
}

// longest is the top of a histogram's range. Longer samples count as this long
// in percentiles, and as themselves in the mean and the maximum.
const longest = 24 * time.Hour

// A Histogram holds durations to the microsecond and a few significant digits,
// in bounded memory. As a series, it forgets no sample, only when each was taken.
type Histogram struct {
	micros buckets
	count  int64
	sum    float64
	max    time.Duration
}

// NewHistogram returns an empty histogram that is right to three digits.
func NewHistogram() *Histogram { return newHistogram(threeDigits) }

func newHistogram(precision int) *Histogram { return &Histogram{micros: buckets{precision: precision}} }

// Add records one sample.
func (h *Histogram) Add(d time.Duration) { h.add(0, d) }

func (h *Histogram) add(_, d time.Duration) {
	d = max(d, 0)
	h.count++
	h.sum += float64(d)
	h.max = max(h.max, d)
	h.micros.add(inMicros(d), 1)
}

func inMicros(d time.Duration) uint64 { return uint64(min(d, longest)) / uint64(time.Microsecond) }

// addEach records each of some samples that many times. None is negative.
func (h *Histogram) addEach(samples []time.Duration, times int64) {
	h.count += int64(len(samples)) * times
	var sum time.Duration
	for len(samples) > 0 {
		d, run := samples[0], 1
		for run < len(samples) && samples[run] == d { // as an idle loop's delays mostly are
			run++
		}
		samples = samples[run:]
		sum += d * time.Duration(run)
		h.max = max(h.max, d)
		h.micros.add(inMicros(d), int64(run)*times)
	}
	h.sum += float64(float64(sum) * float64(times))
}

func (h *Histogram) since(time.Duration) *Histogram { return h }

func (h *Histogram) merge(other *Histogram) {
	h.micros.merge(&other.micros)
	h.count += other.count
	h.sum += other.sum
	h.max = max(h.max, other.max)
}

func (h *Histogram) reset() {
	h.micros.reset()
	h.count, h.sum, h.max = 0, 0, 0
}

// Quantile is the least value that the given share of the samples do not exceed.
func (h *Histogram) Quantile(share float64) Millis {
	if h.count == 0 {
		return 0
	}
	rank := min(max(1, int64(math.Ceil(share*float64(h.count)-1e-9))), h.count)
	return Millis(min(time.Duration(h.micros.atRank(rank))*time.Microsecond, h.max))
}

// countOver is how many samples are certainly over a limit.
func (h *Histogram) countOver(limit time.Duration) int {
	return int(h.micros.countOver(inMicros(limit)))
}

// Dist summarises h.
func (h *Histogram) Dist() Dist {
	if h.count == 0 {
		return Dist{}
	}
	return Dist{Millis(h.sum / float64(h.count)), h.Quantile(0.5), h.Quantile(0.9), h.Quantile(0.99), Millis(h.max)}
}
