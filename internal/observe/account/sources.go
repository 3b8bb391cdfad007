package account

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-sourcemap/sourcemap"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

const (
	maxScripts    = 10_000
	maxSourceFile = 32 << 20 // bytes, of a script or a map
	maxSourceMaps = 64 << 20 // bytes of all maps together
	// longestMinified is the longest name that a minifier makes.
	longestMinified = 3
)

// compiledInMemory matches the scripts that V8 does not run as they are on the disk.
var compiledInMemory = regexp.MustCompile(`\.([cm]?ts|[jt]sx)(\?.*)?$`)

// sources finds where functions were written. The zero value is ready to use.
type sources struct {
	scripts map[string]source // by URL
	size    int               // of the maps
}

// A source says how a script's positions lead to its author's.
type source struct {
	mapping  *sourcemap.Consumer
	base     string // the folder that the map's relative paths start from
	verbatim bool   // if there is no map
}

func (s *sources) learn(sc *probe.Script) {
	if sc != nil {
		s.keep(sc.URL, []byte(sc.Map), source{base: filepath.Dir(pathOf(sc.URL)), verbatim: sc.Verbatim})
	}
}

func (s *sources) keep(scriptURL string, sourceMap []byte, src source) {
	if s.scripts == nil {
		s.scripts = map[string]source{}
	}
	if len(s.scripts) == maxScripts {
		return
	}
	if s.size+len(sourceMap) <= maxSourceMaps {
		s.size += len(sourceMap)
		src.mapping = parseSourceMap(sourceMap)
	}
	s.scripts[scriptURL] = src
}

// locate gives a position in the script itself if no map covers it, and no line at
// all if that script is not what is on the disk.
func (s *sources) locate(f probe.CallFrame) report.Function {
	path := pathOf(f.URL)
	if _, known := s.scripts[f.URL]; !known && len(s.scripts) < maxScripts && !compiledInMemory.MatchString(f.URL) {
		sourceMap, base := readSourceMap(path)
		s.keep(f.URL, sourceMap, source{base: base, verbatim: true})
	}
	src := s.scripts[f.URL]
	function, found := src.original(f)
	if !found {
		function = report.Function{Name: f.Function, File: path}
		if src.verbatim {
			function.Line = max(0, f.Line+1)
		}
	}
	function.Name, function.File = cmp.Or(function.Name, "(anonymous)"), fromHere(function.File)
	return function
}

func (src source) original(f probe.CallFrame) (_ report.Function, found bool) {
	if src.mapping == nil {
		return report.Function{}, false
	}
	defer func() { _ = recover() }() // the library trusts a map's indexes
	file, _, line, _, ok := src.mapping.Source(f.Line+1, f.Column)
	if !ok || file == "" {
		return report.Function{}, false
	}
	file = pathOf(file)
	if !filepath.IsAbs(file) && !strings.Contains(file, "://") {
		file = filepath.Join(src.base, file)
	}
	name := f.Function
	if name != "" && len(name) <= longestMinified {
		// V8's position is that of the parameters, which come after the name.
		_, written, _, _, _ := src.mapping.Source(f.Line+1, f.Column-1)
		name = cmp.Or(written, name)
	}
	return report.Function{Name: name, File: file, Line: line}, true
}

// parseSourceMap returns nil for anything but a source map.
func parseSourceMap(data []byte) *sourcemap.Consumer {
	defer func() { _ = recover() }() // as for a section with no map
	mapping, err := sourcemap.Parse("", bytes.TrimPrefix(data, []byte("\ufeff")))
	if err != nil {
		return nil
	}
	return mapping
}

// readSourceMap returns the map that a script's last comment names, if that is in
// the comment or on the disk, and the folder that it is in.
func readSourceMap(path string) (sourceMap []byte, folder string) {
	const marker = "//# sourceMappingURL="
	code, folder := bytes.TrimSpace(readSmallFile(path)), filepath.Dir(path)
	at := bytes.LastIndex(code, []byte(marker))
	if at < 0 {
		return nil, folder
	}
	link, rest, _ := strings.Cut(string(code[at+len(marker):]), "\n")
	rest = strings.TrimSpace(rest)
	if rest != "" && !strings.HasPrefix(rest, "//") {
		return nil, folder // it belongs to a module within a bundle
	}
	link = strings.TrimSpace(link)
	if header, data, _ := strings.Cut(link, ";base64,"); strings.HasPrefix(header, "data:") {
		sourceMap, _ = base64.StdEncoding.DecodeString(data)
		return sourceMap, folder
	}
	if u, err := url.Parse(link); err == nil && u.Scheme == "" {
		link = u.Path
	}
	path = pathOf(link)
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	return readSmallFile(path), filepath.Dir(path)
}

// readSmallFile returns nil unless path is absolute, and a regular file of a bounded size.
func readSmallFile(path string) []byte {
	if !filepath.IsAbs(path) {
		return nil
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSourceFile {
		return nil
	}
	data, _ := os.ReadFile(path)
	return data
}

// pathOf is the path in a file URL. Anything else is returned as it is.
func pathOf(location string) string {
	u, err := url.Parse(location)
	switch {
	case err != nil:
		return location
	case u.Scheme == "file" && filepath.VolumeName(strings.TrimPrefix(u.Path, "/")) != "":
		return filepath.FromSlash(u.Path[1:])
	case u.Scheme == "file":
		return filepath.FromSlash(u.Path)
	}
	return location
}

// fromHere shortens a path within the working directory, and a name like
// webpack://shop/./src/a.ts, which is relative to the project.
func fromHere(path string) string {
	if u, err := url.Parse(path); err == nil && u.Scheme == "webpack" {
		return filepath.Clean(strings.TrimPrefix(u.Path, "/"))
	}
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
