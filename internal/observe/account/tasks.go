package account

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

const (
	// other is the task of requests that have no route of their own.
	other = 0
	// firstUnrouted follows the routes' tasks, which leave room for paths that turn out to be of one route.
	firstUnrouted = 1 + 2*routes.Max
	// unknown is the task of work that was not followed, and background that of work which belongs to no request.
	unknown, background = firstUnrouted, firstUnrouted + 1
	taskCount           = background + 1
	// maxPaths is how many different paths are evidence of what varies.
	maxPaths = 2000
)

// A route is what the probe knows of a request's: the start of its URL, which may hold
// values, and then its framework's pattern. Either may be missing.
type route struct {
	path      string // with the method, and folded by its shape
	pattern   string
	operation string // GraphQL's, or all the name of work that has no URL
}

func routeOf(r timeline.Route) route {
	if r.Routed.How == probe.Named {
		return route{operation: r.Routed.Text}
	}
	whole := urlRouteOf(r)
	whole.operation = r.Operation
	return whole
}

func urlRouteOf(r timeline.Route) route {
	method, url, _ := strings.Cut(r.Name, " ")
	text := r.Routed.Text
	segments := func(path string) []string { return strings.FieldsFunc(path, func(r rune) bool { return r == '/' }) }
	withPath := func(segments []string, pattern string) route {
		return route{path: routes.OfURL(method, "/"+strings.Join(segments, "/")), pattern: pattern}
	}
	switch r.Routed.How {
	case probe.Matched:
		path, pattern, _ := strings.Cut(text, " ")
		return route{path: routes.OfURL(method, path), pattern: pattern}
	case probe.Mounted:
		if strings.ContainsAny(text, "*?{(") { // it can match any number of segments
			return withPath(nil, text)
		}
		all := segments(url)
		return withPath(all[:max(0, len(all)-len(segments(text)))], text)
	case probe.Unmatched:
		// Only the mount is kept, or else the first segment.
		all, kept := segments(url), max(r.Routed.Depth, 1)
		var first []string
		if text == "" {
			first, kept = all[:min(len(all), 1)], 1
		}
		if len(all) > kept {
			text += "/*"
		}
		return withPath(first, text)
	default:
		return route{path: routes.OfURL(method, url)}
	}
}

// name is the route's, given what its path has been folded to.
func (r route) name(folded string) string {
	if r.path == "" {
		return routes.TaskName(r.operation)
	}
	if method, path, _ := strings.Cut(folded, " "); r.pattern != "" {
		folded = routes.OfPattern(method, strings.TrimSuffix(path, "/")+r.pattern)
	}
	if rest, isMessage := strings.CutPrefix(folded, "WS "); isMessage {
		folded = "ws " + rest
	}
	return routes.TaskName(folded + " " + r.operation)
}

// A taskTable numbers routes as they appear. A task's name changes with the evidence of
// which segments vary, so all that is kept of a request refers to its task by number.
type taskTable struct {
	scenario *scenario.Scenario // has a task for every number, unnamed until it is taken
	routes   []route            // by task, from 1
	tasks    map[route]int
	limiter  routes.Limiter
	requests map[string]int    // of each path
	folded   map[string]string // what each is called
	stale    bool              // there is evidence that folded lacks
	last     struct {
		told  timeline.Route
		route route
	}
}

func newTaskTable() *taskTable {
	t := &taskTable{scenario: scenario.New(), tasks: map[route]int{}, requests: map[string]int{}}
	for range taskCount {
		t.scenario.Tasks = append(t.scenario.Tasks, scenario.NewTask(""))
	}
	t.scenario.Tasks[other].Name = routes.Other
	t.scenario.Tasks[unknown].Name = diagnose.UnknownRoute
	t.scenario.Tasks[background].Name = infer.Background
	t.scenario.Tasks[background].Background = true
	return t
}

// Count implements [timeline.Tasks]. A path that was not found gets no task, or a scanner
// would take them all.
func (t *taskTable) Count(told timeline.Route, status int) int {
	r := t.route(told)
	if _, known := t.tasks[r]; !known && status == http.StatusNotFound {
		return other
	}
	r.path = t.limiter.Limit(r.path)
	task := t.task(r)
	if _, known := t.requests[r.path]; known {
		t.requests[r.path]++
		t.stale = t.stale || t.requests[r.path] <= routes.Max // more would change nothing
	}
	return task
}

// Peek implements [timeline.Tasks].
func (t *taskTable) Peek(told timeline.Route, matters bool) int {
	r := t.route(told)
	if matters || told.Routed.How == probe.Matched || told.Routed.How == probe.Named {
		return t.task(r)
	}
	return t.tasks[r]
}

func (*taskTable) Background() int { return background }
func (*taskTable) Unknown() int    { return unknown }

// route remembers the last, since a busy service has the same one many times in a row.
func (t *taskTable) route(told timeline.Route) route {
	if told != t.last.told || t.last.route == (route{}) {
		t.last.told, t.last.route = told, routeOf(told)
	}
	return t.last.route
}

// noTasks are those of a process that is not of the service.
type noTasks struct{}

func (noTasks) Count(timeline.Route, int) int { return other }
func (noTasks) Peek(timeline.Route, bool) int { return other }
func (noTasks) Background() int               { return background }
func (noTasks) Unknown() int                  { return unknown }

// task is a route's number, which it is given if it has none.
func (t *taskTable) task(r route) int {
	if task, known := t.tasks[r]; known {
		return task
	}
	if _, known := t.requests[r.path]; !known {
		if len(t.requests) == maxPaths {
			return other
		}
		t.requests[r.path] = 0
		t.stale = true
		t.refresh()
	}
	name := r.name(t.folded[r.path])
	if len(t.routes) >= routes.Max {
		names := t.scenario.TaskNames()[:1+len(t.routes)]
		if task := slices.Index(names, name); task >= 0 {
			return task
		}
		if len(names) == firstUnrouted || len(slices.Compact(slices.Sorted(slices.Values(names)))) > routes.Max {
			return other
		}
	}
	t.routes = append(t.routes, r)
	task := len(t.routes)
	t.tasks[r] = task
	t.scenario.Tasks[task].Name = name
	return task
}

// refresh brings the names up to date with the evidence.
func (t *taskTable) refresh() {
	if t.stale {
		t.stale = false
		t.folded = t.fold(routes.Hide)
		for task, name := range t.namesBy(t.folded) {
			t.scenario.Tasks[task].Name = name
		}
	}
}

func (t *taskTable) fold(doubt routes.Doubt) map[string]string {
	requests := maps.Clone(t.requests)
	for path, count := range requests {
		requests[path] = max(count, 1) // its first request may be open
	}
	return routes.Fold(requests, doubt)
}

func (t *taskTable) namesBy(folded map[string]string) []string {
	names := t.scenario.TaskNames()
	for i, r := range t.routes {
		names[1+i] = r.name(folded[r.path])
	}
	return names
}

// names are by task, and "" for a number that is not taken.
func (t *taskTable) names(doubt routes.Doubt) []string {
	if doubt == routes.Keep {
		folded, hidden := t.fold(doubt), t.fold(routes.Hide)
		for path, count := range t.requests {
			if count == 0 { // it was only a request's URL before its router had run
				folded[path] = hidden[path]
			}
		}
		return t.namesBy(folded)
	}
	t.refresh()
	return t.scenario.TaskNames()
}
