package panel

import (
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// This file is what the panels share: what colours mean, and small habits of
// drawing.

var lagInks = [...]canvas.Ink{stats.LagOK: canvas.Good, stats.LagFair: canvas.Warn, stats.LagHigh: canvas.Bad}

func lagInk(lag time.Duration) canvas.Ink { return lagInks[stats.LevelOf(lag, 0)] }

// hasLag reports whether there is any sample of lag. There is none just after a reset.
func hasLag(f *feed.Frame) bool { return f.Latest.Shape != stats.Shape{} }

// lagFigure is one of a frame's figures of lag.
func lagFigure(f *feed.Frame, lag stats.Millis) span {
	if lag == 0 && !hasLag(f) {
		return dim(format.None)
	}
	return span{lag.String(), lagInk(lag.Duration())}
}

// loadInk is the colour of something that is the given share of full.
func loadInk(share float64) canvas.Ink {
	switch {
	case share >= 0.95:
		return canvas.Bad
	case share >= 0.8:
		return canvas.Warn
	}
	return canvas.Good
}

// A span is a piece of a line in one ink.
type span struct {
	text string
	ink  canvas.Ink
}

func dim(text string) span { return span{text, canvas.Dim} }

func width(spans ...span) int {
	total := 0
	for _, s := range spans {
		total += canvas.Width(s.text)
	}
	return total
}

// line draws spans one after another, and returns the column after them.
func line(c canvas.Canvas, x, y int, spans ...span) int {
	for _, s := range spans {
		x = c.Text(x, y, s.text, s.ink)
	}
	return x
}

// phrases draws as many whole phrases as fit, a gap apart.
func phrases(c canvas.Canvas, y, gap int, all ...[]span) {
	x := 0
	for _, phrase := range all {
		if x > 0 && x+width(phrase...) > c.W {
			return
		}
		x = line(c, x, y, phrase...) + gap
	}
}

// aside writes in a box's top border, on the right, if it clears the title.
func aside(box canvas.Canvas, title string, s span) {
	s.text = " " + s.text + " "
	if canvas.Width(title)+width(s)+5 <= box.W {
		box.Right(box.W-1, 0, s.text, s.ink)
	}
}

// footnote writes as many phrases as fit in a box's bottom border.
func footnote(box canvas.Canvas, all ...[]span) {
	for i, phrase := range all {
		all[i] = slices.Concat([]span{dim(" ")}, phrase, []span{dim(" ")})
	}
	phrases(box.Sub(1, box.H-1, box.W-2, 1), 0, 1, all...)
}

func requestName(f *feed.Frame, r engine.Ref) string {
	if r.ID == 0 {
		return ""
	}
	return fmt.Sprintf("%s #%d", canvas.Shorten(f.Scenario.Tasks[r.Task].Name, 20), r.ID)
}

// scrollTo is the first row to show, moved from first as little as it takes to
// keep selected among the visible rows.
func scrollTo(first, selected, visible, total int) int {
	return max(0, min(max(first, selected-visible+1), selected, total-visible))
}
