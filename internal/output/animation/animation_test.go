package animation

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"slices"
	"strings"
	"testing"
	"time"
)

const redOnBlue = "\x1b[38;2;255;0;0;48;2;0;0;255m"

var red, blue = color.RGBA{255, 0, 0, 255}, color.RGBA{0, 0, 255, 255}

func start(t *testing.T) *GIF {
	g, err := New(false)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// play shows a screen each interval, and returns the file and the picture that it ends on.
func play(t *testing.T, width, height int, views ...string) (*gif.GIF, *image.RGBA) {
	t.Helper()
	g := start(t)
	for i, view := range views {
		if err := g.Show(time.Duration(i)*interval, width, height, view); err != nil {
			t.Fatal(err)
		}
	}
	data, err := g.End()
	if err != nil {
		t.Fatal(err)
	}
	file, err := gif.DecodeAll(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	picture := image.NewRGBA(image.Rect(0, 0, file.Config.Width, file.Config.Height))
	for _, frame := range file.Image {
		draw.Draw(picture, frame.Bounds(), frame, frame.Bounds().Min, draw.Over)
	}
	return file, picture
}

func TestChangesAddUpToTheLastScreen(t *testing.T) {
	views := []string{"one\n" + redOnBlue + "▀▀ two", "名前 x\n\x1b[1mbold", "a名 x\n\x1b[7mbold", "a" + redOnBlue + "名\x1b[m\n⣿", "abc"}
	for i, view := range views {
		_, got := play(t, 8, 2, views[:i+1]...)
		if _, want := play(t, 8, 2, view); !bytes.Equal(got.Pix, want.Pix) {
			t.Errorf("%q is drawn differently after %q", view, views[:i])
		}
	}
}

func TestAStillScreenIsOneLongFrame(t *testing.T) {
	file, _ := play(t, 4, 1, "a", "a", "a ", "ab", "b")
	if want := []int{60, 20, 20}; !slices.Equal(file.Delay, want) || file.LoopCount != 0 {
		t.Errorf("delays are %v, want %v; the loop count is %d", file.Delay, want, file.LoopCount)
	}
	if got := file.Image[1].Bounds().Size(); got != image.Pt(cellWidth, cellHeight) {
		t.Errorf("one cell changed, and its frame is %v", got)
	}
}

func TestShapesMeetWithNoSeams(t *testing.T) {
	const w, h = cellWidth, cellHeight
	for view, inked := range map[string]func(x, y int) bool{
		"██\n██": func(_, _ int) bool { return true },
		"▄▄\n▀▀": func(_, y int) bool { return h/2 <= y && y < h+h/2 },
		"▐▌\n▐▌": func(x, _ int) bool { return w/2 <= x && x < w+w/2 },
		"▗▖\n▝▘": func(x, y int) bool { return w/2 <= x && x < w+w/2 && h/2 <= y && y < h+h/2 },
		"▁▁\n█▍": func(x, y int) bool { return h-2 <= y && (y < h || x < w+3) },
		"┼─\n│ ": func(x, y int) bool { return x == middleX || y == middleY },
		"━━\n  ": func(_, y int) bool { return middleY-1 <= y && y <= middleY+1 },
		"⣿⣿\n⠉⠉": func(x, y int) bool { return x%4 < 3 && y%4 < 3 && y < h+4 },
	} {
		_, picture := play(t, 2, 2, redOnBlue+view)
		for i := range 4 * w * h {
			x, y, want := i%(2*w), i/(2*w), blue
			if inked(x, y) {
				want = red
			}
			if got := picture.RGBAAt(margin+x, margin+y); got != want {
				t.Errorf("%q has %v at %d,%d, want %v", view, got, x, y, want)
				break
			}
		}
	}
}

func TestAGradientOfMoreColoursThanAPaletteStaysClose(t *testing.T) {
	const cells = 300
	var view strings.Builder
	for i := range cells {
		fmt.Fprintf(&view, "\x1b[48;2;%d;%d;9m ", i/2, i%2*200)
	}
	_, picture := play(t, cells, 1, "", view.String())
	for i := range cells {
		got := picture.RGBAAt(margin+i*cellWidth, margin)
		if off := i/2 - int(got.R); off < 0 || off > (cells-paletteSize+2)/2 || int(got.G) != i%2*200 {
			t.Fatalf("cell %d is %v", i, got)
		}
	}
}

func TestItStopsAtItsLimit(t *testing.T) {
	g := start(t)
	g.limit = 1000
	var err error
	for i := range 100 {
		err = g.Show(time.Duration(i)*interval, 4, 1, fmt.Sprint(i))
	}
	if _, atEnd := g.End(); !errors.Is(err, ErrTooLarge) || !errors.Is(atEnd, ErrTooLarge) || len(g.file) > 2*g.limit {
		t.Errorf("it holds %d bytes, with the errors %v and %v", len(g.file), err, atEnd)
	}
}

func TestItOwnsUpToCharactersThatTheFontLacks(t *testing.T) {
	g := start(t)
	if err := g.Show(0, 20, 1, "é✓名\x1b[1m✗⣿µ"); err != nil || string(g.Missing()) != "名" {
		t.Errorf("missing %q, with the error %v", g.Missing(), err)
	}
}
