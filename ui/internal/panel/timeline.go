package panel

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/chart"
)

// A track is a figure over time, below the heat map.
type track struct {
	label  string
	value  func(*feed.Point) float64
	ink    canvas.Ink
	isTime bool // and so on a logarithmic scale, against the SLO for latency
}

var (
	latencyTrack = track{"p99", func(p *feed.Point) float64 { return float64(p.Latency) }, canvas.Violet, true}
	queueTrack   = track{"queue", func(p *feed.Point) float64 { return float64(p.Queued) }, canvas.Warn, false}
	doneTrack    = track{"done/s", func(p *feed.Point) float64 { return p.Done }, canvas.Blue, false}
	missedTrack  = track{"missed/s", func(p *feed.Point) float64 { return p.Missed }, canvas.Bad, false}
	retryTrack   = track{"retries/s", func(p *feed.Point) float64 { return p.Resent }, canvas.Bad, false}
)

const trackLabelWidth = 15

// Timeline is lag over time, and as many other figures as fit, with a mark at each change.
func Timeline(box canvas.Canvas, f *feed.Frame) {
	const title = "Lag over time"
	c := box.Box(title, canvas.Faint)
	if c.W <= trackLabelWidth {
		return
	}
	if change := f.LastChange(); change != nil {
		drawChange(box.Sub(len(title)+4, 0, box.W-len(title)-5, 1), change)
		if c.H >= 5 {
			drawEffect(c.Sub(0, 0, c.W, 1), f.Scenario, change)
		}
	} else if c.H >= 5 {
		phrases(c, 0, 3, present(f)...)
	}
	if c.H >= 5 {
		c = c.Sub(0, 1, c.W, c.H)
	}

	tracks, heights := []track{latencyTrack, queueTrack, doneTrack, missedTrack}, trackHeights(c.H)
	if slices.ContainsFunc(f.Points, func(p feed.Point) bool { return p.Resent > 0 }) {
		tracks[1] = retryTrack // the Queue panel has what waits
	}
	labelWidth := trackLabelWidth
	if heights == nil {
		labelWidth = len("SLO 100 ms ")
	}
	labels, charts := c.Sub(0, 0, labelWidth-1, c.H), c.Sub(labelWidth, 0, c.W, c.H)
	times, y := newAxis(f, charts.W), c.H
	if f.Watched != nil {
		tracks[1].label = "open" // its queue is in the kernel, out of sight
	}
	for i, h := range slices.Backward(heights) {
		y -= h
		tracks[i].draw(labels.Sub(0, y, labels.W, h), charts.Sub(0, y, charts.W, h), f, times)
	}
	drawHeatMap(labels.Sub(0, 0, labels.W, y), charts.Sub(0, 0, charts.W, y), f, times)
	border := box.Sub(2+labelWidth, box.H-1, charts.W, 1)
	times.drawTicks(border, f)
	times.drawChanges(charts, border, f)
}

// trackHeights leaves the heat map at least half of the rows.
func trackHeights(rows int) []int {
	switch {
	case rows >= 18:
		return []int{rows / 5, rows / 9, rows / 12, rows / 12}
	case rows >= 10:
		return []int{rows / 4, 1}
	case rows >= 7:
		return []int{2}
	}
	return nil
}

// present is the latest figures, in the place of a change's before and after. Lag is not
// among them, since the histogram beside it has that, over a longer time.
func present(f *feed.Frame) [][]span {
	p := &f.Latest.Point
	all := [][]span{{{format.Number(p.Done), canvas.Plain}, dim(" done/s")}}
	if f.Watched != nil {
		all = append(all, []span{{format.Number(float64(p.Queued)), canvas.Plain}, dim(" open")})
	}
	if p.Resent > 0 {
		all = append(all, []span{{format.Number(p.Resent), canvas.Bad}, dim(" retries/s")})
	}
	if p.Missed > 0 {
		all = append(all, []span{{format.Number(p.Missed), canvas.Bad}, dim(" missed/s")})
	}
	return all
}

func drawChange(border canvas.Canvas, change *feed.Change) {
	label := " ▲ " + change.String() + " "
	if canvas.Width(label) > border.W && !change.Restart {
		label = " " + change.Diff[0].Label + " → " + change.Diff[0].To + " "
	}
	border.Text(max(0, border.W-canvas.Width(label)), 0, label, canvas.Accent)
}

func (t *track) draw(labels, c canvas.Canvas, f *feed.Frame, times axis) {
	// Each column shows the worst of its stretch: a stall is never averaged away.
	values := make([]float64, 2*c.W)
	times.halved().each(f, func(x int, p *feed.Point) { values[x] = max(values[x], t.value(p)) })
	latest := t.value(&f.Latest.Point)
	figure := span{format.Number(latest), t.ink}
	if t.isTime {
		figure = drawTimes(labels, c, values, latest, f.Scenario.SLO.LatencyP99)
	} else {
		ceiling := chart.Ceiling(slices.Max(values), 10)
		for x := range values {
			values[x] /= ceiling
		}
		chart.Area(c, values, func(float64) canvas.Ink { return t.ink })
	}
	if latest == 0 {
		figure.ink = canvas.Dim
	}
	labels.Text(0, labels.H-1, t.label, canvas.Plain)
	labels.Right(labels.W, labels.H-1, figure.text, figure.ink)
}

// drawTimes draws latencies, in red above their limit, and returns the latest as a figure.
func drawTimes(labels, c canvas.Canvas, values []float64, latest float64, limit time.Duration) span {
	scale := chart.LogScale{Top: chart.Ceiling(max(slices.Max(values), 1.5*float64(limit)), float64(10*time.Millisecond))}
	scale.Bottom = scale.Top / 10
	for _, v := range values {
		if v > 0 {
			scale.Bottom = min(scale.Bottom, v/2)
		}
	}
	for x, v := range values {
		values[x] = scale.Share(v)
	}
	inkOf := func(latency float64) canvas.Ink {
		if limit > 0 && latency > float64(limit) {
			return canvas.Bad
		}
		return latencyTrack.ink
	}
	chart.Area(c, values, func(height float64) canvas.Ink { return inkOf(scale.At(height)) })
	labels.Text(0, labels.H-2, "latency", canvas.Plain)
	if latest == 0 {
		return dim(format.None)
	}
	return span{format.Duration(time.Duration(latest)), inkOf(latest)}
}
