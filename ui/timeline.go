package ui

import (
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/show"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/chart"
)

// A track is one of the timelines.
type track struct {
	label  string
	value  func(*feed.Point) float64
	format func(float64) string
	floor  float64 // the lowest top of its axis
	ink    func(float64) canvas.Ink
}

func durationText(ns float64) string {
	if ns == 0 {
		return show.None // nothing was measured
	}
	return show.Duration(time.Duration(ns))
}

func always(ink canvas.Ink) func(float64) canvas.Ink {
	return func(float64) canvas.Ink { return ink }
}

var tracks = []track{
	{"lag p99", func(p *feed.Point) float64 { return float64(p.Lag) }, durationText, float64(normalLag), func(ns float64) canvas.Ink { return lagInk(time.Duration(ns)) }},
	{"latency", func(p *feed.Point) float64 { return float64(p.Latency) }, durationText, float64(10 * time.Millisecond), always(canvas.Violet)},
	{"queue", func(p *feed.Point) float64 { return float64(p.Queued) }, show.Number, 10, always(canvas.Warn)},
	{"done/s", func(p *feed.Point) float64 { return p.Done }, show.Number, 10, always(canvas.Blue)},
	{"missed/s", func(p *feed.Point) float64 { return p.Missed }, show.Number, 10, always(canvas.Bad)},
}

// An axis maps instants to a chart's columns, the latest on the right. A column
// keeps its stretch of time as it scrolls, so the picture does not shimmer.
type axis struct {
	columns int
	step    time.Duration
	latest  time.Duration
}

func (a axis) column(at time.Duration) int { return a.columns - 1 - int(a.latest/a.step-at/a.step) }

func drawTimeline(box canvas.Canvas, f *feed.Frame) {
	const title, labelWidth = "Last 60 s", 17
	c := box.Box(title, canvas.Faint)
	charts := c.Sub(labelWidth, 0, c.W-labelWidth, c.H)
	if charts.W == 0 {
		return
	}
	times := axis{charts.W, max(feed.Memory/time.Duration(charts.W), feed.Beat*3/2), f.Latest.At}

	top, rows := 0, c.H
	if rows > len(tracks) && f.Watched == nil {
		rows--
		drawEffect(c.Sub(0, c.H-1, c.W, 1), f.LastChange())
	}
	if rows > len(tracks) && f.Watched == nil {
		top, rows = 1, rows-1
	}
	y := top
	for i, t := range tracks {
		h := rows / len(tracks)
		if i < rows%len(tracks) {
			h++
		}
		if t.label == "queue" && f.Watched != nil {
			t.label = "open" // its queue is in the kernel, out of sight
		}
		t.draw(c.Sub(0, y, labelWidth-1, h), charts.Sub(0, y, charts.W, h), f, times)
		y += h
	}
	for _, change := range f.Changes {
		x := min(times.column(change.At), charts.W-1)
		for y := top; y < top+rows; y++ {
			charts.Put(x, y, "│", canvas.Accent)
		}
		charts.Put(x, top-1, "▼", canvas.Accent)
	}
	if change := f.LastChange(); change != nil {
		label := " ▼ " + change.String() + " "
		room := box.Sub(len(title)+4, 0, box.W-len(title)-5, 1)
		if d := change.Diff[0]; canvas.Width(label) > room.W {
			label = " " + d.Label + " → " + d.To + " "
		}
		room.Text(max(0, room.W-canvas.Width(label)), 0, label, canvas.Accent)
	}
}

func (t *track) draw(labels, c canvas.Canvas, f *feed.Frame, times axis) {
	// Each column shows the worst of its stretch: a stall is never averaged away.
	values, highest := make([]float64, c.W), 0.0
	for i := range f.Points {
		if x := times.column(f.Points[i].At); x >= 0 && x < c.W {
			values[x] = max(values[x], t.value(&f.Points[i]))
			highest = max(highest, values[x])
		}
	}
	ceiling := chart.Ceiling(highest, t.floor)
	for x, v := range values {
		chart.Column(c, x, v/ceiling, t.ink(v))
	}

	latest, ink := t.value(&f.Latest.Point), canvas.Dim
	if latest > 0 {
		ink = t.ink(latest)
	}
	y := max(0, labels.H-2)
	labels.Text(0, y, t.label, canvas.Plain)
	labels.Right(labels.W, y, t.format(latest), ink)
	labels.Right(labels.W, y+1, "0–"+t.format(ceiling), canvas.Faint)
}
