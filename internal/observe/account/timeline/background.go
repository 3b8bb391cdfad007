package timeline

import (
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// lump is the least background work that is told of. Less is saved up, or a trace
// would have a row for every timer.
const lump = 2 * time.Millisecond

// longestAfter is how long after its end a unit is taken to leave work behind. Any later is more likely a job that it was the first to need.
const longestAfter = 5 * time.Second

// Work is a stretch of work that no unit was waiting for.
type Work struct {
	At       time.Duration
	Step     infer.Step
	Cause    Cause
	Resource int  // whose slot it had, if it is a query
	InSpell  bool // it was not followed, so a Spell has it too
}

// A Cause says whether work grows with the traffic.
type Cause uint8

// The causes.
const (
	Unprompted Cause = iota // it would come with no traffic, as a timer's does
	Overhead                // slivers that every unit brings, such as tidying up and accepting its connection

	Leftover // longer work that a unit left behind it
)

// leaver is the unit that has left the running callback behind, or nil.
func (t *Timeline) leaver(owner probe.UnitID) *unit {
	u, c := t.justEnded[-owner], t.loop.callback
	// A socket keeps its last followed owner, though one that is not followed may have used it since.
	mayBeStale := c.owner == nil && (c.kind == probe.Socket || c.kind == probe.Incoming) && t.hasUnfollowed()
	if u == nil || mayBeStale || t.loop.since-u.ended > longestAfter {
		return nil
	}
	return u
}

// noteTimer reports whether a timer has run before.
func (l *loop) noteTimer(source int64) (repeats bool) {
	if l.timers == nil || len(l.timers) == maxSources {
		l.timers = map[int64]bool{}
	}
	repeats, l.timers[source] = l.timers[source], true
	return repeats
}

// LeftBy is the task whose unit has left behind the code that had the loop up to an instant. It is that of
// background work if no unit has, and that of unknown work if it is not known which. It reports whether even that much is known.
func (t *Timeline) LeftBy(at time.Duration) (task int, isKnown bool) {
	switch s := t.sliceAt(at); {
	case s == nil:
		return 0, false
	case !s.leftover:
		return t.tasks.Background(), s.callback.repeats || t.unfollowed.since == 0 || at-t.unfollowed.since > longestAfter // or a unit may have, unseen
	case s.leftBy == nil:
		return t.tasks.Unknown(), true
	default:
		return t.taskOf(s.leftBy, true), true
	}
}

func (t *Timeline) addBackground(s *slice) {
	cause := Unprompted
	switch isOfUnits := s.leftover || s.callback.kind == probe.Incoming; {
	case isOfUnits && s.work < lump:
		cause = Overhead
	case isOfUnits:
		cause = Leftover
	}
	owed := &t.loop.owed[cause]
	*owed += s.work
	if *owed >= lump {
		t.update.Background = append(t.update.Background, Work{At: max(0, min(s.from, s.to-*owed)), Step: infer.Step{Took: *owed}, Cause: cause})
		*owed = 0
	}
}
