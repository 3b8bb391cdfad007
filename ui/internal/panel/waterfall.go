package panel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/chart"
)

// A row is brief if it takes less than one part in this many of its request.
const brief = 50

// A waterfallLine is a row of a waterfall as it is drawn.
type waterfallLine struct {
	label, words []span
	look         span
	bars         [][2]int
	share        float64 // of the request's time
	repeats      int     // how many calls it has, if they were made in turn
}

func waterfallOf(f *feed.Frame, task string) *feed.Waterfall {
	if i := slices.IndexFunc(f.Latest.Slowest, func(w feed.Waterfall) bool { return w.Task == task }); i >= 0 {
		return &f.Latest.Slowest[i]
	}
	return nil
}

// Waterfall is a task's slowest recent request, with a row for each stage and each wait.
func Waterfall(box canvas.Canvas, f *feed.Frame, task string) {
	w, m := waterfallOf(f, task), marksOf(box, f)
	if w == nil && f.Replay != nil { // it is too old or too large to have one
		Causes(box, f, task)
		return
	}
	c := box.Box("Slowest", canvas.Faint)
	drawWaterfallTitle(box, f, task, w)
	if w == nil {
		c.Text(0, 0, "no request has ended yet", canvas.Faint)
		return
	}
	room := c.H
	if w.Missed != "" {
		room--
	}
	lines := m.waterfallLines(w, room)
	if f.Watched != nil {
		lines = withStairs(lines, room)
	}
	pitch := 1
	if 2*len(lines) <= room && c.H > 12 && f.Watched == nil {
		pitch = 2
	}
	labelWidth := 0
	for _, l := range lines {
		labelWidth = max(labelWidth, min(width(l.label...), c.W/3))
	}
	plot := c.Sub(labelWidth+1, 0, c.W, c.H)
	length := axisLength(lines, plot.W)
	for i, l := range lines {
		line(c.Sub(0, i*pitch, labelWidth, 1), 0, 0, l.label...)
		l.draw(plot.Sub(0, i*pitch, plot.W, 1), length)
	}
	if w.Missed != "" {
		text := "✗ " + w.Missed
		c.Text(max(min(labelWidth+length, c.W-canvas.Width(text)), 0), len(lines)*pitch, text, canvas.Bad)
	}
	if g := f.Latest.Figures.Tasks[task]; len(lines)*pitch < room && g.Breakdown != nil && len(g.Breakdown.Misses) > 0 {
		miss := g.Breakdown.Misses[0]
		c.Text(0, c.H-1, format.Percent(float64(miss.Count)/float64(max(g.Requests.Offered, 1)))+" of its requests "+miss.Why, canvas.Bad)
	}
	drawElapsed(box.Sub(plot.X-box.X, box.H-1, plot.W, 1), w.Took, length)
}

// drawWaterfallTitle carries on from the box's own. w may be nil.
func drawWaterfallTitle(box canvas.Canvas, f *feed.Frame, task string, w *feed.Waterfall) {
	const start, keys, does = len("+ Slowest "), " J K", " another task "
	m := marksOf(box, f)
	title := []span{m.swatch(m.index(task)), {canvas.Shorten(task, max(box.W/3, 8)) + " ", canvas.Strong}}
	if w != nil {
		when := " at " + format.Clock(w.At) + " "
		if change := f.LastChange(); change != nil && w.At <= change.At {
			when = " before the change "
		}
		title = append(title, dim("took "), span{format.Duration(w.Took), canvas.Strong}, dim(when))
	}
	if task != "" {
		line(box.Sub(start, 0, box.W-start-1, 1), 0, 0, title...)
	}
	if x := box.W - 1 - len(keys+does); x > start+width(title...) && len(f.Latest.Slowest) > 1 {
		line(box, x, 0, span{keys, canvas.Accent}, dim(does))
	}
}

// WaterfallHeight is that of a panel that leaves out nothing of a waterfall that matters.
func WaterfallHeight(f *feed.Frame, task string) int {
	const border, missed = 2, 1
	if w := waterfallOf(f, task); w != nil {
		shown, _ := mainRows(w, len(w.Rows))
		stairs := 0
		if slices.ContainsFunc(shown, func(r feed.WaterfallRow) bool { return repeatsOf(&r) >= leastStairs }) && f.Watched != nil {
			stairs = usualStairs - 1
		}
		return len(shown) + 1 + stairs + missed + border
	}
	return 0
}

// mainRows are the longest rows that fit, in their order, and the rest are the others. A
// brief row is one of the rest however much room there is, unless it is the work of a stage.
func mainRows(w *feed.Waterfall, room int) (shown, rest []feed.WaterfallRow) {
	isWork := func(r *feed.WaterfallRow) bool { return r.Part == engine.PartCPU || r.Part == engine.PartIO }
	matters := func(r *feed.WaterfallRow) bool {
		return r.Took >= w.Took/brief || r.Calls > 0 && isWork(r) && !slices.ContainsFunc(w.Rows, func(other feed.WaterfallRow) bool {
			return other.Calls > 0 && other.Stage == r.Stage && isWork(&other) && other.Took > r.Took
		})
	}
	var longest []int
	for i := range w.Rows {
		if matters(&w.Rows[i]) {
			longest = append(longest, i)
		}
	}
	slices.SortStableFunc(longest, func(a, b int) int { return cmp.Compare(w.Rows[b].Took, w.Rows[a].Took) })
	if len(w.Rows) > room || len(longest) < len(w.Rows) {
		longest = longest[:min(len(longest), max(room-1, 1))]
	}
	for i, row := range w.Rows {
		if slices.Contains(longest, i) {
			shown = append(shown, row)
		} else {
			rest = append(rest, row)
		}
	}
	return shown, rest
}

