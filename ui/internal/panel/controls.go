package panel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/chart"
)

// A control is a real service's knob that acts, one of its queues, or both.
type control struct {
	knob         int // or -1
	label, value string
	queue        *engine.QueueState // or nil
	size         int                // of the queue, in all processes
}

// controls has the queues that have no knob last.
func (l *Knobs) controls(f *feed.Frame) (all []control) {
	queues := map[string]control{}
	var keys []string
	add := func(key, name string, stage *engine.QueueState, size int) {
		queues[key], keys = control{-1, name, fmt.Sprint(size), stage, size * processesIn(f)}, append(keys, key)
	}
	for i := range f.Snapshot.Resources {
		r := &f.Snapshot.Resources[i]
		add(scenario.ResourceKey(r.Name, "size"), r.Name, &r.QueueState, r.Size)
	}
	if pool := &f.Snapshot.Pool; pool.Peak > 0 || pool.Running > 0 || f.Scenario.Uses(engine.Pool) {
		add(scenario.PoolSize, "workers", pool, len(f.Snapshot.Workers))
	}
	for i, k := range l.List {
		if f.Scenario.Reach != nil && !l.folded(i) {
			row := control{i, k.Label, k.String(), queues[k.Key].queue, queues[k.Key].size}
			if row.value == "0s" {
				row.value = "none"
			}
			all = append(all, row)
			delete(queues, k.Key)
		}
	}
	firstTarget := slices.IndexFunc(all, func(c control) bool { return strings.HasPrefix(l.List[c.knob].Key, "slo.") })
	for _, key := range slices.Backward(keys) {
		if queue, isLeft := queues[key]; isLeft {
			all = slices.Insert(all, max(firstTarget, 0), queue)
		}
	}
	return all
}

// ControlRows is how many a real service's knobs and queues need.
func (l *Knobs) ControlRows(f *feed.Frame) int { return len(l.controls(f)) }

// DrawControls has a row for each of those. The selected knob is marked as the cursor if it has that.
func (l *Knobs) DrawControls(box canvas.Canvas, f *feed.Frame, hasCursor bool) (targets []KnobTarget) {
	const title, useWidth, leastSlider = "Queues and knobs", len(" 10/10 +120"), 5
	c, all := box.Box(title, canvas.Faint), l.controls(f)
	if f.Snapshot.Pending {
		aside(box, title, span{"waiting for the loop", canvas.Warn})
	}
	if f.Scenario.Reach != nil && !f.Scenario.Reach.Acts(scenario.ChunkSize) {
		notes := []string{"Workers, chunks and priorities act with tuneloop export --live", "For workers and chunks: export --live", "more: export --live"}
		note := notes[max(slices.IndexFunc(notes, func(note string) bool { return len(note)+4 <= box.W }), 0)]
		footnote(box, []span{dim(note)})
	}
	labelWidth, valueWidth := 0, 0
	for _, row := range all {
		labelWidth, valueWidth = max(labelWidth, canvas.Width(row.label)), max(valueWidth, min(canvas.Width(row.value), 8))
	}
	labelWidth = min(labelWidth, c.W-len(" 10 3/3 +7"))
	selected := slices.IndexFunc(all, func(row control) bool { return row.knob == l.Selected })
	l.first = scrollTo(l.first, max(selected, 0), c.H, len(all))
	for y, row := range all[l.first:min(l.first+c.H, len(all))] {
		labelInk, valueInk, sliderInk := canvas.Plain, canvas.Strong, canvas.Dim
		if row.knob == l.Selected {
			labelInk, sliderInk = canvas.Accent, canvas.Accent
			if hasCursor {
				box.Put(1, 1+y, "›", canvas.Accent)
			}
		}
		target := KnobTarget{Index: row.knob, Row: c.Sub(0, y, c.W, 1)}
		if x := labelWidth + valueWidth + 2; row.knob >= 0 {
			k := l.List[row.knob]
			if justTurned(f, k.Key) {
				valueInk = canvas.Lit
			}
			if k.Position() >= 0 && c.W-x-useWidth >= leastSlider {
				target.Slider = c.Sub(x, y, c.W-x-useWidth, 1)
				chart.Slider(target.Slider, k.Position(), sliderInk)
			}
			targets = append(targets, target)
		}
		drawLabel(c.Sub(0, y, labelWidth, 1), row.label, labelInk)
		c.Text(labelWidth+1, y, row.value, valueInk)
		if row.queue != nil {
			use := row.use()
			line(c, c.W-width(use...), y, use...)
		}
	}
	return targets
}

// use reads "3/3 +7" for three slots in use, and seven calls that wait.
func (c control) use() []span {
	use := []span{{fmt.Sprintf("%d/%d", c.queue.Running, c.size), loadInk(float64(c.queue.Running) / float64(max(c.size, 1)))}}
	if waiting := c.queue.Len(); waiting > 0 {
		use = append(use, span{" +" + format.Number(float64(waiting)), canvas.Bad})
	}
	return use
}
