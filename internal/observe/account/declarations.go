package account

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// declaration matches a line that begins a named function, a method, or a function that is given to a name.
var declaration = regexp.MustCompile(`\bfunction\*? +([\w$]+)` +
	`|([\w$]+)(?: *:[^=]+)? *[=:] *(?:async *)?(?:function\b|(?:\([^()]*\)|[\w$]+)(?: *:[^=]+)? *=>)` +
	`|^\s*(?:(?:async|static|public|private|protected|override|get|set) +)*\*?(#?[\w$]+)(?:<.*>)?\(.*\)(?: *:.*)? *\{\s*$`)

// declaredAround is the name of the innermost function that is declared on a line or around it, or "".
// It goes by indentation, so it finds none in minified code.
func declaredAround(file string, line int) string {
	const longestLine = 400
	path, _ := filepath.Abs(file)
	lines := strings.Split(string(readSmallFile(path)), "\n")
	if line < 1 || line > len(lines) {
		return ""
	}
	limit := longestLine
	for _, text := range slices.Backward(lines[:line]) {
		indent := len(text) - len(strings.TrimLeft(text, " \t"))
		if strings.TrimSpace(text) == "" || indent >= limit || len(text) > longestLine {
			continue
		}
		limit = indent
		match := declaration.FindStringSubmatch(text)
		if match != nil && !slices.Contains([]string{"if", "for", "while", "switch", "catch", "function"}, match[3]) {
			return cmp.Or(match[1:]...)
		}
	}
	return ""
}
