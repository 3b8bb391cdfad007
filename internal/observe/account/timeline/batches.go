package timeline

import (
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// fewestInBatch is how many units one callback must go on with, for their work to be taken as mixed.
const fewestInBatch = 3

// shareBatches takes a window whose slices have been settled. When one reply answers many units, their
// microtasks take turns, and all the work before the first is seen again seems to be that one's. So
// where those are all of one task, each is given as much as the others, unless that would be long too.
func (t *Timeline) shareBatches(w *window) {
	for rest := w.slices; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].callback == rest[0].callback {
			n++
		}
		if rest[0].callback.kind == probe.Socket {
			t.shareBatch(rest[:n], w.ended)
		}
		rest = rest[n:]
	}
}

func (t *Timeline) shareBatch(batch []*slice, ended []*unit) {
	var total, first time.Duration // first is the work until a unit that is followed had been seen
	slicesOf := map[*unit]int{}
	for _, s := range batch {
		if s.driver || s.leftover || s.owner == nil && !s.unknown {
			continue
		}
		total += s.work
		if len(slicesOf) == 0 {
			first = total
		}
		if s.owner != nil {
			slicesOf[s.owner]++
		}
	}
	if total < lump || 2*first < total {
		return
	}
	// Those that were only timed show by their ends.
	units := slices.Collect(maps.Keys(slicesOf))
	for _, u := range ended {
		if slicesOf[u] == 0 && u.began < batch[0].from && batch[0].from+first/2 < u.ended && u.ended <= batch[len(batch)-1].to {
			units = append(units, u)
		}
	}
	isOfOtherTask := func(u *unit) bool { return t.taskOf(u, false) != t.taskOf(units[0], false) }
	each := total / time.Duration(max(len(units), 1))
	if len(units) < fewestInBatch || each > engine.LagInterval || slices.ContainsFunc(units, isOfOtherTask) {
		return
	}
	for _, s := range batch {
		s.isShared = true
		if s.owner != nil && !s.driver && !s.leftover {
			s.work = each / time.Duration(slicesOf[s.owner])
		}
	}
}

// endsInBatch reports whether so many units that were open throughout a period ended at once after it, that it was of them all.
func (w *window) endsInBatch(p period) bool {
	const fewest, atOnce = 5, time.Millisecond
	ended := 0
	for _, u := range w.ended {
		if u.began <= p.from && p.to <= u.ended && u.ended <= p.to+atOnce {
			ended++
		}
	}
	return ended >= fewest
}
