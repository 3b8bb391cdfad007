package panel

import (
	"slices"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

const timeWidth = 7

// Stalls lists the holds of a profiled loop, the latest first.
func Stalls(box canvas.Canvas, f *feed.Frame) {
	c, stalls := box.Box("Stalls", canvas.Faint), f.Watched.Stalls
	if len(stalls) == 0 {
		c.Text(0, 0, "the loop has not stalled", canvas.Faint)
		return
	}
	stalls = slices.Clone(stalls[max(0, len(stalls)-c.H):])
	slices.Reverse(stalls)
	culprits := make([]report.Hotspot, len(stalls))
	for i, s := range stalls {
		culprits[i] = s.Hotspot
	}
	x, routeWidth := canvas.Width(format.Clock(f.Snapshot.Now))+timeWidth+2, routeWidth(c, culprits)
	for y, s := range stalls {
		c.Text(0, y, format.Clock(s.At.Duration()), canvas.Dim)
		c.Right(x-2, y, s.Lag.String(), lagInk(s.Lag.Duration()))
		drawRoute(c, x, y, routeWidth, s.Hotspot)
		drawFunction(c.Sub(x+routeWidth+1, y, c.W, 1), s.Hotspot)
	}
}

func routeWidth(c canvas.Canvas, hotspots []report.Hotspot) (widest int) {
	for _, h := range hotspots {
		widest = max(widest, canvas.Width(h.Route())+1)
	}
	return min(widest, c.W/3)
}

func drawRoute(c canvas.Canvas, x, y, width int, h report.Hotspot) {
	ink := canvas.Plain
	if h.Task == "" {
		ink = canvas.Dim
	}
	c.Text(x, y, canvas.Shorten(h.Route(), width-1), ink)
}

// drawFunction gives up detail until the rest fits. What it keeps longest is a place in
// the application's own code.
func drawFunction(c canvas.Canvas, h report.Hotspot) {
	name, place := span{h.Name, canvas.Accent}, dim(" "+h.Place())
	forms := [][]span{{name, place}, {name, dim(" " + h.ShortPlace())}}
	if h.Name == "" {
		forms = [][]span{{dim(h.Describe())}}
	} else if h.Caller.Name != "" {
		forms = [][]span{
			{name, place, dim(", from "), {h.Caller.Name, canvas.Plain}, dim(" " + h.Caller.Place())},
			{name, dim(", from "), {h.Caller.Name, canvas.Plain}, dim(" " + h.Caller.Place())},
			{name, dim(", from " + h.Caller.ShortPlace())},
		}
	}
	for len(forms) > 1 && width(forms[0]...) > c.W {
		forms = forms[1:]
	}
	line(c, 0, 0, forms[0]...)
}
