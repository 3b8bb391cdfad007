package account

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-sourcemap/sourcemap"

	"github.com/tuneloop/tuneloop/internal/source"
)

// A sourceMap is one of any kind, as sections. The library finds the wrong one of those that share a line.
type sourceMap []mapSection

type mapSection struct {
	Offset struct{ Line, Column int } // from 0
	Map    json.RawMessage

	parsed *sourcemap.Consumer
}

// parseSourceMap returns nil for anything but a source map.
func parseSourceMap(data []byte) sourceMap {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var indexed struct{ Sections sourceMap }
	if json.Unmarshal(data, &indexed) != nil {
		return nil
	}
	if len(indexed.Sections) == 0 {
		return sourceMap{{Map: data}}
	}
	return indexed.Sections
}

// original takes a line and a column from 0, and gives a line from 1. file is "" if they are not mapped.
func (m sourceMap) original(line, column int) (file, name string, originalLine int) {
	defer func() { _ = recover() }() // the library trusts a map's indexes
	for i, section := range slices.Backward(m) {
		if at := section.Offset; at.Line > line || at.Line == line && at.Column > column {
			continue
		} else if at.Line == line {
			column -= at.Column
		}
		if section.Map != nil {
			m[i].Map = nil
			m[i].parsed, _ = sourcemap.Parse("", section.Map)
		}
		if m[i].parsed != nil {
			file, name, originalLine, _, _ = m[i].parsed.Source(line-section.Offset.Line+1, column)
		}
		break
	}
	return file, name, originalLine
}

// readSourceMap returns the map that a script's last comment names, if that is in
// the comment or on the disk, and the folder that it is in.
func readSourceMap(path string) (data []byte, folder string) {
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
	if header, encoded, _ := strings.Cut(link, ";base64,"); strings.HasPrefix(header, "data:") {
		data, _ = base64.StdEncoding.DecodeString(encoded)
		return data, folder
	}
	if u, err := url.Parse(link); err == nil && u.Scheme == "" {
		link = u.Path
	}
	path = pathOf(link)
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	// Next.js copies a standalone server's scripts from its build, and not their maps.
	path = strings.Replace(path, filepath.FromSlash("/.next/standalone/.next/"), filepath.FromSlash("/.next/"), 1)
	return readSmallFile(path), filepath.Dir(path)
}

// readSmallFile returns nil unless path is absolute, and a regular file of a bounded size.
func readSmallFile(path string) []byte {
	if !filepath.IsAbs(path) {
		return nil
	}
	return source.Read(path)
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
