package panel

import (
	"math"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/chart"
)

// shades stand for a heat's strengths where there are no gradients.
var shades = [canvas.Strengths]string{"░", "▒", "▓", "█"}

// lagHeat is 0 for an idle loop's lag, and 1 from where users notice it.
func lagHeat(lag float64) float64 {
	return chart.LogScale{Bottom: float64(2500 * time.Microsecond), Top: float64(100 * time.Millisecond)}.Share(lag)
}

// bandsOf has only the p99 for a recording that holds no more.
func bandsOf(p *feed.Point) stats.Bands {
	if p.Bands != nil || p.Lag == 0 {
		return p.Bands
	}
	return append(make(stats.Bands, stats.BandOf(p.Lag.Duration())), 1)
}

// drawHeatMap shows every lag sample: the later to the right, the longer higher up, and the
// commoner stronger. Its scale has room for any peers too, so that they can be compared.
func drawHeatMap(labels, c canvas.Canvas, f *feed.Frame, times axis, peers ...*feed.Frame) {
	const leastTop = 100 * time.Millisecond
	limit, highest := f.Scenario.SLO.LagP99, 0
	widestLimit := limit
	for _, peer := range append(peers, f) {
		widestLimit = max(widestLimit, peer.Scenario.SLO.LagP99)
		for i := range peer.Points {
			highest = max(highest, len(bandsOf(&peer.Points[i]))-1)
		}
	}
	scale := chart.LogScale{Bottom: float64(stats.BandMiddle(0)), Top: chart.Ceiling(float64(max(stats.BandMiddle(highest+1), 2*widestLimit)), float64(leastTop))}
	rows := c.H
	if c.Look.Gradients {
		rows *= 2
	}
	if rows == 0 {
		return
	}

	// A band covers every row from its own middle down to the next band's.
	bandRows := make([][2]int, highest+1)
	for band := range bandRows {
		top := scale.Row(float64(stats.BandMiddle(band)), rows)
		bandRows[band] = [2]int{top, max(top, scale.Row(float64(stats.BandMiddle(band-1)), rows)-1)}
	}
	counts, totals := make([]int, c.W*rows), make([]int, c.W)
	times.each(f, func(x int, p *feed.Point) {
		for band, n := range bandsOf(p) {
			totals[x] += int(n)
			for row := bandRows[band][0]; row <= bandRows[band][1]; row++ {
				counts[row*c.W+x] += int(n)
			}
		}
	})
	heats := make([]float64, rows)
	for row := range heats {
		heats[row] = lagHeat(scale.At(1 - (float64(row)+0.5)/float64(rows)))
	}
	strength := func(x, row int) int { // each is three times as common as the one before
		share := float64(counts[row*c.W+x]) / float64(totals[x])
		return min(max(canvas.Strengths+int(math.Floor(math.Log(2*share)/math.Log(3))), 0), canvas.Strengths-1)
	}
	ink := func(x, row int) canvas.Ink {
		if counts[row*c.W+x] == 0 {
			return canvas.Plain
		}
		return canvas.Heat(heats[row], strength(x, row))
	}
	for y := range c.H {
		for x := range c.W {
			if c.Look.Gradients {
				c.PutHalves(x, y, ink(x, 2*y), ink(x, 2*y+1))
			} else if counts[y*c.W+x] > 0 {
				c.Put(x, y, shades[strength(x, y)], canvas.Heat(heats[y], canvas.Strengths-1))
			}
		}
	}
	for _, decade := range scale.Decades() {
		labelRow(labels, scale.Row(decade, c.H), dim(format.Duration(time.Duration(decade))))
	}
	if limit > 0 {
		y := scale.Row(float64(limit), c.H)
		labelRow(labels, y, span{"SLO " + format.Duration(limit), canvas.Plain})
		drawLimit(c, y)
	}
}

// labelRow replaces any label that a row has.
func labelRow(labels canvas.Canvas, y int, label span) {
	labels.Sub(0, y, labels.W, 1).Clear()
	labels.Right(labels.W, y, label.text, label.ink)
}

func drawLimit(c canvas.Canvas, y int) {
	for x := range c.W {
		c.PutBehind(x, y, "╌", canvas.Dim)
	}
}
