package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/output/cast"
	"github.com/tuneloop/tuneloop/internal/output/record"
)

// A recordFlag writes the recording that --record names. Without a path it does nothing.
type recordFlag struct {
	files    *outputs
	path     *string
	file     *os.File
	recorder *record.Recorder
	last     feed.Feed // the dashboard may go on to others
}

func takesRecording(cmd *cobra.Command, files *outputs) *recordFlag {
	return &recordFlag{files: files, path: files.add(cmd, "record", "store the figures and each change in `FILE`, for tuneloop replay")}
}

func (r *recordFlag) begin() (err error) {
	if *r.path == "" {
		return nil
	}
	if r.file, err = r.files.create(*r.path); err != nil {
		return err
	}
	r.recorder, err = record.NewRecorder(r.file)
	return failed(err)
}

// add is a [feed.Tap].
func (r *recordFlag) add(from feed.Feed, f *feed.Frame) error {
	if r.recorder == nil {
		return nil
	}
	r.last = from
	return r.recorder.Add(from, f)
}

// end stores rep or, if that is nil, the report of the last feed.
func (r *recordFlag) end(rep *report.Report) (err error) {
	if r.last != nil {
		if rep == nil {
			rep = r.last.Report()
		}
		err = r.recorder.End(rep)
	}
	if r.file != nil {
		err = errors.Join(err, r.file.Close())
	}
	return failed(err)
}

// startCast has the screen mirrored into a cast, if one was asked for. The function
// that it returns ends the cast.
func (v *view) startCast(title string) (end func() error, err error) {
	if *v.cast == "" {
		return func() error { return nil }, nil
	}
	file, err := v.files.create(*v.cast)
	if err != nil {
		return nil, err
	}
	w := cast.NewWriter(file, title)
	v.mirrorTo(w.Show)
	return func() error { return failed(errors.Join(w.End(), file.Close())) }, nil
}
