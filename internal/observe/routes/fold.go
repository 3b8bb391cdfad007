package routes

import "strings"

const (
	// maxValues is more than any API has under one path.
	maxValues = 100
	// manyOnce is how many values that are each seen once show a parameter, even beside
	// some that repeat. The first segment has most of a service's routes, and needs twice as many.
	manyOnce = 8
	// fewOnce is enough if no value repeats.
	fewOnce = 3
	// manyCodes is how many values that are no words show a parameter, if they are the most.
	manyCodes = 5
	// established is how many requests show that a word in the first segment is a route.
	established = 3
)

// Doubt says what becomes of a segment that only one request has had.
type Doubt bool

const (
	// Keep is for when all the requests have been seen.
	Keep Doubt = false
	// Hide is for names that are shown while more may come, since the segment may prove to
	// be the first of many values. Only a word at the start of a path is shown at once.
	Hide Doubt = true
)

// Fold replaces the segments that vary from request to request. It takes how many requests
// each name from [OfURL] has had, and returns what each is to be called.
func Fold(requests map[string]int, doubt Doubt) map[string]string {
	paths := make([]*path, 0, len(requests))
	for name, count := range requests {
		paths = append(paths, &path{name: name, segments: strings.SplitAfter(name, "/"), requests: count})
	}
	foldFrom(1, paths, doubt)
	names := make(map[string]string, len(paths))
	for _, p := range paths {
		names[p.name] = TaskName(strings.Join(p.segments, ""))
	}
	return names
}

type path struct {
	name     string
	segments []string // each with its slash; the first is the method
	requests int
}

// foldFrom folds paths that are alike up to the segment with that index.
func foldFrom(index int, paths []*path, doubt Doubt) {
	place := position{first: index == 1, requests: map[string]int{}}
	for _, p := range paths {
		if index < len(p.segments) {
			value, _ := cutValue(p.segments[index])
			place.add(value, p.requests)
		}
	}
	place.count()

	alike := map[string][]*path{}
	for _, p := range paths {
		if index >= len(p.segments) {
			continue
		}
		value, rest := cutValue(p.segments[index])
		if place.isParameter(value, doubt) {
			value = parameter
			p.segments[index] = value + rest
		}
		alike[value] = append(alike[value], p)
	}
	for _, group := range alike {
		foldFrom(index+1, group, doubt)
	}
}

// A position is one segment of some paths that are alike up to it.
type position struct {
	first    bool
	requests map[string]int // for each value
	hasIDs   bool           // some values have been folded for their shape

	total, once, codes int // requests; values that had one; values that are no words
}

func (p *position) add(value string, requests int) {
	if isPattern(value) {
		p.hasIDs = p.hasIDs || value == parameter
	} else {
		p.requests[value] += requests
	}
}

func (p *position) count() {
	for value, requests := range p.requests {
		p.total += requests
		if requests == 1 {
			p.once++
		}
		if !isWords(value) {
			p.codes++
		}
	}
}

func (p *position) isParameter(value string, doubt Doubt) bool {
	requests := p.requests[value]
	switch {
	case isPattern(value):
		return false
	case p.first && isWords(value):
		return requests < established && p.once >= 2*manyOnce
	case p.varies():
		return true
	case requests > 1:
		return false
	case p.first:
		return doubt == Hide
	}
	allOnce := p.once >= fewOnce && p.once == len(p.requests)
	return doubt == Hide || p.hasIDs || allOnce || p.once >= manyOnce
}

// varies reports whether even the values that repeat are those of a parameter.
func (p *position) varies() bool {
	mostlyNew := p.once >= manyOnce && 2*p.once >= p.total
	mostlyCodes := p.codes >= manyCodes && 2*p.codes >= len(p.requests)
	return mostlyNew || mostlyCodes || len(p.requests) > maxValues
}

// maxLimited is how many values a Limiter remembers in all.
const maxLimited = 50_000

// A Limiter keeps the names for [Fold] few, however many values a parameter has. The zero
// Limiter is ready to use.
type Limiter struct {
	values map[string]int  // how many follow each path
	known  map[string]bool // each path with one of those
}

// Limit folds the segments of a name from [OfURL] that have had more values than Fold
// needs to see. It leaves the first segment alone, where a new route may always appear.
func (l *Limiter) Limit(name string) string {
	if l.known[name] {
		return name
	}
	if l.known == nil {
		l.values, l.known = map[string]int{}, map[string]bool{}
	}
	var limited string
	for i, segment := range strings.SplitAfter(name, "/") {
		value, rest := cutValue(segment)
		if i > 1 && !isPattern(value) && !l.admit(limited, limited+value) {
			value = parameter
		}
		limited += value + rest
	}
	if limited == name && len(l.known) < maxLimited {
		l.known[limited] = true
	}
	return limited
}

func (l *Limiter) admit(before, with string) bool {
	if l.known[with] {
		return true
	}
	if l.values[before] > maxValues || len(l.known) >= maxLimited {
		return false
	}
	l.values[before]++
	l.known[with] = true
	return true
}
