package panel

import (
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// Presets lists scenarios, and says more of the selected one.
func Presets(box canvas.Canvas, presets []*scenario.Scenario, s *Selection) {
	c := box.Box("Presets", canvas.Accent)
	aside(box, "Presets", dim("enter opens one, esc goes back"))
	about := format.Wrap(presets[s.Selected].About, c.W)
	list := max(1, min(len(presets), c.H-len(about)-1))
	s.draw(c.Sub(0, 0, c.W, list), len(presets), func(c canvas.Canvas, i int, ink canvas.Ink) {
		c.Text(0, 0, presets[i].Name, ink)
		c.Text(18, 0, presets[i].About, canvas.Dim)
	})
	for y, text := range about {
		c.Text(0, list+1+y, text, canvas.Plain)
	}
}
