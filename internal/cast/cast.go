// Package cast writes screens as an asciicast, version 2.
package cast

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/cellbuf"
)

// term is the terminal that the output is for. Every player is at least this.
const term = "vt100"

// A Writer writes the cells in which each screen differs from the one before. The
// same screens at the same times give the same bytes. Once it has failed, it
// writes no more.
type Writer struct {
	events *json.Encoder
	title  string
	screen *cellbuf.Screen
	output bytes.Buffer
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
	switch {
	case c.screen == nil:
		c.write(header{2, width, height, c.title})
		c.blank(width, height)
	case width != c.screen.Width() || height != c.screen.Height():
		c.event("r", fmt.Sprintf("%dx%d", width, height))
		c.blank(width, height)
	case view == c.view:
		return c.err
	}
	c.view = view
	cellbuf.SetContent(c.screen, view)
	c.screen.Render()
	_ = c.screen.Flush() // into a buffer
	c.event("o", c.output.String())
	c.output.Reset()
	return c.err
}

func (c *Writer) blank(width, height int) {
	c.output.WriteString(ansi.CursorHomePosition + ansi.EraseEntireScreen)
	c.screen = cellbuf.NewScreen(&c.output, width, height, &cellbuf.ScreenOptions{Term: term, Profile: colorprofile.TrueColor})
	c.screen.SetMethod(ansi.GraphemeWidth)
}

// End holds the last screen until its time, and gives the viewer's cursor back
// below it. It does not close the writer.
func (c *Writer) End() error {
	if c.screen != nil {
		c.event("o", ansi.ResetStyle+ansi.CursorPosition(c.screen.Width(), c.screen.Height())+ansi.ShowCursor)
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
