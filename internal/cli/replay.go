package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/output/record"
)

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay FILE",
		Short: "Play a recording, or print its report",
		Long: `Play what --record stored. Space pauses, the arrows seek, < and > set the speed,
and n goes to the next change.

Into a pipe, or with --json, --markdown, --html or --hgrm, it gives the report that
the run gave. With --cast or --gif it renders the whole recording. None of those
needs a terminal.`,
		Example: `  tuneloop --record tuning.rec
  tuneloop replay tuning.rec
  tuneloop replay tuning.rec --html report.html
  tuneloop replay tuning.rec --gif tuning.gif
  tuneloop replay tuning.rec --cast tuning.cast --size 100x30`,
		Args: atMostOne("one recording"),
	}
	view, size := a.takesScreen(cmd), takesSize(cmd)
	view.takesGIF(cmd)
	reports := takesReports(cmd, view.files)
	asJSON := cmd.Flags().Bool("json", false, "print the report as JSON")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) == 0 {
			return errors.New("name the recording, as in: tuneloop replay tuning.rec")
		}
		path := args[0]
		file, err := openRegular(path)
		if err != nil {
			return err
		}
		defer file.Close()
		rec, err := record.Open(file)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if view.take, err = size.takeIf(view.filmed()); err != nil {
			return err
		}
		wantsReport := *asJSON || reports.asked() || view.take == nil && !isTerminal(a.stdout)
		view.headless = wantsReport && view.take == nil
		if err := view.check("replay --json prints the report without one", path); err != nil {
			return err
		}
		view.InUse = []string{path}
		if rec.Warning != "" {
			view.warn(rec.Warning)
		}

		if !view.headless {
			player, err := rec.Play()
			if err == nil {
				size.take.Length = rec.Length()
				err = view.show(cmd.Context(), player)
			}
			if err != nil || !wantsReport {
				return blame(path, err)
			}
		}
		if reports.needsTimeline() {
			if err := rec.Frames(reports.timeline.Add); err != nil {
				return blame(path, err)
			}
		}
		rep := rec.Report()
		return conclude(true, reports.write(rep), a.printAs(*asJSON, rep, rep.Text))
	}
	return cmd
}

// blame makes damage that shows only as a recording is played the file's fault.
func blame(path string, err error) error {
	if errors.Is(err, record.ErrDamaged) {
		return errors.New(path + ": " + err.Error())
	}
	return err
}

// openRegular opens a file that will be read out of order.
func openRegular(path string) (*os.File, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New(path + ": no such file; make a recording with --record FILE")
	case err == nil && !info.Mode().IsRegular():
		return nil, errors.New(path + ": not a file; a recording cannot be played from a folder or a pipe")
	}
	return os.Open(path)
}

func isRecording(path string) bool {
	file, err := openRegular(path)
	if err == nil {
		defer file.Close()
		_, err = record.Open(file)
	}
	return err == nil
}
