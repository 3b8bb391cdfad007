package ui

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/source"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// The detailPage is a real service's route or piece of advice, opened down to its line of code.
type detailPage struct {
	route  string         // or ""
	advice *report.Advice // or nil

	call     int // the selected one, or -1 if the cursor is in the flame graph
	callRows []canvas.Canvas
	isMoved  bool // by the user; until then it shows the advice's own place

	graph    feed.Graph
	flame    panel.Flame
	unfolded bool
	grownOf  *feed.Detail              // what the tree is being grown from
	growing  *background[*stacks.Node] // or nil

	excerptOf report.Function
	readAt    time.Time
	excerpt   []source.Line
}

func routeDetail(m *model, route string) *detailPage {
	p := &detailPage{route: route, call: -1, graph: feed.Graph{Kind: feed.OfRoute, Name: route}}
	if route == "" {
		p.graph.Kind = feed.OfProcess
	}
	if causes := m.frame.Route(route).UsualCauses(); len(p.calls(m)) > 0 && (causes == nil || causes[0].Part != engine.PartCPU) {
		p.call = 0
	}
	p.grow(m)
	return p
}

func adviceDetail(m *model, a report.Advice) *detailPage {
	p := routeDetail(m, cmp.Or(a.Tasks...))
	p.advice, p.call = &a, slices.IndexFunc(p.calls(m), func(c stats.Call) bool { return c.Name == a.Call })
	if survivors := m.frame.Detail.Of(feed.OfAllocations); a.ID == "memory-leak" && len(survivors) > 0 {
		p.graph, p.flame = survivors[0], panel.Flame{}
	}
	p.grow(m)
	return p
}

func graphDetail(m *model, g feed.Graph) *detailPage {
	p := &detailPage{call: -1, graph: g}
	p.grow(m)
	return p
}

// calls leaves out those that take next to nothing.
func (p *detailPage) calls(m *model) []stats.Call {
	const most = 50
	calls := m.frame.Route(p.route).Calls
	return calls[:len(report.CallRows(calls, most))]
}

// grow begins the flame graph's tree. A large one takes longer than a key may.
func (p *detailPage) grow(m *model) {
	const small = 2000 // stacks
	p.stop()
	if latest := m.frame.Detail.Graph(p.graph); p.graph.Kind != feed.OfStall || len(latest.Times) > 0 {
		p.graph = latest
	}
	p.grownOf = m.frame.Detail
	times, folds := p.graph.Times, !p.unfolded
	if len(times) <= small {
		p.plant(times.Tree(folds))
		return
	}
	p.growing = inBackground(func(context.Context) (*stacks.Node, error) { return times.Tree(folds), nil })
}

func (p *detailPage) stop() {
	p.growing.stop()
	p.growing = nil
}

// plant shows a tree. Until the user moves, the selection is the advice's function, or else the hottest of the application's own.
func (p *detailPage) plant(root *stacks.Node) {
	p.flame.SetTree(root)
	if p.isMoved {
		return
	}
	var best *stacks.Node
	for n := root; n != nil && 4*n.Total >= root.Total; n = n.Widest() {
		if n.Own || best == nil || !best.Own {
			best = n
		}
	}
	if p.advice != nil {
		var named *stacks.Node
		for n := range root.Walk {
			if n.Function == p.advice.Function && (named == nil || n.Total > named.Total) {
				named = n
			}
		}
		best = cmp.Or(named, best)
	}
	p.flame.Select(best)
}

func (p *detailPage) follow(m *model) {
	if p.growing != nil && p.growing.finished() {
		root := p.growing.value
		p.growing = nil
		p.plant(cmp.Or(root, new(stacks.Node)))
	}
	if p.growing == nil && m.frame.Detail != p.grownOf {
		p.grow(m)
	}
	p.call = min(p.call, len(p.calls(m))-1)
}

// place is the code that is selected.
func (p *detailPage) place(m *model) report.Function {
	switch {
	case p.advice != nil && p.advice.File != "" && !p.isMoved:
		return p.advice.Function
	case p.call >= 0:
		return report.SiteOf(p.calls(m)[p.call])
	case p.flame.Selected != nil:
		return p.flame.Selected.Function
	}
	return report.Function{}
}

// lines are those around the selected code. A screen that is being filmed has them as they may be shared.
func (p *detailPage) lines(m *model) []source.Line {
	const before, after = 12, 30
	// The file may be edited at any time.
	if f := p.place(m); f != p.excerptOf || time.Since(p.readAt) > time.Second {
		read := source.Excerpt
		if m.options.Mirror != nil {
			read = source.SharedExcerpt
		}
		p.excerptOf, p.excerpt, p.readAt = f, nil, time.Now()
		if f.Line > 0 {
			p.excerpt = read(f.File, f.Line-before, f.Line+after)
		}
	}
	return p.excerpt
}

// The parts of the page.
const (
	entryPart panelID = iota
	figuresPart
	callsPart
	slowestPart
	flamePart
	sourcePart
)

func (p *detailPage) arrange(m *model, w, h int) []placed {
	const border, vast = 2, 160
	calls, slowestRows := len(p.calls(m)), panel.WaterfallHeight(m.frame, p.route)
	// Where not all fits, what has the cursor comes first.
	callsRank, flameRank := 1, 4
	if p.call < 0 {
		callsRank, flameRank = 4, 1
	}
	entry := band{columns: []column{{id: entryPart}}, least: 5}
	figures := band{columns: []column{{id: figuresPart}}, least: 1, wants: min(len(p.route), 1)}
	if p.advice != nil {
		entry.wants, figures.rank = panel.EntryRows(*p.advice, w)+border, 9
	}
	table := band{columns: []column{{id: callsPart}}, least: 4, wants: min(calls, 8) + min(calls, 1)*border, rank: callsRank}
	slowest := band{columns: []column{{id: slowestPart}}, least: 5, wants: min(slowestRows, 12), rank: callsRank + 2}
	if w >= vast && calls > 0 && slowestRows > 0 {
		table.columns, table.wants, slowest.wants = []column{{id: callsPart}, {slowestPart, w / 2}}, max(table.wants, slowest.wants), 0
	}
	flame := band{columns: beside(flamePart, w >= vast, column{sourcePart, w * 2 / 5}), least: 7, wants: max(p.flame.Rows()+border, 4), weight: 1, rank: flameRank}
	code := band{columns: []column{{id: sourcePart}}, least: 6, wants: 11, weight: 1, rank: 2}
	if w >= vast {
		code.wants, flame.rank = 0, 1
	}
	return stackBands(w, h, entry, figures, table, slowest, flame, code)
}

func (p *detailPage) draw(c canvas.Canvas, m *model) {
	p.callRows = nil
	places := p.arrange(m, c.W, c.H)
	if places == nil {
		places = []placed{{flamePart, rect{0, 0, c.W, c.H}}}
	}
	for _, part := range places {
		switch box := part.in(c); part.id {
		case entryPart:
			panel.Entry(box, *p.advice)
		case figuresPart:
			panel.RouteFigures(box, m.frame, p.route)
		case callsPart:
			p.callRows = panel.Calls(box, p.calls(m), p.call)
		case slowestPart:
			panel.Waterfall(box, m.frame, p.route)
		case flamePart:
			p.flame.Draw(box, p.graph, p.call < 0)
		case sourcePart:
			panel.Source(box, p.place(m), p.lines(m))
		default: // the rest are the first screen's
		}
	}
}
