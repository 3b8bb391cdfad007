package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
)

const (
	segmentLength = time.Minute
	// A report is stored this often, for a run that is killed before its last.
	reportInterval = time.Second
	// A deadlock stops the run's clock, so a replay is given this long to show it.
	deadlockTime = 4 * time.Second
	// Bytes a second, which come to 18 MB an hour. A run with too many tasks or
	// workers for that has its panels and its report stored less often.
	frameRate, reportRate = 3500, 1500
	// What the threads ran is stored in as much detail as keeps the whole within this.
	totalRate = 5400
	mostSaved = 10 * time.Second
)

// A Recorder writes a recording. Once it has failed, it writes no more.
type Recorder struct {
	w          io.Writer
	compressor *zstd.Encoder
	compressed bytes.Buffer
	err        error

	feed                feed.Feed
	last                *feed.Frame
	origin, at          time.Duration // of this feed's run, and of the latest entry
	segmentAt           time.Duration
	segmentSize         int
	frames, reports     byteBudget
	all                 byteBudget
	wholeAt, reportedAt time.Duration // the latest whole frame, and report
	detail              *feed.Detail  // the latest of this segment
	detailAt            time.Duration
}

// A byteBudget is a rate of bytes, of which a few seconds' worth can be saved up.
type byteBudget struct {
	rate  int
	spent time.Duration // up to this instant
}

func (a *byteBudget) spend(at time.Duration, bytes int) {
	a.spent = max(a.spent, at-mostSaved) + time.Duration(bytes)*time.Second/time.Duration(a.rate)
}

// saved is how many bytes may be spent at once.
func (a *byteBudget) saved(at time.Duration) int {
	return int(min(max(at-a.spent, 0), mostSaved) * time.Duration(a.rate) / time.Second)
}

// NewRecorder begins a recording.
func NewRecorder(w io.Writer) (*Recorder, error) {
	const headStart = -5 * time.Second
	r := &Recorder{w: w, frames: byteBudget{frameRate, headStart}, reports: byteBudget{reportRate, headStart}, all: byteBudget{totalRate, headStart}}
	_, r.err = fmt.Fprintf(w, firstLine, version)
	if r.err == nil {
		r.compressor, r.err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window), zstd.WithEncoderCRC(false))
	}
	return r, r.err
}

// Add is a [feed.Tap]. It stores a frame that has a new beat, setting or caption.
func (r *Recorder) Add(from feed.Feed, f *feed.Frame) error {
	var kind flags
	switch {
	case r.err != nil:
		return r.err
	case from != r.feed:
		r.holdDeadlock()
		r.feed, r.origin, kind = from, r.at, opensRun|opensSegment
	case f.Snapshot.Now < r.last.Snapshot.Now: // a watched process has given way to another before it had a request
		r.origin, kind = r.at-f.Snapshot.Now, opensSegment
	case len(f.Changes) > 0 && (f.Scenario != r.last.Scenario || f.LastChange().Restart && len(f.Changes) > len(r.last.Changes)):
		kind = hasChange
	case f.Scenario == r.last.Scenario && f.Latest.At == r.last.Latest.At && !hasNews(r.last, f):
		return nil
	}
	if r.origin+f.Snapshot.Now > maxLength {
		r.err = errors.New("a recording may be up to 7 days long")
		return r.err
	}
	r.at = max(r.at, r.origin+f.Snapshot.Now)
	if r.at >= r.segmentAt+segmentLength || r.segmentSize > maxSegment/4 {
		kind |= opensSegment
	}
	if kind&opensSegment != 0 {
		r.compressor.Reset(&r.compressed)
		r.last, r.segmentAt, r.segmentSize = new(feed.Frame), r.at, 0
		r.detail = nil
	}

	stretches := r.newStretches(f)
	e := r.next(f, kind == 0 && r.frames.spent > r.at && !hasNews(r.last, f))
	e.Activity, e.Detail = stretches, r.newDetail(f, r.detail == nil)
	size := r.write(kind, e)
	r.frames.spend(r.at, max(size-sizeOf(stretches), 0))
	if kind&opensRun != 0 || r.at >= max(r.reportedAt+reportInterval, r.reports.spent) {
		r.report(0, from.Report())
	}
	return r.err
}

// holdDeadlock adds time to a run that is over, if it ended in one.
func (r *Recorder) holdDeadlock() {
	if r.last != nil && r.last.Snapshot.Deadlock != "" {
		r.at = min(r.at+deadlockTime, maxLength)
	}
}

// hasNews reports whether f tells the user something that the frame before did not.
func hasNews(before, f *feed.Frame) bool {
	return f.Caption != before.Caption || f.Snapshot.Deadlock != before.Snapshot.Deadlock
}

// next is the entry for f. If it must be spare, it has only the timelines and events.
func (r *Recorder) next(f *feed.Frame, spare bool) *entry {
	stored := *f
	if spare {
		stored.Changes = r.last.Changes
	}
	e := newEntry(r.last, &stored)
	r.last = &stored
	if spare {
		e.Frame, e.Own, e.Behind = nil, nil, r.at-r.wholeAt
	} else {
		r.wholeAt = r.at
	}
	return e
}

// End stores the report that the run gave. It does not close the writer.
func (r *Recorder) End(rep *report.Report) error {
	if r.feed != nil {
		if detail := r.newDetail(r.last, true); detail != nil {
			e := r.next(r.last, true)
			e.Detail = detail
			r.write(0, e)
		}
		r.holdDeadlock()
		r.report(isLast, rep)
	}
	return r.err
}

func (r *Recorder) report(kind flags, rep *report.Report) {
	r.reportedAt = r.at.Truncate(feed.Beat)
	r.reports.spend(r.at, r.write(kind|hasReport, &entry{Report: rep, Spectrum: rep.Spectrum}))
}

// write returns how many bytes the entry took.
func (r *Recorder) write(kind flags, e *entry) (size int) {
	if r.err != nil {
		return 0
	}
	text, err := json.Marshal(e)
	r.segmentSize += len(text)
	r.compressed.Reset()
	_, _ = r.compressor.Write(text) // Flush has any error
	r.err = errors.Join(err, r.compressor.Flush())
	if r.err == nil {
		size, r.err = r.w.Write(newBlock(kind, r.at, r.compressed.Bytes()))
	}
	r.all.spend(r.at, size)
	return size
}
