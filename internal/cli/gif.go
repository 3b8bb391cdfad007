package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/output/animation"
	"github.com/tuneloop/tuneloop/internal/safefile"
)

func (v *view) takesGIF(cmd *cobra.Command) {
	v.gif = v.files.add(cmd, "gif", "draw the screen as an animation in `FILE`, with no terminal")
}

// filmed reports whether the screen is to be written to a file.
func (v *view) filmed() bool { return *v.cast != "" || *v.gif != "" }

// startGIF has the take mirrored into an animation, if one was asked for. The function
// that it returns writes the file, which is only for a take that is whole.
func (v *view) startGIF() (write func() error, err error) {
	path := *v.gif
	if path == "" {
		return func() error { return nil }, nil
	}
	if v.take.Length > animation.MaxLength {
		return nil, fmt.Errorf("%s: an animation can last %s, and this would last %s; --cast has no limit",
			path, format.Clock(animation.MaxLength), format.Clock(v.take.Length))
	}
	if v.Theme == "auto" {
		v.Theme = "dark" // the background is known
	}
	gif, err := animation.New(v.Theme == "light")
	if err != nil {
		return nil, failed(err)
	}
	v.mirrorTo(gif.Show)
	return func() error {
		data, err := gif.End()
		if err != nil {
			return fmt.Errorf("%s was not written: %w", path, err)
		}
		if missing := gif.Missing(); missing != nil {
			const mostNamed = 10
			v.warn(fmt.Sprintf("the animation's font lacks some characters, such as %q, and shows boxes for them", string(missing[:min(len(missing), mostNamed)])))
		}
		return failed(safefile.Write(path, data, v.files.force))
	}, nil
}

// mirrorTo has each screen shown to one more mirror.
func (v *view) mirrorTo(next func(at time.Duration, width, height int, view string) error) {
	first := v.Mirror
	if first == nil {
		v.Mirror = next
		return
	}
	v.Mirror = func(at time.Duration, width, height int, view string) error {
		return errors.Join(first(at, width, height, view), next(at, width, height, view))
	}
}
