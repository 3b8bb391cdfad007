package panel

import (
	"slices"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/chart"
)

// Heap is a column for each second, the latest on the right.
func Heap(box canvas.Canvas, f *feed.Frame) {
	const title, labelWidth, floor = "Heap", 10, 10e6
	c, w := box.Box(title, canvas.Faint), f.Watched
	if len(w.Heap) == 0 || w.HeapLimit == 0 {
		return
	}
	used, ceiling := w.Heap[len(w.Heap)-1], chart.Ceiling(float64(slices.Max(w.Heap)), floor)
	aside(box, title, dim("limit "+format.Bytes(w.HeapLimit)))
	c.Text(0, max(0, c.H-2), format.Bytes(used), loadInk(float64(used)/float64(w.HeapLimit)))
	c.Text(0, max(1, c.H-1), "0–"+format.Bytes(uint64(ceiling)), canvas.Faint)

	columns := c.Sub(labelWidth, 0, c.W, c.H)
	for x := range columns.W {
		share := 0.0
		if i := len(w.Heap) - columns.W + x; i >= 0 {
			share = float64(w.Heap[i]) / ceiling
		}
		chart.Column(columns, x, share, canvas.Blue)
	}
}
