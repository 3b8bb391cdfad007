package feed

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// Detail is what a real service's routes wait for and run. It is large, so many frames share one.
type Detail struct {
	Calls   map[string][]stats.Call    `json:",omitzero"` // by route, with the most time first
	Hottest map[string]report.Function `json:",omitzero"` // by route, the application's own where there is one
	Graphs  []Graph                    `json:",omitzero"`
}

// A Graph is the stacks of one flame graph.
type Graph struct {
	Kind     GraphKind
	Name     string        // of its route or thread; for a stall, the route that had most of it
	From, To time.Duration `json:",omitzero"` // of a stall
	Times    stacks.Times  // for allocations, they count bytes
}

// A GraphKind says what was sampled.
type GraphKind string

// The kinds. A Detail has no graph of the process, which is its routes' together.
const (
	OfRoute       GraphKind = "route"
	OfProcess     GraphKind = "process"
	OfWorker      GraphKind = "worker"
	OfAllocations GraphKind = "allocations"
	OfStall       GraphKind = "stall"
)

// Is reports whether two graphs are of the same thing.
func (g Graph) Is(other Graph) bool {
	return g.Kind == other.Kind && g.Name == other.Name && g.From == other.From
}

// Title names a graph.
func (g Graph) Title() string {
	switch g.Kind {
	case OfProcess:
		return "the whole process"
	case OfAllocations:
		return "allocations that survive"
	case OfStall:
		return "the stall of " + format.Duration(g.To-g.From) + " at " + format.Clock(g.From)
	default:
		return g.Name
	}
}

// Amount writes some of a graph's time, or of its bytes.
func (g Graph) Amount(d time.Duration) string {
	if g.Kind == OfAllocations {
		return format.Bytes(uint64(d))
	}
	return format.Duration(d)
}

// Graph finds the one that is like another but for its times, and gives that other with no times if there is none. d may be nil.
func (d *Detail) Graph(like Graph) Graph {
	like.Times = stacks.Times{}
	if d == nil {
		return like
	}
	for _, g := range d.Graphs {
		if g.Is(like) {
			return g
		}
		if like.Kind == OfProcess && g.Kind == OfRoute {
			for stack, time := range g.Times {
				like.Times[stack] += time
			}
		}
	}
	return like
}

// Of lists the graphs of one kind. d may be nil.
func (d *Detail) Of(kind GraphKind) []Graph {
	if d == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.Graphs), func(g Graph) bool { return g.Kind != kind })
}

// Route is a route's latest figures, with its calls.
func (f *Frame) Route(name string) stats.Group {
	g := f.Latest.Figures.Tasks[name]
	if f.Detail != nil {
		g.Calls = f.Detail.Calls[name]
	}
	return g
}
