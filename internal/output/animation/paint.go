package animation

import (
	"cmp"
	"image"
	"image/color"
	"maps"
	"slices"

	"github.com/charmbracelet/x/cellbuf"
)

const (
	// A cell's sides divide into eighths, as the block characters do.
	cellWidth, cellHeight = 8, 16
	margin                = 12
	// solid is the shade of full ink, where 0 is paper. Few shades compress well.
	solid = 4
	// paletteSize is the most colours that a frame can have.
	paletteSize = 256
)

// A glyph has the shade of each pixel of a cell.
type glyph [cellHeight][cellWidth]uint8

// A tile is a cell as it is drawn.
type tile struct {
	at     image.Point
	glyph  *glyph
	shades [solid + 1]color.RGBA
	kept   [cellHeight]bool // the rows that are on the screen already
}

func (t *tile) row(y int) (colours [cellWidth]color.RGBA) {
	for x, shade := range t.glyph[y] {
		colours[x] = t.shades[shade]
	}
	return colours
}

type painter struct {
	font       *typeface
	paper, ink color.RGBA
	shown      map[image.Point]tile
}

func newPainter(light bool) (*painter, error) {
	font, err := newTypeface()
	paper, ink := color.RGBA{0x14, 0x17, 0x1e, 0xff}, color.RGBA{0xdd, 0xe2, 0xec, 0xff}
	if light {
		paper, ink = color.RGBA{0xff, 0xff, 0xff, 0xff}, color.RGBA{0x1f, 0x24, 0x2e, 0xff}
	}
	return &painter{font, paper, ink, map[image.Point]tile{}}, err
}

func imageSize(screen *cellbuf.Buffer) image.Point {
	return corner(screen.Width(), screen.Height()).Add(image.Pt(margin, margin))
}

func corner(column, row int) image.Point {
	return image.Pt(margin+column*cellWidth, margin+row*cellHeight)
}

// paint returns the frame that turns one screen into another, or nil if they are the
// same. It is transparent where they agree. With no screen before, it is opaque.
func (p *painter) paint(before, after *cellbuf.Buffer) *image.Paletted {
	var tiles []tile
	var bounds image.Rectangle
	for y := range after.Height() {
		for x := range after.Width() {
			cell := after.Cell(x, y)
			if before != nil && cell.Equal(before.Cell(x, y)) {
				continue
			}
			for part := range cell.Width {
				tiles = append(tiles, p.place(p.tile(corner(x+part, y), cell, part)))
				bounds = bounds.Union(image.Rectangle{corner(x+part, y), corner(x+part+1, y+1)})
			}
		}
	}
	var ground color.RGBA
	if before == nil {
		ground, bounds = p.paper, image.Rectangle{Max: imageSize(after)}
	}
	if bounds.Empty() {
		return nil
	}
	palette, indexes := paletteFor(ground, tiles)
	frame := image.NewPaletted(bounds, palette)
	for _, t := range tiles {
		var index [solid + 1]uint8
		for shade, c := range t.shades {
			index[shade] = indexes[c]
		}
		for y, row := range t.glyph {
			if t.kept[y] {
				continue
			}
			for x, shade := range row {
				frame.SetColorIndex(t.at.X+x, t.at.Y+y, index[shade])
			}
		}
	}
	return frame
}

// tile draws a cell or, if it is wide, one part of it.
func (p *painter) tile(at image.Point, cell *cellbuf.Cell, part int) tile {
	back, front := colourOr(cell.Style.Bg, p.paper), colourOr(cell.Style.Fg, p.ink)
	if cell.Style.Attrs.Contains(cellbuf.ReverseAttr) {
		back, front = front, back
	}
	t := tile{at: at, glyph: p.font.glyph(letter{cell.String(), cell.Style.Attrs.Contains(cellbuf.BoldAttr), part})}
	for shade := range t.shades {
		mix := func(a, b uint8) uint8 { return uint8((int(a)*(solid-shade) + int(b)*shade) / solid) }
		t.shades[shade] = color.RGBA{mix(back.R, front.R), mix(back.G, front.G), mix(back.B, front.B), 0xff}
	}
	return t
}

// place puts a tile on the screen, and returns it with the rows that need no drawing.
// Whole rows compress better than single pixels would.
func (p *painter) place(t tile) tile {
	if under, ok := p.shown[t.at]; ok {
		for y := range t.kept {
			t.kept[y] = t.row(y) == under.row(y)
		}
	}
	p.shown[t.at] = t
	return t
}

func colourOr(c color.Color, usual color.RGBA) color.RGBA {
	if c == nil {
		return usual
	}
	return color.RGBAModel.Convert(c).(color.RGBA)
}

// paletteFor has ground first, and then the tiles' colours. If there are too many, those
// with the fewest pixels get the index of the nearest.
func paletteFor(ground color.RGBA, tiles []tile) (color.Palette, map[color.RGBA]uint8) {
	pixels := map[color.RGBA]int{}
	for _, t := range tiles {
		var counts [solid + 1]int
		for y, row := range t.glyph {
			if t.kept[y] {
				continue
			}
			for _, shade := range row {
				counts[shade]++
			}
		}
		for shade, count := range counts {
			if count > 0 {
				pixels[t.shades[shade]] += count
			}
		}
	}
	delete(pixels, ground)
	commonestFirst := func(a, b color.RGBA) int {
		return cmp.Or(pixels[b]-pixels[a], cmp.Compare(a.R, b.R), cmp.Compare(a.G, b.G), cmp.Compare(a.B, b.B))
	}
	palette, indexes := color.Palette{ground}, map[color.RGBA]uint8{ground: 0}
	for _, c := range slices.SortedFunc(maps.Keys(pixels), commonestFirst) {
		if len(palette) < paletteSize {
			indexes[c] = uint8(len(palette))
			palette = append(palette, c)
		} else {
			indexes[c] = uint8(1 + palette[1:].Index(c))
		}
	}
	return palette, indexes
}
