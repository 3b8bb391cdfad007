package routes

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// word is a different pronounceable one for each number.
func word(n int) string {
	const consonants, vowels = "bdgklmnprstv", "aeiou"
	text := "r"
	for ; n > 0; n /= len(consonants) * len(vowels) {
		text += string(vowels[n%len(vowels)]) + string(consonants[n/len(vowels)%len(consonants)])
	}
	return text
}

// each has that many values in place of the layout's %s, with that many requests for each.
func each(layout string, values, requests int) map[string]int {
	counts := map[string]int{}
	for n := range values {
		counts[fmt.Sprintf(layout, word(n+1))] = requests
	}
	return counts
}

func joined(all ...map[string]int) map[string]int {
	counts := map[string]int{}
	for _, some := range all {
		maps.Copy(counts, some)
	}
	return counts
}

func routesOf(requests map[string]int, doubt Doubt) string {
	return strings.Join(slices.Compact(slices.Sorted(maps.Values(Fold(requests, doubt)))), ", ")
}

func TestASegmentThatVariesIsAParameter(t *testing.T) {
	for name, c := range map[string]struct {
		requests map[string]int
		want     string
	}{
		"words, each once":  {each("GET /users/%s", 3, 1), "GET /users/:id"},
		"within a path":     {joined(each("GET /users/%s/posts", 9, 1), each("PUT /users/%ss.png", 2, 1)), "GET /users/:id/posts, PUT /users/:id.png"},
		"one in another":    {map[string]int{"GET /a/ann/x": 1, "GET /a/bob/y": 1, "GET /a/eve/z": 1}, "GET /a/:id/:id"},
		"some repeat":       {joined(each("GET /users/%s", 20, 1), each("GET /users/%s", 3, 4)), "GET /users/:id"},
		"too many for APIs": {each("GET /users/%s", maxValues+1, 50), "GET /users/:id"},
		"codes that repeat": {each("GET /share/7%s", 5, 50), "GET /share/:id"},
		"beside a route":    {joined(each("GET /share/%s", 9, 1), map[string]int{"GET /share/new": 900}), "GET /share/:id, GET /share/new"},
		"beside IDs":        {map[string]int{"GET /r/:id": 9, "GET /r/facade": 1, "GET /r/me": 2}, "GET /r/:id, GET /r/me"},
		"at the start":      {joined(each("GET /%s", 300, 1), map[string]int{"GET /health": 3}), "GET /:id, GET /health"},
	} {
		if got := routesOf(c.requests, Keep); got != c.want {
			t.Errorf("%s: the routes are %s, want %s", name, got, c.want)
		}
	}
}

func TestRoutesKeepTheirNames(t *testing.T) {
	for name, requests := range map[string]map[string]int{
		"a large API":         each("GET /api/v1/%s", 80, 2),
		"a few rare routes":   joined(each("GET /api/%s", 7, 1), map[string]int{"GET /api/users": 2}),
		"a visit to each":     each("GET /%s", 12, 1),
		"names with no paths": each("job %s", 200, 1),
		"patterns":            each("GET /users/:%s", 200, 1),
	} {
		for path, route := range Fold(requests, Keep) {
			if path != route {
				t.Errorf("%s: %s became %s", name, path, route)
			}
		}
	}
}

func TestASegmentIsHiddenUntilItRepeats(t *testing.T) {
	requests := map[string]int{"GET /slow": 1, "GET /X7y": 1, "GET /reset/banana": 1, "GET /api/users": 2}
	if got, want := routesOf(requests, Hide), "GET /:id, GET /api/users, GET /reset/:id, GET /slow"; got != want {
		t.Errorf("the routes are %s, want %s", got, want)
	}
}

func TestALimiterKeepsEnoughValuesToFold(t *testing.T) {
	var limiter Limiter
	requests := map[string]int{}
	for n := range 20_000 {
		requests[limiter.Limit("GET /users/"+word(n/2)+"/posts")]++
	}
	requests[limiter.Limit("GET /late/route")]++
	if got, want := routesOf(requests, Keep), "GET /late/route, GET /users/:id/posts"; got != want || len(requests) > 2*maxValues {
		t.Errorf("%d names make the routes %s, want %s", len(requests), got, want)
	}
}