func (m marks) waterfallLines(w *feed.Waterfall, room int) (lines []waterfallLine) {
	shown, rest := mainRows(w, room)
	for _, row := range shown {
		lines = append(lines, m.waterfallLine(w, &row))
	}
	if len(rest) == 0 || len(lines) >= room {
		return lines
	}
	last, took := waterfallLine{label: []span{dim("the rest")}, look: span{"·", canvas.Dim}}, time.Duration(0)
	for _, row := range rest {
		last.bars, took = append(last.bars, row.Bars...), took+row.Took
	}
	if took < w.Took/brief {
		last.bars = nil // each would be drawn many times its length
	}
	last.share = float64(took) / float64(w.Took)
	last.words = []span{dim(format.Duration(took))}
	return append(lines, last)
}

func (m marks) waterfallLine(w *feed.Waterfall, row *feed.WaterfallRow) waterfallLine {
	task := m.index(w.Task)
	l := waterfallLine{bars: row.Bars, share: float64(row.Took) / float64(w.Took), words: []span{{format.Duration(row.Took), canvas.Plain}}}
	l.repeats = repeatsOf(row)
	if row.Took >= w.Took/3 {
		l.words[0].ink = canvas.Strong
	}
	l.look = m.causeLook(task, stats.Cause{Part: row.Part, Wait: stats.Wait{Behind: row.Behind}})
	switch {
	case row.Part.Queued():
		l.label = []span{dim("waits for "), {row.For, canvas.Plain}}
		if row.Behind != "" {
			l.words = append(l.words, dim(" behind "), span{canvas.Shorten(row.Behind, 26), l.look.ink})
		}
	case row.Part == engine.PartCPU, row.Part == engine.PartIO:
		l.label = []span{{cmp.Or(row.Stage, "its work"), canvas.Plain}}
		if row.Calls == 0 {
			l.label[0].text = "being read"
		}
		if row.Calls > 1 {
			l.label = append(l.label, span{fmt.Sprintf(" ×%d", row.Calls), canvas.Strong})
		}
		l.words = append(l.words, dim(map[engine.Part]string{engine.PartCPU: " CPU", engine.PartIO: " I/O"}[row.Part]))
		if row.AtOnce > 1 {
			l.words = append(l.words, dim(fmt.Sprintf(", %d at once", row.AtOnce)))
		}
	default:
		l.label = []span{{strings.Replace(stats.PartName(row.Part), "waiting", "waits", 1), canvas.Plain}}
	}
	return l
}

// cells are those that a bar covers on an axis of that length. It has at least one.
func cells(bar [2]int, length int) (from, to int) {
	at := func(position int) int {
		return (min(max(position, 0), feed.Thousandths)*length + feed.Thousandths/2) / feed.Thousandths
	}
	from = min(at(bar[0]), length-1)
	return from, max(at(bar[1]), from+1)
}

// wordsAt is where a line's words go: after its bars or, failing that, before them.
func (l *waterfallLine) wordsAt(length, room int) (x int, fits bool) {
	first, end, need := length, -1, width(l.words...)+1
	for _, bar := range l.bars {
		from, to := cells(bar, length)
		first, end = min(first, from), max(end, to)
	}
	if end+need > room && first >= need {
		return first - need, true
	}
	return end + 1, end+need <= room
}

// axisLength is the longest that leaves room for each line's words, down to a third of it.
func axisLength(lines []waterfallLine, room int) int {
	length := room
	for length > room/3 && slices.ContainsFunc(lines, func(l waterfallLine) bool {
		_, fits := l.wordsAt(length, room)
		return !fits
	}) {
		length--
	}
	return max(length, 1)
}

// draw has a hairline where a bar fills little of a cell, so that many short ones do not
// pass for a long one.
func (l *waterfallLine) draw(c canvas.Canvas, length int) {
	covered := 0
	for _, bar := range l.bars {
		covered += bar[1] - bar[0]
	}
	for _, bar := range l.bars {
		from, to := cells(bar, length)
		filled := l.share * float64(length) * float64(bar[1]-bar[0]) / float64(max(covered, 1))
		for x := from; x < to; x++ {
			if filled < float64(to-from)/3 {
				c.PutBehind(x, 0, "│", l.look.ink)
			} else {
				c.Put(x, 0, l.look.text, l.look.ink)
			}
		}
	}
	x, _ := l.wordsAt(length, c.W)
	line(c, x, 0, l.words...)
}

// drawElapsed marks round times on an axis of that length, in a box's border.
func drawElapsed(border canvas.Canvas, took time.Duration, length int) {
	const apart = 10 // cells
	step := time.Duration(chart.Ceiling(float64(took)*apart/float64(length), float64(time.Microsecond)))
	for at := time.Duration(0); at <= took && at >= 0 && took > 0; at += step {
		x, text := int(float64(at)/float64(took)*float64(length)), format.Duration(at)+" "
		if at == 0 {
			text = "0 "
		}
		if x+1+canvas.Width(text) <= border.W {
			line(border, x, 0, span{"┴", canvas.Faint}, dim(text))
		}
	}
}
