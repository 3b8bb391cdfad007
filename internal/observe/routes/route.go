// Package routes names the routes of requests, so that no value in a URL is kept.
//
// A framework's pattern is kept as it is. A path is folded twice: [OfURL] replaces the
// segments that look like values, and [Fold] those that vary as values do.
package routes

import (
	"regexp"
	"strings"

	"github.com/tuneloop/tuneloop/internal/format"
)

const (
	// Max is how many routes get a task of their own.
	Max = 100
	// Other is the task of the rest.
	Other = "other"

	// maxName is the longest name that a task may have.
	maxName = 200
	// parameter stands for a segment that has been folded.
	parameter = ":id"
)

// OfURL names the route of a request by the shape of its URL, like "GET /users/:id". The
// URL may be absolute, and loses its host and query. The method may be empty.
func OfURL(method, url string) string {
	var path strings.Builder
	path.Grow(min(len(url), maxName))
	for segment := range strings.SplitAfterSeq(pathOf(strings.TrimSpace(url)), "/") {
		if path.Len() > maxName {
			break
		}
		value, rest := cutValue(segment)
		if isID(value) {
			value = parameter
		}
		path.WriteString(value)
		path.WriteString(rest)
	}
	return OfPattern(method, path.String())
}

// OfPattern names a route by its framework's pattern, which holds no value.
func OfPattern(method, pattern string) string {
	pattern = strings.TrimRight(pattern, "/")
	if pattern == "" {
		pattern = "/"
	}
	return TaskName(strings.ToUpper(strings.TrimSpace(method)) + " " + pattern)
}

// optionalParameters matches a path up to the last "?" that a pattern put there, as in
// /:lang?/about. Some logs have patterns where others have URLs.
var optionalParameters = regexp.MustCompile(`^([^?]*/:\w+\?(/|$))+`)

// pathOf drops a URL's host, query, fragment and path parameters, such as ;jsessionid.
func pathOf(url string) string {
	from := 0
	if strings.Contains(url, "/:") {
		from = len(optionalParameters.FindString(url))
	}
	if end := strings.IndexAny(url[from:], "?#;"); end >= 0 {
		url = url[:from+end]
	}
	if scheme, rest, ok := strings.Cut(url, "://"); ok && !strings.Contains(scheme, "/") {
		host, _, _ := strings.Cut(rest, "/")
		url = rest[len(host):]
	}
	return url
}

// cutValue splits a segment before its extension and its slash. The extension is no
// part of a value, since 7.pdf and 7.json may cost very differently.
func cutValue(segment string) (value, rest string) {
	value = strings.TrimSuffix(segment, "/")
	dot := strings.LastIndexByte(value, '.')
	if dot > 0 && isExtension(value[dot+1:]) && !isEmailAddress(value) {
		value = value[:dot]
	}
	return value, segment[len(value):]
}

// TaskName makes any text a name that reads the same in a scenario, a trace and
// a terminal, and that no spreadsheet takes for a formula.
func TaskName(s string) string {
	s = strings.TrimSpace(s)
	if !isPlain(s) {
		s = format.Cell(s)
	}
	if len(s) > maxName {
		s = strings.ToValidUTF8(s[:maxName-len("…")], "") + "…"
	}
	return s
}

// isPlain is a quick test for the usual name, which is printable ASCII and starts
// with a letter or a slash.
func isPlain(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return s != "" && (s[0] == '/' || s[0] >= 'A')
}
