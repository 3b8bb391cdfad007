package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
)

// fewestCalls is how many there must be to judge a kind by.
const fewestCalls = 3

// unclaimed lists the calls that no finding has, and that pass a test, with the most time first.
func (q *inquiry) unclaimed(test func(*Call) bool) []*Call {
	calls := slices.DeleteFunc(q.calls(), func(c *Call) bool {
		return q.claimed[c] != nil || c.Class == Other || !test(c)
	})
	slices.SortStableFunc(calls, func(a, b *Call) int { return cmp.Compare(b.own(), a.own()) })
	return calls
}

// grouped gathers the calls that have the same key, in the order of the first of each.
func grouped[K comparable](calls []*Call, key func(*Call) K) (groups [][]*Call) {
	index := map[K]int{}
	for _, c := range calls {
		if _, known := index[key(c)]; !known {
			index[key(c)], groups = len(groups), append(groups, nil)
		}
		groups[index[key(c)]] = append(groups[index[key(c)]], c)
	}
	return groups
}

// origin is the same for one call in the code, whichever route comes to it.
func origin(c *Call) string {
	if c.File == "" {
		return fmt.Sprint(c.Name, c.Variant)
	}
	return fmt.Sprint(c.Name, c.site())
}

// claim makes a finding of some calls, the first of which speaks for them all. Its cost is
// what the cure would save of their own time, and what they make others wait.
func (q *inquiry) claim(a report.Advice, calls []*Call, saved func(*Call) time.Duration) *finding {
	return q.claimBy(q.delaysBy, a, calls, saved)
}

// A blame is a call's part of the waiting in each queue.
type blame func(*Call) map[engine.Queue]time.Duration

func (q *inquiry) claimBy(delaysBy blame, a report.Advice, calls []*Call, saved func(*Call) time.Duration) *finding {
	f := &finding{Advice: a}
	f.Call, f.Resource, f.Function = calls[0].Name, calls[0].Resource, calls[0].site()
	for _, c := range calls {
		q.assign(c, f, saved(c)+c.Delays, delaysBy(c))
		if !slices.Contains(f.Tasks, c.Task.Name) {
			f.Tasks = append(f.Tasks, c.Task.Name)
		}
	}
	return q.add(f)
}

// assign gives a call to a finding, with what it costs and the waiting in each queue that it explains.
func (q *inquiry) assign(c *Call, f *finding, cost time.Duration, delays map[engine.Queue]time.Duration) {
	q.claimed[c] = f
	f.cost += cost
	for queue, delay := range delays {
		f.cost += delay
		q.explained[queue] += delay
	}
}

// delaysBy is a call's part of the waiting that its task causes in each queue.
func (q *inquiry) delaysBy(c *Call) map[engine.Queue]time.Duration {
	delays := map[engine.Queue]time.Duration{}
	share := func(queue engine.Queue, held func(*Call) time.Duration) {
		var total time.Duration
		for _, other := range c.Task.Calls {
			total += held(other)
		}
		delays[queue] = scaled(q.delaysOf(c.Task, queue), ratio(held(c), total))
	}
	for i, pool := range q.Pools {
		share(engine.ResourceQueue(i), func(c *Call) time.Duration { return c.slotTime(pool.Name) })
	}
	share(engine.QueueThreadpool, func(c *Call) time.Duration {
		if c.Class != Libuv {
			return 0
		}
		return c.waited()
	})
	return delays
}

// victims is a sentence on who else waits because of some calls, or "".
func (q *inquiry) victims(delaysBy blame, calls []*Call) string {
	var own, behind time.Duration
	queues := map[engine.Queue]time.Duration{}
	for _, c := range calls {
		own, behind = own+c.own(), behind+c.Delays
		for queue, delay := range delaysBy(c) {
			queues[queue] += delay
		}
	}
	queue, delay := largest(queues, cmp.Compare)
	pool, isPool := queue.Resource()
	switch {
	case max(delay, behind) <= own/10:
		return ""
	case behind > delay:
		return " Other calls wait behind it on the same connection."
	case ratio(delay, q.delays(queue)) < 0.3:
		return ""
	case isPool:
		return " That fills " + q.Pools[pool].Name + ", so other requests wait for a slot."
	}
	return " That fills libuv's threads, so other work waits for one."
}

// mostlyNew is the share of its calls from which a peer's connections are not being kept.
const mostlyNew = 0.8

func (c *Call) opensConnections() bool { return c.NewConnections >= mostlyNew }

