// Package lines turns users' files into text, and guards its readers against
// input that is not made of lines.
package lines

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLength is the longest line that tuneloop reads, in bytes.
const MaxLength = 1 << 20

// ErrTooLong is the error for a longer one.
var ErrTooLong = errors.New("the line is too long; lines may have up to 1 MiB")

// Decode returns r as UTF-8, obeying and dropping a byte-order mark.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// Limit returns a reader that fails with ErrTooLong rather than let its user
// gather an endless line. Its user's buffer must be smaller than MaxLength.
func Limit(r io.Reader) io.Reader { return &limited{r: r} }

type limited struct {
	r      io.Reader
	length int // of the current line
}

func (l *limited) Read(p []byte) (int, error) {
	if l.length > MaxLength {
		return 0, ErrTooLong
	}
	n, err := l.r.Read(p)
	if end := bytes.LastIndexByte(p[:n], '\n'); end >= 0 {
		l.length = n - end - 1
	} else {
		l.length += n
	}
	return n, err
}
