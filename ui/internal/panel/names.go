package panel

import (
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// shortNames fits routes into a width. It drops what most of them have in common, for as long as
// that keeps them apart: the start of their paths, and then their method. Only then does it cut any.
func shortNames(names []string, width int) []string {
	short := slices.Clone(names)
	for _, part := range []func(string) (common, rest string){firstSegment, firstSegment, method} {
		if !slices.ContainsFunc(short, func(name string) bool { return canvas.Width(name) > width }) {
			break
		}
		if shorter := withoutCommonest(short, part); len(slices.Compact(slices.Sorted(slices.Values(shorter)))) == len(short) {
			short = shorter
		}
	}
	for i, name := range short {
		for canvas.Width(name) > width && strings.Count(name, "/") > 1 {
			_, name = firstSegment(name)
		}
		if slices.Contains(short[:i], name) { // only its start tells it from another
			name = short[i]
		}
		short[i] = canvas.Shorten(name, width)
	}
	return short
}

// withoutCommonest takes a part out of the names that have it, if at least half of them have the same.
func withoutCommonest(names []string, part func(string) (common, rest string)) []string {
	counts, shorter := map[string]int{}, slices.Clone(names)
	for _, name := range names {
		common, _ := part(name)
		counts[common]++
	}
	for i, name := range names {
		if common, rest := part(name); common != "" && counts[common] >= max(2, (len(names)+1)/2) {
			shorter[i] = rest
		}
	}
	return shorter
}

// firstSegment leaves "…" in its place. A path must have more.
func firstSegment(name string) (segment, rest string) {
	before, path, _ := strings.Cut(name, "/")
	segment, after, hasMore := strings.Cut(path, "/")
	if !hasMore {
		return "", name
	}
	return segment, strings.TrimSuffix(before, "…") + "…/" + after
}

func method(name string) (method, rest string) {
	if method, rest, _ = strings.Cut(name, " "); !strings.Contains(rest, "/") {
		return "", name
	}
	return method, rest
}
