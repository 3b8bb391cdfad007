// Package lines turns users' files into text, and says how long a line may be.
package lines

import (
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
