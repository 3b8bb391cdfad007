package timeline

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// beatCost is about what the thread spends on waking for a heartbeat, outside any slice.
const beatCost = 100 * time.Microsecond

// A window is the time from one heartbeat to the next. The thread's totals at each end say
// how much of its slices was work.
type window struct {
	period
	slices        []*slice // until it is settled
	ended         []*unit  // likewise
	unownedLeases []*lease // that have ended in it, until it closes
	isFlushed     bool     // it ends with no heartbeat, so the next has the thread's totals for both
	unfollowed    bool     // some of its callbacks have no slice
	hasGap        bool     // some of its facts were lost
	silence       period   // the longest in which the loop told of nothing
	unowned       period   // the part of that which is an UnownedHold

	cpu, awaitingCore, slept time.Duration
	own, hookCost            time.Duration // the probe's
}

func (w *window) awake() time.Duration { return max(0, w.length()-w.slept) }

func (w *window) saturated() time.Duration {
	if w.slept > 0 {
		return 0
	}
	return w.length()
}

// running is the share of its busy time in which the loop had a core.
func (w *window) running() float64 {
	return 1 - float64(w.awaitingCore)/float64(max(w.cpu+w.awaitingCore, 1))
}

func (t *Timeline) beat(f *probe.Beat) {
	l := &t.loop
	if earlier := l.totals; earlier != nil {
		l.present.cpu = max(0, f.CPU-earlier.CPU)
		l.present.slept = max(0, f.Idle-earlier.Idle)
		l.present.own = max(0, f.Own-earlier.Own)
		l.present.awaitingCore = min(max(0, f.AwaitingCore-earlier.AwaitingCore), max(0, f.At-l.present.from))
	}
	l.totals, l.present.hookCost = f, f.HookCost
	t.latest = nil
	t.noteSign(f.At)
	t.closeWindow(f.At)
	// Node tells of a collection only in the next turn.
	for l.unsettled > 1 {
		t.settleNext()
	}
}

func (t *Timeline) closeWindow(at time.Duration) {
	l := &t.loop
	t.now = max(t.now, at)
	t.findBackgroundLeases(&l.present)
	l.present.to = max(l.present.from, at)
	l.present.unfollowed = l.present.unfollowed || !l.following
	l.windows = keepAbout(append(l.windows, new(l.present)), maxWindows)
	l.unsettled++
	l.present = window{period: period{from: l.present.to}, unfollowed: !l.following}
	t.pools.count(t.now)
}

// Flush accounts for all that is known, without waiting for a heartbeat that may never come.
func (t *Timeline) Flush() {
	if l := &t.loop; len(l.present.ended)+len(l.present.slices) > 0 {
		l.present.isFlushed = true
		t.closeWindow(t.now)
	}
	t.Settle()
}

// Settle accounts for all up to the last heartbeat.
func (t *Timeline) Settle() {
	for t.loop.unsettled > 0 {
		t.settleNext()
	}
}

func (t *Timeline) settleNext() {
	l := &t.loop
	w := l.windows[len(l.windows)-l.unsettled]
	l.unsettled--
	busy := w.acceptLeads()
	// The loop may also have waited for a core to wake on, which is in no slice.
	w.steal(min(w.awaitingCore, busy-w.cpu+beatCost))
	for _, s := range w.slices {
		t.settleSlice(s, w.hookCost)
	}
	t.shareBatches(w)
	t.addToSpell(w)
	t.findUnownedHolds(w)
	t.tellPauses(w.to)
	for _, u := range w.ended {
		u.task, u.counted = t.tasks.Count(u.route, u.status), true
	}
	for _, u := range w.ended {
		t.update.Ended = append(t.update.Ended, t.explain(u))
	}
	w.slices, w.ended = nil, nil
}

// acceptLeads keeps each doubtful slice for which there is CPU time that no other explains.
// It returns the length of all that are left.
func (w *window) acceptLeads() (busy time.Duration) {
	for _, s := range w.slices {
		if !s.doubtful {
			busy += s.length()
		}
	}
	for _, s := range w.slices {
		switch {
		case !s.doubtful:
		case s.length() <= w.cpu-busy && !w.unfollowed:
			busy += s.length()
		default:
			s.from = s.to
		}
	}
	return busy
}

// steal says in which slices the loop waited for a core. A thread loses its core for
// milliseconds at a time, so that is in the longest.
func (w *window) steal(stolen time.Duration) {
	if stolen <= beatCost {
		return
	}
	longestFirst := slices.SortedStableFunc(slices.Values(w.slices), func(a, b *slice) int { return cmp.Compare(b.length(), a.length()) })
	for _, s := range longestFirst {
		s.stolen = min(stolen, max(0, s.length()-beatCost))
		stolen -= s.stolen
	}
}

func (t *Timeline) settleSlice(s *slice, hookCost time.Duration) {
	if s.length() == 0 {
		return
	}
	running := s.length() - s.stolen
	scale := func(d time.Duration) time.Duration {
		return time.Duration(float64(d) * float64(running) / float64(s.length()))
	}
	s.paused = scale(t.pausedIn(s.period))
	if s.driver && s.owner != nil {
		s.scavenged = scale(t.claimScavenges(s.period))
	}
	s.work = running - s.paused
	s.work -= min(time.Duration(s.hooks*float64(hookCost)), s.work/2)
	if s.work >= lump {
		t.loop.long = keepAbout(append(t.loop.long, s), maxWindows)
	}
	if s.owner != nil && s.leftover {
		s.owner.excess += s.work
	}
	if s.owner == nil && !s.unknown || s.leftover {
		t.addBackground(s)
	}
}

// windowAt is nil for an instant that has been forgotten.
func (t *Timeline) windowAt(at time.Duration) *window {
	l := &t.loop
	i := sort.Search(len(l.windows), func(i int) bool { return l.windows[i].to > at })
	switch {
	case i == len(l.windows):
		return &l.present
	case at < l.windows[i].from:
		return nil
	}
	return l.windows[i]
}

// AwaitingCore is how long the loop waited for a core, or was frozen by a quota, between two instants.
func (t *Timeline) AwaitingCore(from, to time.Duration) time.Duration {
	return t.totalIn(period{from, to}, func(w *window) time.Duration { return w.awaitingCore })
}

// contested is how long, in a period, the loop and another thread took turns on one core.
func (t *Timeline) contested(p period) time.Duration {
	return t.totalIn(p, func(w *window) time.Duration {
		if w.awaitingCore < leastAwaited {
			return 0
		}
		return w.cpu + w.awaitingCore
	})
}

// totalIn adds up an amount of each window, as far as that falls in a period.
func (t *Timeline) totalIn(p period, amount func(*window) time.Duration) (total time.Duration) {
	for _, w := range t.windowsIn(p) {
		if overlap := w.overlap(p); overlap > 0 {
			total += time.Duration(float64(amount(w)) * float64(overlap) / float64(w.length()))
		}
	}
	return total
}

// windowsIn are the past ones that overlap a period.
func (t *Timeline) windowsIn(p period) []*window {
	all := t.loop.windows
	first := sort.Search(len(all), func(i int) bool { return all[i].to > p.from })
	end := sort.Search(len(all), func(i int) bool { return all[i].from >= p.to })
	return all[first:max(first, end)]
}
