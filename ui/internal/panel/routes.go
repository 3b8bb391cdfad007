package panel

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// RouteNames lists a real service's routes: those that advice names, and then the slowest. One that
// has had no request lately stays for as long as there is anything to open.
func RouteNames(f *feed.Frame) []string {
	names := slices.Collect(maps.Keys(f.Latest.Figures.Tasks))
	if f.Detail != nil {
		names = slices.AppendSeq(names, maps.Keys(f.Detail.Calls))
		for name := range f.Detail.Hottest {
			if name != infer.Background && slices.Contains(f.Tasks(), name) {
				names = append(names, name)
			}
		}
	}
	advised := func(name string) int {
		i := slices.IndexFunc(f.Latest.Advice, func(a report.Advice) bool { return slices.Index(a.Tasks, name) == 0 })
		return cmp.Or(i+1, len(f.Latest.Advice)+1)
	}
	// Only a factor of about four moves a route, so that the rows keep their places.
	slowness := func(name string) int {
		return bits.Len64(uint64(f.Latest.Figures.Tasks[name].Latency.P90/stats.Millis(time.Millisecond))) / 2
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(advised(a)-advised(b), slowness(b)-slowness(a), cmp.Compare(a, b))
	})
	return slices.Compact(names)
}

// routeRow has the causes of the route's usual request, by name.
func routeRow(f *feed.Frame, name string) taskRow {
	row := taskRow{Group: f.Route(name), index: slices.Index(f.Tasks(), name), name: name, frame: f}
	row.causes = row.UsualCauses()
	for i, cause := range row.causes {
		if cause.Part == engine.PartCPU && f.Detail != nil && f.Detail.Hottest[name].Name != "" {
			row.causes[i].Name = "CPU, most in " + functionName(f.Detail.Hottest[name])
		}
	}
	return row
}

// functionName has the place of one that has no name.
func functionName(f report.Function) string {
	if f.Name == "(anonymous)" {
		return f.ShortPlace()
	}
	return f.Name
}

// Routes has a row for each of a real service's, with its largest cause. The selected one is marked if it has the cursor.
func Routes(box canvas.Canvas, f *feed.Frame, selected string, hasCursor bool) (targets []TaskTarget) {
	const title, swatchWidth, leastWords, usualWords, widestBar = "Routes", 2, 18, 32, 24
	c, names := box.Box(title, canvas.Faint), RouteNames(f)
	if len(names) == 0 {
		for y, text := range format.Wrap(howToSend(f), max(c.W, 1)) {
			c.Text(0, y, text, canvas.Plain)
		}
		return nil
	}
	if !hasCursor {
		selected = ""
	}
	longest := 0
	for _, name := range names {
		longest = max(longest, canvas.Width(name))
	}
	nameWidth := max(min(longest, c.W-swatchWidth-columnWidth-leastWords-1, c.W*2/5), min(longest, c.W/3))
	first := scrollTo(0, max(slices.Index(names, selected), 0), c.H, len(names))
	last := min(first+c.H, len(names))
	short := shortNames(names, nameWidth)[first:last]
	var rows []taskRow
	for _, name := range names[first:last] {
		rows = append(rows, routeRow(f, name))
	}

	whyAt := swatchWidth + nameWidth + 1
	figuresAt := 0
	if change := f.LastChange(); change != nil && change.Verdict != nil && len(change.Verdict.Changes) > 0 && f.Snapshot.Now < change.At+comparedFor {
		figuresAt = drawBeforeAndAfter(box, rows, change.Verdict)
	} else {
		figuresAt = drawColumns(box, rows, []taskColumn{p99Column, rateColumn, missedColumn, p50Column}, c.W-whyAt-usualWords)
	}
	why, m := c.Sub(whyAt, 0, figuresAt-whyAt, c.H), marksOf(c, f)
	barWidth := min((why.W-usualWords)*2/3, widestBar)
	for y, row := range rows {
		targets = append(targets, target(box, y, row.name, selected))
		name := span{short[y], canvas.Plain}
		if row.name == selected {
			name.ink = canvas.Strong
		}
		line(c, 0, y, m.swatch(row.index), name)
		x := 0
		if len(row.causes) > 0 && barWidth >= 4 {
			m.drawTail(why.Sub(0, y, barWidth, 1), row.index, row.causes)
			x = barWidth + 1
		}
		if len(row.causes) > 0 {
			line(why, x, y, m.causeWords(&row, why.W-x)...)
		}
	}
	if hidden := len(names) - len(rows); hidden > 0 {
		footnote(box, []span{dim(fmt.Sprintf("%d more", hidden))})
	}
	return targets
}

func howToSend(f *feed.Frame) string {
	switch w := f.Watched; {
	case w.Answered || f.Replay != nil:
		return "No request has ended lately."
	case len(w.Ports) == 0:
		return "No request or job has come, and nothing listens for HTTP yet."
	}
	return fmt.Sprintf("No request has come. Send some to http://127.0.0.1:%d, or add --load 'GET /' to have tuneloop send them. L repeats those that you have sent.", f.Watched.Ports[0])
}

// comparedFor is how long after a change the routes show what it did.
const comparedFor = time.Minute

// drawBeforeAndAfter puts each route's p50 on the right of a box, and returns where that starts.
func drawBeforeAndAfter(box canvas.Canvas, rows []taskRow, result *verdict.Result) int {
	const heading = " p50 before → after "
	c := box.Sub(2, 1, box.W-4, box.H-2)
	box.Right(c.W+3, 0, heading, canvas.Dim)
	for y, row := range rows {
		i := slices.IndexFunc(result.Changes, func(c verdict.Change) bool { return c.Task == row.name && c.Figure == verdict.P50 })
		if i < 0 {
			c.Right(c.W, y, row.Latency.P50.Of(row.Requests), canvas.Plain)
			continue
		}
		change := result.Changes[i]
		mark := map[verdict.Verdict]span{verdict.Better: {"✓", canvas.Good}, verdict.Worse: {"✗", canvas.Bad}}[result.Of(row.name)]
		c.Right(c.W, y, fmt.Sprintf("%s%s → %6s", mark.text, change.Figure.Format(change.Before), change.Figure.Format(change.After)), mark.ink)
	}
	return c.W - canvas.Width(heading) + 2
}

// RouteFigures is a line on one route.
func RouteFigures(c canvas.Canvas, f *feed.Frame, name string) {
	row, m := routeRow(f, name), marksOf(c, f)
	all := [][]span{{m.swatch(row.index), {name, canvas.Strong}}}
	if row.Requests.Offered > 0 {
		all = append(all, []span{row.rate()}, []span{dim("p50 "), {row.Latency.P50.Of(row.Requests), canvas.Plain}}, []span{dim("p99 "), row.p99()})
	}
	if len(row.causes) > 0 {
		all = append(all, m.causeWords(&row, c.W))
	}
	phrases(c.Sub(1, 0, c.W-1, 1), 0, 2, all...)
}
