package panel

import (
	"cmp"
	"strings"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// A Manual is the text of the help.
type Manual struct {
	Introduction string
	Keys         string // a table
	Panels       []Topic
	Knobs        []scenario.Knob
}

// A Topic is something that the help explains.
type Topic struct{ Term, Meaning string }

// A Scroll is a place in a text. Drawing the text brings First within it.
type Scroll struct {
	First int // the line at the top
	Rows  int // how many lines there was room for
}

func (s *Scroll) fit(rows, lines int) {
	s.Rows, s.First = rows, max(0, min(s.First, lines-rows))
}

// Help explains the panels and the knobs, below a table of the keys.
func Help(box canvas.Canvas, m *Manual, s *Scroll) {
	c := box.Box("Help", canvas.Accent)
	aside(box, "Help", dim("↑↓ scroll, esc goes back"))
	lines := m.lines(c.W)
	s.fit(c.H, len(lines))
	for y := range min(c.H, len(lines)-s.First) {
		line(c, 0, y, lines[s.First+y]...)
	}
}

func (m *Manual) lines(width int) [][]span {
	var lines [][]span
	add := func(texts []string, ink canvas.Ink) {
		for _, text := range texts {
			lines = append(lines, []span{{text, ink}})
		}
	}
	heading := func(text string) { add([]string{"", text}, canvas.Strong) }
	const termWidth = 19
	define := func(term, meaning string) {
		for _, text := range format.Wrap(meaning, width-termWidth) {
			lines = append(lines, []span{{term + strings.Repeat(" ", max(1, termWidth-len(term))), canvas.Accent}, {text, canvas.Plain}})
			term = ""
		}
	}

	add(format.Wrap(m.Introduction, width), canvas.Plain)
	heading("Keys")
	add(strings.Split(m.Keys, "\n"), canvas.Plain)
	heading("Panels")
	for _, p := range m.Panels {
		define(p.Term, p.Meaning)
	}
	if len(m.Knobs) > 0 {
		heading("Knobs")
	}
	explained := map[string]bool{}
	for _, k := range m.Knobs {
		if !explained[k.Help] {
			explained[k.Help] = true
			define(cmp.Or(k.Term, k.Label), k.Help)
		}
	}
	return lines
}
