package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/ui"
)

// A view is how a command shows its feed: on the terminal, unless it is headless
// or has a take to render.
type view struct {
	*app
	dashboard.Options
	headless  bool
	take      *dashboard.Take
	files     *outputs
	cast, gif *string
	recording *recordFlag
	timeline  *feed.Timeline // if there is one, it is given every frame

	writeGIF, endCast func() error // once it is open
}

func (a *app) takesView(cmd *cobra.Command) *view {
	v := a.takesScreen(cmd)
	v.recording = takesRecording(cmd, v.files)
	return v
}

// takesScreen is takesView without --record.
func (a *app) takesScreen(cmd *cobra.Command) *view {
	v := &view{app: a, Options: dashboard.Options{Theme: "auto"}, files: a.takesOutputs(cmd), gif: new(""), recording: &recordFlag{path: new("")}}
	choice(cmd, "theme", &v.Theme, "the colours; auto reads on any background", "auto", "dark", "light", "colorblind")
	cmd.Flags().BoolVar(&v.ASCII, "ascii", false, "draw with ASCII characters only")
	cmd.Flags().BoolVar(&v.Presenter, "presenter", false, "show the keys that are pressed")
	v.cast = v.files.add(cmd, "cast", "write the screen to `FILE`, for asciinema")
	return v
}

// load reads the scenario that args name, and checks that it can be shown.
// instead is what to do for want of a terminal.
func (v *view) load(flags *scenarioFlags, args []string, instead string) (*scenario.Scenario, error) {
	name := nameIn(args)
	s, warnings, err := v.read(name, flags.reader)
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		v.warn(warning)
	}
	v.InUse = append(v.InUse, s.TracePath())
	v.File = dashboard.NewFile(name, s.Clone(), func() (*scenario.Scenario, error) {
		s, _, err := flags.reader.ReadFile(name)
		return s, err
	})
	return s, v.check(instead, name, s.TracePath())
}

// warn tells the user something before the feed is shown, where they will see it.
func (v *view) warn(text string) {
	if v.headless || v.take != nil {
		v.tell("warning: " + text)
	} else {
		v.Warnings = append(v.Warnings, text)
	}
}

// check also keeps the outputs off the files that the command reads.
func (v *view) check(instead string, inputs ...string) error {
	switch {
	case v.headless && *v.cast != "":
		return errors.New("--cast writes the dashboard's screen, and this run has none; --record works without one")
	case slices.Contains([]string{".gif", ".mp4", ".webm", ".svg"}, strings.ToLower(filepath.Ext(*v.cast))):
		return errors.New(*v.cast + ": --cast writes an asciicast; name it NAME.cast. For an animation, demo and replay have --gif")
	case !v.headless && v.take == nil && (!isTerminal(v.stdout) || os.Getenv("TERM") == "dumb"):
		return errors.New("the dashboard needs a terminal; " + instead)
	}
	return v.files.check(inputs...)
}

// show follows f until it ends, the user quits or ctx is done, and closes it.
func (v *view) show(ctx context.Context, f feed.Feed) error {
	if err := v.open(f.Frame().Scenario.Name); err != nil {
		return errors.Join(err, f.Close())
	}
	return v.showOpened(ctx, f)
}

// open begins the files that are written as a run of that name goes on.
func (v *view) open(name string) (err error) {
	if v.writeGIF, err = v.startGIF(); err != nil {
		return err
	}
	if v.endCast, err = v.startCast("tuneloop: " + format.Text(name)); err != nil {
		return err
	}
	if err := v.recording.begin(); err != nil {
		return cmp.Or(err, v.recording.end(nil), v.endCast())
	}
	return nil
}

// showOpened is the rest of show, after open.
func (v *view) showOpened(ctx context.Context, f feed.Feed) (err error) {
	v.Tap, v.InUse = v.tap, append(v.InUse, *v.cast, *v.recording.path)
	switch {
	case v.headless:
		err = v.follow(ctx, f)
	case v.take != nil:
		err = ui.Render(ctx, f, v.Options, *v.take)
	default:
		err = ui.Run(ctx, f, v.Options)
	}
	if errors.Is(err, ui.ErrStuck) {
		return failed(err)
	}
	if err := errors.Join(failed(err), v.recording.end(nil), v.endCast()); err != nil {
		return err
	}
	return v.writeGIF()
}

func (v *view) tap(from feed.Feed, f *feed.Frame) error {
	if v.timeline != nil {
		v.timeline.Add(f)
	}
	return v.recording.add(from, f)
}

// follow keeps a feed going with nobody watching.
func (v *view) follow(ctx context.Context, f feed.Feed) error {
	const interval = feed.Beat / 5
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var lost error
	for ctx.Err() == nil {
		frame := f.Frame()
		if err := v.Tap(f, frame); err != nil && lost == nil {
			lost = err
			v.tell("warning: the recording has stopped: " + err.Error())
		}
		if frame.Ended {
			break
		}
		select {
		case <-ticker.C:
			f.Advance(interval)
		case <-ctx.Done():
		}
	}
	return f.Close()
}