// findNewConnections looks for peers to which nearly every call opens a connection. Calls
// that are rare would find theirs closed anyway, and a slow backend's take far longer than connecting does.
func (q *inquiry) findNewConnections() {
	const (
		leastRate = 1.0 // a second, in each process
		leastWait = 2 * time.Millisecond
	)
	peer := func(c *Call) string {
		if _, host, _ := strings.Cut(c.Name, " "); c.Class == Backend {
			return host
		}
		return "its database"
	}
	isFault := func(c *Call) bool {
		return c.opensConnections() && (c.Class != Backend || !q.isSlow(c) && !c.givesUp())
	}
	for _, calls := range grouped(q.unclaimed(isFault), peer) {
		first, count := calls[0], 0
		for _, c := range calls {
			count += c.Count
		}
		isCheap := first.Class == Backend && first.Wait.Mean.Duration() < leastWait // a database's connecting is in no query
		if count < fewestCalls || q.ofTime(time.Duration(count)*time.Second) < leastRate || isCheap {
			continue
		}
		f := q.claim(aboutShare("no-keep-alive", first.NewConnections, mostlyNew), calls, (*Call).own)
		f.Headline = f.Tasks[0] + " opens a connection for each call to " + peer(first)
		f.Cause = fmt.Sprintf("%s opens a new connection for %s of its calls to %s, which take %v each.",
			subject(f.Tasks), format.Percent(first.NewConnections), peer(first), first.Wait.Mean)
		f.Cure = "Share one Agent with keepAlive: true, or one undici Pool, and send no Connection: close."
		if first.Class != Backend {
			f.Cure = "Connect once, or make one pool, when the process starts."
			f.Cause = fmt.Sprintf("%s opens a new connection to its database for %s%s.", subject(f.Tasks), first.Name, in(f.Function))
			q.claimConnecting(f)
		}
		f.vary = anotherFolder
	}
}

// claimConnecting gives a finding its tasks' exchanges in no known protocol, which are a driver's logging in.
func (q *inquiry) claimConnecting(f *finding) {
	for _, c := range q.calls() {
		if strings.HasPrefix(c.Name, "socket ") && slices.Contains(f.Tasks, c.Task.Name) {
			q.claimed[c] = f
			f.cost += c.own()
		}
	}
}

// isMeantToRepeat matches the calls that are meant to be repeated, or are only because others are.
var isMeantToRepeat = regexp.MustCompile(`^(redis [HSZ]?SCAN|getMore |FETCH|socket |BEGIN|START|COMMIT|ROLLBACK|SAVEPOINT|RELEASE)`).MatchString

func (q *inquiry) findRepeatedCalls() {
	const (
		many      = 8
		leastTime = 5 * time.Millisecond
		// So many queries in a row take that long as soon as the database is on another machine.
		veryMany = 20
		// One file takes several calls.
		manyReads = 100
	)
	isRepeated := func(c *Call) bool {
		matters := c.each(c.Elapsed) >= leastTime || c.repeats() >= veryMany && c.Alone >= 0.5 && q.isDatabaseCall(c)
		isWorthJoining := c.Class != Libuv || c.Name == "fs" && c.repeats() >= manyReads
		return c.repeats() >= many && matters && isWorthJoining && c.Class != Timer && !isMeantToRepeat(c.Name)
	}
	for _, calls := range grouped(q.unclaimed(isRepeated), origin) {
		first := calls[0]
		advice := report.Advice{ID: "n-plus-one", Value: math.Round(first.repeats()), Threshold: many, Unit: "calls"}
		f := q.claim(advice, calls, func(c *Call) time.Duration { return scaled(max(c.own(), c.Elapsed-c.queued()), 1-1/c.repeats()) })
		f.Function = first.arranger()
		how := "one after another"
		if first.Alone < 0.5 {
			how = "side by side"
		}
		f.Headline = fmt.Sprintf("%s makes %.0f calls of %s", f.Tasks[0], first.repeats(), first.Name)
		f.Cause = fmt.Sprintf("%s makes %.0f calls of %s %s%s, which take %s together.%s",
			subject(f.Tasks), first.repeats(), first.Name, how, in(f.Function), format.Duration(first.each(first.Elapsed)), q.victims(q.delaysBy, calls))
		f.Cure = callRemedyOf(first).repeated
		f.rewrite = asOneCall(calls)
	}
}

// findLongTransactions looks for slots that are kept while their request waits for something else.
func (q *inquiry) findLongTransactions() {
	const long = 20 * time.Millisecond
	kept := func(c *Call) (pool string, each time.Duration) {
		pool, total := largest(c.Holding, cmp.Compare)
		return pool, c.each(total)
	}
	var held []*Call
	for _, c := range q.calls() {
		pool, each := kept(c)
		i := slices.IndexFunc(q.Pools, func(p *Pool) bool { return p.Name == pool })
		if q.claimed[c] == nil && c.Count >= fewestCalls && each >= long && i >= 0 && q.servesDatabase(q.Pools[i]) {
			held = append(held, c)
		}
	}
	slices.SortStableFunc(held, func(a, b *Call) int { return cmp.Compare(b.own(), a.own()) })
	for _, calls := range grouped(held, origin) {
		pool, each := kept(calls[0])
		// The call would wait in its own queue no less, wherever it was made.
		queue := engine.ResourceQueue(slices.IndexFunc(q.Pools, func(p *Pool) bool { return p.Name == pool }))
		inKeptPool := func(c *Call) map[engine.Queue]time.Duration {
			return map[engine.Queue]time.Duration{queue: q.delaysBy(c)[queue]}
		}
		f := q.claimBy(inKeptPool, about("long-transaction", each, long), calls, func(*Call) time.Duration { return 0 })
		f.Resource, f.Function = pool, calls[0].arranger()
		f.Headline = fmt.Sprintf("%s keeps a %s connection during %s", f.Tasks[0], pool, f.Call)
		f.Cause = fmt.Sprintf("%s keeps a connection of %s for %s while it waits for %s%s.%s",
			subject(f.Tasks), pool, format.Duration(each), f.Call, in(f.Function), q.victims(inKeptPool, calls))
		f.Cure = "Make that call before the connection is taken, or after it is given back."
		f.rewrite = outsideTransaction(calls)
		q.claimWaitsForLocks(f, calls[0].Task)
	}
}

