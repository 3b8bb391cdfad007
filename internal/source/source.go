// Package source reads the code of a watched service.
package source

import (
	"regexp"
	"strings"
)

// maxFile is the most bytes of one script, or of its map.
const maxFile = 32 << 20

// Read is a regular file's bytes, or nil if it is too large or cannot be read.
func Read(path string) []byte {
	if info, err := stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil
	}
	data, _ := readFile(path)
	return data
}

// Exists reports whether there is a regular file.
func Exists(path string) bool {
	info, err := stat(path)
	return err == nil && info.Mode().IsRegular()
}

var isScript = regexp.MustCompile(`\.([cm]?[jt]s|[jt]sx|vue|svelte|astro)$`).MatchString

// Lines are those of a script. Any other file has none, since a recording may name any.
func Lines(file string) []string {
	if !isScript(file) {
		return nil
	}
	data := Read(file)
	if data == nil {
		return nil
	}
	return strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n")
}

// longestLine is as long as one can be that was not minified.
const longestLine = 400

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// Body is the text of the function that begins on a line, as far as indentation shows, or "".
func Body(file string, line int) string {
	lines := Lines(file)
	if line < 1 || line > len(lines) || len(lines[line-1]) > longestLine {
		return ""
	}
	end := line
	for end < len(lines) && (strings.TrimSpace(lines[end]) == "" || indentOf(lines[end]) > indentOf(lines[line-1])) {
		end++
	}
	return strings.Join(lines[line-1:end], "\n")
}
