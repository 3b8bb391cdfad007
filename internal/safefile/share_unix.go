//go:build unix

package safefile

import (
	"os"

	"golang.org/x/sys/unix"
)

// share returns a second handle on an output, with the same position. Opening
// /dev/stdout would not do: if that is a file, the two would write over each other.
func share(output *os.File, name string) (*os.File, error) {
	fd, err := unix.FcntlInt(output.Fd(), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(fd), name), nil
}
