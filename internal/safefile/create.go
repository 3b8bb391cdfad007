package safefile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"strings"
)

// An Earlier is a file that has been set aside, until it is known whether its
// replacement is whole. The zero Earlier is none.
type Earlier struct {
	path, target string // as the user named it, and at the end of any links
	stem         string // of the names beside it, which no other file has
}

func newEarlier(path string) Earlier {
	target := follow(path)
	return Earlier{path, target, target + "." + strings.ToLower(rand.Text()[:8])}
}

func (e Earlier) aside() string   { return e.stem + ".earlier" }
func (e Earlier) partial() string { return e.stem + ".partial" }

// Create opens a file that is written as a run goes on. It has its final name
// from the start, so that what was written survives the program being killed.
//
// It treats an existing file as Write does, except that one to be overwritten is
// only moved aside. Once the new file is closed, Commit or Revert settles which
// of the two stays.
func Create(path string, overwrite bool) (*os.File, Earlier, error) {
	if IsStream(path) {
		stream, err := openStream(path)
		return stream, Earlier{}, err
	}
	e := newEarlier(path)
	file, err := createNew(e.target, 0o666)
	if !overwrite || !errors.Is(err, fs.ErrExist) {
		return file, Earlier{}, err
	}
	info, err := replaceable(e.target)
	if err == nil {
		err = os.Rename(e.target, e.aside())
	}
	if err != nil {
		return nil, Earlier{}, err
	}
	if file, err = createNew(e.target, info.Mode().Perm()); err != nil {
		return nil, Earlier{}, errors.Join(err, os.Rename(e.aside(), e.target))
	}
	_ = file.Chmod(info.Mode().Perm()) // undoes the umask, where the disk has permissions at all
	return file, e, nil
}

// Keep sets aside a second name for any file at path, so that Revert can take
// back a Write too. It does nothing on a disk with no links.
func Keep(path string) Earlier {
	if e := newEarlier(path); !IsStream(path) && os.Link(e.target, e.aside()) == nil {
		return e
	}
	return Earlier{}
}

// Commit deletes the earlier file.
func (e Earlier) Commit() error {
	if e == (Earlier{}) {
		return nil
	}
	return os.Remove(e.aside())
}

// Revert puts the earlier file back, and keeps whatever was written under another
// name. It returns a sentence on where things now are, or "" if there was none.
func (e Earlier) Revert() string {
	if e == (Earlier{}) {
		return ""
	}
	rest := ""
	if info, err := os.Stat(e.target); err == nil && info.Size() > 0 && os.Rename(e.target, e.partial()) == nil {
		rest = "; what this run wrote is in " + e.partial()
	}
	if err := os.Rename(e.aside(), e.target); err != nil {
		return "the earlier " + e.path + " is now " + e.aside() + rest
	}
	return e.path + " is left as it was" + rest
}
