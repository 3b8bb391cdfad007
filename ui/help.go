package ui

import (
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

const introduction = "Node.js serves every request from one thread, the event loop. While it computes for one, all the others wait. That wait is lag. Cut it by splitting long work into chunks, or by moving it to worker threads."

var panelHelp = [][2]string{
	{"Event-loop lag", "How much of the time the loop was how late, now and before your last change. Under 10 ms is normal; over 50 ms, users notice. Bars are on a square-root scale. Node's own monitor counts a long stall once, so it can read far lower."},
	{"Last 60 s", "Lag and request latency at p99 (what the unluckiest 1% see), requests waiting, and requests completed and missed, each over 2 s. ▼ marks a change."},
	{"Loop and workers", "What each thread is doing, how busy it has been, and its last few seconds. In a grid: ● busy, ○ idle, ◐ held by I/O, ◆ its result is unread, ▲ starting, ✗ died, · stopped."},
	{"Queue", "Requests waiting for their turn, by priority: how many, the longest wait, and the latency of those that finished."},
	{"Tasks", "Each kind of request: where it runs, how often it comes and how long it takes. ✗ marks one that misses its SLO, the target set for it."},
	{"Knobs", "The settings that you can change while it runs. Click one to pick it, then scroll over it or drag its slider. Click any panel's title to zoom on it."},
	{"Events", "What happened to requests that were rejected, retried, timed out or held the loop: a few of each kind a second."},
}

// The helpPage explains the keys, the panels and the knobs.
type helpPage struct{ first, rows int }

func (h *helpPage) draw(box canvas.Canvas, m *model) {
	c := box.Box("Help", canvas.Accent)
	aside(box, "Help", dim("↑↓ scroll, esc goes back"))
	lines := helpLines(m, c.W)
	h.rows, h.first = c.H, max(0, min(h.first, len(lines)-c.H))
	for y := range min(c.H, len(lines)-h.first) {
		line(c, 0, y, lines[h.first+y]...)
	}
}

func helpLines(m *model, width int) [][]span {
	var lines [][]span
	add := func(texts []string, ink canvas.Ink) {
		for _, text := range texts {
			lines = append(lines, []span{{text, ink}})
		}
	}
	heading := func(text string) { add([]string{"", text}, canvas.Strong) }
	const termWidth = 18
	define := func(term, meaning string) {
		for _, text := range wrap(meaning, width-termWidth) {
			lines = append(lines, []span{{term + strings.Repeat(" ", max(1, termWidth-len(term))), canvas.Accent}, {text, canvas.Plain}})
			term = ""
		}
	}

	add(wrap(introduction, width), canvas.Plain)
	heading("Keys")
	keys := m.help
	keys.FullSeparator = "   "
	add(strings.Split(ansi.Strip(keys.FullHelpView(m.keys.full())), "\n"), canvas.Plain)
	heading("Panels")
	for _, p := range panelHelp {
		define(p[0], p[1])
	}
	heading("Knobs")
	firstTask := m.frame.Scenario.Tasks[0].Name
	for _, k := range m.knobs.knobs {
		if !strings.HasPrefix(k.Key, "task.") {
			define(k.Label, k.Help)
		} else if name, ok := strings.CutPrefix(k.Key, "task."+firstTask+"."); ok && !strings.Contains(name, ".") {
			define("task "+strings.TrimPrefix(k.Label, firstTask+" "), k.Help)
		}
	}
	return lines
}

func (h *helpPage) press(msg tea.KeyMsg, m *model) bool {
	switch {
	case key.Matches(msg, m.keys.up):
		h.first--
	case key.Matches(msg, m.keys.down):
		h.first++
	case msg.Type == tea.KeyPgUp || msg.Type == tea.KeyShiftTab:
		h.first -= h.rows
	case key.Matches(msg, m.keys.page):
		h.first += h.rows
	case key.Matches(msg, m.keys.help):
		m.setPage(nil)
	default:
		return false
	}
	return true
}
