package dashboard

import (
	"os"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// A File is a scenario that its user may be editing. It is polled: that works on
// every file system, and for editors that save by renaming.
type File struct {
	Path string
	read func() (*scenario.Scenario, error)
	good *scenario.Scenario // as it was last applied
	// As the file was when it was last read, and last looked at.
	loaded, seen stamp
}

type stamp struct{ modified, size int64 }

// An Edit is a file's scenario before and after it was saved.
type Edit struct{ From, To *scenario.Scenario }

// NewFile follows the file that s was read from, or returns nil if path is not one.
func NewFile(path string, s *scenario.Scenario, read func() (*scenario.Scenario, error)) *File {
	now, ok := stampOf(path)
	if !ok {
		return nil
	}
	return &File{path, read, s, now, now}
}

func stampOf(path string) (stamp, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return stamp{}, false
	}
	return stamp{info.ModTime().UnixNano(), info.Size()}, true
}

// Poll reports whether the file was saved, and if so offers the edit to apply. One
// that is refused is part of the next. It waits for a file to stand still from one
// call to the next, so as not to read one that is half written.
func (f *File) Poll(apply func(*Edit) error) (saved bool, err error) {
	now, ok := stampOf(f.Path)
	settled := ok && now == f.seen
	f.seen = now
	if !settled || now == f.loaded {
		return false, nil
	}
	f.loaded = now
	s, err := f.read()
	if err == nil {
		err = apply(&Edit{f.good, s})
	}
	if err == nil {
		f.good = s
	}
	return true, err
}
