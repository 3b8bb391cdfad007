package routes

import "strings"

// Match is the name of the route that a path belongs to, or "". Of several, it is the one with the fewest parameters.
func Match(names []string, method, path string) (best string) {
	most := -1
	for _, name := range names {
		pattern, isOfMethod := strings.CutPrefix(name, method+" ")
		if words, matches := matchSegments(segmentsOf(pattern), segmentsOf(path)); isOfMethod && matches && words > most {
			best, most = name, words
		}
	}
	return best
}

func segmentsOf(path string) []string { return strings.Split(strings.Trim(path, "/"), "/") }

// matchSegments also counts those that are no parameter.
func matchSegments(pattern, path []string) (words int, matches bool) {
	for i, segment := range pattern {
		switch {
		case strings.HasPrefix(segment, "*") || strings.Contains(segment, "[..."):
			return words, true
		case i == len(path):
			return 0, false
		case segment == path[i]:
			words++
		case !strings.ContainsAny(segment, ":["):
			return 0, false
		}
	}
	return words, len(pattern) == len(path)
}
