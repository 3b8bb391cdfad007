// Package safefile writes files without ever losing one that is there.
package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/natefinch/atomic"
)

// Write stores data under path, whole or not at all. Unless overwrite is set,
// an existing file is an error that matches fs.ErrExist.
func Write(path string, data []byte, overwrite bool) error {
	return Copy(path, bytes.NewReader(data), overwrite)
}

// Copy is Write for data that is too large to hold.
func Copy(path string, data io.Reader, overwrite bool) error {
	// Claiming the name first settles any race for it, and gives the new file the
	// user's usual permissions.
	claim, err := Create(path, false)
	claimed := err == nil
	if claimed {
		err = claim.Close()
	} else if overwrite && errors.Is(err, fs.ErrExist) {
		err = nil
	}
	if err != nil {
		return err
	}
	if err := atomic.WriteFile(path, data); err != nil {
		if claimed {
			_ = os.Remove(path) // it is empty, and the write's error is the one to report
		}
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// Create opens a file that is written as a run goes on, and so cannot be
// written atomically. It treats an existing file as Write does.
func Create(path string, overwrite bool) (*os.File, error) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_EXCL
	if overwrite {
		flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	}
	return os.OpenFile(path, flags, 0o666)
}
