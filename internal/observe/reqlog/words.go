package reqlog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// requestKey is the key of a line's request, such as GET /users/7 HTTP/1.1.
const requestKey = "request"

// maxPlace is how many words on each side of the request are kept.
const maxPlace = 40

// places names the words that have no label. They count from the request, so
// that a prefix does not move them: -1 is the one before it, and +1 the one after.
// With no request, +1 is the line's first.
type places [2*maxPlace + 1]string

// placesIn takes names from a layout: a format's words in order, with _ for
// those that keep their numbers.
func placesIn(layout string) *places {
	var p places
	for i := range p {
		p[i] = fmt.Sprintf("%+d", i-maxPlace)
	}
	p[maxPlace] = requestKey
	names := strings.Fields(layout)
	first := maxPlace - slices.Index(names, requestKey)
	for i, name := range names {
		if name != "_" {
			p[first+i] = name
		}
	}
	return &p
}

var numbered = placesIn("")

// placeOf is the place that a key numbers, or 0 if it is a name.
func placeOf(key string) int {
	key = strings.TrimPrefix(key, outer)
	if key == "" || key[0] != '+' && key[0] != '-' {
		return 0
	}
	place, _ := strconv.Atoi(key)
	return place
}

// A word has no label, and waits to learn its place.
type word struct {
	index int
	value string
}

func (s *scanner) addWords(text, path string) {
	room, request := s.room(path), -1
	keep := func(name, value string) {
		if key, _ := s.keysFor(path, name); key != "" {
			s.record = append(s.record, field{key, value})
		}
	}
	place := func(words ...word) {
		for _, w := range words {
			if i := maxPlace + w.index - request; 0 <= i && i < len(s.places) {
				keep(s.places[i], w.value)
			}
		}
	}
	s.unplaced, text = s.unplaced[:0], skipSpace(text)
	for i := 0; text != "" && i < maxFields && len(s.record) < room; i++ {
		var label, value string
		label, value, text = cutWord(text)
		switch {
		case label != "":
			keep(label, value)
		case request >= 0:
			place(word{i, value})
		default:
			s.unplaced = append(s.unplaced, word{i, value})
			if n, whole := requestAtEnd(s.unplaced); n > 0 {
				s.unplaced = s.unplaced[:len(s.unplaced)-n]
				i -= n - 1
				request = i
				place(s.unplaced...)
				place(word{i, whole})
			}
		}
	}
	if request < 0 {
		place(s.unplaced...)
	}
}

// requestAtEnd finds a request in the last n words, which may be set apart as in
// [GET] /a or GET | /a. If there is none, n is 0.
func requestAtEnd(words []word) (n int, request string) {
	last := words[len(words)-1].value
	if isRequest(last) {
		return 1, strings.Replace(last, "\t", " ", 1)
	}
	for n = 2; n <= min(3, len(words)) && isTarget(last); n++ {
		before := strings.Trim(words[len(words)-n].value, "|:-")
		if isRequestFor(before, last) {
			return n, before + " " + last
		}
		if before != "" {
			break
		}
	}
	return 0, ""
}

var endsLabel = [256]bool{'=': true, ' ': true, '\t': true, '"': true, '/': true, '[': true}

// cutWord takes the first word from text, and the space after it.
func cutWord(text string) (label, value, rest string) {
	n := 0
	for n < len(text) && !endsLabel[text[n]] {
		n++
	}
	if 0 < n && n < len(text) && text[n] == '=' {
		label, text, n = text[:n], text[n+1:], 0
	}
	if inside, after, ok := cutEnclosed(text); ok {
		return label, inside, skipSpace(after)
	}
	end := wordEnd(text, n)
	for last := text[:end]; last != "" && end < len(text); {
		if label != "" && !isDigit(last[len(last)-1]) && last[len(last)-1] != ',' {
			break // with no need to look at the next
		}
		from := len(text) - len(skipSpace(text[end:]))
		to := wordEnd(text, from)
		if from == to || !belongTogether(last, text[from:to]) {
			break
		}
		last, end = text[from:to], to
	}
	return label, strings.TrimSuffix(text[:end], ","), skipSpace(text[end:])
}

