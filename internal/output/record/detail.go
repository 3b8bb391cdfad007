package record

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

const (
	// A detail is stored this seldom, though more often early in a run.
	detailInterval = 30 * time.Second
	// What is stored of one: the frames of all its graphs together, and the calls of all its routes.
	mostFrames, mostCalls = 2500, 150
	mostGraphs            = 50
)

// newDetail is what to store of a frame's, or nil if it is not time to.
func (r *Recorder) newDetail(f *feed.Frame, isDue bool) *feed.Detail {
	isDue = isDue || r.at >= r.detailAt+min(r.at/4, detailInterval)
	if f.Detail == nil || f.Detail == r.detail || !isDue {
		return nil
	}
	r.detail, r.detailAt = f.Detail, r.at

	stored := &feed.Detail{Calls: map[string][]stats.Call{}, Hottest: f.Detail.Hottest}
	for route, calls := range f.Detail.Calls {
		stored.Calls[route] = calls[:min(len(calls), max(mostCalls/len(f.Detail.Calls), 1))]
	}
	graphs := slices.SortedStableFunc(slices.Values(f.Detail.Graphs), func(a, b feed.Graph) int { return cmp.Compare(b.Times.Total(), a.Times.Total()) })
	left := mostFrames
	for i, g := range slices.Backward(graphs[:min(len(graphs), mostGraphs)]) { // a small one leaves its share to the rest
		g.Times = g.Times.Largest(left / (i + 1))
		for range g.Times.Tree(false).Walk {
			left = max(left-1, 0)
		}
		stored.Graphs = slices.Insert(stored.Graphs, 0, g)
	}
	return stored
}

// detailOf migrates the hotspots of an older recording, which knew only each function and its caller.
func detailOf(hotspots []report.Hotspot) *feed.Detail {
	var table stacks.Table
	d, byRoute := &feed.Detail{Hottest: map[string]report.Function{}}, map[string]stacks.Times{}
	for _, h := range hotspots {
		frame := stacks.Frame{Function: h.Function, Own: h.InApplication()}
		if h.Caller.Name != "" {
			frame.Caller = table.Frame(stacks.Frame{Function: h.Caller, Own: true})
		}
		if byRoute[h.Route()] == nil {
			byRoute[h.Route()], d.Hottest[h.Route()] = stacks.Times{}, cmp.Or(h.Caller, h.Function)
		}
		byRoute[h.Route()][table.Frame(frame)] += h.Self.Duration()
	}
	for _, route := range slices.Sorted(maps.Keys(byRoute)) {
		d.Graphs = append(d.Graphs, feed.Graph{Kind: feed.OfRoute, Name: route, Times: byRoute[route]})
	}
	return d
}