// locksRows matches the queries that do.
var locksRows = regexp.MustCompile(`^(UPDATE|DELETE|INSERT)\b|` + lockingClause).MatchString

// claimWaitsForLocks gives a long transaction the slow queries in it that lock rows, if their time varies as a queue's does.
func (q *inquiry) claimWaitsForLocks(f *finding, task *Task) {
	isLocking := func(c *Call) bool {
		return c.Task == task && locksRows(c.Name) && 2*c.InTransaction > c.Count && c.Wait.P99 >= 3*c.Wait.P50 && (q.isSlow(c) || q.isSlowAtTimes(c))
	}
	for _, c := range q.unclaimed(isLocking) {
		q.assign(c, f, c.own(), q.delaysBy(c))
		f.Cause += fmt.Sprintf(" Its %s waits %v, probably for rows that others of those transactions have locked.", c.Name, c.Wait.Mean)
		f.rewrite, f.vary = nil, anotherFolder // the model has no locks
	}
}

// writes matches the calls whose order is likely to matter.
var writes = regexp.MustCompile(`^(?i:INSERT|UPDATE|DELETE|MERGE|REPLACE|BEGIN|START|COMMIT|PUT|PATCH|findAndModify)\b`).MatchString

// mayBeInTransaction goes by its route's other queries too, since a pool that has no adapter shows no kept connection.
func (c *Call) mayBeInTransaction() bool {
	beginsUnseen := func(other *Call) bool {
		return (other.Name == "BEGIN" || other.Name == "START") && 2*other.Units >= c.Units && 2*other.InTransaction < other.Count
	}
	return 2*c.InTransaction >= c.Count || c.Class == SQL && slices.ContainsFunc(c.Task.Calls, beginsUnseen)
}

// findSerialCalls looks for reads of like length that a route makes one after another. Two
// of different kinds are left alone, since the second so often needs the first's answer.
func (q *inquiry) findSerialCalls() {
	const (
		leastWait = 15 * time.Millisecond
		leastGain = 0.3 // of the route's latency
	)
	isSerial := func(c *Call) bool {
		canOverlap := c.Class != Libuv && (c.Class != Timer || c.repeats() < 1.5) && !writes(c.Name) && !c.mayBeInTransaction()
		return canOverlap && c.Count >= fewestCalls && c.Alone >= 0.8 && 2*c.Units >= c.Task.Units && c.Wait.P50.Duration() >= leastWait
	}
	for _, calls := range grouped(q.unclaimed(isSerial), func(c *Call) *Task { return c.Task }) {
		longest, task := calls[0], calls[0].Task
		var total time.Duration
		var names []string
		count := 0.0
		for _, c := range calls {
			total, count = total+c.each(c.own()), count+c.repeats()
			if !slices.Contains(names, c.Name) {
				names = append(names, c.Name)
			}
		}
		gain := total - longest.Wait.Mean.Duration()
		unqueued := task.meanLatency() - (task.Parts[engine.PartLoop]+task.Parts[engine.PartResource])/time.Duration(task.Units)
		isOfOneKind := longest.Class == calls[len(calls)-1].Class && longest.Class != Timer
		if count < 1.5 || count < 2.5 && !isOfOneKind || ratio(gain, unqueued) < leastGain {
			continue
		}
		f := q.add(&finding{Advice: about("serial-calls", gain, leastWait), cost: gain * time.Duration(longest.Units), rewrite: overlapped(calls)})
		f.Tasks, f.Call, f.Function = []string{task.Name}, longest.Name, longest.site()
		if len(calls) == 1 || calls[1].site() == longest.site() {
			f.Function = longest.arranger()
		}
		for _, c := range calls { // side by side they would fill a pool no less, so that waiting is not this finding's
			q.claimed[c] = f
			if c.File == f.File && c.Function == f.Name && c.Line < f.Line {
				f.Function = c.site()
			}
		}
		f.Headline = fmt.Sprintf("%s waits for %.0f calls one after another", task.Name, count)
		f.Cause = fmt.Sprintf("%s waits for %.0f calls (%s) one after another%s, which take %s together.",
			task.Name, count, strings.Join(names[:min(len(names), 4)], ", "), in(f.Function), format.Duration(total))
		f.Cure = "If none needs another's answer, start them together and await Promise.all."
	}
}
