package ui

import (
	"errors"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// detailKeys act on a detailPage, whatever the mode refuses.
var detailKeys = struct {
	back, up, down, left, right, zoom, search, next, graph, edit, fold, other key.Binding
}{
	back: bind("esc", "back", "esc"),
	up:   bind("↑↓←→", "walk", "up", "k"), down: bind("", "", "down", "j"), left: bind("", "", "left", "h"), right: bind("", "", "right", "l"),
	zoom:   bind("enter", "zoom", "enter"),
	search: bind("/ n", "search", "/"), next: bind("", "", "n"),
	graph: bind("g", "next graph", "g", "G"),
	edit:  bind("e", "edit", "e"),
	fold:  bind("f", "unfold libraries", "f"),
	other: bind("tab", "calls or graph", "tab", "shift+tab"),
}

func (*detailPage) hints(k *keyMap) []key.Binding {
	d := &detailKeys
	return []key.Binding{d.back, d.up, d.zoom, d.search, d.graph, d.edit, d.other, d.fold, k.nextTask, k.quit}
}

func (p *detailPage) press(msg tea.KeyMsg, m *model) bool {
	switch k := &detailKeys; {
	case key.Matches(msg, k.back):
		return p.leaveSearchOrZoom()
	case key.Matches(msg, k.edit):
		m.edit(p.place(m))
	case key.Matches(msg, m.keys.nextTask, m.keys.previousTask):
		m.pickNextTask(map[bool]int{true: +1, false: -1}[key.Matches(msg, m.keys.nextTask)])
		m.setPage(routeDetail(m, m.task.name))
	case key.Matches(msg, k.graph):
		p.showNextGraph(m, map[string]int{"g": +1, "G": -1}[msg.String()])
	case key.Matches(msg, k.up, k.down, k.left, k.right, k.zoom, k.search, k.next, k.fold, k.other):
		p.isMoved = true
		if p.flame.Root != nil {
			p.move(msg, m)
		}
	default:
		return false
	}
	return true
}

func (p *detailPage) leaveSearchOrZoom() bool {
	hadSearch := p.flame.Search != ""
	p.flame.Search = ""
	return p.flame.ZoomOut() || hadSearch
}

// move takes the cursor down through the calls, and on into the flame graph.
func (p *detailPage) move(msg tea.KeyMsg, m *model) {
	k, flame, calls := &detailKeys, &p.flame, len(p.calls(m))
	inCalls := p.call >= 0
	switch {
	case key.Matches(msg, k.search):
		m.ask("Search", "", "Type part of a function's name or file; esc cancels.", func(text string) error { return p.search(m, text) })
	case key.Matches(msg, k.next):
		p.selectNextMatch(m)
	case key.Matches(msg, k.fold):
		p.unfolded = !p.unfolded
		p.grow(m)
	case inCalls && key.Matches(msg, k.up):
		p.call = max(p.call-1, 0)
	case inCalls && key.Matches(msg, k.down) && p.call+1 < calls:
		p.call++
	case inCalls:
		p.call = -1
	case key.Matches(msg, k.other):
		p.call = min(0, calls-1)
	case key.Matches(msg, k.up) && flame.Selected == flame.Root:
		p.call = calls - 1
	case key.Matches(msg, k.up):
		flame.Select(flame.Selected.Parent)
	case key.Matches(msg, k.down):
		flame.Select(flame.Selected.Widest())
	case key.Matches(msg, k.left):
		flame.Select(flame.Beside(-1))
	case key.Matches(msg, k.right):
		flame.Select(flame.Beside(+1))
	default:
		flame.Zoom()
	}
}

// search also looks among the frames that are folded.
func (p *detailPage) search(m *model, text string) error {
	p.flame.Search = strings.ToLower(text)
	if text == "" {
		return nil
	}
	if p.flame.Matches() == nil && !p.unfolded {
		p.unfolded = true
		p.stop()
		p.plant(p.graph.Times.Tree(false))
	}
	matches := p.flame.Matches()
	if matches == nil {
		return errors.New("no function in this graph has that in its name or its file")
	}
	p.call = -1
	p.flame.Select(matches[0])
	m.say(canvas.Plain, "It is in "+format.Count(len(matches), "place")+"; n goes to the next.")
	return nil
}

func (p *detailPage) selectNextMatch(m *model) {
	matches := p.flame.Matches()
	if matches == nil {
		m.say(canvas.Dim, "/ searches the flame graph.")
		return
	}
	p.call = -1
	p.flame.Select(matches[(slices.Index(matches, p.flame.Selected)+1)%len(matches)])
}

// showNextGraph goes from the route's to the whole process's, the workers', the allocations' and the stalls'.
func (p *detailPage) showNextGraph(m *model, direction int) {
	d := m.frame.Detail
	graphs := slices.Concat([]feed.Graph{{Kind: feed.OfProcess}}, d.Of(feed.OfWorker), d.Of(feed.OfAllocations), d.Of(feed.OfStall))
	if p.route != "" {
		graphs = slices.Insert(graphs, 0, feed.Graph{Kind: feed.OfRoute, Name: p.route})
	}
	at := slices.IndexFunc(graphs, p.graph.Is)
	p.graph, p.flame, p.call, p.isMoved, p.advice = graphs[(at+direction+len(graphs))%len(graphs)], panel.Flame{}, -1, false, nil
	p.grow(m)
}

// click selects a call or a box. On the box that is selected, it zooms.
func (p *detailPage) click(x, y int) {
	call := slices.IndexFunc(p.callRows, func(row canvas.Canvas) bool { return row.Holds(x, y) })
	switch box := p.flame.At(x, y); {
	case call >= 0:
		p.call, p.isMoved = call, true
	case box != nil && box == p.flame.Selected && p.call < 0:
		p.flame.Zoom()
		p.isMoved = true
	case box != nil:
		p.call, p.isMoved, p.flame.Selected = -1, true, box
	}
}
