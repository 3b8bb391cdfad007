package panel

import (
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// Calls is the table of what one route waits for. selected is -1 for none. It returns the row
// of each call, which is empty if that is out of sight.
func Calls(box canvas.Canvas, calls []stats.Call, selected int) (rows []canvas.Canvas) {
	const timesWidth = 6
	c := box.Box("Calls", canvas.Faint)
	timesEnd := c.W - 2*columnWidth
	box.Right(timesEnd+3, 0, " each ", canvas.Dim)
	box.Right(timesEnd+columnWidth+3, 0, " queued ", canvas.Dim)
	box.Right(c.W+3, 0, " waited ", canvas.Dim)
	nameWidth := 0
	for _, call := range calls {
		nameWidth = max(nameWidth, canvas.Width(call.Name))
	}
	first := scrollTo(0, max(selected, 0), c.H, len(calls))
	for i, call := range calls {
		y, ink := i-first, canvas.Plain
		row := box.Sub(1, 1+y, box.W-2, min(1, c.H-y, y+1))
		if i == selected {
			row.Put(0, 0, "›", canvas.Accent)
			ink = canvas.Strong
		}
		words, site := c.Sub(0, y, timesEnd-timesWidth, 1), report.SiteOf(call)
		words.Text(0, 0, call.Name, ink)
		place := site.Label()
		if nameWidth+2+canvas.Width(place) > words.W {
			place = site.ShortPlace()
		}
		words.Text(nameWidth+2, 0, canvas.Shorten(place, max(words.W-nameWidth-2, 1)), canvas.Dim)
		queued := format.None
		if call.Queued.Mean > 0 {
			queued = call.Queued.Mean.String()
		}
		c.Right(timesEnd, y, report.Times(call), ink)
		c.Right(timesEnd+columnWidth, y, queued, ink)
		c.Right(c.W, y, call.Wait.Mean.String(), ink)
		rows = append(rows, row)
	}
	if selected >= 0 && selected < len(calls) && calls[selected].Statement != "" {
		footnote(box, []span{dim(calls[selected].Statement)})
	}
	return rows
}
