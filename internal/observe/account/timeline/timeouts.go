package timeline

import (
	"net/http"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// dropTimeouts takes out the timers that ran out while the request went on with other calls, and
// that led to nothing. Those are limits on a wait, as in Promise.race, or a library's own clock.
func (r *request) dropTimeouts(calls []*call) []*call {
	isSpent := func(c *call) bool {
		v := c.first
		if v.kind != probe.Timer || v == &r.visits[len(r.visits)-1] || v.own > time.Millisecond {
			return false
		}
		ledToNothing := !slices.ContainsFunc(calls, func(next *call) bool { return v.from <= next.from && next.from <= v.to })
		wentOn := slices.ContainsFunc(calls, func(other *call) bool {
			return other.first.kind != probe.Timer && other.from < c.to && (other.from > c.from || other.to > c.to)
		})
		return ledToNothing && wentOn
	}
	kept := make([]*call, 0, len(calls))
	for _, c := range calls {
		if isSpent(c) {
			c.first.call, c.first.isStray = nil, true
		} else {
			kept = append(kept, c)
		}
	}
	return kept
}

// leastTimeout is longer than a request pauses of its own accord, beside a call that it does not wait for.
const leastTimeout = 100 * time.Millisecond

// findUnanswered takes a request's calls once they have names. A wait that a timer ended was for a call
// that had no answer, if that was out for about as long. Since nobody may have been waiting for that
// one, the timer must be as long as a timeout, the request must have failed, or others must have had its answer.
func (t *Timeline) findUnanswered(r *request, calls []*call) {
	for _, c := range calls {
		if c.first.kind != probe.Timer {
			if c.sent != nil {
				c.sent.place.hasAnswered = true
			}
			continue
		}
		isAwaited := func(s *sent) bool {
			isAnswered := func(later *sent) bool { return later.source == s.source && later.at >= s.at && later.call != nil }
			isAsLong := 2*(c.to-s.at) > c.length() && 2*c.length() > c.to-s.at
			matters := c.length() >= leastTimeout || s.place.hasAnswered || r.status >= http.StatusInternalServerError
			return s.place.Protocol != 0 && isAsLong && matters && !slices.ContainsFunc(r.sent, isAnswered)
		}
		if i := slices.IndexFunc(r.sent, isAwaited); i >= 0 {
			s := r.sent[i]
			s.call, c.sent, c.isUnanswered = c, s, true
			c.Target, c.Call, c.Variant = t.peers.of(s.source).name, s.place.Name, s.place.Variant
			c.Took = max(0, c.Took-max(0, s.at-c.began))
			c.Unsure = min(c.Unsure, c.Took)
			c.from, c.began = max(c.from, s.at), max(c.began, s.at)
		}
	}
}
