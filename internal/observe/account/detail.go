package account

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

const (
	// detailInterval is about how often samples come.
	detailInterval = 2 * time.Second
	// How many of each have a graph.
	graphedWorkers, graphedStalls = 16, 12
)

// graphs are the samples since the latest reset.
type graphs struct {
	tasks   map[int]stacks.Times
	workers map[int]stacks.Times // by thread
	stalls  []feed.Graph         // the latest
	hottest siteTimes            // of each task, by the application's own function where there is one

	shown   *feed.Detail
	shownAt time.Duration
}

func newGraphs() graphs {
	return graphs{tasks: map[int]stacks.Times{}, workers: map[int]stacks.Times{}, hottest: siteTimes{}}
}

func addTime(graphs map[int]stacks.Times, key int, stack *stacks.Frame, d time.Duration) {
	if graphs[key] == nil {
		graphs[key] = stacks.Times{}
	}
	graphs[key][stack] += d
}

func (g *graphs) addStall(stall period, route string, samples []sample) {
	times := stacks.Times{}
	for _, s := range samples[firstAfter(samples, stall.from):firstAfter(samples, stall.to)] {
		times[s.stack] += s.within(s.at - stall.from)
	}
	g.stalls = append(g.stalls, feed.Graph{Kind: feed.OfStall, Name: route, From: stall.from, To: stall.to, Times: times})
	if len(g.stalls) > graphedStalls {
		// The one to go is too old for the threads' lanes, or else the shortest.
		worth := func(s feed.Graph) time.Duration {
			if s.To < stall.to-feed.Memory {
				return 0
			}
			return s.To - s.From
		}
		least := slices.MinFunc(g.stalls[:graphedStalls], func(a, b feed.Graph) int { return cmp.Compare(worth(a), worth(b)) })
		g.stalls = slices.DeleteFunc(g.stalls, func(s feed.Graph) bool { return s.From == least.From })
	}
}

// isWaiting matches the innermost functions of a worker that has nothing to do.
var isWaiting = map[string]bool{"(idle)": true, "(program)": true, "wait": true, "atomicsWaitLoop": true}

func (p *process) addWorkerSamples(profile *probe.Profile) {
	g := &p.service.graphs
	if profile == nil || g.workers[profile.Thread] == nil && len(g.workers) == graphedWorkers {
		return
	}
	frames := p.framesOf(&profile.Tree)
	for i := 1; i < len(profile.Samples); i++ {
		s := profile.Samples[i]
		if stack := itemOf(frames, s.Stack); stack != nil && !isWaiting[stack.Name] {
			addTime(g.workers, profile.Thread, stack, min(max(s.At-profile.Samples[i-1].At, 0).Duration(), longestSample))
		}
	}
}

// hottest has each route that has samples. Its function is nameless unless that has most of its CPU time.
func (s *service) hottest(names []string) map[string]report.Function {
	sampled := map[string]time.Duration{}
	for site, d := range s.graphs.hottest {
		sampled[names[site.task]] += d
	}
	// A name that has had no request was only some URL's, before its router had run.
	isReal, isOffLoop := map[string]bool{}, map[string]bool{}
	for task, name := range names {
		if task >= firstUnrouted || s.followed[task].added > 0 {
			isReal[name] = true
			isOffLoop[name] = task < firstUnrouted && s.followed[task].isMostlyOffLoop()
		}
	}
	hottest := map[string]report.Function{}
	for _, h := range s.graphs.hottest.hotspots(names, 1, len(names)) {
		switch route := h.Route(); {
		case !isReal[route]:
		case isOffLoop[route] || 2*h.Self.Duration() < sampled[route]:
			hottest[route] = report.Function{}
		default:
			hottest[route] = h.Function
		}
	}
	return hottest
}

// showDetail gives frames a new one.
func (s *service) showDetail(names []string) {
	g := &s.graphs
	d := &feed.Detail{Calls: map[string][]stats.Call{}}
	for route, calls := range s.whole.tallies.calls(Lately).byTask(names) {
		for _, call := range calls {
			d.Calls[route] = append(d.Calls[route], call.Call)
		}
	}
	d.Hottest = s.hottest(names)
	routes := map[int]stacks.Times{}
	for task, times := range g.tasks {
		for stack, time := range times {
			addTime(routes, slices.Index(names, names[task]), stack, time)
		}
	}
	for _, task := range slices.Sorted(maps.Keys(routes)) {
		d.Graphs = append(d.Graphs, feed.Graph{Kind: feed.OfRoute, Name: names[task], Times: routes[task]})
	}
	for _, thread := range slices.Sorted(maps.Keys(g.workers)) {
		d.Graphs = append(d.Graphs, feed.Graph{Kind: feed.OfWorker, Name: "worker thread " + strconv.Itoa(thread), Times: maps.Clone(g.workers[thread])})
	}
	if survivors := s.leakiest().memory.survivors; len(survivors) > 0 {
		sizes := stacks.Times{}
		for stack, bytes := range survivors {
			sizes[stack] = time.Duration(bytes)
		}
		d.Graphs = append(d.Graphs, feed.Graph{Kind: feed.OfAllocations, Times: sizes})
	}
	d.Graphs = append(d.Graphs, g.stalls...)
	g.shown, g.shownAt = d, s.clock
}
