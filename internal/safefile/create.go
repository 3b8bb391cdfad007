package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Create opens a file that is written as a run goes on. It has its final name
// from the start, so that what was written survives the program being killed.
//
// It treats an existing file as Write does, except that one to be overwritten is
// only moved aside. Once the new file is closed, Commit or Revert settles which
// of the two stays.
func Create(path string, overwrite bool) (*os.File, error) {
	if IsStream(path) {
		return openStream(path)
	}
	path = follow(path)
	file, err := createNew(path, 0o666)
	if !overwrite || !errors.Is(err, fs.ErrExist) {
		return file, err
	}
	info, err := replaceable(path)
	if err != nil {
		return nil, err
	}
	if err := os.Rename(path, beside(path, earlier)); err != nil {
		return nil, err
	}
	if file, err = createNew(path, info.Mode().Perm()); err != nil {
		return nil, errors.Join(err, os.Rename(beside(path, earlier), path))
	}
	_ = file.Chmod(info.Mode().Perm()) // undoes the umask, where the disk has permissions at all
	return file, nil
}

// Keep sets a second name for the file at path aside, as Create would the file, so
// that Revert can take back a Write too. It does nothing on a disk with no links.
func Keep(path string) {
	if target := follow(path); !IsStream(path) {
		_ = os.Link(target, beside(target, earlier))
	}
}

// The endings of the files that are kept beside another.
const (
	earlier = "earlier"
	partial = "partial"
)

func beside(path, ending string) string { return fmt.Sprintf("%s.%d.%s", path, os.Getpid(), ending) }

// displaced finds the file that Create has moved aside for path.
func displaced(path string) (target, aside string, ok bool) {
	target = follow(path)
	aside = beside(target, earlier)
	_, err := os.Lstat(aside)
	return target, aside, err == nil
}

// Commit deletes the file that Create moved aside for path, if there is one.
func Commit(path string) error {
	if _, aside, ok := displaced(path); ok {
		return os.Remove(aside)
	}
	return nil
}

// Revert puts back the file that Create moved aside for path, if there is one,
// and keeps whatever was written under another name. It returns a sentence on
// where things now are, or "" if it had nothing to do.
func Revert(path string) string {
	target, aside, ok := displaced(path)
	if !ok {
		return ""
	}
	rest := ""
	if info, err := os.Stat(target); err == nil && info.Size() > 0 && os.Rename(target, beside(target, partial)) == nil {
		rest = "; what this run wrote is in " + beside(target, partial)
	}
	if err := os.Rename(aside, target); err != nil {
		return "the earlier " + path + " is now " + aside + rest
	}
	return path + " is left as it was" + rest
}
