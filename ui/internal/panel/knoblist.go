package panel

import (
	"slices"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// mainKnobs are always on screen, with the keys that turn them from anywhere.
var mainKnobs = [...]struct{ key, keys string }{
	{scenario.PoolSize, "- +"},
	{scenario.ChunkSize, "[ ]"},
	{scenario.PriorityMix, "m"},
}

// Knobs is a list of knobs, and the user's place in it. The first three are the main ones,
// which stay put while the rest scroll. Of the rest, one that has no effect is folded out
// of sight unless it is selected.
type Knobs struct {
	List     []scenario.Knob
	Selected int
	Unfolded bool
	// Unpinned is for a real service, where the main three seldom act. Its list is in the order that it was given.
	Unpinned bool

	star   string // the key of the knob that relieves the bottleneck, or ""
	lifted string // of the one that follows the main ones, out of its section

	first   int    // of the scrolling rows that is shown
	visible int    // how many of those are
	placed  string // the key of the knob that was selected when they last scrolled
	place   int    // and its row among those shown
}

// pinned is how many of the first are the main ones.
func (l *Knobs) pinned() int {
	if l.Unpinned {
		return 0
	}
	return len(mainKnobs)
}

// Current is the selected knob.
func (l *Knobs) Current() scenario.Knob { return l.List[l.Selected] }

// Choose selects the knob with a key, if there is one.
func (l *Knobs) Choose(key string) {
	if i := l.index(key); i >= 0 {
		l.Selected = i
	}
}

func (l *Knobs) index(key string) int {
	return slices.IndexFunc(l.List, func(k scenario.Knob) bool { return k.Key == key })
}

// Fill lists knobs by their rank. The selection stays with its knob.
func (l *Knobs) Fill(knobs []scenario.Knob) {
	selected := ""
	if l.List != nil {
		selected = l.Current().Key
	}
	if !l.Unpinned {
		slices.SortStableFunc(knobs, func(a, b scenario.Knob) int { return a.Rank() - b.Rank() })
	}
	l.List, l.Selected = knobs, 0
	if i := l.index(l.lifted); i >= len(mainKnobs) {
		lifted := knobs[i]
		l.List = slices.Insert(slices.Delete(knobs, i, i+1), len(mainKnobs), lifted)
	}
	l.Choose(selected)
}

// Star marks the knob with a key, or none. It reports whether Fill must now lift that
// knob, which waits until the selection is clear of the rows that would move.
func (l *Knobs) Star(key string) (lift bool) {
	l.star = key
	if l.Unpinned || key == "" || key == l.lifted || l.Selected >= len(mainKnobs) || l.index(key) < len(mainKnobs) {
		return false
	}
	l.lifted = key
	return true
}

func (l *Knobs) folded(i int) bool {
	return l.List[i].Moot != "" && !l.Unfolded && i >= l.pinned() && i != l.Selected
}

// section is the heading that a knob is under, or "" for those at the top.
func (l *Knobs) section(i int) string {
	if l.List[i].Key == l.lifted {
		return ""
	}
	return l.List[i].Section()
}

// Move selects the next knob in sight, or with a negative direction the one before.
func (l *Knobs) Move(direction int) {
	for i := l.Selected; ; {
		i = (i + direction + len(l.List)) % len(l.List)
		if !l.folded(i) {
			l.Selected = i
			return
		}
	}
}

// IsAtEnd reports whether no knob in sight comes after the selected one, or with a negative direction before it.
func (l *Knobs) IsAtEnd(direction int) bool {
	for i := l.Selected + direction; i >= 0 && i < len(l.List); i += direction {
		if !l.folded(i) {
			return false
		}
	}
	return true
}

// MoveSection selects the first knob in sight of the next section, or of the one before.
func (l *Knobs) MoveSection(direction int) {
	var starts []int
	for i := range l.List {
		if !l.folded(i) && (starts == nil || l.section(i) != l.section(starts[len(starts)-1])) {
			starts = append(starts, i)
		}
	}
	next, _ := slices.BinarySearch(starts, l.Selected+1)
	l.Selected = starts[(next-1+direction+len(starts))%len(starts)]
	l.placed, l.place = l.Current().Key, 1 // its heading goes to the top
}

// A knobRow is a knob, or the heading of the section that starts with it.
type knobRow struct {
	index   int
	heading bool
	folded  int // under the heading
}

// rows lists what scrolls.
func (l *Knobs) rows(headings bool) []knobRow {
	rows, heading := make([]knobRow, 0, len(l.List)), -1
	for i := len(mainKnobs); i < len(l.List); i++ {
		if headings && l.section(i) != l.section(i-1) {
			heading = len(rows)
			rows = append(rows, knobRow{index: i, heading: true})
		}
		if !l.folded(i) {
			rows = append(rows, knobRow{index: i})
		} else if heading >= 0 {
			rows[heading].folded++
		}
	}
	return rows
}

// Reveal scrolls to the selected knob now, without waiting for the next Draw.
func (l *Knobs) Reveal() { l.scroll(len(mainKnobs) + l.visible) }

// scroll brings the selection into a panel of that height, and returns the rows in sight.
// While the selection stays, it keeps its place as other rows fold and unfold.
func (l *Knobs) scroll(height int) []knobRow {
	const leastForHeadings = 3
	l.visible = max(height-len(mainKnobs), 0)
	rows := l.rows(l.visible >= leastForHeadings)
	selected := max(slices.Index(rows, knobRow{index: l.Selected}), 0)
	if l.placed == l.Current().Key {
		l.first = selected - l.place
	} else if selected > 0 && rows[selected-1].heading {
		l.first = min(l.first, selected-1)
	}
	l.first = scrollTo(l.first, selected, l.visible, len(rows))
	l.placed, l.place = l.Current().Key, selected-l.first
	return rows[l.first:min(l.first+l.visible, len(rows))]
}
