package watch

import (
	"sort"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// recentBacklogs is how many an account keeps, for the requests that are still open.
const recentBacklogs = 4096

// backlogs are the periods from when a loop stalled until it next had time to sleep.
// A request that comes in one sits unseen in its socket.
type backlogs struct {
	periods []period
	behind  bool          // the last has not ended
	idle    time.Duration // the loop's total sleep, at the last heartbeat
}

func (b *backlogs) addBeat(due, ran, idle time.Duration) {
	stalled := ran-due > engine.LagInterval
	switch {
	case b.behind:
		b.periods[len(b.periods)-1].to = ran
		b.behind = stalled || idle == b.idle
	case stalled:
		b.periods, b.behind = append(b.periods, period{due, ran}), true
	}
	b.idle = idle
}

// around finds the backlog that an instant is in. One that has not ended lasts until now.
func (b *backlogs) around(at, now time.Duration) (p period, found bool) {
	next := sort.Search(len(b.periods), func(i int) bool { return b.periods[i].from > at })
	if next == 0 {
		return period{}, false
	}
	p = b.periods[next-1]
	if b.behind && next == len(b.periods) {
		p.to = max(p.to, now)
	}
	return p, at < p.to
}

// unseen estimates how long a request sat in its socket, if it was the one with index i
// of n that were read in a backlog. They are spread evenly over it, though none to later
// than it was read.
func unseen(backlog period, i, n int, read, most time.Duration) time.Duration {
	gap := (backlog.to - backlog.from) / time.Duration(n)
	return min(most, max(0, read-(backlog.from+gap/2+gap*time.Duration(i))))
}

// socketWait is unseen for a request that has just ended. Only a profile tells of the
// others that were read with it, so without one it is 0.
func (a *account) socketWait(r request, now time.Duration) time.Duration {
	backlog, found := a.backlogs.around(r.start, now)
	if a.timeline == nil || !found {
		return 0
	}
	// A request's first slice begins just before its start, so this counts it too.
	place := max(1, a.timeline.Reads(backlog.from, r.start))
	return unseen(backlog, place-1, max(place, a.timeline.Reads(backlog.from, backlog.to)), r.start, r.mostUnseen)
}
