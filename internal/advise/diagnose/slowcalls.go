package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// findSlowCalls looks for calls that take long by themselves. If such calls fill a pool whose
// server is not known to be short of anything, it is the pool that is too small.
func (q *inquiry) findSlowCalls(crowded map[string]bool) {
	for _, calls := range grouped(q.unclaimed(q.isSlow), origin) {
		first := calls[0]
		pool := q.fullPoolOf(first)
		if pool < 0 || crowded[first.Resource] || q.isToBlameFor(q.Pools[pool], first) {
			q.addSlowCalls(calls, false, crowded)
		}
	}
	for _, calls := range grouped(q.unclaimed(q.isSlowAtTimes), origin) {
		q.addSlowCalls(calls, true, crowded)
	}
}

// fullPoolOf is -1 unless a call goes through a pool that is full.
func (q *inquiry) fullPoolOf(c *Call) int {
	if pool := slices.IndexFunc(q.Pools, func(p *Pool) bool { return p.Name == c.Resource }); pool >= 0 && q.isFull(pool) {
		return pool
	}
	return -1
}

func (q *inquiry) addSlowCalls(calls []*Call, isOfTail bool, crowded map[string]bool) {
	first, remedy := calls[0], callRemedyOf(calls[0])
	waits, wait, usually := "waits", first.Wait.Mean, ""
	if isOfTail {
		waits, wait, usually = "sometimes waits", first.served().P99, fmt.Sprintf(" That is its p99, and it usually takes %v.", first.Wait.P50)
	}
	if 2*first.Units < first.Task.Units && !isOfTail {
		usually = fmt.Sprintf(" Only %s of its requests make it.", format.Percent(ratio(first.Units, first.Task.Units)))
	}
	f := q.claim(about("slow-call", wait.Duration(), remedy.slow), calls, (*Call).own)
	f.Headline = fmt.Sprintf("%s %s %v for %s", f.Tasks[0], waits, wait, first.Name)
	f.Cause = fmt.Sprintf("%s %s %v for one call, %s%s.%s%s", subject(f.Tasks), waits, wait, first.Name, in(f.Function), usually, q.victims(q.delaysBy, calls))
	f.Cure, f.rewrite, f.isOfTail = remedy.slower, madeQuick(calls), isOfTail
	for _, c := range q.sharersOf(first) {
		f.cost += c.own()
	}
	if cure := tailCures[first.Class]; isOfTail && cure != "" {
		f.Cure = cure
	}
	if first.givesUp() {
		f.Cause += fmt.Sprintf(" %s of them get no answer before a timeout.", format.Percent(ratio(first.Unanswered, first.Count)))
		f.Cure += " Until then, a shorter timeout would bound the wait."
	} else if first.opensConnections() && first.Class == Backend && first.Count >= fewestRequests {
		f.Cure += " Its calls also open new connections, so keeping those alive would save the handshakes."
	}
	pool := q.fullPoolOf(first)
	if pool >= 0 && q.hasMostOf(q.Pools[pool], calls) { // others wait for little else, whoever they were seen behind
		queue := engine.ResourceQueue(pool)
		f.cost += max(0, q.delays(queue)-q.explained[queue])
		q.explained[queue] = q.delays(queue)
	}
	if pool >= 0 && crowded[first.Resource] && !isOfTail { // calls that a lock holds up look like a crowded server's too
		f.Cure += " It slows down as more calls run at once, so more connections would not help."
	}
}

// givesUp reports whether much of the wait for a call is for answers that never come.
func (c *Call) givesUp() bool {
	return c.Unanswered > 0 && 2*c.Wait.P99.Duration()*time.Duration(c.Unanswered) > c.waited()
}

// isToBlameFor reports whether a query is so slow that a full pool is its doing. That takes less if the pool is of a usual size.
func (q *inquiry) isToBlameFor(pool *Pool, c *Call) bool {
	const usualSize = 10
	return q.isDatabaseCall(c) && q.standsOut(c, 80*time.Millisecond, 10) || pool.Size >= usualSize && q.isOutOfLine(c)
}

