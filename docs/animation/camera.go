package main

import (
	"errors"
	"image"
	"image/color"
	"image/draw"
	"slices"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
	"github.com/go-fonts/dejavu/dejavusansmono"
	"github.com/go-fonts/dejavu/dejavusansmonobold"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

const (
	fontSize, baseline    = 15, 14
	cellWidth, cellHeight = 9, 18
	margin                = 12
	// shades is how many steps an edge has from paper to ink. Few compress well.
	shades = 4
	// unchanged is the palette's transparent entry.
	unchanged = 0
)

var paper, ink color.Color = color.RGBA{0x14, 0x17, 0x1e, 0xff}, color.RGBA{0xdd, 0xe2, 0xec, 0xff}

// A camera pictures the pixels of a terminal that have changed.
type camera struct {
	term          *vt.Emulator
	regular, bold font.Face
	bounds        image.Rectangle
	palette       color.Palette
	last          *image.Paletted
}

func newCamera(term *vt.Emulator) (*camera, error) {
	regular, regularErr := face(dejavusansmono.TTF)
	bold, boldErr := face(dejavusansmonobold.TTF)
	bounds := image.Rect(0, 0, term.Width()*cellWidth+2*margin, term.Height()*cellHeight+2*margin)
	return &camera{term, regular, bold, bounds, color.Palette{unchanged: color.Transparent}, image.NewPaletted(bounds, nil)}, errors.Join(regularErr, boldErr)
}

func face(ttf []byte) (font.Face, error) {
	parsed, err := opentype.Parse(ttf)
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(parsed, &opentype.FaceOptions{Size: fontSize, DPI: 72})
}

// shoot returns a frame with no palette, since later ones may add to it.
func (c *camera) shoot() *image.Paletted {
	now := image.NewPaletted(c.bounds, nil)
	now.Pix = slices.Repeat([]uint8{c.index(paper, ink, 0)}, len(now.Pix))
	for y := range c.term.Height() {
		for x := range c.term.Width() {
			c.paint(now, image.Pt(margin+x*cellWidth, margin+y*cellHeight), c.term.CellAt(x, y))
		}
	}
	frame := image.NewPaletted(c.bounds, nil)
	for i, pixel := range now.Pix {
		if pixel != c.last.Pix[i] {
			frame.Pix[i] = pixel
		}
	}
	c.last = now
	return frame
}

func (c *camera) paint(screen *image.Paletted, at image.Point, cell *uv.Cell) {
	back, front := paper, ink
	if cell.Style.Fg != nil {
		front = cell.Style.Fg
	}
	if cell.Style.Attrs&uv.AttrReverse != 0 {
		back, front = front, back
	}
	var indexes [shades + 1]uint8
	for shade := range indexes {
		indexes[shade] = c.index(back, front, shade)
	}
	for i, alpha := range c.glyph(cell).Pix {
		screen.SetColorIndex(at.X+i%cellWidth, at.Y+i/cellWidth, indexes[(int(alpha)*shades+0x80)/0xff])
	}
}

// glyph draws bars itself, as terminals do: the font's leave seams.
func (c *camera) glyph(cell *uv.Cell) *image.Alpha {
	mask := image.NewAlpha(image.Rect(0, 0, cellWidth, cellHeight))
	var bar image.Rectangle
	switch r := []rune(cell.Content + " ")[0]; {
	case '▁' <= r && r <= '█':
		bar = image.Rect(0, cellHeight-int(r-'▁'+1)*cellHeight/8, cellWidth, cellHeight)
	case '▉' <= r && r <= '▏':
		bar = image.Rect(0, 0, int('▏'-r+1)*cellWidth/8, cellHeight)
	default:
		pen := font.Drawer{Dst: mask, Src: image.Opaque, Face: c.regular, Dot: fixed.P(0, baseline)}
		if cell.Style.Attrs&uv.AttrBold != 0 {
			pen.Face = c.bold
		}
		pen.DrawString(cell.Content)
	}
	draw.Draw(mask, bar, image.Opaque, image.Point{}, draw.Src)
	return mask
}

// index finds a blend of two colours in the palette, or adds it.
func (c *camera) index(back, front color.Color, shade int) uint8 {
	mix := func(a, b uint32) uint8 { return uint8((int(a)*(shades-shade) + int(b)*shade) / shades >> 8) }
	r0, g0, b0, _ := back.RGBA()
	r1, g1, b1, _ := front.RGBA()
	var blend color.Color = color.RGBA{mix(r0, r1), mix(g0, g1), mix(b0, b1), 0xff}
	if !slices.Contains(c.palette, blend) {
		c.palette = append(c.palette, blend)
	}
	return uint8(slices.Index(c.palette, blend))
}
