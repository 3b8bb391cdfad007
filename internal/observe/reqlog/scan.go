package reqlog

import (
	"strings"
)

// Limits on what is kept of one line.
const maxFields, maxDepth = 400, 6

// A field is one value on a line. Its key is a dotted path into JSON, the label
// of a label=value word, or else its place among the words.
type field struct{ key, value string }

// A record is a line's fields, whatever its syntax.
type record []field

func (r record) lookup(key string) (string, bool) {
	for i := range r {
		if r[i].key == key {
			return r[i].value, true
		}
	}
	return "", false
}

// get is "" for a field that is not there.
func (r record) get(key string) string {
	if key == "" {
		return ""
	}
	value, _ := r.lookup(key)
	return value
}

// isBlank reports whether a value is one that programs write in place of none.
func isBlank(value string) bool { return value == "" || value == "-" || value == "-1" }

// outer starts the keys of a line's envelope.
const outer = "outer."

// A scanner turns lines into records. A line is words, a JSON object, or words
// and then an object, as when docker compose or pm2 has put a prefix on it.
type scanner struct {
	envelope string   // the field that holds the line itself, if it is wrapped
	places   *places  // what to call words that have no label
	wanted   []string // the keys to keep, each once; nil keeps all

	record   record
	unplaced []word
}

// scan returns a record that is good until the next call.
func (s *scanner) scan(line string) record {
	s.record = s.record[:0]
	if s.envelope != "" {
		s.add(line, outer)
		line = strings.TrimSpace(s.record.get(outer + s.envelope))
	}
	s.add(line, "")
	return s.record
}

func (s *scanner) add(line, path string) {
	if strings.Contains(line, csi) {
		line = strings.TrimSpace(withoutColour(line))
	}
	words, object := line, ""
	if i := strings.IndexByte(line, '{'); i >= 0 && strings.HasSuffix(line, "}") {
		words, object = line[:i], line[i:]
	}
	if words != "" {
		s.addWords(words, path)
	}
	if object != "" {
		s.addObject(&jsonReader{object}, path, 1, s.room(path))
	}
}

// csi starts a terminal's control sequence.
const csi = "\x1b["

// withoutColour is several times quicker than ansi.Strip, which would be a third
// of the time to import morgan's dev format.
func withoutColour(line string) string {
	var plain strings.Builder
	plain.Grow(len(line))
	for line != "" {
		text, rest, _ := strings.Cut(line, csi)
		plain.WriteString(text)
		line = strings.TrimPrefix(strings.TrimLeft(rest, "0123456789;"), "m")
	}
	return plain.String()
}

// room is the length at which the record has all that is wanted under a path.
func (s *scanner) room(path string) int {
	switch {
	case s.wanted == nil:
		return maxFields
	case path == "":
		return len(s.wanted)
	}
	n := len(s.record)
	for _, key := range s.wanted {
		if strings.HasPrefix(key, path) {
			n++
		}
	}
	return n
}

// addObject stops the reader once the record's length is room.
func (s *scanner) addObject(j *jsonReader, path string, depth, room int) {
	for name := range j.members {
		key, inside := s.keysFor(path, name)
		start := *j
		if key != "" {
			s.record = append(s.record, field{key, j.value()})
		}
		if inside != "" && depth < maxDepth && start.peek() == '{' {
			*j = start
			s.addObject(j, inside, depth+1, room)
		}
		if len(s.record) >= room {
			j.rest = ""
		}
	}
}

// keysFor returns a member's key, and the path of its own members. Each is "" if
// it is not wanted. A name may hold dots, as in ECS, and then counts as a path.
func (s *scanner) keysFor(path, name string) (key, inside string) {
	if s.wanted == nil {
		return path + name, path + name + "."
	}
	n := len(path) + len(name)
	for _, wanted := range s.wanted {
		switch {
		case len(wanted) < n || len(wanted) > n && wanted[n] != '.':
		case name != "" && wanted[n-1] != name[len(name)-1]: // which is quicker to see
		case wanted[len(path):n] != name || wanted[:len(path)] != path:
		case len(wanted) == n:
			key = wanted
		default:
			inside = wanted[:n+1]
		}
	}
	return key, inside
}
