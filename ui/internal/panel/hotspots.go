package panel

import (
	"slices"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

const timeWidth = 7

// HasHotspots reports whether f is of a process whose functions are sampled.
func HasHotspots(f *feed.Frame) bool { return f.Watched != nil && f.Watched.Sampled }

// Hotspots is each route's top functions, as many of them as lets every route have some.
func Hotspots(box canvas.Canvas, f *feed.Frame) {
	c, all := box.Box("Hotspots", canvas.Faint), f.Watched.Hotspots
	if len(all) == 0 {
		c.Text(0, 0, "no function has been sampled", canvas.Faint)
		return
	}
	aside(box, "Hotspots", dim("time on the loop, in all"))
	if stalls := f.Watched.Stalls; len(stalls) > 0 {
		s := stalls[len(stalls)-1]
		footnote(box,
			[]span{dim("last stall "), {s.Lag.String(), lagInk(s.Lag.Duration())}, dim(", "), {s.Route(), canvas.Plain}, dim(": "), {s.Name, canvas.Accent}, dim(" " + s.Place())},
			[]span{dim("e lists them")})
	}
	hotspots := report.ByTask(report.TopHotspots(all, max(1, c.H/3), c.H))
	routeWidth := routeWidth(c, hotspots)
	for y, h := range hotspots {
		if y == 0 || hotspots[y-1].Task != h.Task {
			drawRoute(c, 0, y, routeWidth, h)
		}
		c.Right(routeWidth+timeWidth, y, h.Self.String(), canvas.Plain)
		drawFunction(c.Sub(routeWidth+timeWidth+2, y, c.W, 1), h)
	}
}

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
