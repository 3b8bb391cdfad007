package panel

import (
	"fmt"
	"strconv"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/chart"
)

// Queue shows who is waiting, by priority, in every queue together. The
// limit is that of the queue that the scenario leans on.
func Queue(box canvas.Canvas, f *feed.Frame) {
	snap := &f.Snapshot
	var all engine.QueueState
	for _, stage := range snap.Queues() {
		for p := range all.Waiting {
			all.Waiting[p] += stage.Waiting[p]
			all.Oldest[p] = max(all.Oldest[p], stage.Oldest[p])
		}
	}
	used, limit := snap.Pool.Len(), snap.Pool.Limit
	title := fmt.Sprintf("Queue %d/%d", used, limit)
	switch s := f.Scenario; {
	case s.Uses(engine.Pool) || used > 0:
	case s.Uses(engine.Chunked):
		used, limit = snap.Chunked.Len()+snap.Chunked.Running, snap.Chunked.Limit
		title = fmt.Sprintf("Chunked %d/%d", used, limit)
	default:
		used, limit = all.Len(), snap.IO.Limit
		title = "Queue " + strconv.Itoa(used)
	}
	title = ownTitle(f, title)
	c := box.Box(title, canvas.Faint)
	full := float64(used) / float64(max(1, limit))
	if full >= 0.8 {
		box.Text(2, 0, title, loadInk(full))
	}

	const nameWidth, countWidth = 9, 5
	oldestEnd := c.W
	if c.W >= 36 && f.Focused == 0 {
		oldestEnd -= columnWidth
		box.Right(c.W+3, 0, " p99 ", canvas.Dim)
	}
	if oldestEnd-columnWidth > len(title) {
		box.Right(oldestEnd+3, 0, " oldest ", canvas.Dim)
	}
	scale := float64(max(1, limit, all.Len()))
	if limit > 1000 {
		scale = chart.Ceiling(float64(all.Len()), 100)
	}
	for p := range engine.Priority(engine.Priorities) {
		y, group := int(p), f.Latest.Figures.Priorities[p.String()]
		ink, oldest := canvas.Dim, format.None
		if all.Waiting[p] > 0 {
			ink = canvas.Plain
		}
		if all.Waiting[p] > 0 && (all.Oldest[p] > 0 || f.Watched == nil) { // a real connection pool does not tell
			oldest = format.Duration(all.Oldest[p])
		}
		c.Text(0, y, p.String(), ink)
		length := chart.Bar(c.Sub(nameWidth, y, oldestEnd-columnWidth-nameWidth-countWidth+2, 1), float64(all.Waiting[p])/scale, loadInk(full))
		c.Text(nameWidth+length+min(length, 1), y, format.Number(float64(all.Waiting[p])), ink)
		c.Right(oldestEnd, y, oldest, ink)
		if oldestEnd < c.W {
			c.Right(c.W, y, group.Latency.P99.Of(group.Requests), canvas.Plain)
		}
	}
	footnote(box, queueNotes(f)...)
	if below := c.Sub(0, engine.Priorities+1, c.W, c.H); f.Focused == 0 && below.H >= 6 && below.W > trackLabelWidth {
		times, h := newAxis(f, below.W-trackLabelWidth), below.H/2
		for i, t := range []track{queueTrack, missedTrack} {
			t.draw(below.Sub(0, i*h, trackLabelWidth-1, h), below.Sub(trackLabelWidth, i*h, below.W, h), f, times)
		}
	}
}

// queueNotes are the misses, and what waits outside the pool's queue.
func queueNotes(f *feed.Frame) [][]span {
	var notes [][]span
	note := func(n int, what string, ink canvas.Ink) {
		if n > 0 {
			notes = append(notes, []span{{format.Number(float64(n)), ink}, dim(" " + what)})
		}
	}
	counts, snap := f.Latest.Figures.Requests, &f.Snapshot
	note(counts.Rejected, "rejected", canvas.Bad)
	note(counts.TimedOut, "timed out", canvas.Bad)
	note(counts.Failed, "failed", canvas.Bad)
	note(counts.Degraded, "degraded", canvas.Warn)
	note(counts.Unfinished, "unfinished", canvas.Bad)
	if notes == nil {
		notes = [][]span{{dim("nothing missed")}}
	}
	if f.Focused > 0 { // misses are known only of them all
		notes = nil
	}
	note(snap.Deferred, "deferred", canvas.Plain)
	for queue, stage := range snap.Queues() {
		if queue != engine.QueueWorkers { // the title has it
			note(stage.Len(), "waiting for "+stats.QueueName(queue, snap.Resources), canvas.Plain)
		}
	}
	return notes
}
