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
		if name := declared(text); name != "" {
			return name, i + 1
		}
	}
	return "", 0
}

// declared is the name of the function that begins on a line, or "".
func declared(line string) string {
	match := declaration.FindStringSubmatch(line)
	if match == nil || slices.Contains([]string{"if", "for", "while", "switch", "catch", "function"}, match[3]) {
		return ""
	}
	return cmp.Or(match[1:]...)
}

// Callees gives the line of each other function in a file that is called by the one that begins on a line.
func Callees(file string, line int) map[string]int {
	body, callees := Body(file, line), map[string]int{}
	if body == "" {
		return nil
	}
	for i, text := range Lines(file) {
		if len(text) > longestLine || i+1 == line {
			continue
		}
		if name := declared(text); name != "" && strings.Contains(body, name+"(") {
			callees[name] = i + 1
		}
	}
	return callees
}