// cutEnclosed takes a word in quotes or brackets. Not every program escapes the
// quotes that a client sends, so only one at the end of a word closes it.
func cutEnclosed(text string) (inside, rest string, ok bool) {
	if text == "" || text[0] != '"' && text[0] != '[' {
		return "", text, false
	}
	closer := text[0]
	if closer == '[' {
		closer = ']'
	}
	for i := 1; ; i++ {
		next := strings.IndexByte(text[i:], closer)
		if next < 0 {
			return "", text, false
		}
		i += next
		after := text[i+1:]
		if after != "" && (after[0] == ',' || after[0] == ':' && closer == ']') {
			after = after[1:]
		}
		escaped := (i-len(strings.TrimRight(text[:i], `\`)))%2 == 1
		if !escaped && (after == "" || isSpace(after[0])) {
			return text[1:i], after, true
		}
		if closer == ']' {
			return "", text, false // an address, like [::1]:3000
		}
	}
}

// belongTogether reports whether two words are parts of one value.
func belongTogether(a, b string) bool {
	switch last := a[len(a)-1]; {
	case b[0] == '"':
		return false
	case last == ',': // nginx lists each upstream that it tried
		return isNumeric(a) && isNumeric(b) || strings.HasPrefix(b, "unix:")
	case a == ":" || b == ":": // and each group of them
		return isNumeric(a) && isNumeric(b)
	case isDigit(last) && !isDigit(b[0]):
		// Among words, msec is nginx's name for the time that follows.
		return len(b) <= len("seconds") && b != "msec" && units[strings.TrimRight(b, ",)")] != 0 || b == "AM" || b == "PM"
	case isDigit(last):
		return isClock(b) && (len(a) <= len("31") || isNumeric(a) && isDay(a))
	case isDigit(b[0]):
		return len(a) == len("Jan") && len(b) <= len("31") && strings.Contains(months, a)
	}
	return isMethod(a) && isTarget(b)
}

const months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"

func isSpace(c byte) bool { return c == ' ' || c == '\t' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func skipSpace(text string) string {
	for text != "" && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

func wordEnd(text string, from int) int {
	for from < len(text) && (text[from] > ' ' || !isSpace(text[from])) {
		from++
	}
	return from
}

func isNumeric(word string) bool { return strings.Trim(word, "0123456789.:/-,") == "" }
func isClock(word string) bool {
	return len(word) >= len("15:04:05") && word[2] == ':' && word[5] == ':'
}
func isDay(word string) bool { return strings.Count(word, "-") == 2 || strings.Count(word, "/") == 2 }

func isTarget(word string) bool {
	return strings.HasPrefix(word, "/") || strings.HasPrefix(word, "http://") || strings.HasPrefix(word, "https://")
}

// isMethod takes any word in capitals that is not a level, since WebDAV and caches add methods.
func isMethod(word string) bool {
	return len(word) >= len("GET") && !strings.ContainsFunc(word, func(r rune) bool { return r < 'A' || r > 'Z' }) &&
		!slices.Contains([]string{"INFO", "WARN", "WARNING", "ERROR", "FATAL", "DEBUG", "VERBOSE", "LOG", "HTTP"}, word)
}

func isRequest(value string) bool {
	if value == "" || value[0] < 'A' || value[0] > 'Z' {
		return false
	}
	end := wordEnd(value, 0)
	method, target := value[:end], value[end:]
	return isRequestFor(method, skipSpace(target)) || isMethod(method) && strings.Contains(target, " HTTP/")
}

var usualMethods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

// isRequestFor takes a whole URL only after a usual method, or "API http://…" would be a request.
func isRequestFor(method, target string) bool {
	return isMethod(method) && strings.HasPrefix(target, "/") || slices.Contains(usualMethods, method) && isTarget(target)
}
