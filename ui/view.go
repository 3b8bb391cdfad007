package ui

import (
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

func (m *model) View() string {
	view := m.draw()
	m.mirror(time.Since(m.opened), view)
	return view
}

func (m *model) mirror(at time.Duration, view string) {
	if m.options.Mirror != nil && view != "" {
		m.report(m.options.Mirror(at, m.screen.W, m.screen.H, view))
	}
}

// draw fills exactly the window: a header, the body, a status line, and a footer
// of keys. A very low window loses them in the opposite order of their use.
func (m *model) draw() string {
	c := m.screen
	if c.W == 0 || c.H == 0 {
		return ""
	}
	c.Clear()
	m.drawnOutput = nil
	m.knobs.targets, m.task.targets, m.process.targets, m.cursor.adviceRows = nil, nil, nil, nil
	frame := m.layOut()
	_, split := m.page.(*sideBySidePage) // each side has its own verdict, of another run
	panel.Header(frame.header.in(c), m.focused(), !split)
	m.drawBody(frame.body.in(c))
	m.drawStatus(frame.status.in(c))
	if m.mode.seekBar {
		panel.SeekBar(frame.seekBar.in(c), m.frame)
	}

	var out strings.Builder
	out.Grow(c.W * c.H * 4)
	if c.H == 1 && !m.prompt.open() {
		c.Render(&out, m.theme)
		return out.String()
	}
	c.Sub(0, 0, c.W, c.H-1).Render(&out, m.theme)
	if c.H > 1 {
		out.WriteByte('\n')
	}
	out.WriteString(ansi.Truncate(m.theme.Glyphs(" "+m.footer(c.W-1)), c.W, ""))
	return out.String()
}

func (m *model) footer(width int) string {
	if m.prompt.open() {
		return m.prompt.view(width)
	}
	if m.hints.width != width {
		m.hints.width, m.hints.text = width, m.keyHints(width)
	}
	return m.presenter.over(m.hints.text, width, m.theme)
}

func (m *model) keyHints(width int) string {
	// Bubbles lets one key too many through when its ellipsis would not fit.
	keys := m.mode.footer(m.keys)
	if p, isDetail := m.page.(*detailPage); isDetail {
		keys = p.hints(m.keys)
	}
	for len(keys) > 1 && ansi.StringWidth(m.help.ShortHelpView(keys)) > width {
		keys = keys[:len(keys)-1]
	}
	return m.help.ShortHelpView(keys)
}

func (m *model) drawBody(c canvas.Canvas) {
	places := m.mode.arrange(m, c.W, c.H)
	if m.page == nil && m.zoom == noPanel && places != nil {
		for _, p := range places {
			m.mode.panels[p.id].draw(m, p.in(c))
			p.drawKey(c)
		}
		return
	}
	if _, isDetail := m.page.(*detailPage); m.hasKnobs() && !isDetail {
		strip := min(m.knobs.StripHeight(c.W), c.H)
		m.knobs.targets = m.knobs.DrawStrip(c.Sub(0, c.H-strip, c.W, strip))
		c = c.Sub(0, 0, c.W, c.H-strip)
	}
	switch {
	case c.H < 3:
	case m.page != nil:
		m.page.draw(c, m)
	default:
		m.mode.panels[max(m.zoom, lagPanel)].draw(m, c)
	}
}
