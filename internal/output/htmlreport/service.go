package htmlreport

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
)

// How many of one run's a page has.
const maxStalls, callsPerRoute, maxGraphs = 10, 8, 12

// stalls is a table that is empty unless a run was of a real service, as is calls.
func stalls(runs []Run) table {
	t := joinRuns(runs, func(rep *report.Report) (rows [][]string) {
		for _, s := range rep.Stalls[:min(len(rep.Stalls), maxStalls)] {
			rows = append(rows, []string{format.Clock(s.At.Duration()), s.Route(), s.Label(), s.Caller.Label(), s.Self.String(), s.Lag.String()})
		}
		return headed(rows, "at", "route", "function", "called from", "self", "lag")
	})
	t.Left += 3
	return t
}

func calls(runs []Run) table {
	t := joinRuns(runs, func(rep *report.Report) (rows [][]string) {
		for _, route := range slices.Sorted(maps.Keys(rep.Tasks)) {
			for _, row := range report.CallRows(rep.Tasks[route].Calls, callsPerRoute) {
				rows = append(rows, append([]string{route}, row...))
			}
		}
		return headed(rows, "route", "waits for", "made in", "a request", "queued", "waited")
	})
	t.Left += 2
	return t
}

func headed(rows [][]string, header ...string) [][]string {
	if rows == nil {
		return nil
	}
	return slices.Insert(rows, 0, header)
}

// A flame is a flame graph, with callers above what they call.
type flame struct {
	Title string
	Rows  int
	Boxes []flameBox
}

// A flameBox has its place as percentages of the width.
type flameBox struct {
	Left, Width  float64
	Row          int
	Own          bool
	Label, Title string
}

// flames are those of a single run: its whole process, and then those with the most time.
func flames(runs []Run) (all []flame) {
	d := runs[0].Timeline.Detail()
	if len(runs) > 1 || d == nil {
		return nil
	}
	routes := d.Of(feed.OfRoute)
	slices.SortStableFunc(routes, func(a, b feed.Graph) int { return cmp.Compare(b.Times.Total(), a.Times.Total()) })
	graphs := slices.Concat([]feed.Graph{d.Graph(feed.Graph{Kind: feed.OfProcess})}, d.Of(feed.OfAllocations), d.Of(feed.OfWorker), routes)
	for _, g := range graphs[:min(len(graphs), maxGraphs)] {
		if root := g.Times.Tree(true); root.Total > 0 {
			f := flame{Title: g.Title() + ", " + g.Amount(root.Total)}
			f.add(g, root, root.Total, 0, 0)
			all = append(all, f)
		}
	}
	return all
}

// add places a node that begins so far into the whole, and all below it that can be seen.
func (f *flame) add(g feed.Graph, n *stacks.Node, whole, from time.Duration, row int) {
	const narrowest, mostRows = 0.002, 80
	share := float64(n.Total) / float64(whole)
	if share < narrowest || row == mostRows {
		return
	}
	title := n.Label() + " " + n.Place() + ": " + g.Amount(n.Total) + ", " + format.Percent(share)
	f.Boxes = append(f.Boxes, flameBox{100 * float64(from) / float64(whole), 100 * share, row, n.Own, n.Label(), title})
	f.Rows = max(f.Rows, row+1)
	for _, child := range n.Children {
		f.add(g, child, whole, from, row+1)
		from += child.Total
	}
}
