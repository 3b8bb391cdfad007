package ui

import (
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// drawOutput is the last lines that a watched command wrote.
func drawOutput(box canvas.Canvas, w *feed.Watched) {
	c := box.Box("Output", canvas.Faint)
	if len(w.Output) == 0 {
		c.Text(0, 0, "the command has written nothing", canvas.Faint)
	}
	for y, text := range w.Output[max(0, len(w.Output)-c.H):] {
		c.Text(0, y, text, canvas.Plain)
	}
}
