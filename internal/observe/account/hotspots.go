package account

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// maxSites bounds a siteTimes. A function that first runs after that is left out.
const maxSites = 20_000

// These are no hotspots, but keep a stall from an innocent function.
const (
	// outside stands for V8's "(idle)" and "(program)": the loop was asleep, or in Node's own C++.
	outside      = "(outside JavaScript)"
	awaitingCore = "(waiting for a core)"
)

// A codeSite is where the loop was at one sample. One with no function is in the probe.
type codeSite struct {
	task     int
	function report.Function
	caller   report.Function // the application's innermost, which may be function itself
}

// sitesOf is the site of each of a slice's stacks, with no task. A function that has
// no script, such as a native one or a regular expression, counts as its caller.
func sitesOf(s *probe.Profile, sources *sources) []codeSite {
	functions := make([]report.Function, len(s.Frames))
	for i, f := range s.Frames {
		if f.URL != "" && !f.Probe {
			functions[i] = sources.locate(f.CallFrame)
		}
	}
	sites, inHeartbeat := make([]codeSite, len(s.Stacks)), make([]bool, len(s.Stacks))
	for i, stack := range s.Stacks {
		if stack.Parent >= 0 {
			sites[i], inHeartbeat[i] = sites[stack.Parent], inHeartbeat[stack.Parent]
		}
		switch f := s.Frames[stack.Frame]; {
		case inHeartbeat[i] || f.Probe && strings.HasSuffix(f.URL, "/heartbeat.cjs"):
			sites[i], inHeartbeat[i] = codeSite{}, true
		case f.Probe || strings.HasSuffix(f.URL, "async_hooks"):
			sites[i].function = report.Function{} // but what a hook goes on to call is the application's
		case f.URL != "":
			sites[i].function = functions[stack.Frame]
			// Code outside node_modules beats the packages that are taken for the application.
			if own := sites[i].function; sources.isOwn(own) && (own.InApplication() || !sites[i].caller.InApplication()) {
				sites[i].caller = sites[i].function
			}
		case f.Function == report.Collector:
			sites[i] = codeSite{function: report.Function{Name: report.Collector}}
		case f.Function == "(idle)" || f.Function == "(program)":
			sites[i] = codeSite{function: report.Function{Name: outside}}
		case stack.Parent < 0:
			sites[i].function = report.Function{Name: f.Function}
		}
	}
	return sites
}

// ownerless reports whether time in f is no request's doing. A collection comes due by
// everybody's garbage, not by that of whoever is running.
func ownerless(f report.Function) bool {
	return f.Name == report.Collector || f.Name == outside || f.Name == awaitingCore
}

// siteTimes are how long the loop spent in each site.
type siteTimes map[codeSite]time.Duration

func (t siteTimes) add(s codeSite, d time.Duration) {
	if _, known := t[s]; known || len(t) < maxSites {
		t[s] += d
	}
}

// ownerName is a task's name in a report, where background work has none.
func ownerName(names []string, task int) string {
	if task == background {
		return ""
	}
	return names[task]
}

// hotspots are each task's functions, longest first. A function's caller is the one
// under which it spent longest.
func (t siteTimes) hotspots(names []string, perTask, most int) []report.Hotspot {
	var all []report.Hotspot
	index := map[codeSite]int{}
	for _, s := range slices.SortedFunc(maps.Keys(t), t.longestFirst) {
		key := codeSite{task: slices.Index(names, names[s.task]), function: s.function}
		if _, known := index[key]; !known {
			index[key] = len(all)
			all = append(all, report.Hotspot{Function: s.function, Task: ownerName(names, s.task)})
			if s.caller != s.function {
				all[index[key]].Caller = s.caller
			}
		}
		all[index[key]].Self += stats.Millis(t[s])
	}
	slices.SortStableFunc(all, func(a, b report.Hotspot) int { return cmp.Compare(b.Self, a.Self) })
	return report.TopHotspots(all, perTask, most)
}

func (t siteTimes) longestFirst(a, b codeSite) int {
	if t[a] != t[b] {
		return cmp.Compare(t[b], t[a])
	}
	return cmp.Or(cmp.Compare(a.task, b.task), a.function.Compare(b.function), a.caller.Compare(b.caller))
}

// culprit is the hottest function of the task that had the loop longest. The
// collector counts as a task of its own, and so does the time outside JavaScript.
func (t siteTimes) culprit(names []string) (worst report.Hotspot, task int) {
	owner := func(task string, f report.Function) string {
		if ownerless(f) {
			return f.Name
		}
		return task
	}
	totals := map[string]time.Duration{}
	for s, d := range t {
		totals[owner(ownerName(names, s.task), s.function)] += d
	}
	var longest time.Duration
	for _, h := range t.hotspots(names, 3, len(t)) {
		if total := totals[owner(h.Task, h.Function)]; total > longest {
			worst, longest = h, total
		}
	}
	task = background
	for s := range t {
		if names[s.task] == worst.Task && s.function == worst.Function {
			task = min(task, s.task)
		}
	}
	return worst, task
}
