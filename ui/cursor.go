package ui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// A listCursor moves through the lists of a real service's screen: its advice, its routes and its knobs.
type listCursor struct {
	list       panelID
	isMoved    bool // by the user; until then it goes to what matters most
	advice     int
	adviceRows []canvas.Canvas // as last drawn
}

func (c *listCursor) follow(f *feed.Frame) {
	entries := len(f.Latest.Advice)
	c.advice = max(min(c.advice, entries-1), 0)
	if !c.isMoved {
		c.list = advicePanel
	}
	if c.list == advicePanel && entries == 0 {
		c.list = routesPanel
	}
}

func (c *listCursor) goTo(list panelID) { c.list, c.isMoved = list, true }

// selectedAdvice is -1 if the cursor is in another list.
func (c *listCursor) selectedAdvice() int {
	if c.list != advicePanel {
		return -1
	}
	return c.advice
}

// pressWatched takes the keys that move the cursor, and the one that opens what it is on.
func (m *model) pressWatched(msg tea.KeyMsg) bool {
	switch k := m.keys; {
	case m.page != nil:
		return false
	case key.Matches(msg, k.up):
		m.moveCursor(-1)
	case key.Matches(msg, k.down):
		m.moveCursor(+1)
	case key.Matches(msg, k.page) && (msg.Type == tea.KeyShiftTab || msg.Type == tea.KeyPgUp):
		m.changeList(-1)
	case key.Matches(msg, k.page):
		m.changeList(+1)
	case key.Matches(msg, k.open):
		return m.openSelection()
	default:
		return false
	}
	return true
}

// moveCursor goes on into the next list at the end of one.
func (m *model) moveCursor(direction int) {
	c, routes := &m.cursor, panel.RouteNames(m.frame)
	within := func(index, length int) bool { return index >= 0 && index < length }
	switch route := slices.Index(routes, m.task.name) + direction; {
	case c.list == advicePanel && within(c.advice+direction, len(m.frame.Latest.Advice)):
		c.advice += direction
	case c.list == routesPanel && within(route, len(routes)):
		m.task.name, m.task.picked = routes[route], true
	case c.list == knobsPanel && !m.knobs.IsAtEnd(direction):
		m.knobs.Move(direction)
	default:
		m.changeList(direction)
		m.enterList(direction, routes)
	}
	c.isMoved, m.notice = true, notice{}
}

// enterList selects the first item of the cursor's list, or for a negative direction the last.
func (m *model) enterList(direction int, routes []string) {
	end := func(length int) int { return max(-direction, 0) * (length - 1) }
	switch {
	case m.cursor.list == advicePanel:
		m.cursor.advice = end(len(m.frame.Latest.Advice))
	case m.cursor.list == knobsPanel:
		for !m.knobs.IsAtEnd(-direction) {
			m.knobs.Move(-direction)
		}
	case len(routes) > 0:
		m.task.name, m.task.picked = routes[end(len(routes))], true
	}
}

// changeList passes over any that is empty.
func (m *model) changeList(direction int) {
	lists := []panelID{routesPanel}
	if len(m.frame.Latest.Advice) > 0 {
		lists = slices.Insert(lists, 0, advicePanel)
	}
	if m.frame.Scenario.Reach != nil {
		lists = append(lists, knobsPanel)
	}
	m.cursor.goTo(lists[(slices.Index(lists, m.cursor.list)+direction+len(lists))%len(lists)])
	m.knobs.isChosen = m.knobs.isChosen || m.cursor.list == knobsPanel
}

// openSelection reports false if that is a knob.
func (m *model) openSelection() bool {
	stall, isOnStall := m.lens.Framed()
	switch {
	case isOnStall:
		m.openStall(stall)
	case m.cursor.list == knobsPanel:
		return false
	case m.cursor.list == advicePanel:
		m.setPage(adviceDetail(m, m.frame.Latest.Advice[m.cursor.advice]))
	default:
		m.setPage(routeDetail(m, m.task.name))
	}
	return true
}

func (m *model) openStall(stall feed.Stall) {
	for _, g := range m.frame.Detail.Of(feed.OfStall) {
		if g.From < stall.To && stall.From < g.To {
			m.setPage(graphDetail(m, g))
			return
		}
	}
	m.say(canvas.Dim, "Only the longest stalls of over 50 ms keep their samples. Press space to go on.")
}

// clickWatched reports whether a cell is in the advice or the routes. A click on what is selected opens it.
func (m *model) clickWatched(x, y int) bool {
	c := &m.cursor
	entry := slices.IndexFunc(c.adviceRows, func(row canvas.Canvas) bool { return row.Holds(x, y) })
	switch route := m.task.taskAt(x, y); {
	case entry >= 0 && entry == c.selectedAdvice(), route != "" && route == m.task.name && c.list == routesPanel:
		m.openSelection()
	case entry >= 0:
		c.advice = entry
		c.goTo(advicePanel)
	case route != "":
		m.task.name, m.task.picked = route, true
		c.goTo(routesPanel)
	default:
		return false
	}
	return true
}
