package htmlreport

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// A plot is an SVG chart, with its origin at the top left of its data.
type plot struct {
	Title         string
	Width, Height float64
	Across, Up    []mark // along each axis
	Limit         *mark  // the SLO's, on the vertical axis
	Changes       []change
	Lines         []string // path data for each run
}

type mark struct {
	At    float64
	Label string
}

type change struct {
	mark
	Run  int
	What string
}

const plotWidth = 840

// A scale maps values to the share of an axis that they reach.
type scale struct {
	share func(float64) float64
	marks []float64
	label func(float64) string
}

// linear runs from 0 to a round number that holds most.
func linear(most float64, label func(float64) string) scale {
	most = max(most, 2)
	decade := math.Pow(10, math.Floor(math.Log10(most)))
	top := math.Ceil(most/decade) * decade
	return scale{func(v float64) float64 { return v / top }, []float64{0, top / 2, top}, label}
}

// logarithmic runs over whole decades of nanoseconds, since a cure often gains
// a factor of a hundred, and both ends must be legible.
func logarithmic(least, most float64) scale {
	const finest = float64(100 * time.Microsecond)
	from := math.Floor(math.Log10(max(min(least, most), finest)))
	to := max(math.Ceil(math.Log10(max(most, finest))), from+1)
	s := scale{
		share: func(v float64) float64 { return max(0, math.Log10(v)-from) / (to - from) },
		label: func(ns float64) string { return format.Duration(time.Duration(ns)) },
	}
	for decade := from; decade <= to; decade++ {
		s.marks = append(s.marks, math.Pow(10, decade))
	}
	return s
}

// clock runs from the start of a run to its end.
func clock(end time.Duration) scale {
	end = max(end, time.Second)
	step := 24 * time.Hour * (1 + end/(240*time.Hour))
	for _, seconds := range []time.Duration{21600, 3600, 1800, 600, 300, 60, 30, 10, 5, 2, 1} {
		if end <= 12*seconds*time.Second {
			step = seconds * time.Second
		}
	}
	s := scale{
		share: func(ns float64) float64 { return ns / float64(end) },
		label: func(ns float64) string { return format.Clock(time.Duration(ns)) },
	}
	for i := range end/step + 1 {
		s.marks = append(s.marks, float64(i*step))
	}
	return s
}

// A point whose y is NaN is a gap in its line.
type point struct{ x, y float64 }

func newPlot(title string, height float64, across, up scale, limit stats.Millis, lines [][]point) plot {
	p := plot{Title: title, Width: plotWidth, Height: height}
	y := func(v float64) float64 { return tenths(height * (1 - up.share(v))) }
	for _, v := range across.marks {
		p.Across = append(p.Across, mark{p.x(across, v), across.label(v)})
	}
	for _, v := range up.marks {
		p.Up = append(p.Up, mark{y(v), up.label(v)})
	}
	if limit > 0 {
		p.Limit = &mark{y(float64(limit)), "SLO " + limit.String()}
	}
	for _, line := range lines {
		var path strings.Builder
		drawing := false
		for _, pt := range line {
			switch {
			case math.IsNaN(pt.y):
			case drawing:
				fmt.Fprintf(&path, "L%g %g", p.x(across, pt.x), y(pt.y))
			default:
				fmt.Fprintf(&path, "M%g %gh0", p.x(across, pt.x), y(pt.y)) // a dot, if nothing follows
			}
			drawing = !math.IsNaN(pt.y)
		}
		p.Lines = append(p.Lines, path.String())
	}
	return p
}

// Outer is the plot's height with its labels.
func (p plot) Outer() float64 { return p.Height + 40 }

func (p plot) x(across scale, v float64) float64 { return tenths(p.Width * across.share(v)) }

func tenths(x float64) float64 { return math.Round(10*x) / 10 }

// extent is the least and the greatest y, with any limit among them.
func extent(lines [][]point, limit stats.Millis) (least, most float64) {
	least = math.Inf(1)
	if limit > 0 {
		least, most = float64(limit), float64(limit)
	}
	for _, line := range lines {
		for _, pt := range line {
			if !math.IsNaN(pt.y) {
				least, most = min(least, pt.y), max(most, pt.y)
			}
		}
	}
	return least, most
}

// A track is one of the timelines. One with an SLO check is a duration.
type track struct {
	title, check string
	value        func(*feed.Moment) float64
}

// asRecorded rounds a time as a recording does, so that a replay draws the same page.
func asRecorded(m stats.Millis) float64 { return float64(m.Duration().Round(time.Microsecond)) }

var tracks = []track{
	{"Event-loop lag, p99", "lag_p99", func(m *feed.Moment) float64 { return asRecorded(m.Lag) }},
	{"Latency, p99", "latency_p99", func(m *feed.Moment) float64 {
		if m.Latency == 0 {
			return math.NaN()
		}
		return asRecorded(m.Latency)
	}},
	{"Requests waiting", "", func(m *feed.Moment) float64 { return float64(m.Queued) }},
	{"Completed a second", "", func(m *feed.Moment) float64 { return m.Done }},
	{"Missed a second", "", func(m *feed.Moment) float64 { return m.Missed }},
}

// retryTrack follows those if any client tried again.
var retryTrack = track{"Clients' retries a second", "", func(m *feed.Moment) float64 { return m.Resent }}

func timelines(runs []Run) (plots []plot) {
	var end time.Duration
	drawn := tracks
	for _, run := range runs {
		end = max(end, run.Timeline.End())
		if slices.ContainsFunc(run.Timeline.Moments(), func(m feed.Moment) bool { return m.Resent > 0 }) {
			drawn = append(slices.Clip(tracks), retryTrack)
		}
	}
	across := clock(end)
	for _, t := range drawn {
		lines := make([][]point, len(runs))
		for i, run := range runs {
			for _, m := range run.Timeline.Moments() {
				lines[i] = append(lines[i], point{float64(m.At), t.value(&m)})
			}
		}
		slo := limit(runs[0].Report, t.check)
		least, most := extent(lines, slo)
		up, height := linear(most, format.Number), 56.0
		if t.check != "" {
			up, height = logarithmic(least, most), 120
		}
		p := newPlot(t.title, height, across, up, slo, lines)
		for i, run := range runs {
			for n, c := range run.Timeline.Changes() {
				p.Changes = append(p.Changes, change{mark{p.x(across, float64(min(c.At, end))), strconv.Itoa(n + 1)}, i, c.String()})
			}
		}
		plots = append(plots, p)
	}
	return plots
}

// percentiles stretches the tail: each further nine gets as much room as the last.
func percentiles(runs []Run) plot {
	lines, nines := make([][]point, len(runs)), 2.0
	for i, run := range runs {
		for _, p := range run.Report.Spectrum.Percentiles {
			x := -math.Log10(max(1-p.Share, 1/float64(max(1, run.Report.Requests.Completed))))
			lines[i], nines = append(lines[i], point{x, float64(p.Value)}), max(nines, math.Ceil(x))
		}
	}
	across := scale{
		share: func(x float64) float64 { return x / nines },
		marks: []float64{math.Log10(2)},
		label: func(x float64) string {
			return "p" + strconv.FormatFloat(100-100*math.Pow(10, -x), 'f', max(0, int(x)-2), 64)
		},
	}
	for x := 1.0; x <= nines; x++ {
		across.marks = append(across.marks, x)
	}
	slo := limit(runs[0].Report, "latency_p99")
	return newPlot("Latency of completed requests, by percentile", 220, across, logarithmic(extent(lines, slo)), slo, lines)
}
