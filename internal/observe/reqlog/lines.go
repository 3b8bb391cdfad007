package reqlog

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime"
	"slices"
	"sync"

	"github.com/tuneloop/tuneloop/internal/format"
)

const (
	// batchLines is how many lines are parsed at a time.
	batchLines = 4096
	// sampleLines is how many at a time are searched for the format, and
	// searchLines how many in all.
	sampleLines, searchLines = 2048, 100_000
)

// readLines finds the format from the first lines that show a request, and reads
// the log from those on.
func (l *Log) readLines(lines *source, o Options) error {
	var first line
	var nearest *candidate
	for l.Skipped < searchLines {
		sample := lines.read(nil, sampleLines)
		if len(sample) == 0 {
			break
		}
		if first.text == "" {
			first = sample[0]
		}
		if (o.Format == Auto || o.Format == otlp) && slices.ContainsFunc(sample, hasSpans) {
			return l.readSpans(lines, sample, o)
		}
		found := candidates(sample, o)
		if len(found) > 0 && found[0].err == nil {
			l.noteRivals(found)
			return l.follow(found[0], lines, sample)
		}
		if len(found) > 0 && (nearest == nil || found[0].decisive()) {
			nearest = found[0]
		}
		if nearest != nil && nearest.decisive() {
			break
		}
		l.Skipped += len(sample)
	}

	switch err := l.finish(lines); {
	case err != nil:
		return err
	case nearest != nil:
		return l.refuse(nearest, nearest.err)
	}
	l.line = first.number
	return unrecognised(first, o)
}

func (l *Log) refuse(c *candidate, err error) error {
	quoted, fields := c.typical()
	l.line = quoted.number
	return refusal(err, quoted.text, fields)
}

// finish returns the error that ended the lines, if one did.
func (l *Log) finish(lines *source) error {
	l.line = 0
	if lines.err == nil || errors.Is(lines.err, io.EOF) {
		return nil
	}
	l.line = lines.number
	return lines.err
}

// noteRivals tells of requests in other formats, as when a proxy and the server
// behind it share a log.
func (l *Log) noteRivals(found []*candidate) {
	for _, c := range found[1:] {
		if c.err == nil && c.format != found[0].format && c.first.text != found[0].first.text && 10*len(c.records) >= len(found[0].records) {
			l.Notes = append(l.Notes, fmt.Sprintf("Some lines look like requests in the format %s, and were skipped. To read those instead, give --format %[1]s.", c.format))
		}
	}
}

// follow reads the rest of a log by a candidate's plan.
func (l *Log) follow(c *candidate, lines *source, batch []line) error {
	p := &c.plan
	l.adopt(p)
	var pairs joiner
	read := 0
	places, wanted := placesIn(p.dialect.layout), p.keys()
	parse := func(part []line, entries []entry) {
		s := scanner{envelope: p.envelope, places: places, wanted: wanted}
		for i := range part {
			entries[i] = p.entry(s.scan(part[i].text))
		}
	}
	for number, e := range parsed(lines, batch, parse) {
		l.line = number
		read++
		if p.dialect.id != "" {
			e = pairs.join(e)
		}
		if err := l.add(&e, p.atEnd); err != nil {
			return err
		}
	}
	if err := l.finish(lines); err != nil {
		return err
	}

	l.Skipped += read - l.Len() - l.byProxy
	if p.dialect.id != "" {
		l.Skipped -= l.Len() // each took two lines
	}
	if n := pairs.unmatched(); n > 0 {
		l.Notes = append(l.Notes, "Left out "+format.Count(n, "request")+" with only a start or only an end in the log.")
	}
	if l.Len() == 0 {
		return l.refuse(c, l.noRequests(p))
	}
	return nil
}

// parsed yields each line's number and what parse made of it, from a first batch
// on. It uses every core, since parsing is most of an import's time.
func parsed[T any](lines *source, batch []line, parse func(part []line, results []T)) iter.Seq2[int, T] {
	const partsPerCore = 4 // so that one which is also reading does less
	return func(yield func(int, T) bool) {
		results := make([]T, batchLines)
		for next := []line(nil); len(batch) > 0; batch, next = next, batch[:0] {
			var parsers sync.WaitGroup
			size := len(batch)/(partsPerCore*runtime.GOMAXPROCS(0)) + 1
			for from := 0; from < len(batch); from += size {
				part := batch[from:min(from+size, len(batch))]
				parsers.Go(func() { parse(part, results[from:]) })
			}
			next = lines.read(next, batchLines)
			parsers.Wait()
			for i := range batch {
				if !yield(batch[i].number, results[i]) {
					return
				}
			}
		}
	}
}
