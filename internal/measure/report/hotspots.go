package report

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// Collector is the name under which V8 samples its garbage collector.
const Collector = "(garbage collector)"

// RegExp is the name of any frame that matches a pattern. V8's own has the pattern in it, which may be made of users' text.
const RegExp = "(regular expression)"

// A Function is one of a watched process's, and where it was written.
type Function struct {
	Name string `json:"function"`
	File string `json:"file"` // "" for V8's own work
	Line int    `json:"line"` // where it begins; 0 if that is not known
}

// A Hotspot is the time that the loop spent in one function for one task.
type Hotspot struct {
	Function
	Task string       `json:"task"`    // "" for no request
	Self stats.Millis `json:"self_ms"` // with its native calls, but not the JavaScript that it calls
	// Caller is the application's own function that led to a library's, or to Node's.
	Caller Function `json:"caller,omitzero"`
}

// A Stall is one hold of the loop, and the hotspot that is most to blame. That is
// nameless if no sample fell within it.
type Stall struct {
	At  stats.Millis `json:"at_ms"`
	Lag stats.Millis `json:"lag_ms"`
	Hotspot
}

// InApplication reports whether f is neither a library's nor Node's.
func (f Function) InApplication() bool {
	return f.File != "" && !strings.HasPrefix(f.File, "node:") && !strings.Contains(filepath.ToSlash(f.File), "node_modules/")
}

// Package is the name of the one in node_modules that has f, or "".
func (f Function) Package() string {
	at := strings.LastIndex(f.File, "node_modules")
	if at < 0 {
		return ""
	}
	name, rest, _ := strings.Cut(strings.TrimPrefix(filepath.ToSlash(f.File[at:]), "node_modules/"), "/")
	if strings.HasPrefix(name, "@") {
		scoped, _, _ := strings.Cut(rest, "/")
		return name + "/" + scoped
	}
	return name
}

// Library is its package, or "node" for Node's own.
func (f Function) Library() string {
	if strings.HasPrefix(f.File, "node:") {
		return "node"
	}
	return f.Package()
}

// Place is file:line, with a library's file starting at its package.
func (f Function) Place() string {
	const packages = "node_modules/"
	place := filepath.ToSlash(f.File)
	if at := strings.LastIndex(place, packages); at >= 0 {
		place = place[at+len(packages):]
	}
	if f.Line > 0 {
		place += ":" + strconv.Itoa(f.Line)
	}
	return place
}

// ShortPlace is Place without the folders.
func (f Function) ShortPlace() string {
	_, short := path.Split(f.Place())
	return short
}

// Label is the name and the place.
func (f Function) Label() string { return strings.TrimSpace(f.Name + " " + f.Place()) }

// Compare orders functions by where they are.
func (f Function) Compare(other Function) int {
	return cmp.Or(cmp.Compare(f.File, other.File), cmp.Compare(f.Line, other.Line), cmp.Compare(f.Name, other.Name))
}

// Route is the hotspot's task, for a person.
func (h Hotspot) Route() string { return cmp.Or(h.Task, "background") }

// Describe names the function and its caller.
func (h Hotspot) Describe() string {
	switch {
	case h.Name == "":
		return "not sampled"
	case h.Caller.Name == "":
		return h.Label()
	}
	return h.Label() + ", from " + h.Caller.Label()
}

// TopHotspots are the first few of each task's, in the same order.
func TopHotspots(all []Hotspot, perTask, most int) (top []Hotspot) {
	taken := map[string]int{}
	for _, h := range all {
		if taken[h.Task] < perTask && len(top) < most {
			taken[h.Task]++
			top = append(top, h)
		}
	}
	return top
}

// stalls is the text on the longest.
func (r *Report) stalls() string {
	const most = 5
	if len(r.Stalls) == 0 {
		return ""
	}
	text := "Longest stalls\n"
	for _, s := range r.Stalls[:min(most, len(r.Stalls))] {
		what := s.Describe()
		if s.Name != "" {
			what = s.Self.String() + " in " + what
		}
		// It is not wrapped, so that a terminal can open the file.
		text += fmt.Sprintf("%9v  at %s, %s\n", s.Lag, format.Clock(s.At.Duration()), format.Text(s.Route()+": "+what))
	}
	return text
}
