package infer

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

// maxCandidates is how many routes are counted at a time.
const maxCandidates = 20_000

// A routeTable finds the most frequent routes in bounded memory. When it is full
// it forgets its rarer half, so a scanner's early 404s cannot keep a real route
// out. Numbers are never reused: the requests of a forgotten route are left with
// one that leads nowhere, and so end up in other.
type routeTable struct {
	byKey  map[string]*candidate
	byName map[string]*candidate // the same, to spare most requests the making of a key
	next   uint32
	// Paths that were not found have a limit apart, or a scanner would use up that of the routes.
	found, notFound routes.Limiter
}

type candidate struct {
	name     string
	id       uint32
	requests int
	opening  int  // how many of those opened a connection
	found    bool // some of its answers were not 404
	named    bool // its name is no URL, and is not folded
}

func (t *routeTable) count(r *Request) uint32 {
	name, found := r.Route, r.Status != http.StatusNotFound
	switch {
	case r.Named:
	case found:
		name = t.found.Limit(name)
	default:
		name = t.notFound.Limit(name)
	}
	c := t.byName[name]
	if c == nil {
		c = t.admit(cmp.Or(routes.TaskName(name), routes.Other))
	}
	c.requests++
	if r.NewConnection {
		c.opening++
	}
	c.found = c.found || found
	c.named = c.named || r.Named
	return c.id
}

func (t *routeTable) admit(name string) *candidate {
	if c := t.byKey[scenario.NameKey(name)]; c != nil {
		return c
	}
	if t.byKey == nil {
		t.byKey, t.byName = map[string]*candidate{}, map[string]*candidate{}
	}
	if len(t.byKey) == maxCandidates {
		for _, rare := range t.ranked()[maxCandidates/2:] {
			delete(t.byKey, scenario.NameKey(rare.name))
			delete(t.byName, rare.name)
		}
	}
	c := &candidate{name: strings.Clone(name), id: t.next}
	t.byKey[scenario.NameKey(c.name)], t.byName[c.name] = c, c
	t.next++
	return c
}

// ranked lists the most frequent first and, among equals, the newest, which has
// had the least time to prove itself.
func (t *routeTable) ranked() []*candidate {
	return slices.SortedFunc(maps.Values(t.byKey), func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.requests, a.requests), cmp.Compare(b.id, a.id))
	})
}

// fold merges the routes that differ only in a parameter. It returns the new number
// of each one that it had. Paths that were not found are no evidence about the others.
func (t *routeTable) fold() map[uint32]uint32 {
	found, all := map[string]int{}, map[string]int{}
	for _, c := range t.byKey {
		if !c.named {
			all[c.name] = c.requests
		}
		if !c.named && c.found {
			found[c.name] = c.requests
		}
	}
	names := routes.Fold(all, routes.Keep)
	maps.Copy(names, routes.Fold(found, routes.Keep))

	earlier, numbers := t.ranked(), map[uint32]uint32{}
	*t = routeTable{}
	for _, c := range slices.Backward(earlier) {
		folded := t.admit(cmp.Or(names[c.name], c.name))
		folded.requests += c.requests
		folded.opening += c.opening
		numbers[c.id] = folded.id
	}
	return numbers
}

// assign renumbers requests by task, and returns the tasks' names in order.
func (t *routeTable) assign(requests []request) []string {
	folded := t.fold()
	kept := slices.DeleteFunc(t.ranked(), func(c *candidate) bool { return scenario.NameKey(c.name) == scenario.NameKey(routes.Other) })
	kept = kept[:min(len(kept), routes.Max)]
	slices.SortFunc(kept, func(a, b *candidate) int { return cmp.Compare(a.name, b.name) })

	names, tasks := make([]string, len(kept)), map[uint32]uint32{}
	for i, c := range kept {
		names[i], tasks[c.id] = c.name, uint32(i)
	}
	for i := range requests {
		id, remembered := folded[requests[i].route]
		task, hasTask := tasks[id]
		if !remembered || !hasTask {
			names, task = append(names[:len(kept)], routes.Other), uint32(len(kept))
		}
		requests[i].route = task
	}
	return names
}

// opensConnections reports whether most of a route's requests came on a new one. A first
// request always does, so it takes a few.
func (t *routeTable) opensConnections(name string) bool {
	c := t.byName[name]
	return c != nil && c.opening >= enough && 4*c.opening > 3*c.requests
}
