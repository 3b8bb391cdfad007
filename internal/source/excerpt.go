package source

import (
	"regexp"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

// A Line is one of a script's, in pieces to be highlighted.
type Line struct {
	Number int
	Tokens []chroma.Token
}

func (l Line) String() string { return chroma.Stringify(l.Tokens...) }

// Excerpt is the lines of a script from one number to another, less their common indentation. Minified code has none.
func Excerpt(file string, from, to int) []Line {
	// A comment or a string that began before this is seldom still open.
	const leadIn = 30
	return excerpt(file, from, to, leadIn, func(t chroma.Token) string { return t.Value })
}

// SharedExcerpt is an Excerpt that is fit to be shared. Any string or comment may hold
// a secret, so it has none of their text, but for the words of a query.
func SharedExcerpt(file string, from, to int) []Line {
	const leadIn = 3000
	return excerpt(file, from, to, leadIn, withoutText)
}

func excerpt(file string, from, to, leadIn int, textOf func(chroma.Token) string) []Line {
	const mostBytes = 200 << 10 // to be lexed
	all := Lines(file)
	from, to = max(from, 1), min(to, len(all))
	if from > to {
		return nil
	}
	indent := longestLine
	for _, text := range all[from-1 : to] {
		if len(text) > longestLine {
			return nil
		}
		if strings.TrimSpace(text) != "" {
			indent = min(indent, indentOf(text))
		}
	}
	for i := from - 1; i < to; i++ {
		all[i] = strings.ReplaceAll(all[i][min(indent, len(all[i])):], "\t", "  ")
	}
	first := max(from-leadIn, 1)
	code := strings.Join(all[first-1:to], "\n") + "\n"
	if len(code) > mostBytes {
		return nil
	}
	// The lexer for TypeScript takes i<n for the start of JSX.
	tokens, err := chroma.Tokenise(chroma.Coalesce(lexers.Get("javascript")), nil, code)
	if err != nil {
		return nil
	}
	for i, t := range tokens {
		tokens[i].Value = textOf(t)
	}
	var lines []Line
	for i, tokens := range chroma.SplitTokensIntoLines(tokens) {
		if number := first + i; number >= from && number <= to && len(tokens) > 0 {
			last := &tokens[len(tokens)-1]
			last.Value = strings.TrimSuffix(last.Value, "\n")
			lines = append(lines, Line{number, tokens})
		}
	}
	return lines
}

var (
	// words are what lies between a literal's own marks, on each of its lines.
	words = regexp.MustCompile("[^\\s'\"`/*][^\\n]*[^\\s'\"`/*]|[^\\s'\"`/*]")
	// query matches one that has no literal of its own.
	query = regexp.MustCompile("(?is)^['\"`]\\s*(select\\s[^'\"`]*\\bfrom|insert into|update\\s[^'\"`]*\\bset|delete from)\\s[^'\"`]*['\"`]$")
)

func withoutText(t chroma.Token) string {
	isText := t.Type.InSubCategory(chroma.String) && t.Type != chroma.StringInterpol || t.Type.InCategory(chroma.Comment) || t.Type == chroma.Error && strings.Trim(t.Value, "@#") != ""
	if !isText || query.MatchString(t.Value) {
		return t.Value
	}
	return words.ReplaceAllString(t.Value, "…")
}
