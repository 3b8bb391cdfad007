// Package canvas is a grid of terminal cells that panels draw on.
//
// Drawing is clipped, so no text can break the layout, and colours are escapes
// worked out once: styling each run of cells through Lip Gloss takes four times
// the CPU.
package canvas

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/internal/show"
)

// A Canvas is a rectangle of cells, which may be part of a larger one.
type Canvas struct {
	X, Y   int // of its top left corner, in the largest
	W, H   int
	cells  []cell // from its top left corner
	stride int
}

type cell struct {
	text string // "" is a space
	ink  Ink
	tail bool // the second half of a wide character
}

// New returns a blank canvas.
func New(w, h int) Canvas {
	w, h = max(w, 0), max(h, 0)
	return Canvas{0, 0, w, h, make([]cell, w*h), w}
}

// Clear blanks c.
func (c Canvas) Clear() {
	for y := range c.H {
		clear(c.row(y))
	}
}

func (c Canvas) row(y int) []cell { return c.cells[y*c.stride:][:c.W] }

// Sub is the part of a rectangle that lies within c, or nothing if its corner
// does not.
func (c Canvas) Sub(x, y, w, h int) Canvas {
	w, h = min(w, c.W-x), min(h, c.H-y)
	if x < 0 || y < 0 || w <= 0 || h <= 0 {
		return Canvas{}
	}
	return Canvas{c.X + x, c.Y + y, w, h, c.cells[y*c.stride+x:], c.stride}
}

// Holds reports whether c has that cell of the largest canvas.
func (c Canvas) Holds(x, y int) bool { return x >= c.X && x < c.X+c.W && y >= c.Y && y < c.Y+c.H }

// Put draws a glyph that is one cell wide.
func (c Canvas) Put(x, y int, glyph string, ink Ink) {
	if x < 0 || y < 0 || x >= c.W || y >= c.H {
		return
	}
	row := c.row(y)
	if row[x].tail && x > 0 { // leave no half of a wide character
		row[x-1] = cell{}
	}
	if x+1 < c.W && row[x+1].tail {
		row[x+1] = cell{}
	}
	row[x] = cell{text: glyph, ink: ink}
}

// Text draws s from x, and returns the column after it. Text that does not fit
// ends in "…".
func (c Canvas) Text(x, y int, s string, ink Ink) int {
	if y < 0 || y >= c.H || x < 0 || x >= c.W {
		return x
	}
	for s = show.Text(s); s != ""; {
		glyph, width := firstGlyph(s)
		s = s[len(glyph):]
		switch {
		case x+width > c.W:
			c.Put(c.W-1, y, "…", ink)
			return c.W
		case width > 0:
			if c.Put(x, y, glyph, ink); width == 2 {
				c.Put(x+1, y, "", ink)
				c.row(y)[x+1].tail = true
			}
		case x > 0 && isAccent(glyph):
			c.row(y)[x-1].text += glyph
		}
		x += width
	}
	return x
}

// Right draws s so that it ends before column end, and returns where it starts.
func (c Canvas) Right(end, y int, s string, ink Ink) int {
	x := end - Width(s)
	c.Text(x, y, s, ink)
	return x
}

// Cell draws s in the w columns from x.
func (c Canvas) Cell(x, y, w int, s string, ink Ink) { c.Sub(x, y, w, 1).Text(0, 0, s, ink) }

// Width is how many cells Text uses for s.
func Width(s string) int {
	total := 0
	for s = show.Text(s); s != ""; {
		glyph, width := firstGlyph(s)
		s, total = s[len(glyph):], total+width
	}
	return total
}

func firstGlyph(s string) (glyph string, width int) {
	// Latin text, punctuation, arrows, boxes and blocks need no tables.
	r, size := utf8.DecodeRuneInString(s)
	if r < 0x300 && r != '\u00ad' || r >= 0x2010 && r < 0x2028 || r >= 0x2190 && r < 0x2300 || r >= 0x2500 && r < 0x25fd {
		return s[:size], 1
	}
	glyph, width = ansi.FirstGraphemeCluster(s, ansi.GraphemeWidth)
	return glyph, min(width, 2)
}

func isAccent(glyph string) bool {
	return !strings.ContainsFunc(glyph, func(r rune) bool { return r < 0x300 || r > 0x36f || !unicode.IsMark(r) })
}

// Box draws a border with a title, and returns what is inside it, less a margin.
func (c Canvas) Box(title string, ink Ink) Canvas {
	for x := range c.W {
		c.Put(x, 0, "─", ink)
		c.Put(x, c.H-1, "─", ink)
	}
	for y := range c.H {
		c.Put(0, y, "│", ink)
		c.Put(c.W-1, y, "│", ink)
	}
	c.Put(0, 0, "╭", ink)
	c.Put(c.W-1, 0, "╮", ink)
	c.Put(0, c.H-1, "╰", ink)
	c.Put(c.W-1, c.H-1, "╯", ink)
	c.Cell(1, 0, c.W-2, " "+title+" ", Strong)
	return c.Sub(2, 1, c.W-4, c.H-2)
}

// Render writes c as lines of text, each exactly W cells wide.
func (c Canvas) Render(out *strings.Builder, theme *Theme) {
	for y := range c.H {
		if y > 0 {
			out.WriteByte('\n')
		}
		ink := Plain
		for _, cell := range c.row(y) {
			switch {
			case cell.tail:
			case (cell.text == "" || cell.text == " ") && cell.ink != Lit && ink != Lit:
				out.WriteByte(' ') // in whatever ink, since only Lit has a background
			default:
				if cell.ink != ink {
					ink = cell.ink
					out.WriteString(theme.escapes[ink])
				}
				out.WriteString(theme.Glyphs(cmp.Or(cell.text, " ")))
			}
		}
		if ink != Plain {
			out.WriteString(theme.escapes[Plain])
		}
	}
}
