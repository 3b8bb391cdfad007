package panel

import (
	"fmt"
	"math"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/chart"
)

// bandsFor[n] is which of stats.LagEdges a histogram of n rows keeps.
var bandsFor = [][]int{
	2:  {3},
	3:  {3, 5},
	4:  {0, 3, 5},
	5:  {0, 3, 5, 6},
	6:  {0, 2, 3, 5, 6},
	7:  {0, 2, 3, 5, 6, 9},
	8:  {0, 2, 3, 4, 5, 6, 9},
	9:  {0, 2, 3, 4, 5, 6, 7, 9},
	10: {0, 1, 2, 3, 4, 5, 6, 7, 9},
	11: {0, 1, 2, 3, 4, 5, 6, 7, 8, 9},
}

// Lag is the histogram of lag, beside its shape before the last change.
func Lag(box canvas.Canvas, f *feed.Frame) {
	figures := &f.Latest.Figures
	title := ownTitle(f, "Event-loop lag")
	if seconds := math.Round(figures.Duration.Duration().Seconds()); seconds > 0 {
		title += fmt.Sprintf(", last %g s", seconds)
	}
	c := box.Box(title, canvas.Faint)
	var was *stats.Shape
	if change := f.LastChange(); change != nil && change.Before.Measured && f.Focused == 0 {
		was = &change.Before.Shape
		aside(box, title, dim("before"))
	}

	footer := 1
	if c.H >= 9 || f.Watched != nil && c.H >= 5 { // Node's own reading is half the point of watching
		footer = 2
	}
	if rows := bandCount(c.H - footer); rows >= 2 {
		thickness := (c.H - footer) / rows
		drawBands(c.Sub(0, (c.H-footer-rows*thickness)/2, c.W, rows*thickness), bandsFor[rows], &f.Latest.Shape, was)
	}

	figure := func(label string, lag stats.Millis) []span {
		value := lagFigure(f, lag)
		return []span{dim(label + " "), {fmt.Sprintf("%-6s", value.text), value.ink}}
	}
	worst := max(figures.Lag.Max, stats.Millis(f.Snapshot.Loop.Lag))
	reported := format.None // Node takes no sample until a stall is over
	if figures.NodeDelay.P99 > 0 {
		reported = figures.NodeDelay.P99.String()
	}
	node := []span{dim("Node reports p99 "), {fmt.Sprintf("%-6s", reported), canvas.Plain}}
	if f.Watched != nil {
		node = []span{node[0], {reported, canvas.Plain}, dim(" in all")}
	}
	if f.Focused > 0 { // that is known only of them all
		node = []span{dim("loop "), busyFigure(figures.LoopUtilization), dim(" busy")}
	}
	headline := [][]span{figure("p50", figures.Lag.P50), figure("p99", figures.Lag.P99), figure("max", worst)}
	if c.W < 34 {
		headline = headline[1:]
	}
	if footer == 1 {
		phrases(c, c.H-1, 2, append(headline, node)...)
		return
	}
	phrases(c, c.H-2, 2, headline...)
	if f.Focused > 0 { // its alerts begin again at each restart
		phrases(c, c.H-1, 2, node)
		return
	}
	phrases(c, c.H-1, 2, node, []span{dim(format.Count(f.Snapshot.Loop.Alerts, "alert") + " over " + format.Duration(f.Scenario.Loop.LagThreshold))})
}

// bandCount is as many bands as fit in a height, or a few fewer if thicker ones fill more of it.
func bandCount(height int) int {
	const enough = 8
	best := min(height, len(bandsFor)-1)
	for n := best - 1; n >= enough; n-- {
		if height/n > height/best && height%n < height%best {
			best = n
		}
	}
	return best
}

// drawBands has the longest lag at the top, as the heat map beside it does.
func drawBands(c canvas.Canvas, edges []int, now, was *stats.Shape) {
	const labelWidth, percentWidth = 8, 5
	nowWidth, wasWidth := c.W-labelWidth, 0
	if was != nil {
		wasWidth = nowWidth * 2 / 5
		nowWidth -= wasWidth
	}
	thickness := c.H / (len(edges) + 1)

	for row := range len(edges) + 1 {
		from, to, label := 0, len(now), ""
		var floor time.Duration
		if row > 0 {
			from, floor = edges[row-1]+1, stats.LagEdges[edges[row-1]]
			label = format.Duration(floor) + "+"
		}
		if row < len(edges) {
			to, label = edges[row]+1, "<"+format.Duration(stats.LagEdges[edges[row]])
		}
		top := (len(edges) - row) * thickness
		y := top + thickness/2
		band := func(shape *stats.Shape, x, w int, ink, textInk canvas.Ink) {
			share := 0.0
			for _, s := range shape[from:to] {
				share += s
			}
			if share == 0 {
				c.Put(x, y, "·", canvas.Faint)
				return
			}
			// A square root keeps the tail, which is what matters, in sight.
			x += chart.Bar(c.Sub(x, top, w-percentWidth, thickness), math.Sqrt(share), ink)
			c.Text(x+1, y, format.Percent(share), textInk)
		}
		c.Right(labelWidth-1, y, label, canvas.Dim)
		band(now, labelWidth, nowWidth-1, canvas.Heat(lagHeat(1.5*float64(floor)), canvas.Strengths-1), canvas.Plain)
		if was != nil {
			band(was, labelWidth+nowWidth, wasWidth, canvas.Faint, canvas.Dim)
		}
	}
}
