// Package reqlog reads the request logs of servers, proxies and load generators.
//
// Any line becomes a record of named fields. The first records are surveyed to
// find the log's dialect and to make a plan, which says where each part of a
// request is and in what unit. The rest of the log is read by that plan.
package reqlog

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/input"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// headSize is how much of a log is searched for a table's header and first rows.
const headSize = 256 << 10

// A Log is the requests in a file, and what else was there.
type Log struct {
	infer.Log
	Format  Format
	Fields  map[Role]string // the keys that were read
	Unit    string          // of the durations, like "seconds"
	Skipped int             // lines that are no part of a request; blank ones do not count
	Notes   []string        // what was read, assumed or left out, as sentences

	byProxy int       // requests that never reached the server
	last    time.Time // of the request before, if the log has no dates
	line    int       // being read; 0 if the trouble is with the file as a whole
}

// An entry is what one line or row says of a request.
type entry struct {
	route, process string
	id             string // what pairs a request's two lines
	at             stamp
	took           time.Duration
	status         int
	dated, timed   bool // it has at, and took
	byProxy        bool
}

func (e *entry) whole() bool { return e.route != "" && e.dated && e.timed }

// Read reads a log, which may be compressed with gzip. An error starts with the
// given name and, where one is to blame, the line's number.
func Read(r io.Reader, name string, o Options) (*Log, error) {
	l := new(Log)
	l.Host = hostOf
	err := l.read(r, o)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err, l.line = errors.New("the compressed data is cut short; pipe it through zcat to import what is there"), 0
	}
	switch {
	case err != nil && l.line > 0:
		return nil, fmt.Errorf("%s:%d: %w", name, l.line, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if l.byProxy > 0 {
		l.Notes = append(l.Notes, "Left out "+format.Count(l.byProxy, "request")+" that the proxy answered itself.")
	}
	if l.Skipped > 0 {
		l.Notes = append(l.Notes, "Skipped "+format.Count(l.Skipped, "line")+" with no whole request.")
	}
	return l, nil
}

func (l *Log) read(r io.Reader, o Options) error {
	r, err := decompress(r)
	if err != nil {
		return err
	}
	// input.Decode would also check every byte, which is a fifth of an import's time,
	// though only routes are kept as text.
	text := bufio.NewReaderSize(input.UnixLines(transform.NewReader(r, unicode.BOMOverride(transform.Nop))), headSize)
	head, err := text.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	head = bytes.Clone(head)

	table := tableIn(head, o)
	if table != nil && table.decisive() {
		return l.readTable(text, table)
	}
	err = l.readLines(newSource(text, head), o)
	if err != nil && table != nil && l.Format == "" {
		return l.refuse(table, table.err)
	}
	return err
}

// decompress goes by content, since stdin has no name to go by.
func decompress(r io.Reader) (io.Reader, error) {
	const gzipMagic = "\x1f\x8b"
	buffered := bufio.NewReaderSize(r, headSize)
	if start, _ := buffered.Peek(len(gzipMagic)); string(start) == gzipMagic { // the next read meets any error again
		return gzip.NewReader(buffered)
	}
	return buffered, nil
}

const serverNote = "A server logs a request from when its loop read it. Any time in the socket before that is missing, so clients of a busy loop wait longer than this shows."

// adopt records how the log is being read, and what such a log cannot show.
func (l *Log) adopt(p *plan) {
	l.Format, l.Fields, l.Unit = p.format, p.used(), unitNames[p.unit]
	l.Notes = slices.Insert(l.Notes, 0, p.summary())
	if p.where == inbound {
		l.Notes = append(l.Notes, "Only the sidecar's inbound lines are requests. The rest are calls that the service made, and are skipped.")
	}
	switch {
	case p.writer == server:
		l.Notes = append(l.Notes, serverNote)
	case p.format == nginx && len(p.process) == 0 && p.upstream == "":
		l.Notes = append(l.Notes, "The log names no upstream, so every request is taken to have reached one Node process. If nginx answers some itself, or has several upstreams, add $upstream_addr to its log_format.")
	case p.writer == proxy && len(p.process) == 0:
		l.Notes = append(l.Notes, "The log names no upstream, so the requests are taken to have shared one Node process. If a field tells processes apart, give --field process=NAME.")
	}
}

// noRequests is the error for a plan that fitted the fields but none of their values.
func (l *Log) noRequests(p *plan) error {
	if l.byProxy > 0 {
		return fmt.Errorf("no requests reached a server, since %s is always blank", input.Quote(p.upstream))
	}
	return remedyError{
		fmt.Errorf("no requests with a time in %s, a duration in %s and a URL in %s", input.Quote(p.time), input.Quote(p.duration), input.Quote(p.url)),
		"Name other fields with --field. A time is a date like " + exampleDate + ", or a count since 1970.",
	}
}

// add keeps e, if it is a request that the server had. The log counts as one of
// whole seconds until a time shows otherwise.
func (l *Log) add(e *entry, atEnd bool) error {
	if e.byProxy && e.route != "" && e.dated {
		l.byProxy++
		return nil
	}
	if !e.whole() {
		return nil
	}
	start, coarse := e.at.Time, infer.StartSecond
	if start.Before(dayTwo) {
		start = l.acrossMidnight(start)
	}
	if atEnd {
		start, coarse = start.Add(-e.took), infer.EndSecond
	}
	if e.at.precise {
		l.Timing = infer.Exact
	} else if l.Len() == 0 {
		l.Timing = coarse
	}
	return l.Add(infer.Request{Route: e.route, Process: e.process, Status: e.status, Start: start, Duration: e.took})
}

// dayTwo is later than any time that was written with no date.
var dayTwo = time.Date(0, time.January, 2, 0, 0, 0, 0, time.UTC)

// acrossMidnight puts a time with no date on the day of the request before, unless
// the next day or the last would have it within an hour of that request.
func (l *Log) acrossMidnight(clock time.Time) time.Time {
	const day = 24 * time.Hour
	if l.Len() > 0 {
		clock = clock.Add(l.last.Truncate(day).Sub(clock.Truncate(day)))
		if jump := l.last.Sub(clock); jump.Abs() > day-time.Hour {
			clock = clock.Add(jump.Round(day))
		}
	}
	l.last = clock
	return clock
}
