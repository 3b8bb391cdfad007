package account

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/source"
)

const (
	maxScripts    = 10_000
	maxSourceMaps = 64 << 20 // bytes of all maps together
	maxLocated    = 50_000
	// longestMinified is the longest name that a minifier makes.
	longestMinified = 3
)

// compiledInMemory matches the scripts that V8 does not run as they are on the disk.
var compiledInMemory = regexp.MustCompile(`\.([cm]?ts|[jt]sx)(\?.*)?$`)

// sources finds where functions were written. The zero value is ready to use.
type sources struct {
	scripts map[string]origin // by URL
	size    int               // of the maps
	located map[probe.CallFrame]report.Function
	// own matches the packages of an application that lies in node_modules, or is nil.
	own *regexp.Regexp
}

// An origin says how a script's positions lead to its author's.
type origin struct {
	mapping  sourceMap
	base     string // the folder that the map's relative paths start from
	verbatim bool   // if there is no map
}

var (
	packageOfPath = regexp.MustCompile(`node_modules/(@?[\w.-]+)/`)
	packageImport = regexp.MustCompile(`(?:from |require\(|import\(?) ?['"](@?\w[\w.-]*)[/'"]`)
)

// startedBy finds the packages of an application that lies in node_modules: that of the process's
// script, with those of its scope, or else the few that a short script starts.
func (s *sources) startedBy(script string) {
	const shortScript, few = 4 << 10, 3
	if resolved, err := filepath.EvalSymlinks(script); err == nil {
		script = resolved
	}
	found := packageOfPath.FindAllStringSubmatch(filepath.ToSlash(script), -1)
	if code := readSmallFile(script); found == nil && len(code) <= shortScript {
		found = packageImport.FindAllStringSubmatch(string(code), -1)
	}
	var names []string
	for _, match := range found {
		if !timeline.IsPlumbing("node_modules/" + match[1]) {
			names = append(names, regexp.QuoteMeta(strings.TrimPrefix(match[1], "@")))
		}
	}
	if names != nil {
		s.own = regexp.MustCompile(`node_modules/@?(` + strings.Join(names[:min(len(names), few)], "|") + `)/`)
	}
}

// isOwn reports whether f is the application's.
func (s *sources) isOwn(f report.Function) bool {
	file := filepath.ToSlash(f.File)
	if at := strings.LastIndex(file, "node_modules/"); at >= 0 && s.own != nil {
		return s.own.MatchString(file[at:])
	}
	return f.InApplication() && !strings.Contains(file, "[turbopack]") && !strings.HasSuffix(file, "webpack-runtime.js")
}

func (s *sources) learn(sc *probe.Script) {
	if sc != nil {
		s.keep(sc.URL, []byte(sc.Map), origin{base: filepath.Dir(pathOf(sc.URL)), verbatim: sc.Verbatim})
		clear(s.located)
	}
}

func (s *sources) keep(scriptURL string, data []byte, src origin) {
	if s.scripts == nil {
		s.scripts = map[string]origin{}
	}
	if len(s.scripts) == maxScripts {
		return
	}
	if s.size+len(data) <= maxSourceMaps {
		s.size += len(data)
		src.mapping = parseSourceMap(data)
	}
	s.scripts[scriptURL] = src
}

// position is in the script itself if no map covers it, and has no line at all if that
// script is not what is on the disk. Its name is any that the map has there.
func (s *sources) position(scriptURL string, line, column int) (at report.Function, isMapped bool) {
	path := pathOf(scriptURL)
	if _, known := s.scripts[scriptURL]; !known && len(s.scripts) < maxScripts && !compiledInMemory.MatchString(scriptURL) {
		data, base := readSourceMap(path)
		s.keep(scriptURL, data, origin{base: base, verbatim: true})
	}
	src := s.scripts[scriptURL]
	at.File, at.Name, at.Line = src.mapping.original(line, column)
	if isMapped = at.File != ""; isMapped {
		at.File = src.resolve(at.File)
		// A library's map may name its sources as they lay where it was built.
		isMapped = !strings.Contains(path, "node_modules") || strings.Contains(at.File, "node_modules") && source.Exists(at.File)
	}
	if !isMapped {
		at = report.Function{File: path}
		if src.verbatim {
			at.Line = max(0, line+1)
		}
	}
	at.File = fromHere(at.File)
	return at, isMapped
}

func (src origin) resolve(file string) string {
	file = pathOf(file)
	if filepath.IsAbs(file) || strings.Contains(file, "://") {
		return file
	}
	if unescaped, err := url.PathUnescape(file); err == nil {
		file = unescaped
	}
	return filepath.Join(src.base, file)
}

// locate gives where a function begins. One with no name, or a minifier's, has that of the declaration around it.
func (s *sources) locate(f probe.CallFrame) report.Function {
	if function, known := s.located[f]; known {
		return function
	}
	function, isMapped := s.position(f.URL, f.Line, f.Column)
	function.Name = f.Function
	isMinified := isMapped && len(f.Function) <= longestMinified
	if isMinified && f.Function != "" {
		// V8's position is that of the parameters, which come after the name.
		before, _ := s.position(f.URL, f.Line, f.Column-1)
		function.Name = cmp.Or(before.Name, f.Function)
	}
	if (isMinified && len(function.Name) <= longestMinified || f.Function == "") && s.isOwn(function) {
		function.Name = cmp.Or(source.DeclaredAround(function.File, function.Line), function.Name)
	}
	function.Name = cmp.Or(function.Name, "(anonymous)")
	if s.located == nil || len(s.located) == maxLocated {
		s.located = map[probe.CallFrame]report.Function{}
	}
	s.located[f] = function
	return function
}

func (s *sources) functionOf(frame probe.SiteFrame) report.Function {
	return s.locate(probe.CallFrame{Function: frame.Function, URL: frame.URL, Line: frame.StartLine - 1, Column: frame.StartColumn - 1})
}

// siteOf is the line of the application's own code that led to a place, or else nothing, and
// that of the function which called that one. place may be nil.
func (s *sources) siteOf(place *timeline.Place) (site, caller report.Function) {
	if place == nil {
		return site, caller
	}
	var own, outside []report.Function // the second are those outside node_modules, which beat the application's own packages
	for _, frame := range place.Frames {
		at, _ := s.position(frame.URL, frame.Line-1, frame.Column-1)
		if !s.isOwn(at) {
			continue
		}
		at.Name = s.functionOf(frame).Name
		if own = append(own, at); at.InApplication() {
			outside = append(outside, at)
		}
	}
	if outside != nil {
		own = outside
	}
	site = itemOf(own, 0)
	return site, itemOf(own, slices.IndexFunc(own, func(f report.Function) bool { return f.Name != site.Name || f.File != site.File }))
}

// fromHere shortens a path within the working directory, and a name like
// webpack://shop/./src/a.ts, which is relative to the project.
func fromHere(path string) string {
	if u, err := url.Parse(path); err == nil && (u.Scheme == "webpack" || u.Scheme == "turbopack") {
		return filepath.Clean(strings.TrimPrefix(strings.TrimPrefix(u.Path, "/"), "[project]/"))
	}
	if relative, err := filepath.Rel(source.Folder(), path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
