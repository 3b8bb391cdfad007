package source

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// declaration matches a line that begins a named function, a method, or a function that is given to a name.
var declaration = regexp.MustCompile(`\bfunction\*? +([\w$]+)` +
	`|([\w$]+)(?: *:[^=]+)? *[=:] *(?:async *)?(?:function\b|(?:\([^()]*\)|[\w$]+)(?: *:[^=]+)? *=>)` +
	`|^\s*(?:(?:async|static|public|private|protected|override|get|set) +)*\*?(#?[\w$]+)(?:<.*>)?\(.*\)(?: *:.*)? *\{\s*$`)

// DeclaredAround is the name of the innermost function that is declared on a line or around it, or "".
// It goes by indentation, so it finds none in minified code.
func DeclaredAround(file string, line int) string {
	name, _ := declaredAround(Lines(file), line)
	return name
}

// Around is the text of that function, or "".
func Around(file string, line int) string {
	_, begins := declaredAround(Lines(file), line)
	return Body(file, begins)
}

func declaredAround(lines []string, line int) (name string, begins int) {
	if line < 1 || line > len(lines) {
		return "", 0
	}
	limit := longestLine
	for i, text := range slices.Backward(lines[:line]) {
		if strings.TrimSpace(text) == "" || indentOf(text) >= limit || len(text) > longestLine {
			continue
		}
		limit = indentOf(text)
		match := declaration.FindStringSubmatch(text)
		if match != nil && !slices.Contains([]string{"if", "for", "while", "switch", "catch", "function"}, match[3]) {
			return cmp.Or(match[1:]...), i + 1
		}
	}
	return "", 0
}
