package reqlog

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tuneloop/tuneloop/internal/format"
)

const (
	// batchBytes ends a batch of lines, however few they are.
	batchBytes = 2 << 20
	// maxLine allows for vegeta's response bodies, and a collector's batches of spans.
	maxLine = 64 << 20
)

var errLineTooLong = errors.New("the line is too long; a log's lines may have up to 64 MiB")

type line struct {
	text   string
	number int // 0 in JSON that is not one object to a line
}

// A source hands out a log's lines that are not blank.
type source struct {
	next   func() (string, error)
	number int // of the last line
	err    error
}

var (
	// arrayStart matches a JSON array of objects, bare or as from aws logs.
	arrayStart = regexp.MustCompile(`^(\s*(?:\{\s*"events":\s*)?)\[\s*\{\s*"`)
	// spreadObject matches the start of an object that is laid out for reading.
	spreadObject = regexp.MustCompile(`^\s*\{\n`)
)

// newSource chooses by the head of a text what counts as a line of it.
func newSource(text *bufio.Reader, head []byte) *source {
	s := new(source)
	array := arrayStart.FindSubmatch(head)
	switch {
	case array != nil:
		_, s.err = text.Discard(len(array[1]))
		s.next = jsonValues(text, true)
	case spreadObject.Match(head):
		s.next = jsonValues(text, false)
	case isExport(head):
		s.next = s.exportedRows(text)
	case prettyMember.Match(head):
		s.next = func() (string, error) { return s.prettyEntry(text) }
	default:
		s.next = func() (string, error) { return s.wholeLine(text) }
	}
	return s
}

func (s *source) wholeLine(text *bufio.Reader) (string, error) {
	s.number++
	line, err := readLine(text)
	if len(line) > dockerPart && strings.HasPrefix(line, dockerStart) && err == nil {
		return s.joinParts(line, text)
	}
	return line, err
}

// Docker's json-file cuts a line into parts of this size, each with this start.
const dockerPart, dockerStart = 16 << 10, `{"log":"`

// joinParts reads on until one of Docker's lines has the end of the line inside it.
func (s *source) joinParts(part string, text *bufio.Reader) (string, error) {
	var joined strings.Builder
	for {
		end := strings.LastIndex(part, `","stream":`)
		if end < 0 || strings.HasSuffix(part[:end], `\n`) {
			return joined.String() + part, nil
		}
		joined.WriteString(part[:end])
		s.number++
		next, err := readLine(text)
		part = strings.TrimPrefix(next, dockerStart)
		switch {
		case joined.Len() > maxLine:
			return "", errLineTooLong
		case err != nil:
			return joined.String() + part, err
		}
	}
}

// readLine does without bufio.Scanner, which searches a long line afresh after
// every read.
func readLine(text *bufio.Reader) (string, error) {
	var line strings.Builder
	for {
		part, err := text.ReadSlice('\n')
		if line.Len()+len(part) > maxLine {
			return "", errLineTooLong
		}
		line.Write(part)
		switch {
		case err == nil || errors.Is(err, io.EOF):
			return line.String(), err
		case !errors.Is(err, bufio.ErrBufferFull):
			return "", err
		}
	}
}

// jsonValues stands in for lines where JSON is laid out for reading, or is an
// array, as from gcloud logging read.
func jsonValues(text io.Reader, inArray bool) func() (string, error) {
	limited := &io.LimitedReader{R: text, N: maxLine}
	decoder := json.NewDecoder(limited)
	if inArray {
		_, _ = decoder.Token() // the bracket, which has been seen
	}
	return func() (string, error) {
		limited.N = maxLine
		if inArray && !decoder.More() {
			return "", io.EOF
		}
		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case err == nil || errors.Is(err, io.EOF):
			return string(value), err
		case limited.N == 0:
			return "", errLineTooLong
		default:
			return "", fmt.Errorf("the JSON is broken after byte %d: %s", decoder.InputOffset(), format.Text(err.Error()))
		}
	}
}

// read appends lines to batch until it is full. At the end it adds none.
func (s *source) read(batch []line, most int) []line {
	for size := 0; len(batch) < most && size < batchBytes && s.err == nil; {
		var text string
		text, s.err = s.next()
		text = strings.TrimSpace(text)
		if text != "" {
			batch, size = append(batch, line{text: text, number: s.number}), size+len(text)
		}
	}
	return batch
}
