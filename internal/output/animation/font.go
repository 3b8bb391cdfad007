package animation

import (
	"errors"
	"image"
	"unicode/utf8"

	"github.com/go-fonts/dejavu/dejavusansmono"
	"github.com/go-fonts/dejavu/dejavusansmonobold"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// At this size a letter of DejaVu Sans Mono is one cell wide.
const fontSize, baseline = 13.3, 12

// A letter is what a glyph is made from.
type letter struct {
	text string
	bold bool
	part int // which cell of a wide character
}

// A typeface makes each glyph once.
type typeface struct {
	regular, bold font.Face
	glyphs        map[letter]*glyph
	missing       map[rune]bool
}

func newTypeface() (*typeface, error) {
	regular, regularErr := newFace(dejavusansmono.TTF)
	bold, boldErr := newFace(dejavusansmonobold.TTF)
	return &typeface{regular, bold, map[letter]*glyph{}, map[rune]bool{}}, errors.Join(regularErr, boldErr)
}

func newFace(ttf []byte) (font.Face, error) {
	parsed, err := opentype.Parse(ttf)
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(parsed, &opentype.FaceOptions{Size: fontSize, DPI: 72})
}

func (t *typeface) glyph(l letter) *glyph {
	g, ok := t.glyphs[l]
	if ok {
		return g
	}
	r, _ := utf8.DecodeRuneInString(l.text)
	g = shape(r)
	if g == nil {
		g = t.draw(l, t.faceFor(r, l.bold))
	}
	t.glyphs[l] = g
	return g
}

// faceFor prefers the regular face to a bold one that lacks the character.
func (t *typeface) faceFor(r rune, bold bool) font.Face {
	if _, ok := t.bold.GlyphAdvance(r); ok && bold {
		return t.bold
	}
	if _, ok := t.regular.GlyphAdvance(r); !ok {
		t.missing[r] = true
	}
	return t.regular
}

func (t *typeface) draw(l letter, face font.Face) *glyph {
	mask := image.NewAlpha(image.Rect(0, 0, cellWidth, cellHeight))
	pen := font.Drawer{Dst: mask, Src: image.Opaque, Face: face, Dot: fixed.P(-l.part*cellWidth, baseline)}
	pen.DrawString(l.text)
	g := new(glyph)
	for i, alpha := range mask.Pix {
		// Rounding up a little keeps thin strokes from fading.
		g[i/cellWidth][i%cellWidth] = uint8((int(alpha)*solid + 0xa0) / 0xff)
	}
	return g
}
