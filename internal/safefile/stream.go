package safefile

import (
	"io/fs"
	"os"
)

// IsStream reports whether path is a pipe, a character device or this program's
// own output. Writing to one overwrites nothing.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice|fs.ModeSocket) != 0 || ownOutput(info) != nil)
}

// openStream waits, if path is a named pipe, until that has a reader.
func openStream(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil {
		if output := ownOutput(info); output != nil {
			return share(output, path)
		}
	}
	return os.OpenFile(path, os.O_WRONLY, 0)
}

// ownOutput is whichever of stdout and stderr goes to that file, or nil.
func ownOutput(info fs.FileInfo) *os.File {
	for _, output := range []*os.File{os.Stdout, os.Stderr} {
		if own, err := output.Stat(); err == nil && os.SameFile(info, own) {
			return output
		}
	}
	return nil
}
