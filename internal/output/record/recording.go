package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
)

// oneChange is how close two changes must be for a jump to take them as one.
const oneChange = time.Second

// A Recording is an index of a file, which it reads a segment at a time.
type Recording struct {
	file       io.ReaderAt
	segments   []segment
	lastRun    int // its first segment
	length     time.Duration
	changes    []time.Duration
	report     *report.Report
	breakdowns bool
	// Warning says so if the report is not of the whole recording.
	Warning string
}

type segment struct {
	at       time.Duration
	from, to int64 // in the file
}

// A timedFrame is a frame and its time.
type timedFrame struct {
	at    time.Duration
	frame *feed.Frame
}

// Open checks every block of a file, and decodes only the last report.
func Open(file io.ReaderAt) (*Recording, error) {
	in := bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), 1<<16)
	offset, err := readFirstLine(in)
	if err != nil {
		return nil, err
	}
	var reportedAt time.Duration
	r, reported, ended := &Recording{file: file}, -1, false
	for {
		h, data, err := readBlock(in)
		if errors.Is(err, io.EOF) {
			break
		} else if err == nil {
			err = r.index(h, offset)
		}
		if err != nil {
			return nil, damage(err, r.length, offset, reported >= 0)
		}
		offset += int64(headerSize + len(data))
		r.segments[len(r.segments)-1].to, ended = offset, h.Flags&isLast != 0
		if h.Flags&hasReport != 0 {
			reported, reportedAt = len(r.segments)-1, h.At
		}
	}
	if reported < 0 {
		return nil, errors.New("the recording is empty: it ends before its first figures")
	}
	if _, r.report, err = r.decode(reported); err != nil {
		return nil, err
	} else if r.report == nil {
		return nil, ErrDamaged
	}
	r.report.GC.Unmeasured = r.report.Resources == nil // a report has both or neither
	for _, task := range r.report.Tasks {
		r.breakdowns = r.breakdowns || task.Breakdown != nil
	}
	if r.lastRun > 0 {
		r.warn("The dashboard went on to another run. The report covers only the last, from " + format.Clock(r.segments[r.lastRun].at) + ".")
	}
	if !ended {
		r.warn("The recording was cut short at " + format.Clock(r.length) + ". Its report counts the requests that had ended by " + format.Clock(reportedAt) + ".")
	}
	return r, nil
}

func (r *Recording) warn(text string) {
	r.Warning, r.report.Notes = strings.TrimSpace(r.Warning+" "+text), append(r.report.Notes, text)
}

func (r *Recording) index(h header, offset int64) error {
	if h.At < r.length || h.At > maxLength || r.segments == nil && h.Flags&opensSegment == 0 {
		return ErrDamaged
	}
	r.length = h.At
	if h.Flags&opensSegment != 0 {
		r.segments = append(r.segments, segment{at: h.At, from: offset})
	}
	if h.Flags&opensRun != 0 {
		r.lastRun = len(r.segments) - 1
	}
	if h.Flags&hasChange != 0 || h.Flags&opensRun != 0 && r.lastRun > 0 {
		if n := len(r.changes); n > 0 && h.At-r.changes[n-1] < oneChange {
			r.changes = r.changes[:n-1]
		}
		r.changes = append(r.changes, h.At)
	}
	if offset+int64(h.Size)-r.segments[len(r.segments)-1].from > maxSegment {
		return ErrDamaged
	}
	return nil
}

// damage says where a file is damaged, and how to save what comes before.
func damage(err error, at time.Duration, offset int64, usable bool) error {
	if !errors.Is(err, ErrDamaged) || !usable {
		return err
	}
	return fmt.Errorf("%w after %s; a copy of its first %d bytes (head -c) will play up to there", err, format.Clock(at), offset)
}

// decode returns a segment's frames, of which there is at least one, and its
// last report, if it has any.
func (r *Recording) decode(i int) (frames []timedFrame, rep *report.Report, err error) {
	s := r.segments[i]
	in := bufio.NewReader(io.NewSectionReader(r.file, s.from, s.to-s.from))
	var times []time.Duration
	var stream bytes.Buffer
	for {
		h, data, err := readBlock(in)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, nil, err
		}
		times = append(times, h.At)
		stream.Write(data)
	}
	text, err := zstd.NewReader(&stream, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
	if err != nil {
		return nil, nil, err
	}
	defer text.Close()

	entries, f := json.NewDecoder(io.LimitReader(text, maxSegment)), new(feed.Frame)
	entries.UseNumber() // so that a report's settings are printed as they were
	for _, at := range times {
		var e entry
		if err = entries.Decode(&e); err == nil && e.Report != nil {
			rep, e.Report.Spectrum = e.Report, e.Spectrum
			continue
		} else if err == nil {
			f, err = e.apply(f)
		}
		if err != nil {
			break
		}
		frames = append(frames, timedFrame{at, f})
	}
	if err != nil || frames == nil {
		return nil, nil, damage(ErrDamaged, s.at, s.from, i > 0)
	}
	return frames, rep, nil
}

// Length is how long it plays.
func (r *Recording) Length() time.Duration { return r.length }

// Report is the one that the last run gave or, if it was killed, would have given.
func (r *Recording) Report() *report.Report { return r.report }

// Frames visits those of the last run, in order.
func (r *Recording) Frames(visit func(*feed.Frame)) error {
	for i := r.lastRun; i < len(r.segments); i++ {
		frames, _, err := r.decode(i)
		if err != nil {
			return err
		}
		for _, s := range frames {
			visit(s.frame)
		}
	}
	return nil
}
