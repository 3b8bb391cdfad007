// Animation rebuilds the README's picture from a cast of the tour:
//
//	go -C docs/animation run .
//
// It is a module of its own to keep the font out of tuneloop's.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/gif"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/charmbracelet/x/vt"
)

const (
	output   = "../tour.gif"
	maxBytes = 2_000_000
	interval = 200 * time.Millisecond
	// start skips the empty screen: the first frame is what a still preview shows.
	start = 3 * time.Second
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	cast, err := castTour()
	if err != nil {
		return err
	}
	animation, err := film(json.NewDecoder(bytes.NewReader(cast)))
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := gif.EncodeAll(&file, animation); err != nil {
		return err
	}
	if file.Len() > maxBytes {
		return fmt.Errorf("the animation has %d bytes; lengthen the interval to bring it under %d", file.Len(), maxBytes)
	}
	return os.WriteFile(output, file.Bytes(), 0o644)
}

func castTour() ([]byte, error) {
	dir, err := os.MkdirTemp("", "tour")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "tour.cast")
	demo := exec.Command("go", "-C", "../..", "run", ".", "demo", "--theme", "dark", "--cast", path)
	if demo.Stderr = os.Stderr; demo.Run() != nil {
		return nil, fmt.Errorf("%v failed", demo)
	}
	return os.ReadFile(path)
}

// film plays a cast into a terminal, and takes a picture of it at each interval.
func film(cast *json.Decoder) (*gif.GIF, error) {
	var size struct{ Width, Height int }
	if err := cast.Decode(&size); err != nil {
		return nil, err
	}
	term := vt.NewEmulator(size.Width, size.Height)
	camera, err := newCamera(term)
	if err != nil {
		return nil, err
	}
	animation := new(gif.GIF)
	for next := start; cast.More(); {
		var seconds float64
		var code, text string
		if err := cast.Decode(&[]any{&seconds, &code, &text}); err != nil {
			return nil, err
		}
		for ; next.Seconds() < seconds; next += interval {
			animation.Image = append(animation.Image, camera.shoot())
			animation.Delay = append(animation.Delay, int(interval/(10*time.Millisecond)))
		}
		_, _ = term.WriteString(text) // it fails only once closed
	}
	for _, frame := range animation.Image {
		frame.Palette = camera.palette
	}
	animation.Config.ColorModel, animation.Config.Width, animation.Config.Height = camera.palette, camera.bounds.Dx(), camera.bounds.Dy()
	return animation, nil
}
