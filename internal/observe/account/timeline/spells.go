package timeline

import "time"

const (
	// spellLength is a few of the ticks at which Linux counts a thread's CPU time.
	spellLength = 15 * time.Millisecond
	// leastAwaited is more than it takes a thread to wake on a free core.
	leastAwaited = time.Millisecond
)

// A Spell is a short time in which the loop was busy with more than its units' steps show.
type Spell struct {
	From, To     time.Duration
	Unfollowed   time.Duration // its work for all the units that were not followed
	AwaitingCore time.Duration
}

// spellTotals add up windows until they are long enough for a Spell.
type spellTotals struct {
	period
	cpu, awake, awaitingCore time.Duration
	explained                time.Duration // the part of its work that is known
	hasUnits, hasUnfollowed  bool
}

// addToSpell takes a window whose slices have been settled.
func (t *Timeline) addToSpell(w *window) {
	s := &t.loop.spell
	s.to = w.to
	s.cpu += w.cpu
	s.awake += w.length() - w.slept
	s.awaitingCore += w.awaitingCore
	s.explained += w.own + time.Duration(float64(t.pausedIn(w.period))*w.running())
	if w.slept > 0 {
		s.explained += beatCost
	}
	s.hasUnits = s.hasUnits || len(t.open)+len(w.ended) > 0
	s.hasUnfollowed = s.hasUnfollowed || w.unfollowed
	for _, piece := range w.slices {
		if piece.unknown || piece.owner != nil && !piece.owner.followed {
			s.hasUnfollowed = true
		} else {
			s.explained += piece.work
		}
	}
	if s.length() >= spellLength && !w.isFlushed {
		t.tellSpell(s)
		*s = spellTotals{period: period{s.to, s.to}}
	}
}

func (t *Timeline) tellSpell(s *spellTotals) {
	told := Spell{From: s.from, To: s.to}
	if s.hasUnfollowed {
		// A blocking call holds the loop with no CPU time.
		told.Unfollowed = max(0, max(s.cpu, s.awake-s.awaitingCore)-s.explained)
	}
	if s.awaitingCore >= leastAwaited {
		told.AwaitingCore = s.awaitingCore
	}
	if s.hasUnits && told.Unfollowed+told.AwaitingCore > 0 {
		t.update.Spells = append(t.update.Spells, told)
	}
}
