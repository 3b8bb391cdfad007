package stats

import (
	"fmt"
	"strings"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

const (
	// stepsPerHalf is how many percentiles a spectrum has in each halving of the
	// distance to 100%. Five is what HdrHistogram's own tools print.
	stepsPerHalf = 5
	// The layout of a histogram of three digits, from 1 µs up to longest.
	doublings, subBuckets = 27, 2048
)

// A Spectrum is a distribution in enough detail to plot its tail.
type Spectrum struct {
	Percentiles     []Percentile // rising, to a Share of 1
	Mean, Deviation Millis
}

// A Percentile says that Count samples, at least a Share of all, took no more
// than Value.
type Percentile struct {
	Share float64
	Value Millis
	Count int64
}

// hdr is a histogram of three digits, as the library has it.
func (h *Histogram) hdr() *hdrhistogram.Histogram {
	return hdrhistogram.Import(&hdrhistogram.Snapshot{
		LowestTrackableValue: 1, HighestTrackableValue: longest.Microseconds(), SignificantFigures: 3, Counts: h.micros.counts,
	})
}

func (h *Histogram) spectrum() Spectrum {
	if h.count == 0 {
		return Spectrum{}
	}
	hdr := h.hdr()
	s := Spectrum{Mean: Millis(h.sum / float64(h.count)), Deviation: Millis(hdr.StdDev() * float64(time.Microsecond))}
	for _, b := range hdr.CumulativeDistributionWithTicks(stepsPerHalf) {
		value := min(time.Duration(b.ValueAt)*time.Microsecond, h.max)
		s.Percentiles = append(s.Percentiles, Percentile{b.Quantile / 100, Millis(value), b.Count})
	}
	return s
}

// Hgrm is s in milliseconds, as the text that HdrHistogram's plotters read. The
// library can print it only from a whole histogram, which recordings do not keep.
func (s Spectrum) Hgrm() string {
	var text strings.Builder
	var last Percentile
	fmt.Fprintf(&text, "%12s %14s %10s %14s\n\n", "Value", "Percentile", "TotalCount", "1/(1-Percentile)")
	for _, last = range s.Percentiles {
		fmt.Fprintf(&text, "%12.3f %2.12f %10d", last.Value.Float(), last.Share, last.Count)
		if last.Share < 1 {
			fmt.Fprintf(&text, " %14.2f", 1/(1-last.Share))
		}
		text.WriteByte('\n')
	}
	fmt.Fprintf(&text, "#[Mean    = %12.3f, StdDeviation   = %12.3f]\n", s.Mean.Float(), s.Deviation.Float())
	fmt.Fprintf(&text, "#[Max     = %12.3f, Total count    = %12d]\n", last.Value.Float(), last.Count)
	fmt.Fprintf(&text, "#[Buckets = %12d, SubBuckets     = %12d]\n", doublings, subBuckets)
	return text.String()
}
