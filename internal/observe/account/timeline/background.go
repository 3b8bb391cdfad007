package timeline

import (
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// lump is the least background work that is told of. Less is saved up, or a trace
// would have a row for every timer.
const lump = 2 * time.Millisecond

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
