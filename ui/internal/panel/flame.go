package panel

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// A Flame is a flame graph, with callers above what they call, and the user's place in it.
type Flame struct {
	Root, Selected *stacks.Node // both nil until there is a tree
	Search         string       // in lower case

	top   *stacks.Node // it has the whole width
	first int          // of its rows that is shown
	boxes []flameBox   // as last drawn, from left to right in each row
	width int
}

type flameBox struct {
	node  *stacks.Node
	depth int
	cells canvas.Canvas // empty if it is out of sight
}

// SetTree keeps the selection and the zoom as far as a new tree has them.
func (g *Flame) SetTree(root *stacks.Node) {
	g.Root, g.top, g.Selected, g.boxes = root, g.top.Counterpart(root), g.Selected.Counterpart(root), nil
}

// Select zooms out until a node is in the picture, or in until it is wide enough to see. It takes nil for no change.
func (g *Flame) Select(n *stacks.Node) {
	const leastCells = 2
	if n == nil {
		return
	}
	g.Selected = n
	fits := func(top *stacks.Node) bool {
		return g.width == 0 || float64(n.Total)*float64(g.width) >= leastCells*float64(top.Total)
	}
	top := n
	for top != g.top && top.Parent != nil && fits(top.Parent) {
		top = top.Parent
	}
	g.top = top
}

// Zoom gives the selection the whole width. If it has that, the whole graph does again.
func (g *Flame) Zoom() {
	if g.top == g.Selected {
		g.ZoomOut()
	} else {
		g.top = g.Selected
	}
}

// ZoomOut reports whether it was zoomed in.
func (g *Flame) ZoomOut() bool {
	was := g.top
	g.top = g.Root
	return was != g.Root
}

// Beside is the next box to the right of the selected one, or with a negative direction to its left. It is nil if there is none.
func (g *Flame) Beside(direction int) *stacks.Node {
	at := slices.IndexFunc(g.boxes, func(b flameBox) bool { return b.node == g.Selected })
	for i := at + direction; at >= 0 && i >= 0 && i < len(g.boxes); i += direction {
		if g.boxes[i].depth == g.boxes[at].depth {
			return g.boxes[i].node
		}
	}
	return nil
}

// At is the box that has a cell of the screen, or nil.
func (g *Flame) At(x, y int) *stacks.Node {
	if i := slices.IndexFunc(g.boxes, func(b flameBox) bool { return b.cells.Holds(x, y) }); i >= 0 {
		return g.boxes[i].node
	}
	return nil
}

func (g *Flame) matches(n *stacks.Node) bool {
	return g.Search != "" && (strings.Contains(strings.ToLower(n.Name), g.Search) || strings.Contains(strings.ToLower(n.File), g.Search))
}

// Matches are the boxes that the search finds, the widest first.
func (g *Flame) Matches() (found []*stacks.Node) {
	for n := range g.Root.Walk {
		if g.matches(n) {
			found = append(found, n)
		}
	}
	slices.SortStableFunc(found, func(a, b *stacks.Node) int { return cmp.Compare(b.Total, a.Total) })
	return found
}

// Rows is how many the whole graph needs, but for the boxes that are too narrow to see.
func (g *Flame) Rows() int {
	if g.Root == nil {
		return 1
	}
	return rowsOf(g.Root, g.Root.Total/time.Duration(cmp.Or(g.width, 100)))
}

func rowsOf(n *stacks.Node, least time.Duration) (below int) {
	for _, child := range n.Children {
		if child.Total >= least {
			below = max(below, rowsOf(child, least))
		}
	}
	return below + 1
}

// Draw marks the selection if it has the cursor.
func (g *Flame) Draw(box canvas.Canvas, of feed.Graph, hasCursor bool) {
	title := "Flame graph of " + canvas.Shorten(of.Title(), max(box.W/2, 8))
	c := box.Box(title, canvas.Faint)
	g.boxes, g.width = g.boxes[:0], c.W
	if g.Root == nil || g.Root.Total == 0 {
		c.Text(0, 0, "nothing has been sampled in it yet; g shows another graph", canvas.Faint)
		return
	}
	aside(box, title, dim("g shows another"))
	depth := 0
	for n := g.Selected; n != g.top && n.Parent != nil; n = n.Parent {
		depth++
	}
	g.first = max(min(g.first, depth-1), depth-c.H+min(3, c.H-1), 0)
	if g.Rows() <= c.H {
		g.first = 0
	}
	g.place(c, g.top, 0, 0)
	for _, b := range g.boxes {
		g.drawBox(b, hasCursor && b.node == g.Selected)
	}
	n := g.Selected
	footnote(box,
		[]span{{n.Label(), canvas.Strong}, {" " + of.Amount(n.Total) + ", " + format.Percent(float64(n.Total)/float64(g.Root.Total)), canvas.Plain}},
		[]span{{"■", canvas.Blue}, dim(" your code")})
}

// place lays out a node from some column, and all below it that is at least a cell wide.
func (g *Flame) place(c canvas.Canvas, n *stacks.Node, from float64, depth int) {
	cellsOf := func(n *stacks.Node) float64 { return float64(c.W) * float64(n.Total) / float64(max(g.top.Total, 1)) }
	left, right := int(math.Round(from)), int(math.Round(from+cellsOf(n)))
	g.boxes = append(g.boxes, flameBox{n, depth, c.Sub(left, depth-g.first, right-left, 1)})
	for _, child := range n.Children {
		if cellsOf(child) >= 1 && depth <= g.first+c.H {
			g.place(c, child, from, depth+1)
		}
		from += cellsOf(child)
	}
}

// drawBox tells the kinds apart by their filling where it has no colours to do so.
func (g *Flame) drawBox(b flameBox, isSelected bool) {
	c := b.cells.Sub(0, 0, max(b.cells.W-1, 1), 1) // the rest parts it from the next
	filling, ink := "─", canvas.Dim
	switch {
	case isSelected:
		filling, ink = "▓", canvas.Accent
	case g.matches(b.node):
		filling, ink = "◆", canvas.Warn
	case b.node.Own:
		filling, ink = "━", canvas.Blue
	}
	label := b.node.Label()
	if b.node.Own {
		label = functionName(b.node.Function)
	}
	if isSelected {
		label = "›" + label
	}
	if c.W < 3 {
		label = ""
	}
	rest := max(c.W-canvas.Width(label), 0)
	switch {
	case !c.Look.Gradients:
		c.Text(0, 0, label+strings.Repeat(filling, rest), ink)
	case ink == canvas.Dim:
		c.TextOn(0, 0, label+strings.Repeat(" ", rest), canvas.Plain, canvas.Shade)
	default:
		c.Label(0, 0, label+strings.Repeat(" ", rest), ink)
	}
}
