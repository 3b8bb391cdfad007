package timeline

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// Meanwhile is what is known of the time of a unit that was not followed.
type Meanwhile struct {
	Before, During Hindrance // until it began, and from then on
	// Awake is how long the loop was, from when it began. Saturated is the part of that with no sleep between two heartbeats.
	Awake, Saturated time.Duration
	LongestHold      time.Duration // nothing can have kept the loop for longer, from when it began
	Full             []FullPool
}

// A Hindrance is what is known to have kept the loop from a unit in some period.
type Hindrance struct {
	AwaitingCore, Paused time.Duration
	Behind               []engine.Behind // the long slices of other tasks
	Unowned              time.Duration   // holds that may have been anyone's, its own included
	Suspect              int             // whose those are likely to be
}

// A FullPool is one for whose slots some call was waiting.
type FullPool struct {
	Name  string
	Queue engine.Queue
	For   time.Duration
}

func (t *Timeline) meanwhile(u *unit) Meanwhile {
	during := period{u.began, u.ended}
	m := Meanwhile{
		Before: t.hindrance(u, period{min(u.arrived, u.began), u.began}), During: t.hindrance(u, during),
		Awake: t.totalIn(during, (*window).awake), Saturated: t.totalIn(during, (*window).saturated),
	}
	for _, w := range t.windowsIn(during) {
		m.LongestHold = max(m.LongestHold, w.awake())
	}
	for i, pool := range t.pools.all {
		if queued := pool.queuedIn(during); queued > 0 {
			m.Full = append(m.Full, FullPool{pool.Name, engine.ResourceQueue(i), queued})
		}
	}
	return m
}

func (t *Timeline) hindrance(u *unit, p period) (h Hindrance) {
	if p.length() == 0 {
		return h
	}
	h.AwaitingCore, h.Paused = t.AwaitingCore(p.from, p.to), t.pausedIn(p)
	h.Unowned, h.Suspect = t.silentHoldsIn(p), t.suspect
	for _, s := range overlapping(t.loop.long, p) {
		switch held := s.share(s.work, p); {
		case s.isUnownedHold():
			h.Unowned += held
		case !s.unknown && s.owner != u:
			h.Behind = AddBehind(h.Behind, engine.Behind{Queue: engine.QueueLoop, Task: int32(t.taskOf(s.owner, true)), For: held})
		}
	}
	return h
}
