package panel

import (
	"strings"

	"github.com/tuneloop/tuneloop/internal/advise/tune"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/chart"
)

// TuneProgress is a search that is still going.
func TuneProgress(box canvas.Canvas, now tune.Progress) {
	c := box.Box("Tune", canvas.Accent)
	aside(box, "Tune", dim("esc cancels"))
	c.Text(0, 0, now.Stage+", "+format.Count(now.Tried, "setting")+" tried", canvas.Plain)
	chart.Gauge(c.Sub(0, 2, c.W, 1), now.Share, canvas.Accent)
}

// Tune is what a search found, or why it failed. Any notes come before its own remarks.
func Tune(box canvas.Canvas, result *tune.Result, err error, notes ...string) {
	c := box.Box("Tune", canvas.Accent)
	y := 0
	lines := func(texts []string, ink canvas.Ink) {
		for _, text := range texts {
			c.Text(0, y, text, ink)
			y++
		}
	}
	paragraph := func(texts []string, ink canvas.Ink) {
		lines(texts, ink)
		y++
	}
	switch {
	case err != nil:
		paragraph(format.Wrap("✗ "+err.Error(), c.W), canvas.Bad)
		return
	case result.WorthTrying():
		aside(box, "Tune", span{"enter applies, esc goes back", canvas.Accent})
	default:
		aside(box, "Tune", dim("esc goes back"))
	}
	ink := canvas.Good
	if !result.Met {
		ink = canvas.Warn
	}
	paragraph(format.Wrap(result.Verdict(), c.W), ink)
	table := strings.Split(strings.TrimRight(format.Table(result.Rows(), 1), "\n"), "\n")
	figures := 1 + len(result.Changes)
	lines(table[:1], canvas.Dim)
	lines(table[1:figures], canvas.Accent)
	paragraph(table[figures:], canvas.Plain)
	paragraph(format.Wrap(strings.Join(append(notes, result.Remarks()...), " "), c.W), canvas.Dim)
}