// hasMostOf reports whether some calls keep a pool's slots for longer than all others do.
func (q *inquiry) hasMostOf(pool *Pool, calls []*Call) bool {
	return 2*slotTime(calls, pool) > slotTime(q.calls(), pool)
}

func (q *inquiry) isDatabaseCall(c *Call) bool { return c.Class == SQL || c.Class == MongoDB }

// isSlow reports whether a call usually is.
func (q *inquiry) isSlow(c *Call) bool {
	slow, usual := callRemedyOf(c).slow, min(c.Wait.P50, c.Wait.Mean).Duration()
	switch {
	case slow == 0:
		return false
	case c.Count < fewestCalls && !q.isSharedOften(c): // the first finds every cache cold
		return usual >= 5*slow
	}
	return usual >= slow || q.isOutOfLine(c) || 2*c.Unanswered > c.Count
}

// sharedPrefix begins the name of a wait for another request's call.
const sharedPrefix = "shared "

// sharersOf are the waits of other requests for a call's answer.
func (q *inquiry) sharersOf(c *Call) []*Call {
	return slices.DeleteFunc(q.calls(), func(other *Call) bool { return other.Name != sharedPrefix+c.Name })
}

// isSharedOften reports whether far more requests have waited for a call than can come during one. It has then
// been made several times, though the requests that made it were seldom followed.
func (q *inquiry) isSharedOften(c *Call) bool {
	return slices.ContainsFunc(q.sharersOf(c), func(shared *Call) bool {
		duringOne := float64(shared.Task.Units) * ratio(c.Wait.Mean.Duration(), q.Span)
		return shared.Units >= fewestCalls && float64(shared.Units) >= 2*duringOne && 4*shared.Wait.Mean >= c.Wait.Mean
	})
}

// isSlowAtTimes reports whether several of a call's waits are very long, and make up much of its time. The
// load of other calls would do that too, so a database must have no other finding.
func (q *inquiry) isSlowAtTimes(c *Call) bool {
	const leastSkew = 1.5
	wait := c.served()
	slow, usual := callRemedyOf(c).slow, wait.P50.Duration()
	leastTail := min(max(200*usual, 50*time.Millisecond), 250*time.Millisecond)
	hasTail := slow > 0 && wait.P99.Duration() >= max(slow, leastTail) && wait.Mean.Duration() >= scaled(usual, leastSkew)
	areSeveral := (wait.Mean.Duration()-usual)*time.Duration(c.Count) > (fewestCalls-1)*wait.Max.Duration()
	isClaimed := func(other *Call) bool { return other.Class == c.Class && q.claimed[other] != nil }
	return hasTail && areSeveral && usual < slow && (c.Class == Backend || !slices.ContainsFunc(q.calls(), isClaimed))
}

// served is how long a call waits for its server. On a shared connection only the first of its kind is seen
// to wait for that, and the rest queue behind it.
func (c *Call) served() stats.Dist {
	wait := c.Wait
	if c.Class == Redis && c.Behind == c.Name {
		wait.Mean, wait.P99, wait.Max = wait.Mean+c.Queued.Mean, max(wait.P99, c.Queued.P99), max(wait.Max, c.Queued.Max)
	}
	return wait
}

// isOutOfLine reports whether a call is a query that is slow beside the service's others.
func (q *inquiry) isOutOfLine(c *Call) bool {
	return q.isDatabaseCall(c) && q.standsOut(c, 20*time.Millisecond, 20)
}

// standsOut reports whether a call usually takes at least so long, and so many times as long as the quickest of its class.
func (q *inquiry) standsOut(c *Call, least time.Duration, times float64) bool {
	isQuicker := func(other *Call) bool {
		return other.Class == c.Class && other.Count >= fewestCalls && times*float64(other.Wait.P50) <= float64(c.Wait.P50)
	}
	return c.Wait.P50.Duration() >= least && slices.ContainsFunc(q.calls(), isQuicker)
}
