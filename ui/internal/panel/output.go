package panel

import (
	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// Output is the last lines that a watched command wrote. It returns as much of
// them as it drew.
func Output(box canvas.Canvas, f *feed.Frame) (drawn []string) {
	c, w := box.Box("Output", canvas.Faint), f.Watched
	if len(w.Output) == 0 {
		c.Text(0, 0, "the command has written nothing", canvas.Faint)
	}
	for y, text := range w.Output[max(0, len(w.Output)-c.H):] {
		c.Text(0, y, text, canvas.Plain)
		drawn = append(drawn, ansi.Truncate(text, c.W, "…"))
	}
	return drawn
}
