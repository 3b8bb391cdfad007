package canvas

import (
	"github.com/lucasb-eyer/go-colorful"
	"github.com/muesli/termenv"
)

// An Ink is what a colour means. It is never the only sign of that meaning.
type Ink uint8

// The inks. Task and Heat give more.
const (
	Plain  Ink = iota
	Strong     // titles and the figures that matter most
	Dim        // labels and the past
	Faint      // borders and empty tracks
	Accent     // the selection, and changes
	Lit        // Accent, reversed: what has just been pressed or turned
	Good
	Warn
	Bad
	Alarm // Bad, and bold
	Blue  // for quantities that are neither good nor bad
	Violet
	Shade // a background on which Plain can be read
	onColour

	firstTask
	firstHeat = firstTask + taskColours
	inks      = firstHeat + heats*Strengths
)

const (
	taskColours = 10
	heats       = 13
	// Strengths is how many there are of each heat.
	Strengths = 4
)

// Task is the colour of the task with an index. The colours repeat after some ten.
func Task(i int) Ink { return firstTask + Ink(i%taskColours) }

// Heat is a colour on the way from Good at 0, through Warn, to Bad at 1. The weakest has
// strength 0.
func Heat(heat float64, strength int) Ink {
	return firstHeat + Ink(int(min(max(heat, 0), 1)*(heats-1)+0.5)*Strengths+strength)
}

// A Look is what a terminal can show.
type Look struct {
	Gradients bool // it has many colours, and half blocks
	Letters   bool // tasks are told apart by letter, since it lacks the colours or the glyphs
}

type palette struct {
	dim, faint, accent, good, warn, bad, blue, violet string
	// weak is what a weak heat fades towards.
	weak string
	// tasks keep clear of good, warn and bad for as long as they can.
	tasks []string
}

// The default palette has mid-tones that read on any background, since under
// tmux the background is unknown.
var palettes = map[string]palette{
	"auto": {
		"#858b96", "#6b7280", "#1aa3c4", "#27a567", "#d08a0c", "#e5484d", "#4c8df0", "#a371e8", "#454a55",
		[]string{"#4c8df0", "#e866b3", "#14b8a6", "#f08a3c", "#a371e8", "#8fae1b", "#4fb8e0", "#b9805a", "#7d86c9", "#c9a92c"},
	},
	"dark": {
		"#8b93a7", "#59627b", "#5fd7ff", "#5fd787", "#ffc857", "#ff6b6b", "#7aa2f7", "#bb9af7", "#1c2030",
		[]string{"#6ea2ff", "#ff7ac6", "#2dd4bf", "#ff9e57", "#bb9af7", "#b8d94a", "#8ddcff", "#d4a27f", "#8f97e0", "#f0dc78"},
	},
	"light": {
		"#667085", "#98a2b3", "#00759c", "#12804a", "#a86400", "#c9252d", "#2459c9", "#7a3fc9", "#ffffff",
		[]string{"#2466d9", "#cc2f8a", "#008f80", "#d9640a", "#7a3fc9", "#6b8a00", "#1b9bd1", "#8f5a35", "#565f9e", "#a38600"},
	},
	"colorblind": { // the tasks have Okabe and Ito's colours, and then Tol's
		"#858b96", "#6b7280", "#009e73", "#2f96d6", "#d9a400", "#e05a00", "#7f8fa9", "#cc79a7", "#454a55",
		[]string{"#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#c9bd2b", "#999999", "#aa4499", "#999933"},
	},
}

// basic is for terminals with 16 colours, which their users have chosen. Their
// one grey is too dark for labels.
var basic = palette{"", "8", "6", "2", "3", "1", "4", "5", "", []string{"4", "5", "6", "3", "2", "12", "13", "14", "11", "10"}}

// coloursOf gives each ink its colour in the named theme.
func coloursOf(name string, profile termenv.Profile) [inks]string {
	p, ok := palettes[name]
	if !ok {
		p = palettes["auto"]
	}
	if profile == termenv.ANSI {
		p = basic
		if name == "colorblind" {
			p.good, p.blue = "12", "7"
		}
	}
	colours := [inks]string{Dim: p.dim, Faint: p.faint, Accent: p.accent, Lit: p.accent, Good: p.good, Warn: p.warn, Bad: p.bad, Alarm: p.bad, Blue: p.blue, Violet: p.violet}
	colours[onColour], colours[Shade] = "#10131a", p.faint
	switch name {
	case "light":
		colours[onColour], colours[Shade] = "#ffffff", "#dfe3ea"
	case "dark":
		colours[Shade] = "#343b4f"
	}
	copy(colours[firstTask:], p.tasks)
	for step := range heats {
		for strength := range Strengths {
			heat := float64(step) / (heats - 1)
			colours[Heat(heat, strength)] = p.heat(heat, strength)
		}
	}
	return colours
}

func (p *palette) heat(heat float64, strength int) string {
	if p.weak == "" { // its colours cannot be mixed
		return [...]string{p.good, p.warn, p.bad}[int(2*heat+0.5)]
	}
	rgb := func(hex string) colorful.Color {
		c, _ := colorful.Hex(hex) // the palettes' own
		return c
	}
	full := rgb(p.good).BlendOkLab(rgb(p.warn), min(2*heat, 1)).BlendOkLab(rgb(p.bad), max(2*heat-1, 0))
	return rgb(p.weak).BlendOkLab(full, [Strengths]float64{0.4, 0.6, 0.8, 1}[strength]).Clamped().Hex()
}
