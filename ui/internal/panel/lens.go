package panel

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// columnTimes are what one column can stand for.
var columnTimes = func() (all []time.Duration) {
	for decade := 10 * time.Microsecond; decade <= time.Second; decade *= 10 {
		all = append(all, decade, 2*decade, 5*decade)
	}
	return all
}()

// A Lens is the part of the past that the lanes show. The zero Lens follows the present.
type Lens struct {
	step    time.Duration // of a column; 0 until the user chooses
	middle  time.Duration // 0 while it follows the present
	framed  feed.Stall    // the last of them
	stalls  int           // how many the user has been shown
	columns int           // as last drawn
	now     time.Duration // of the last frame
}

// Follow returns to the present once the feed moves, and from a stall to the usual scale.
func (l *Lens) Follow(f *feed.Frame) {
	if f.Paused && f.Snapshot.Now == l.now {
		return
	}
	l.now = f.Snapshot.Now
	if l.stalls > 0 {
		l.step = 0
	}
	l.middle, l.stalls = 0, 0
}

// axis keeps within what the frame knows. A column keeps its stretch of time as it scrolls.
func (l *Lens) axis(f *feed.Frame) axis {
	const usual, coarsest = 3 * time.Second, 100 * time.Millisecond
	a := axis{columns: max(l.columns, 1), step: l.step}
	if a.step == 0 {
		a.step = min(l.stepFor(usual), coarsest)
	}
	first, last := f.Traced()
	a.from = (last + a.step - 1).Truncate(a.step) - a.length()
	if l.middle > 0 {
		a.from = min(a.from, max(l.middle-a.length()/2, first).Truncate(a.step))
	}
	return a
}

// stepFor is the least that shows that much time.
func (l *Lens) stepFor(length time.Duration) time.Duration {
	i, _ := slices.BinarySearch(columnTimes, length/time.Duration(max(l.columns, 1)))
	return columnTimes[min(i, len(columnTimes)-1)]
}

// Zoom shows less time, or more.
func (l *Lens) Zoom(f *feed.Frame, direction int) {
	i := slices.Index(columnTimes, l.axis(f).step) + direction
	l.step = min(columnTimes[min(max(i, 0), len(columnTimes)-1)], l.stepFor(feed.Memory))
}

// Pan moves a quarter of the width back, or on.
func (l *Lens) Pan(f *feed.Frame, direction int) {
	a := l.axis(f)
	l.middle = max(a.from+a.length()/2+time.Duration(direction)*max(a.length()/4, a.step), 1)
}

// NextStall frames the worst stall that it has not yet, and describes it. The frame must have one.
func (l *Lens) NextStall(f *feed.Frame) string {
	stalls := slices.SortedStableFunc(f.Stalls, func(a, b feed.Stall) int { return cmp.Compare(b.Length(), a.Length()) })
	rank := l.stalls % len(stalls)
	stall := stalls[rank]
	l.framed = stall
	l.stalls, l.step, l.middle = rank+1, l.stepFor(stall.Length()*5/4), stall.From+stall.Length()/2
	text := fmt.Sprintf("Stall %d of %d: timers waited %s", rank+1, len(stalls), format.Duration(stall.Length()))
	if feed.Members(&f.Snapshot) != nil {
		text += " in " + processName(stall.Process+1)
	}
	if cause, share := stallCause(f, stall); cause != "" {
		text += ", " + format.Percent(share) + " of it for " + cause
	}
	return text + "."
}

// Framed is the stall that the user has been shown, if the lanes are still on one.
func (l *Lens) Framed() (stall feed.Stall, ok bool) { return l.framed, l.stalls > 0 }

// stallCause names what had the most of the loop in a stall, if that is known.
func stallCause(f *feed.Frame, stall feed.Stall) (cause string, share float64) {
	times := axis{1, stall.From, stall.Length()}
	mixes := mixes(f, engine.Lane{Kind: engine.LaneLoop, Process: stall.Process}, times)
	largest, _ := mixes[0].Largest()
	return stateName(f.Tasks(), largest.State, int(largest.Task)), largest.Amount / float64(stall.Length())
}

// drawInstants writes the run's clock in a border, with as many decimals as the scale needs.
func (a axis) drawInstants(border canvas.Canvas) {
	const apart = 16 // columns, at least
	i, _ := slices.BinarySearch(columnTimes, apart*a.step)
	every := 30 * time.Second
	if i < len(columnTimes) {
		every = columnTimes[i]
	}
	for at := max(a.from, 0).Truncate(every) + every; at < a.from+a.length(); at += every {
		label, fraction := format.Clock(at.Truncate(time.Second)), "."
		for unit := time.Second; unit > every; unit /= 10 {
			fraction += fmt.Sprint(int(at % unit / (unit / 10)))
		}
		if every < time.Second {
			label += fraction
		}
		if x := a.column(at); x+len(label)+3 <= border.W {
			border.Text(x, 0, "┴ "+label+" ", canvas.Faint)
		}
	}
}
