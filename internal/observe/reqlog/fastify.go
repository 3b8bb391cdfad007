package reqlog

import (
	"hash/maphash"
	"time"
)

// generation is how many halves a joiner is sure to remember. It holds at most
// twice as many.
const generation = 50_000

var seed = maphash.MakeSeed()

// A joiner pairs the two lines that Fastify logs for a request, in either order.
// It forgets the oldest halves, so those whose partner never comes cannot fill it.
type joiner struct {
	recent, older map[uint64]halfRequest // by a hash, since an ID may be of any length
	forgotten     int
}

// A halfRequest is a request's start, which has a route, or its end, which has none.
type halfRequest struct {
	route  string
	at     stamp
	took   time.Duration
	status int
}

// join returns the whole request if e is its second half, and otherwise no request.
func (j *joiner) join(e entry) entry {
	if e.timed {
		e.route = ""
	}
	if !e.dated || e.id == "" || e.route == "" && !e.timed {
		return entry{}
	}
	// Each process counts its requests from 1.
	key := maphash.Comparable(seed, [2]string{e.process, e.id})
	this := halfRequest{e.route, e.at, e.took, e.status}
	other, found := j.take(key)
	start, end := other, this
	if this.route != "" {
		start, end = this, other
	}
	switch {
	case found && start.route != "" && end.route == "" && start.precedes(end):
		return entry{route: start.route, process: e.process, at: end.at, took: end.took, status: end.status, dated: true, timed: true}
	case found && other.route != this.route:
		j.forgotten++ // from before a restart; an equal one is the application logging req again
	}
	j.keep(key, this)
	return entry{}
}

// precedes allows for the clock being set back a little in between.
func (h halfRequest) precedes(end halfRequest) bool {
	return h.at.Sub(end.at.Time) < 100*time.Millisecond
}

func (j *joiner) take(key uint64) (halfRequest, bool) {
	for _, halves := range [...]map[uint64]halfRequest{j.recent, j.older} {
		if h, ok := halves[key]; ok {
			delete(halves, key)
			return h, true
		}
	}
	return halfRequest{}, false
}

func (j *joiner) keep(key uint64, h halfRequest) {
	if j.recent == nil || len(j.recent) == generation {
		j.forgotten += len(j.older)
		j.recent, j.older = map[uint64]halfRequest{}, j.recent
	}
	j.recent[key] = h
}

// unmatched is how many halves have found no partner.
func (j *joiner) unmatched() int { return j.forgotten + len(j.recent) + len(j.older) }
