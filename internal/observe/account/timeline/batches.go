package timeline

import (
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
		if n >= fewestInBatch && rest[0].callback.kind == probe.Socket {
			t.shareBatch(rest[:n])
		}
		rest = rest[n:]
	}
}

func (t *Timeline) shareBatch(batch []*slice) {
	var total time.Duration
	var own []*slice
	slicesOf := map[*unit]int{}
	for _, s := range batch {
		if s.owner == nil || s.driver || s.leftover {
			continue
		}
		if len(own) > 0 && t.taskOf(s.owner, false) != t.taskOf(own[0].owner, false) {
			return
		}
		own, total = append(own, s), total+s.work
		slicesOf[s.owner]++
	}
	if len(slicesOf) < fewestInBatch || 2*own[0].work < total || total/time.Duration(len(slicesOf)) > engine.LagInterval {
		return
	}
	for _, s := range own {
		s.work = total / time.Duration(len(slicesOf)*slicesOf[s.owner])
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
