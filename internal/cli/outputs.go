package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/safefile"
)

// outputs are the files that a command was asked to write.
type outputs struct {
	app   *app
	force bool
	paths []*string
}

func (a *app) takesOutputs(cmd *cobra.Command) *outputs {
	o := &outputs{app: a}
	cmd.Flags().BoolVar(&o.force, "force", false, "overwrite output files that exist")
	return o
}

// add gives the command a flag that names an output file.
func (o *outputs) add(cmd *cobra.Command, name, usage string) *string {
	path := cmd.Flags().String(name, "", usage)
	o.paths = append(o.paths, path)
	return path
}

// write makes a file in one piece, if there is a path for it.
func (o *outputs) write(path string, content func() []byte) error {
	if path == "" {
		return nil
	}
	return safefile.Write(path, content(), o.force)
}

// addTrace counts the trace that is saved beside the scenario at path.
func (o *outputs) addTrace(path string) error {
	if path == "" {
		return nil
	}
	o.paths = append(o.paths, new(infer.TracePath(path)))
	return infer.CheckPath(path)
}

// create opens a file that is written as the command goes on.
func (o *outputs) create(path string) (*os.File, error) {
	file, earlier, err := safefile.Create(path, o.force)
	o.app.overwritten = append(o.app.overwritten, earlier)
	return file, err
}

// settleOutputs lets go of the files that the command has overwritten as it ran
// or, if it did not succeed, puts them back.
func (a *app) settleOutputs(succeeded bool) {
	for _, earlier := range a.overwritten {
		if !succeeded {
			if where := earlier.Revert(); where != "" {
				a.tell(where)
			}
		} else if err := earlier.Commit(); err != nil {
			a.tell("warning: " + err.Error())
		}
	}
}

// check refuses before the work is done, rather than after, what could not be
// written. The writes themselves still never overwrite unasked.
func (o *outputs) check(inputs ...string) error {
	seen := map[string]bool{}
	for _, p := range o.paths {
		if *p == "" {
			continue
		}
		if seen[filepath.Clean(*p)] {
			return fmt.Errorf("%s: two outputs have this name; give each its own", *p)
		}
		seen[filepath.Clean(*p)] = true
		if err := o.checkPath(*p, inputs); err != nil {
			return err
		}
	}
	return nil
}

func (o *outputs) checkPath(path string, inputs []string) error {
	info, err := os.Stat(path)
	isInput := func(input string) bool { return safefile.Same(path, input) }
	switch {
	case path == "-":
		return errors.New("-: name a file; stdout is for the command's own output")
	case strings.HasPrefix(path, "--"):
		return fmt.Errorf("%s: the flag before this one needs a file name", path)
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("%s: its folder does not exist", path)
		}
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s: this is a folder; name a file", path)
	case slices.ContainsFunc(inputs, isInput):
		return fmt.Errorf("%s: the command reads this file; choose another name", path)
	case !o.force && !safefile.IsStream(path):
		return fmt.Errorf("%s: the file exists; choose another name, or add --force to overwrite it", path)
	}
	return nil
}
