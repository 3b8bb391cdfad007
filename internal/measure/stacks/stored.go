package stacks

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
)

// Largest keeps the stacks of so many frames, those with the most time. The rest count as their callers.
func (t Times) Largest(frames int) Times {
	totals := map[*Frame]time.Duration{}
	for stack, d := range t {
		for frame := range stack.Outward() {
			totals[frame] += d
		}
	}
	if len(totals) <= frames {
		return t
	}
	sizes := slices.SortedFunc(maps.Values(totals), func(a, b time.Duration) int { return cmp.Compare(b, a) })
	kept := Times{}
	for stack, d := range t {
		for stack != nil && totals[stack] <= sizes[frames] {
			stack = stack.Caller
		}
		kept[stack] += d
	}
	return kept
}

// stored is Times as JSON. Each list has an item for each frame, and a caller comes before its callees.
type stored struct {
	Functions []report.Function
	Own       []bool
	Callers   []int // counted back from the frame, or 0 for none
	Times     []time.Duration
	Rest      time.Duration `json:",omitzero"` // of the empty stack
}

// MarshalJSON implements [json.Marshaler].
func (t Times) MarshalJSON() ([]byte, error) {
	var s stored
	index := map[*Node]int{}
	for n := range t.Tree(false).Walk {
		self := n.Total
		for _, child := range n.Children {
			self -= child.Total
		}
		if n.Parent == nil {
			s.Rest = self
			continue
		}
		index[n] = len(s.Times)
		back := 0
		if caller, has := index[n.Parent]; has {
			back = index[n] - caller
		}
		s.Functions, s.Own = append(s.Functions, n.Function), append(s.Own, n.Own)
		s.Callers, s.Times = append(s.Callers, back), append(s.Times, self)
	}
	return json.Marshal(s)
}

var errNoTree = errors.New("the stacks are not a tree")

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Times) UnmarshalJSON(data []byte) error {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	n := len(s.Functions)
	if n > maxFrames || len(s.Own) != n || len(s.Callers) != n || len(s.Times) != n {
		return errNoTree
	}
	*t = Times{}
	if s.Rest > 0 {
		(*t)[nil] = s.Rest
	}
	frames := make([]Frame, n)
	for i, back := range s.Callers {
		if back < 0 || back > i || s.Times[i] < 0 {
			return errNoTree
		}
		frames[i] = Frame{Function: s.Functions[i], Own: s.Own[i]}
		if back > 0 {
			frames[i].Caller = &frames[i-back]
		}
		if s.Times[i] > 0 {
			(*t)[&frames[i]] = s.Times[i]
		}
	}
	return nil
}
