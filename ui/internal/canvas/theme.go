package canvas

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// A Theme turns inks and glyphs into what one terminal can show.
type Theme struct {
	Look    Look
	styles  [inks]lipgloss.Style
	escapes [inks]string
	backs   [inks]string // each ink as a background, after its escape
	ascii   bool
}

// NewTheme returns the named theme, within a terminal's colour profile.
func NewTheme(name string, profile termenv.Profile, ascii bool) *Theme {
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(profile)
	t := &Theme{ascii: ascii, Look: Look{Gradients: profile <= termenv.ANSI256 && !ascii, Letters: profile == termenv.Ascii || ascii}}
	colours := coloursOf(name, profile)
	for ink := range inks {
		t.styles[ink] = renderer.NewStyle().Foreground(lipgloss.Color(colours[ink])).Bold(ink == Strong || ink == Alarm || ink == Lit).Reverse(ink == Lit)
		if profile != termenv.Ascii {
			opening, _, _ := strings.Cut(t.styles[ink].Render("x"), "x")
			t.escapes[ink] = "\x1b[0m"
			if opening != "" {
				t.escapes[ink] = "\x1b[0;" + strings.TrimPrefix(opening, "\x1b[")
			}
		}
		t.backs[ink], _, _ = strings.Cut(renderer.NewStyle().Background(lipgloss.Color(colours[ink])).Render("x"), "x")
	}
	return t
}

// Style is an ink for components that style themselves.
func (t *Theme) Style(ink Ink) lipgloss.Style { return t.styles[ink] }

// Glyphs returns s, with tuneloop's own symbols in ASCII if the theme is.
func (t *Theme) Glyphs(s string) string {
	if !t.ascii || len(s) == 1 {
		return s
	}
	return strings.Map(func(r rune) rune {
		if plain, ok := asciiFor[r]; ok {
			return plain
		}
		if r > '⠀' && r <= '⣿' {
			return ':'
		}
		return r
	}, s)
}

var asciiFor = func() map[rune]rune {
	pairs := map[rune]string{
		'+': "╭╮╰╯✓┴", '-': "─–−·╌", '|': "│┊▏▎▍", '=': "━▄▅", '#': "█▇▆▌▋▊▉■▓", '_': "▁", '.': "▂…░", ':': "▃▒",
		'o': "●○◐", '>': "›→▶", '<': "←", '^': "↑▲", 'v': "↓▼", 'x': "✗×", 'u': "µ", '?': "�", '*': "◆•★", '~': "≈∞═",
		'1': "¹", '2': "²", '3': "³", '4': "⁴", '5': "⁵", '6': "⁶", '7': "⁷", '8': "⁸", '9': "⁹", '0': "⁰",
	}
	table := map[rune]rune{}
	for plain, glyphs := range pairs {
		for _, glyph := range glyphs {
			table[glyph] = plain
		}
	}
	return table
}()
