package reqlog

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/input"
)

// Two layouts are turned back into lines of JSON, and then read as any others are:
// the CSV that a log service exports, and pino-pretty's entries of several lines.

// isExportHeader reports whether a table has a time, and a column that holds a program's lines.
func isExportHeader(h input.Header) bool {
	return h.Index(envelopes...) >= 0 && h.Index(slices.Concat(timeNames, dateNames)...) >= 0
}

func isExport(head []byte) bool {
	_, err := input.NewTable(bytes.NewReader(head), isExportHeader)
	return err == nil && !bytes.HasPrefix(head, []byte("{"))
}

func (s *source) exportedRows(text io.Reader) func() (string, error) {
	t, err := input.NewTable(text, isExportHeader)
	var object []byte
	return func() (string, error) {
		if err != nil {
			return "", err
		}
		end := t.Next()
		s.number = t.Line()
		if end != nil {
			return "", end
		}
		object = append(object[:0], '{')
		for i, name := range t.Header {
			object = append(appendQuoted(object, name), ':')
			object = append(appendQuoted(object, t.Text(i)), ',')
		}
		object[len(object)-1] = '}'
		return string(object), nil
	}
}

// appendQuoted escapes only what a jsonReader needs, in a fraction of strconv's time.
func appendQuoted(object []byte, text string) []byte {
	object = append(object, '"')
	for _, c := range []byte(text) {
		if endsRun[c] {
			object = append(object, '\\')
		}
		object = append(object, c)
	}
	return append(object, '"')
}

// prettyIndent starts each line that pino-pretty puts under a message.
const prettyIndent = "    "

var prettyMember = regexp.MustCompile(`\n` + prettyIndent + `(\x1b\[\d+m)?responseTime(\x1b\[\d+m)?: `)

// prettyEntry is a message, with the members that are under it as an object.
func (s *source) prettyEntry(text *bufio.Reader) (string, error) {
	message, err := s.wholeLine(text)
	var members []byte
	for err == nil {
		if next, _ := text.Peek(len(prettyIndent)); string(next) != prettyIndent { // the next read meets any error again
			break
		}
		var line string
		line, err = s.wholeLine(text)
		line = withoutColour(strings.TrimPrefix(line, prettyIndent))
		if name, value, ok := strings.Cut(line, ": "); ok && !strings.ContainsAny(name, ` "`) {
			line = `,"` + name + `":` + value
		}
		members = append(members, line...)
		if len(members) > maxLine {
			return "", errLineTooLong
		}
	}
	if members == nil {
		return message, err
	}
	return strings.TrimSpace(message) + " {" + strings.TrimPrefix(string(members), ",") + "}", err
}
