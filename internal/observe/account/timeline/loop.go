package timeline

import (
	"sort"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

const (
	// surestLead is the longest that Node is taken to have worked towards a callback, as in reading
	// its socket, unless the thread's CPU time bears it out.
	surestLead = 500 * time.Microsecond
	// contiguous is the longest gap between two slices that are taken as one.
	contiguous = 50 * time.Microsecond
)

// A loop is the slices of the recent past, and the callback that is running.
type loop struct {
	slices    []*slice
	long      []*slice // those that are settled, with a lump of work
	callback  *callback
	running   probe.UnitID   // whose that seems to be
	since     time.Duration  // when its slice began
	timers    map[int64]bool // that have run, by their sources
	following bool
	lastSign  time.Duration // when it last told of something

	windows      []*window // the past ones
	present      window
	unsettled    int // how many of the last windows have yet to be settled
	totals       *probe.Beat
	spell        spellTotals
	untoldPauses int
	owed         [Leftover + 1]time.Duration // background work that is too little to tell of yet
}

// A callback is one from the loop, with the microtasks that follow it.
type callback struct {
	kind        probe.Kind
	source      int64
	owner       *unit         // whose it was as it began, or nil
	answers     *Place        // the last call that its owner has had an answer to, or nil
	longest     answered      // of those
	mayBeOfUnit bool          // it has no owner, and some units were not being followed
	ready       period        // when what woke it happened
	woke        time.Duration // when it began, or 0 if it was not followed
	takenUp     time.Duration // when a thread began the call that it answers, or 0

	repeats       bool // it is a timer's that has run before
	isAnswerNoted bool
}

// A slice is a part of one callback that had one owner.
type slice struct {
	period
	callback *callback
	owner    *unit // nil for background work
	asked    time.Duration
	driver   bool
	leftover bool  // it is of a unit that had ended
	leftBy   *unit // that one, if it is known
	unknown  bool  // it has no owner, and may be of a unit that is not followed
	doubtful bool  // it is a long lead, and the loop may have been asleep
	isShared bool  // its work is that of many units which one reply answered
	hooks    float64

	// These are known once its window is settled. With the probe's time they add up to its length.
	work, paused, stolen time.Duration
	scavenged            time.Duration // the part of paused that is [Pause.InSteps]
}

func (t *Timeline) follow(f *probe.Following) {
	t.loop.following, t.loop.callback, t.loop.running = f.On, nil, probe.Nobody
	if !f.On {
		t.loop.present.unfollowed = true
		clear(t.threads.waits) // their answers may come unseen
		for _, u := range t.open {
			u.followed = false
		}
		t.unfollowed.open, t.unfollowed.since = len(t.open), t.now
	}
}

func (t *Timeline) woke(f *probe.Woke) {
	l := &t.loop
	l.callback = &callback{kind: f.Kind, source: f.Source, ready: period{f.Ready.From, f.Ready.By}, woke: f.At}
	l.running, t.latest = f.Owner, nil
	if f.Kind == probe.Timer {
		l.callback.repeats = l.noteTimer(f.Source)
	}
	if f.Owner != probe.Nobody {
		l.callback.owner, l.callback.answers = t.open[f.Owner], t.places.answered[f.Source]
	}
	l.callback.mayBeOfUnit = l.callback.owner == nil && f.Kind != probe.Incoming && t.hasUnfollowed()
	if u := l.callback.owner; u != nil {
		if last := u.lastSent(f.Source); last != nil {
			u.answered = last.place
			u.noteLongest(last, f.At)
		}
		l.callback.longest = u.longest
		l.callback.answers = u.answered
	}
	from := max(f.At-f.Lead, l.since, l.present.from)
	l.since = min(from, f.At)
	if f.At-from > surestLead {
		lead := &slice{period: period{from, f.At}, callback: &callback{}, doubtful: true}
		if f.Kind == probe.Worker || f.Kind == probe.Spawn { // Node was reading the message
			lead.callback, lead.owner = l.callback, t.open[f.Owner]
		}
		t.addSlice(lead)
		l.since = f.At
	}
}

func (t *Timeline) ran(f *probe.Ran) {
	l := &t.loop
	if l.callback != nil && f.Until > l.since {
		t.addSlice(&slice{
			period: period{l.since, f.Until}, callback: l.callback, owner: t.open[f.Owner],
			asked: f.Asked, driver: f.Driver, leftover: f.Owner < probe.Nobody, leftBy: t.leaver(f.Owner), hooks: f.Hooks,
		})
		l.since = f.Until
	}
	l.running = f.Next
}

func (t *Timeline) addSlice(s *slice) {
	l := &t.loop
	if s.from < 0 {
		return
	}
	t.now = max(t.now, s.to)
	// A timer that stalls the loop is seldom a request's, and those of a route that does are followed.
	s.unknown = s.owner == nil && !s.leftover && t.hasUnfollowed() && (s.callback.kind != probe.Timer || s.length() < engine.LagInterval)
	if n := len(l.present.slices); n > 0 && l.present.slices[n-1].goesOnIn(s) {
		last := l.present.slices[n-1]
		last.to, last.hooks = s.to, last.hooks+s.hooks
		return
	}
	t.noteAnswer(s)
	l.slices = keepAbout(append(l.slices, s), maxSlices)
	l.present.slices = append(l.present.slices, s)
	if u := s.owner; u != nil && len(u.slices) < maxSlicesOfUnit {
		u.slices = append(u.slices, s)
	} else if u != nil {
		s.leftover = true // so its work is saved in pieces all the same
	}
}

// goesOnIn reports whether a slice is more of the same, as when a socket is read many times in one turn.
func (s *slice) goesOnIn(next *slice) bool {
	alike := s.owner == next.owner && s.driver == next.driver && s.leftover == next.leftover && s.leftBy == next.leftBy && !s.doubtful && !next.doubtful
	return alike && s.asked == next.asked && s.callback.isOneWith(next.callback) && next.from <= s.to+contiguous
}

func (c *callback) isOneWith(other *callback) bool {
	return c == other || c.source == other.source && c.ready == other.ready && (c.kind == probe.Incoming || c.kind == probe.Socket)
}

// hasUnfollowed reports whether some unit is at work whose callbacks have no owner.
func (t *Timeline) hasUnfollowed() bool {
	const longestAtWork = 10 * time.Second // any that is open for longer is a stream
	return t.unfollowed.open > 0 && t.now-t.unfollowed.since < longestAtWork
}

func (t *Timeline) taskOfSlice(s *slice, matters bool) int {
	if s.unknown {
		return t.tasks.Unknown()
	}
	return t.taskOf(s.owner, matters)
}

// slicesIn are those that overlap a period.
func (t *Timeline) slicesIn(p period) []*slice { return overlapping(t.loop.slices, p) }

// sliceAt is the one that had the loop up to an instant, or nil.
func (t *Timeline) sliceAt(at time.Duration) *slice {
	if found := t.slicesIn(period{at - 1, at}); len(found) > 0 {
		return found[0]
	}
	return nil
}

func overlapping(all []*slice, p period) []*slice {
	first := sort.Search(len(all), func(i int) bool { return all[i].to > p.from })
	end := sort.Search(len(all), func(i int) bool { return all[i].from >= p.to })
	return all[first:max(first, end)]
}

// share is a part of a slice's time, as far as that falls in a period.
func (s *slice) share(of time.Duration, in period) time.Duration {
	if overlap := s.overlap(in); overlap < s.length() {
		return time.Duration(float64(of) * float64(overlap) / float64(s.length()))
	}
	return of
}

// stolenIn is how long the loop waited for a core in the slices of a period.
func (t *Timeline) stolenIn(p period) (stolen time.Duration) {
	for _, s := range t.slicesIn(p) {
		stolen += s.share(s.stolen, p)
	}
	return stolen
}

// At says whose code had the loop up to an instant, and for what share of the time around it
// that had a core.
func (t *Timeline) At(at time.Duration) (task int, running float64) {
	if s := t.sliceAt(at); s != nil {
		return t.taskOfSlice(s, true), 1 - float64(s.stolen)/float64(s.length())
	}
	w := t.windowAt(at)
	switch {
	case w == &t.loop.present && at >= t.loop.since:
		task, _ = t.Holder()
		return task, 1
	case w == nil:
		return t.tasks.Unknown(), 1
	case w.unfollowed:
		return t.tasks.Unknown(), w.running()
	}
	return t.tasks.Background(), w.running()
}

// Holder is the task that has the loop, if that is blocked. Where callbacks are not followed,
// it is only the last to have begun.
func (t *Timeline) Holder() (task int, sure bool) {
	switch {
	case t.loop.following && (t.loop.running != probe.Nobody || !t.hasUnfollowed()):
		return t.taskOf(t.open[t.loop.running], true), true
	case t.latest != nil:
		return t.taskOf(t.latest, true), false
	}
	return t.tasks.Unknown(), false
}

// HoldAt is how long the code that had the loop at an instant kept it, or 0 if that is not known. It looks
// no further either way than upTo.
func (t *Timeline) HoldAt(at, upTo time.Duration) time.Duration {
	found := t.sliceAt(at)
	if found == nil {
		return 0
	}
	var held time.Duration
	for _, s := range t.slicesIn(period{at - upTo, at + upTo}) {
		if s.callback == found.callback {
			held += s.work
		}
	}
	return held
}
