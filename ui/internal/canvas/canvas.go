// Package canvas is a grid of terminal cells that panels draw on.
//
// Drawing is clipped, so no text can break the layout, and colours are escapes
// worked out once: styling each run of cells through Lip Gloss takes four times
// the CPU.
package canvas

import (
	"cmp"
	"strings"
)

// A Canvas is a rectangle of cells, which may be part of a larger one.
type Canvas struct {
	X, Y   int // of its top left corner, in the largest
	W, H   int
	Look   Look
	cells  []cell // from its top left corner
	stride int
}

type cell struct {
	text string // "" is a space
	ink  Ink
	back Ink  // of the rest of the cell; Plain is the terminal's own
	tail bool // the second half of a wide character
}

// New returns a blank canvas.
func New(w, h int, look Look) Canvas {
	w, h = max(w, 0), max(h, 0)
	return Canvas{0, 0, w, h, look, make([]cell, w*h), w}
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
	return Canvas{c.X + x, c.Y + y, w, h, c.Look, c.cells[y*c.stride+x:], c.stride}
}

// Holds reports whether c has that cell of the largest canvas.
func (c Canvas) Holds(x, y int) bool { return x >= c.X && x < c.X+c.W && y >= c.Y && y < c.Y+c.H }

// Put draws a glyph that is one cell wide.
func (c Canvas) Put(x, y int, glyph string, ink Ink) {
	if !c.has(x, y) {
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

// PutHalves fills the upper and lower half of a cell. A half in Plain stays empty.
func (c Canvas) PutHalves(x, y int, upper, lower Ink) {
	switch {
	case !c.has(x, y), upper == Plain && lower == Plain:
	case upper == Plain:
		c.Put(x, y, "▄", lower)
	case upper == lower:
		c.Put(x, y, "█", upper)
	default:
		c.Put(x, y, "▀", upper)
		c.row(y)[x].back = lower
	}
}

// PutOn draws a glyph on a background. It takes a Look with Gradients.
func (c Canvas) PutOn(x, y int, glyph string, ink, back Ink) {
	if c.has(x, y) {
		c.Put(x, y, glyph, ink)
		c.row(y)[x].back = back
	}
}

// Label writes text that fits on a background, in an ink that reads on any task's colour.
func (c Canvas) Label(x, y int, text string, back Ink) { c.TextOn(x, y, text, onColour, back) }

// TextOn writes text that fits on a background. It takes a Look with Gradients.
func (c Canvas) TextOn(x, y int, text string, ink, back Ink) {
	for end := c.Text(x, y, text, ink); x < end; x++ {
		if c.has(x, y) {
			c.row(y)[x].back = back
		}
	}
}

// PutBehind draws a glyph only on an empty cell, so that it hides nothing.
func (c Canvas) PutBehind(x, y int, glyph string, ink Ink) {
	if c.has(x, y) && c.row(y)[x] == (cell{}) {
		c.Put(x, y, glyph, ink)
	}
}

func (c Canvas) has(x, y int) bool { return x >= 0 && y >= 0 && x < c.W && y < c.H }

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
		ink, back := Plain, Plain
		for _, cell := range c.row(y) {
			switch {
			case cell.tail:
			case (cell.text == "" || cell.text == " ") && cell.ink != Lit && ink != Lit && back == Plain && cell.back == Plain:
				out.WriteByte(' ') // in whatever ink, since there is no background
			default:
				if cell.ink != ink || cell.back != back {
					ink, back = cell.ink, cell.back
					out.WriteString(theme.escapes[ink])
					out.WriteString(theme.backs[back])
				}
				out.WriteString(theme.Glyphs(cmp.Or(cell.text, " ")))
			}
		}
		if ink != Plain {
			out.WriteString(theme.escapes[Plain])
		}
	}
}
