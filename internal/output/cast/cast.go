// Package cast writes screens as an asciicast, version 2.
package cast

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/cellbuf"
)

// A Writer writes the cells in which each screen differs from the one before. The
// same screens at the same times give the same bytes. Once it has failed, it
// writes no more.
type Writer struct {
	events *json.Encoder
	title  string
	screen *cellbuf.Buffer
	view   string
	at     time.Duration
	err    error
}

// NewWriter writes nothing until the first screen, whose size it needs.
func NewWriter(w io.Writer, title string) *Writer {
	c := &Writer{events: json.NewEncoder(w), title: title}
	c.events.SetEscapeHTML(false)
	return c
}

type header struct {
	Version int    `json:"version"`
	Width   int    `json:"width"`
	Height  int    `json:"height"`
	Title   string `json:"title"`
}

// Show adds a screen: lines of text with colours, at a time since the start.
func (c *Writer) Show(at time.Duration, width, height int, view string) error {
	c.at = at
	resized := c.screen == nil || width != c.screen.Width() || height != c.screen.Height()
	switch {
	case c.screen == nil:
		c.write(header{2, width, height, c.title})
	case resized:
		c.event("r", fmt.Sprintf("%dx%d", width, height))
	case view == c.view:
		return c.err
	}
	output, next := "", cellbuf.NewBuffer(width, height)
	if resized {
		output, c.screen = ansi.HideCursor+ansi.EraseEntireScreen, cellbuf.NewBuffer(width, height)
	}
	cellbuf.SetContent(next, view)
	c.event("o", output+diff(c.screen, next))
	c.screen, c.view = next, view
	return c.err
}

// End holds the last screen until its time, and gives its last line to the
// viewer's prompt: a new one would scroll it. It does not close the writer.
func (c *Writer) End() error {
	if c.screen != nil {
		c.event("o", ansi.CursorPosition(1, c.screen.Height())+ansi.EraseEntireLine+ansi.ShowCursor)
	}
	return c.err
}

func (c *Writer) event(code, data string) {
	c.write([]any{float64(c.at.Milliseconds()) / 1000, code, data})
}

func (c *Writer) write(line any) {
	if c.err == nil {
		c.err = c.events.Encode(line)
	}
}
