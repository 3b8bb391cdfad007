package panel

import (
	"cmp"
	"strconv"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// AdviceRows is how many a real service's advice needs at a width. It is 0 if there is nothing to say.
func AdviceRows(f *feed.Frame, width int) int {
	return len(summaryLines(f, width-4)) + len(f.Latest.Advice) + len(f.Watched.Earlier)
}

// summaryLines stand in for the advice if there is none.
func summaryLines(f *feed.Frame, width int) []string {
	if len(f.Latest.Advice) > 0 || f.Watched.Summary == "" || !f.Watched.Answered {
		return nil
	}
	return format.Wrap(f.Watched.Summary, max(width, 1))
}

// Advice has a line for each entry, and then for those from before the latest change. selected is -1 for
// none. It returns the row of each entry, which is empty if that is out of sight.
func Advice(box canvas.Canvas, f *feed.Frame, selected int) (rows []canvas.Canvas) {
	const title = "Advice"
	c, advice := box.Box(title, canvas.Faint), f.Latest.Advice
	first := scrollTo(0, max(selected, 0), c.H, len(advice))
	if hidden := len(advice) - c.H; hidden > 0 {
		aside(box, title, dim(strconv.Itoa(hidden)+" more"))
	} else if len(advice) > 0 {
		aside(box, title, dim("enter opens"))
	}
	y := -first
	for i, a := range advice {
		row, ink := box.Sub(1, 1+y, box.W-2, min(1, c.H-y, y+1)), canvas.Plain
		if i == selected {
			row.Put(0, 0, "›", canvas.Accent)
			ink = canvas.Strong
		}
		drawEntry(row.Sub(1, 0, c.W, 1), span{strconv.Itoa(i + 1), canvas.Warn}, a, ink)
		rows, y = append(rows, row), y+1
	}
	for _, e := range f.Watched.Earlier {
		mark, ink := dim("?"), canvas.Dim
		if e.Gone {
			mark, ink = span{"✓", canvas.Good}, canvas.Good
		}
		e.Headline = map[bool]string{true: "Gone: ", false: "Checking: "}[e.Gone] + e.Headline
		drawEntry(c.Sub(0, y, c.W, 1), mark, e.Advice, ink)
		y++
	}
	for i, text := range summaryLines(f, c.W) {
		c.Text(0, y+i, text, canvas.Plain)
	}
	if y == 0 && !f.Watched.Answered {
		c.Text(0, 0, "there is none until requests have come", canvas.Faint)
	}
	return rows
}

// drawEntry keeps the place in the code, and cuts the words if it must.
func drawEntry(c canvas.Canvas, mark span, a report.Advice, ink canvas.Ink) {
	text, place := cmp.Or(a.Headline, a.Text), a.Place()
	if canvas.Width(text)+canvas.Width(place)+4 > c.W {
		place = a.ShortPlace()
	}
	if a.Step != nil {
		place = "a applies  " + place
	}
	end := c.Right(c.W, 0, canvas.Shorten(place, c.W/2), canvas.Dim)
	if a.Step != nil {
		c.Text(end, 0, "a", canvas.Accent)
	}
	line(c.Sub(0, 0, end-1, 1), 0, 0, mark, span{" " + text, ink})
}

// Entry is the whole of one piece of advice.
func Entry(box canvas.Canvas, a report.Advice) {
	c := box.Box(cmp.Or(a.Headline, "Advice"), canvas.Accent)
	lines := entryLines(a, c.W)
	if len(lines) > c.H && a.Cure != "" { // the title has the gist of the cause
		a.Cause = ""
		lines = entryLines(a, c.W)
	}
	for y, l := range lines {
		line(c, 0, y, l)
	}
}

// EntryRows is how many that needs at a width.
func EntryRows(a report.Advice, width int) int { return len(entryLines(a, width-4)) }

func entryLines(a report.Advice, width int) (lines []span) {
	parts := []span{{a.Cause, canvas.Plain}, {a.Cure, canvas.Good}, dim(a.Prediction)}
	if a.Cure == "" {
		parts = []span{{a.Text, canvas.Plain}}
	}
	for _, part := range parts {
		for _, text := range format.Wrap(part.text, max(width, 1)) {
			if text != "" {
				lines = append(lines, span{text, part.ink})
			}
		}
	}
	return lines
}
