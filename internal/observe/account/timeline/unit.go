package timeline

import (
	"cmp"
	"maps"
	"math"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/kernel"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

const (
	// maxSlicesOfUnit keeps a unit's steps within what a scenario allows.
	maxSlicesOfUnit = 3000
	// longLived is how long a unit must have been open for its route to matter before it ends.
	longLived = 250 * time.Millisecond
)

// A Route is what the probe has said of a unit's name.
type Route struct {
	Name      string // as it began
	Routed    probe.Routed
	Operation string // GraphQL's
}

type unit struct {
	route          Route
	arrived, began time.Duration
	abandoned      time.Duration // when its client left, or 0
	ended          time.Duration
	status         int
	followed       bool // all its slices are known
	newConnection  bool
	fetched        probe.Fetched

	task    int
	counted bool // it has its task

	slices      []*slice
	excess      time.Duration // its work in slices past those
	sent        []*sent
	answered    *Place   // its last call to have been
	longest     answered // of those on sockets
	leases      []*lease
	laterLeases []*lease // that it asked for once it had ended
	lists       []list
}

// A Unit is a piece of work that has ended, such as a request.
type Unit struct {
	engine.Result // whose Due is when it came to the machine
	Began         time.Duration
	Status        int
	NewConnection bool
	// Backlog is how long a job waited for one of its worker's Slots. That is no part of its latency.
	Backlog time.Duration
	Slots   int
	// CutShort says that it never did all its work, since it timed out in a queue or was still open.
	CutShort bool
	// WasDropped says that it was followed for only a part of its time.
	WasDropped bool
	// Steps are nil if it was not followed. Its CPU time and its breakdown are then unknown too.
	Steps []infer.Step
	Calls []Call
	Holds []time.Duration // the times for which it kept the loop without a break, if long enough to be lag

	// Unexplained is the part of its I/O that is in no known call, for want of following it or another.
	Unexplained time.Duration

	Meanwhile Meanwhile // if it was not followed
	hidden    []hiddenLease
	outliving []*lease
}

func (t *Timeline) begin(f *probe.Began) {
	if len(t.open) == maxOpen {
		maps.DeleteFunc(t.open, func(older probe.UnitID, _ *unit) bool { return older < f.Unit-maxOpen/2 || older > f.Unit })
	}
	t.latest = &unit{
		route: Route{Name: f.Name, Routed: probe.Routed{How: probe.ByURL}}, arrived: t.arrival(f), began: f.At,
		followed: f.Followed, newConnection: f.NewConnection,
	}
	t.open[f.Unit] = t.latest
	t.noteSign(f.At)
	t.now = max(t.now, f.At)
	t.firstUnit = cmp.Or(t.firstUnit, f.At)
	if !f.Followed {
		t.unfollowed.open, t.unfollowed.since = t.unfollowed.open+1, f.At
	}
	t.update.Begun++
	if t.loop.following && t.loop.running <= probe.Nobody {
		t.loop.running = f.Unit
	}
}

// arrival is when a unit came to the machine. Failing the kernel's word, any instant between
// the two polls is as likely as another. The golden ratio spreads the units evenly over them.
func (t *Timeline) arrival(f *probe.Began) time.Duration {
	by := min(f.Ready.By, f.At)
	if f.Earliest >= by { // it was sent within this turn
		return min(f.Earliest, f.At)
	}
	from := min(max(f.Ready.From, f.Earliest, 0), by)
	// Where callbacks were not followed, the turn before may have begun long before it was seen.
	w := t.windowAt(from)
	mayBeEarlier := f.NewConnection && from < by || w != nil && w.unfollowed // a new one may have queued for many turns to be accepted
	if t.arrivals != nil && (mayBeEarlier || by-from > kernel.Grain) {
		at, known := t.arrivals(f.Port, f.Earliest, f.At)
		switch {
		case known && mayBeEarlier:
			return min(max(at, f.Earliest, 0), by)
		case known:
			return min(max(at, from), by)
		case !f.NewConnection:
			from = min(max(at, from), by)
		}
	}
	_, share := math.Modf(float64(f.Unit) * math.Phi)
	return (from + time.Duration(share*float64(by-from))).Truncate(time.Microsecond)
}

func (t *Timeline) route(f *probe.Routed) {
	if u := t.open[f.Unit]; u != nil && f.How == probe.Operation {
		u.route.Operation = f.Text
		if f.Depth == 1 && !u.followed {
			u.followed, t.unfollowed.open = true, max(0, t.unfollowed.open-1)
		}
	} else if u != nil {
		u.route.Routed = *f
		u.route.Routed.Unit = 0
	}
}

func (t *Timeline) fetch(f *probe.Fetched) {
	if u := t.open[f.Unit]; u != nil {
		u.fetched = *f
	}
}

func (t *Timeline) abandon(f *probe.Abandoned) {
	if u := t.open[f.Unit]; u != nil {
		u.abandoned = max(f.At, 1)
	}
}

func (t *Timeline) end(f *probe.Ended) {
	u := t.open[f.Unit]
	if u == nil {
		return
	}
	delete(t.open, f.Unit)
	if len(t.justEnded) == maxJustEnded {
		clear(t.justEnded)
	}
	if u.followed {
		t.justEnded[f.Unit] = u
	} else {
		t.unfollowed.open = max(0, t.unfollowed.open-1)
	}
	u.ended, u.status = max(f.At, u.began), f.Status
	t.now = max(t.now, u.ended)
	t.noteSign(u.ended)
	// With nothing else in between, its start and its end show all that it did.
	if !t.loop.following && f.InOneTurn && t.latest == u && u.began >= t.loop.since {
		t.addSlice(&slice{period: period{u.began, u.ended}, callback: &callback{kind: probe.Incoming}, owner: u})
		u.followed, t.loop.since = true, u.ended
	}
	t.latest = nil
	t.loop.present.ended = append(t.loop.present.ended, u)
}

// taskOf takes nil for background work.
func (t *Timeline) taskOf(u *unit, matters bool) int {
	switch {
	case u == nil:
		return t.tasks.Background()
	case u.counted:
		return u.task
	}
	return t.tasks.Peek(u.route, matters || t.now-u.began > longLived)
}

func (t *Timeline) explain(u *unit) Unit {
	e := Unit{Began: u.began, Status: u.status, NewConnection: u.newConnection, CutShort: u.status == 0, Backlog: u.fetched.Waited, Slots: u.fetched.Slots}
	e.Task, e.Priority, e.Due, e.At, e.Outcome = u.task, engine.Normal, min(u.arrived, u.began), u.ended, u.outcome()
	if e.Outcome != engine.Completed && e.Outcome != engine.Unfinished {
		e.Miss.Reason = engine.ReasonError
	}
	for _, l := range u.leases {
		if l.timedOut && e.Outcome != engine.Completed {
			e.CutShort = true
			e.Outcome, e.Miss = engine.TimedOut, engine.Miss{Reason: engine.ReasonSlotTimeout, Queue: engine.ResourceQueue(l.pool)}
		}
	}
	if visits := t.visitsOf(u); u.followed && len(visits) > 0 {
		r := &request{unit: u, visits: visits}
		calls := t.calls(r)
		e.Steps, e.Calls = t.steps(r, calls), t.described(r, calls)
		e.Breakdown, e.Trail = t.breakdown(r, calls, period{e.Due, e.At})
		e.hidden, e.outliving, e.Unexplained = r.hidden, t.leaveBehind(r, calls), r.unexplained
		e.Wait = e.Breakdown.Parts[engine.PartIO]
		e.CPU = infer.LoopTime(e.Steps) + u.excess
		for _, v := range visits {
			held := v.driver + v.own
			e.Held = max(e.Held, held)
			if held >= engine.LagInterval {
				e.Holds = append(e.Holds, held)
			}
		}
	} else {
		e.Meanwhile = t.meanwhile(u)
	}
	e.WasDropped = !u.followed && len(u.slices) > 0
	u.slices, u.sent, u.leases, u.laterLeases, u.lists = nil, nil, nil, nil, nil // slices and holds still point to u
	return e
}

func (u *unit) outcome() engine.Outcome {
	if u.status == 0 || u.abandoned > 0 {
		return engine.Unfinished
	}
	return stats.OutcomeOf(u.status)
}

// A request is a unit that is being explained.
type request struct {
	*unit
	visits      []visit
	hidden      []hiddenLease
	unexplained time.Duration
}

// A visit is a unit's part of one callback.
type visit struct {
	*callback
	period
	asked                     time.Duration // when the unit made the call that this answers, or 0
	driver, own               time.Duration // its work
	paused, scavenged, stolen time.Duration
	others                    time.Duration // the part of it in which others had the loop

	call    *call // that it answers
	isStray bool  // the request was not waiting for it
}

func (t *Timeline) visitsOf(u *unit) (visits []visit) {
	for _, s := range u.slices {
		if s.length() == 0 {
			continue
		}
		if n := len(visits); n == 0 || !visits[n-1].isOneWith(s.callback) {
			visits = append(visits, visit{callback: s.callback, period: period{s.from, s.from}})
		}
		v := &visits[len(visits)-1]
		v.others += s.from - v.to
		v.to, v.asked = s.to, max(v.asked, s.asked)
		v.paused, v.scavenged, v.stolen = v.paused+s.paused, v.scavenged+s.scavenged, v.stolen+s.stolen
		if s.driver {
			v.driver += s.work
		} else {
			v.own += s.work
		}
	}
	return visits
}
