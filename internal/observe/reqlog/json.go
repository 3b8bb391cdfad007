package reqlog

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// A jsonReader steps once through JSON, and copies only strings that have escapes.
// A decoder would refuse what logs really hold, such as nginx's \x22 or a status of
// 000, and a library that searches by path reads each level of nesting again. Text
// that is not JSON ends the reading.
type jsonReader struct{ rest string }

// peek is the first byte of what comes next, or 0 at the end.
func (j *jsonReader) peek() byte {
	for ; j.rest != ""; j.rest = j.rest[1:] {
		if c := j.rest[0]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
	return 0
}

// take steps over c, if it comes next.
func (j *jsonReader) take(c byte) bool {
	if j.peek() != c {
		return false
	}
	j.rest = j.rest[1:]
	return true
}

// members yields each name in the object that comes next. The loop may read the
// member's value, and if it does not, the value is skipped.
func (j *jsonReader) members(yield func(name string) bool) {
	if !j.take('{') {
		return
	}
	for j.peek() == '"' {
		name := j.quoted()
		j.peek()
		left := len(j.rest)
		if !yield(name) {
			return
		}
		if len(j.rest) == left {
			j.skip()
		}
	}
	if !j.take('}') {
		j.rest = ""
	}
}

// elements is to an array what members is to an object.
func (j *jsonReader) elements(yield func() bool) {
	if !j.take('[') {
		return
	}
	for !j.take(']') && j.rest != "" {
		left := len(j.rest)
		if !yield() {
			return
		}
		if len(j.rest) == left {
			j.skip()
		}
	}
}

// each yields at every element of one member of the object that comes next.
func (j *jsonReader) each(member string) func(yield func() bool) {
	return func(yield func() bool) {
		for name := range j.members {
			if name != member {
				continue
			}
			for range j.elements {
				if !yield() {
					return
				}
			}
		}
	}
}

// value is a string's text, "" for null, and anything else as it is written.
func (j *jsonReader) value() string {
	if j.peek() == '"' {
		return j.quoted()
	}
	from := j.rest
	j.skip()
	if text := from[:len(from)-len(j.rest)]; text != "null" {
		return text
	}
	return ""
}

var (
	endsLiteral = [256]bool{',': true, '}': true, ']': true, ' ': true, '\t': true, '\n': true}
	endsRun     = [256]bool{'"': true, '\\': true}
)

// skip steps over a value, or at least over one byte.
func (j *jsonReader) skip() {
	text, i := j.rest, 0
	for depth := 0; i < len(text); {
		c := text[i]
		i++
		switch c {
		case '"':
			for i = runEnd(text, i); i < len(text) && text[i] == '\\'; {
				i = runEnd(text, i+2)
			}
			i++
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		default:
			for i < len(text) && depth == 0 && !endsLiteral[text[i]] {
				i++
			}
		}
		if depth <= 0 {
			break
		}
	}
	j.rest = text[min(i, len(text)):]
}

// runEnd is where a string next has an escape, or ends.
func runEnd(text string, from int) int {
	for from < len(text) && !endsRun[text[from]] {
		from++
	}
	return from
}

// quoted reads the string that comes next.
func (j *jsonReader) quoted() string {
	text := j.rest[1:]
	if end := runEnd(text, 0); end < len(text) && text[end] == '"' {
		j.rest = text[end+1:]
		return text[:end]
	}

	var plain strings.Builder
	var part [512]byte
	for text != "" && text[0] != '"' {
		var n int
		n, text = copyPlain(part[:], text)
		plain.Grow(n + utf8.UTFMax) // enough for one of Docker's lines, which ends in \n
		plain.Write(part[:n])
		if n == len(part) || !strings.HasPrefix(text, `\`) {
			continue
		}
		r, _, rest, err := strconv.UnquoteChar(text, '"')
		if err != nil { // it stays as written
			r, rest = '\\', text[1:]
		}
		plain.WriteRune(r)
		text = rest
	}
	j.rest = strings.TrimPrefix(text, `"`)
	return plain.String()
}

// copyPlain copies a string until it ends, fills part, or has an escape other than
// \" or \/. JSON inside JSON has one of those every few bytes.
func copyPlain(part []byte, text string) (n int, rest string) {
	i := 0
	for ; n < len(part) && i < len(text); n, i = n+1, i+1 {
		c := text[i]
		if endsRun[c] {
			if c == '"' || i+1 == len(text) || text[i+1] != '"' && text[i+1] != '/' {
				break
			}
			i++
			c = text[i]
		}
		part[n] = c
	}
	return n, text[i:]
}
