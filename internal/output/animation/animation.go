// Package animation draws screens as the frames of a GIF.
package animation

import (
	"bytes"
	"fmt"
	"image"
	"image/gif"
	"maps"
	"slices"
	"time"

	"github.com/charmbracelet/x/cellbuf"
)

const (
	// MaxLength is the longest animation that is worth starting.
	MaxLength = 10 * time.Minute
	// maxBytes bounds the memory that the compressed frames take.
	maxBytes = 100_000_000

	interval = 200 * time.Millisecond
	// delayUnit is what a GIF counts time in.
	delayUnit = 10 * time.Millisecond
)

// The parts of a GIF file that are not frames.
const (
	headerSize  = 13 // if there is no global palette
	loopForever = "\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
	trailer     = ";"
)

// ErrTooLarge ends an animation that has outgrown its limit.
var ErrTooLarge = fmt.Errorf("the animation would be over %d MB; choose a smaller --size, or use --cast", maxBytes/1_000_000)

// A GIF holds its frames compressed, each with only the cells that changed. The same
// screens at the same times give the same bytes. Once it has failed, it takes no more.
type GIF struct {
	painter *painter
	limit   int
	file    []byte
	err     error

	screen *cellbuf.Buffer
	view   string
	// The latest frame is held until the next one tells how long it lasts.
	frame      *image.Paletted
	since, due time.Duration
}

// New starts an animation on a light or a dark background.
func New(light bool) (*GIF, error) {
	p, err := newPainter(light)
	return &GIF{painter: p, limit: maxBytes}, err
}

// Show offers a screen: lines of text with colours, at a time since the start. Five a
// second are kept. They must all be of one size.
func (g *GIF) Show(at time.Duration, width, height int, view string) error {
	if at < g.due || g.err != nil {
		return g.err
	}
	g.due = at.Truncate(interval) + interval
	if g.screen != nil && view == g.view {
		return nil
	}
	next := cellbuf.NewBuffer(width, height)
	cellbuf.SetContent(next, view)
	if frame := g.painter.paint(g.screen, next); frame != nil {
		g.flush(at)
		g.frame, g.since = frame, at
	}
	g.screen, g.view = next, view
	return g.err
}

// End returns the file, which plays in a loop.
func (g *GIF) End() ([]byte, error) {
	g.flush(g.due)
	return append(g.file, trailer...), g.err
}

// Missing lists the characters that the font lacks, and that are drawn as boxes.
func (g *GIF) Missing() []rune { return slices.Sorted(maps.Keys(g.painter.font.missing)) }

// flush adds the held frame to the file. Package gif can only write a whole file from
// frames that are all in memory, so each is written as a file and cut out of it.
func (g *GIF) flush(until time.Duration) {
	if g.frame == nil || g.err != nil {
		return
	}
	var single bytes.Buffer
	size := imageSize(g.screen)
	g.err = gif.EncodeAll(&single, &gif.GIF{
		Image:    []*image.Paletted{g.frame},
		Delay:    []int{int(until/delayUnit - g.since/delayUnit)},
		Disposal: []byte{gif.DisposalNone},
		Config:   image.Config{Width: size.X, Height: size.Y},
	})
	if g.err != nil {
		return
	}
	header, frame := single.Next(headerSize), bytes.TrimSuffix(single.Bytes(), []byte(trailer))
	if g.file == nil {
		g.file = slices.Concat(header, []byte(loopForever))
	}
	g.file, g.frame = append(g.file, frame...), nil
	if len(g.file) >= g.limit {
		g.err = ErrTooLarge
	}
}
