package stacks

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
)

// A Node is one box of a flame graph: a function, under one chain of callers.
type Node struct {
	report.Function
	Own      bool
	Folded   bool // it stands for a run of one library's functions, of which this is the first
	Total    time.Duration
	Parent   *Node
	Children []*Node // in order of name, so that they keep their places as times change
}

// Tree merges the stacks by their callers, under a root with no name. If it folds, each run
// of one library's functions is one node.
func (t Times) Tree(folds bool) *Node {
	g := grower{folds: folds, nodes: []*Node{{}}, ofFrame: make(map[*Frame]*Node, len(t)), children: make(map[branch]*Node, len(t))}
	for stack, d := range t {
		g.node(stack).Total += d
	}
	for _, n := range slices.Backward(g.nodes) { // a parent comes before its children
		slices.SortFunc(n.Children, func(a, b *Node) int { return cmp.Or(strings.Compare(a.Name, b.Name), a.Compare(b.Function)) })
		if n.Parent != nil {
			n.Parent.Total += n.Total
		}
	}
	return g.nodes[0]
}

type grower struct {
	folds    bool
	nodes    []*Node
	ofFrame  map[*Frame]*Node
	children map[branch]*Node
}

type branch struct {
	parent   *Node
	function report.Function
}

func (g *grower) node(f *Frame) *Node {
	if f == nil {
		return g.nodes[0]
	}
	if g.ofFrame[f] == nil {
		g.ofFrame[f] = g.place(f, g.node(f.Caller))
	}
	return g.ofFrame[f]
}

func (g *grower) place(f *Frame, parent *Node) *Node {
	// V8's own runMicrotasks has no file, and parts Node's frames for no reason that matters.
	isAlike := f.Library() == parent.Library() || f.Name == "runMicrotasks"
	if g.folds && !f.Own && !parent.Own && parent.Library() != "" && isAlike {
		parent.Folded = true
		return parent
	}
	b := branch{parent, f.Function}
	if g.children[b] == nil {
		child := &Node{Function: f.Function, Own: f.Own, Parent: parent}
		g.children[b], g.nodes, parent.Children = child, append(g.nodes, child), append(parent.Children, child)
	}
	return g.children[b]
}

// Label is the function's name, after that of any library.
func (n *Node) Label() string {
	switch {
	case n.Parent == nil:
		return "all"
	case n.Own || n.Library() == "":
		return n.Name
	case n.Folded:
		return n.Library() + ": " + n.Name + "…"
	}
	return n.Library() + ": " + n.Name
}

// Walk visits n and all below it, each parent before its children.
func (n *Node) Walk(yield func(*Node) bool) { n.walk(yield) }

func (n *Node) walk(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.walk(yield) })
}

// Widest is the child with the most time, or nil.
func (n *Node) Widest() *Node {
	if len(n.Children) == 0 {
		return nil
	}
	return slices.MaxFunc(n.Children, func(a, b *Node) int { return cmp.Compare(a.Total, b.Total) })
}

// Counterpart is the node of another tree with the same callers as n, or the nearest that there is.
func (n *Node) Counterpart(root *Node) *Node {
	if n == nil || n.Parent == nil {
		return root
	}
	parent := n.Parent.Counterpart(root)
	if i := slices.IndexFunc(parent.Children, func(child *Node) bool { return child.Function == n.Function }); i >= 0 {
		return parent.Children[i]
	}
	return parent
}
