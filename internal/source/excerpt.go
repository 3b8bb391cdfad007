package source

import (
	"regexp"
	"slices"
	"strings"
)

// A Line is one of a script's, fit to be shared.
type Line struct {
	Number int
	Text   string
}

// Excerpt is the lines of a script from one number to another, less their common indentation
// and anything that looks like a credential. Minified code has none.
func Excerpt(file string, from, to int) (excerpt []Line) {
	lines := Lines(file)
	indent := longestLine
	for number := max(from, 1); number <= min(to, len(lines)); number++ {
		text := strings.ReplaceAll(strings.TrimRight(lines[number-1], " \t"), "\t", "  ")
		if len(text) > longestLine {
			return nil
		}
		if text != "" {
			indent = min(indent, indentOf(text))
		}
		excerpt = append(excerpt, Line{number, withoutCredentials(text)})
	}
	for i, line := range excerpt {
		excerpt[i].Text = line.Text[min(indent, len(line.Text)):]
	}
	return excerpt
}

const hidden = "…"

var (
	tellingName = regexp.MustCompile(`(?i)secret|token|passw|pwd|credential|authoriz|bearer|cookie|salt|dsn|key\b|hmac|cipher|\bsign\(`)
	literal     = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`")
	userInURL   = regexp.MustCompile(`://[^/@\s]+@`)
	longWord    = regexp.MustCompile(`[\w+/=-]{20,}`)
	isRandom    = regexp.MustCompile(`\d.*[a-zA-Z].*\d.*[a-zA-Z]|[a-zA-Z].*\d{4}`).MatchString
)

// withoutCredentials hides the strings that have or follow a telling name, a URL's user, and any long random word.
func withoutCredentials(line string) string {
	if name := tellingName.FindStringIndex(line); name != nil {
		for _, quotes := range slices.Backward(literal.FindAllStringIndex(line, -1)) {
			if start, end := quotes[0]+1, quotes[1]-1; end > name[0] {
				line = line[:start] + hidden + line[end:]
			}
		}
	}
	line = userInURL.ReplaceAllString(line, "://"+hidden+"@")
	return longWord.ReplaceAllStringFunc(line, func(word string) string {
		if isRandom(word) {
			return hidden
		}
		return word
	})
}
