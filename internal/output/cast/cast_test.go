package cast_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"github.com/tuneloop/tuneloop/internal/output/cast"
)

// picture is each cell's text and, where there is any, its style.
func picture(term *vt.Emulator) string {
	var text strings.Builder
	for y := range term.Height() {
		for x := range term.Width() {
			if cell := term.CellAt(x, y); strings.TrimSpace(cell.Content) != "" {
				fmt.Fprintf(&text, "%d,%d %s %q\n", x, y, cell.Content, cell.Style.String())
			}
		}
	}
	return text.String()
}

func randomLine(r *rand.Rand, width int) string {
	pieces := []string{"a", "bbbbbbbb", "        ", "█", "報告", "\x1b[0m", "\x1b[0;1m", "\x1b[0;38;2;26;163;196m", "\x1b[0;31m"}
	var line string
	for range width {
		line += pieces[r.IntN(len(pieces))]
	}
	return ansi.Truncate(line, width, "") + "\x1b[0m"
}

func TestAPlayerShowsEachScreen(t *testing.T) {
	for seed := range uint64(5) {
		r := rand.New(rand.NewPCG(seed, 0))
		var file bytes.Buffer
		w, events := cast.NewWriter(&file, "title"), json.NewDecoder(&file)
		var player *vt.Emulator
		var width int
		var lines []string
		for i := range 60 {
			if i%20 == 0 {
				width, lines = 2+r.IntN(40), make([]string, 1+r.IntN(12))
			}
			lines[r.IntN(len(lines))] = randomLine(r, width)
			if i%7 == 0 { // as a list does when it scrolls
				lines = append(lines[1:], randomLine(r, width))
			}
			if err := w.Show(time.Duration(i)*time.Second, width, len(lines), strings.Join(lines, "\n")); err != nil {
				t.Fatal(err)
			}
			if player == nil {
				var header struct{ Version, Width, Height int }
				if err := events.Decode(&header); err != nil || header.Version != 2 {
					t.Fatalf("header %+v: %v", header, err)
				}
				player = vt.NewEmulator(header.Width, header.Height)
			}
			for events = json.NewDecoder(io.MultiReader(events.Buffered(), &file)); events.More(); {
				play(t, events, player, float64(i))
			}
			want := vt.NewEmulator(width, len(lines))
			_, _ = want.WriteString(strings.Join(lines, "\r\n"))
			if picture(player) != picture(want) {
				t.Fatalf("seed %d, screen %d: got\n%s\nwant\n%s", seed, i, player.Render(), want.Render())
			}
		}
	}
}

func play(t *testing.T, events *json.Decoder, player *vt.Emulator, wantAt float64) {
	var at float64
	var code, data string
	if err := events.Decode(&[]any{&at, &code, &data}); err != nil || at != wantAt {
		t.Fatalf("an event at %v, want %v: %v", at, wantAt, err)
	}
	if code == "o" {
		_, _ = player.WriteString(data)
		return
	}
	var w, h int
	if _, err := fmt.Sscanf(code+data, "r%dx%d", &w, &h); err != nil {
		t.Fatal(err)
	}
	player.Resize(w, h)
}

func TestOnlyWhatChangedIsWritten(t *testing.T) {
	var file bytes.Buffer
	w := cast.NewWriter(&file, "")
	screen := strings.Repeat(strings.Repeat("0123456789", 8)+"\n", 23)
	size := func(view string) int {
		file.Reset()
		_ = w.Show(0, 80, 24, view)
		return file.Len()
	}
	if first, same, next := size(screen+"1"), size(screen+"1"), size(screen+"2"); first < 23*80 || same != 0 || next > 60 {
		t.Errorf("%d bytes for a screen, %d for the same again, %d for one more cell", first, same, next)
	}
}

func TestAFailureIsKept(t *testing.T) {
	r, pipe := io.Pipe()
	_ = r.Close()
	w := cast.NewWriter(pipe, "")
	if shown, ended := w.Show(0, 9, 9, "a"), w.End(); !errors.Is(shown, io.ErrClosedPipe) || !errors.Is(ended, io.ErrClosedPipe) {
		t.Errorf("Show: %v; End: %v", shown, ended)
	}
}
