package watch

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observed"
)

// What a recording keeps, from its start. Together they are under 40 MB.
const (
	maxRecorded = 1_000_000
	maxBacklogs = 100_000
)

// A recording is the requests to save as a trace.
type recording struct {
	requests []recorded
	backlogs []backlog
	behind   bool          // the last backlog has not ended
	idle     time.Duration // the loop's total sleep, at the last heartbeat
}

type recorded struct {
	start, took, loop time.Duration
	task              int
}

// A backlog lasts from when the loop stalls until it next has time to sleep.
type backlog struct{ from, to time.Duration }

func (r *recording) addRequest(req request, task int) {
	if len(r.requests) < maxRecorded {
		r.requests = append(r.requests, recorded{req.start, req.took, req.loop, task})
	}
}

func (r *recording) addBeat(due, ran, idle time.Duration) {
	stalled := ran-due > engine.LagInterval
	switch {
	case r.behind:
		r.backlogs[len(r.backlogs)-1].to = ran
		r.behind = stalled || idle == r.idle
	case stalled && len(r.backlogs) < maxBacklogs:
		r.backlogs, r.behind = append(r.backlogs, backlog{due, ran}), true
	}
	r.idle = idle
}

func (r *recording) clone() *recording {
	return &recording{requests: slices.Clone(r.requests), backlogs: slices.Clone(r.backlogs)}
}

// backdate estimates when requests really arrived. One that comes during a stall
// sits unseen in its socket, and replaying it from when it was read would hide the
// very wait that is to be tuned away. So those read during a backlog are spread
// evenly over it, though none to later than it was read.
func (r *recording) backdate() {
	slices.SortStableFunc(r.requests, func(a, b recorded) int { return cmp.Compare(a.start, b.start) })
	rest := r.requests
	firstFrom := func(t time.Duration) int {
		return sort.Search(len(rest), func(i int) bool { return rest[i].start >= t })
	}
	for _, b := range r.backlogs {
		from, to := firstFrom(b.from), firstFrom(b.to)
		for i := range to - from {
			req, gap := &rest[from+i], (b.to-b.from)/time.Duration(to-from)
			unseen := max(0, req.start-(b.from+gap/2+gap*time.Duration(i)))
			req.start, req.took = req.start-unseen, req.took+unseen
		}
		rest = rest[to:]
	}
}

// log uses r up.
func (r *recording) log(routes []string, profiled bool) (*observed.Log, error) {
	r.backdate()
	log, epoch := new(observed.Log), time.Unix(0, 0)
	for _, req := range r.requests {
		err := log.Add(observed.Request{Route: routes[req.task], Start: epoch.Add(req.start), Duration: req.took, Loop: req.loop, Measured: profiled})
		if err != nil {
			return nil, err
		}
	}
	return log, nil
}
