package reqlog

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/tuneloop/tuneloop/internal/lines"
	"github.com/tuneloop/tuneloop/internal/show"
)

// A dialect finds one format's requests, a line at a time.
type dialect struct {
	format Format
	parse  func(line string) (entry, bool)
}

// readLines offers each line to every dialect that the format allows, until one
// finds a request. From then on the log is taken to be in that dialect.
func (l *Log) readLines(text io.Reader) error {
	var pairs joiner
	var dialects []dialect
	for _, d := range []dialect{{pinoHTTP, parsePino}, {fastify, pairs.parse}, {vegeta, parseVegeta}, {nginx, parseNginx}} {
		if l.Format == Auto || l.Format == d.format {
			dialects = append(dialects, d)
		}
	}

	scanner := bufio.NewScanner(text)
	scanner.Buffer(make([]byte, headSize), lines.MaxLength)
	filled := 0
	for l.line = 1; scanner.Scan(); l.line++ {
		line := strings.TrimSpace(scanner.Text())
		if line == "" {
			continue
		}
		filled++
		for i, d := range dialects {
			if e, ok := d.parse(line); ok {
				l.Format, dialects = d.format, dialects[i:i+1]
				if err := l.add(e); err != nil {
					return err
				}
				break
			}
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return lines.ErrTooLong
	}

	l.Skipped = filled - l.Len()
	if l.Format == fastify {
		l.Skipped -= l.Len() // each took two lines
		if n := pairs.unmatched(); n > 0 {
			l.Notes = append(l.Notes, "Left out "+show.Count(n, "request")+" with only a start or only an end in the log.")
		}
	}
	if l.Format == fastify || l.Format == pinoHTTP {
		l.Notes = append(l.Notes, "A server logs a request from when its loop read it. Any time in the socket before that is missing, so clients of a busy loop wait longer than this shows.")
	}
	return scanner.Err()
}
