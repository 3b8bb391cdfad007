// Package record stores a run as it goes, and plays it back as a feed.
//
// A recording is a line that gives the format's version, and then blocks. Each is
// written in one piece and holds one entry, so a run that is killed loses at most
// its last. A segment is a minute of blocks that are one zstd stream, and opens
// with all that is on the screen: a seek decodes one segment, however long the
// recording. docs/recordings.md has the layout.
package record

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"time"
)

const (
	version   = 1
	firstLine = "tuneloop recording %d\n"
	// window is how far back the compression of a segment looks.
	window = 1 << 20
	// maxSegment bounds a segment's bytes, compressed or not. The recorder begins
	// another at a quarter of it.
	maxSegment = 128 << 20
	// maxLength is the longest recording.
	maxLength = 7 * 24 * time.Hour
)

// The flags tell of a block's entry, without its being decoded.
type flags uint8

const (
	opensSegment flags = 1 << iota
	opensRun           // the dashboard went on to another scenario or clock
	hasChange
	hasReport
	isLast
)

// A header comes before each block's bytes.
type header struct {
	Flags    flags
	At       time.Duration // on the run's clock, plus the length of any runs before
	Size     uint32
	Sum      uint32 // of the bytes
	OwnCheck uint32 // of the fields above, so that a damaged Size is not taken for a file cut short
}

var headerSize = binary.Size(header{})

func (h header) encode() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, h) // its size is fixed
	return data
}

func (h header) check() uint32 { return crc32.ChecksumIEEE(h.encode()[:headerSize-crc32.Size]) }

func newBlock(f flags, at time.Duration, data []byte) []byte {
	h := header{Flags: f, At: at, Size: uint32(len(data)), Sum: crc32.ChecksumIEEE(data)}
	h.OwnCheck = h.check()
	return append(h.encode(), data...)
}

// ErrDamaged is in the error for a file whose bytes are not those that were written.
var ErrDamaged = errors.New("the recording is damaged")

// ErrNotRecording is the error for a file of some other kind.
var ErrNotRecording = errors.New("this is not a tuneloop recording; make one with --record FILE (asciinema plays what --cast writes)")

// readBlock reports a file that ends within a block as io.EOF, as it does one
// that ends between two.
func readBlock(r io.Reader) (h header, data []byte, err error) {
	if err = binary.Read(r, binary.LittleEndian, &h); err == nil {
		if h.OwnCheck != h.check() || h.Size > maxSegment {
			return h, nil, ErrDamaged
		}
		data = make([]byte, h.Size)
		_, err = io.ReadFull(r, data)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = io.EOF
	case err == nil && h.Sum != crc32.ChecksumIEEE(data):
		err = ErrDamaged
	}
	return h, data, err
}

// readFirstLine returns its length.
func readFirstLine(r *bufio.Reader) (int64, error) {
	line, err := r.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return 0, err
	}
	var found int
	switch _, err := fmt.Sscanf(string(line), firstLine, &found); {
	case err != nil || found < 1:
		return 0, ErrNotRecording
	case found > version:
		return 0, fmt.Errorf("the recording has format version %d, and this tuneloop reads up to %d; upgrade it", found, version)
	}
	return int64(len(line)), nil
}
