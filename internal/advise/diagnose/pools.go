package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// A queue is worth advice if so many of those who come find it full, and then wait so long.
const (
	oftenFull = 0.02
	longWait  = 10 * time.Millisecond
)

// kind is the name of the first of its library's queues.
func (p *Pool) kind() string { return strings.TrimRight(p.Name, "_0123456789") }

// maker is "" unless the queue is that of a single connection. Only its driver has that slot, so no code can leak it.
func (p *Pool) maker() string { return poolMakers[p.kind()] }

// isDeadlocked reports whether a pool has stood still for longer than any of its calls takes, and nothing
// explains that but requests which each keep a slot and wait for another.
func (q *inquiry) isDeadlocked(pool *Pool) bool {
	explains := func(c *Call) bool { return c.Resource == pool.Name && 2*c.Wait.Max.Duration() > pool.Standstill }
	isLeaking := len(pool.Leaks) > 0 && pool.Leaks[0].Task != ""
	return pool.Standstill > 0 && pool.maker() == "" && !isLeaking && !slices.ContainsFunc(q.calls(), explains)
}

func (q *inquiry) findDeadlocks() {
	for i, pool := range q.Pools {
		if !q.isDeadlocked(pool) {
			continue
		}
		queue := engine.ResourceQueue(i)
		f := q.add(&finding{Advice: about("connection-deadlock", pool.Standstill, time.Second), cost: max(q.delays(queue), pool.Waiting)})
		q.explained[queue] = q.delays(queue)
		f.Tasks, f.Resource, f.Function, f.IsFatal = []string{pool.Nester.Task}, pool.Name, pool.Nester.Site, true
		f.Headline = pool.Nester.Task + " keeps a " + pool.Name + " connection while it waits for another"
		f.Cause = fmt.Sprintf("%s gave no connection back for %s. %s asks for one%s while it keeps another, so %d of those at once wait for each other.",
			pool.Name, format.Duration(pool.Standstill), pool.Nester.Task, in(f.Function), pool.Size)
		f.Cure = "Make that call on the connection that it has, or before it takes that. A larger pool would only put this off."
	}
}

func (q *inquiry) findLeakedSlots() {
	for i, pool := range q.Pools {
		if len(pool.Leaks) == 0 || pool.maker() != "" || q.isDeadlocked(pool) {
			continue
		}
		worst, lost := pool.Leaks[0], 0
		for _, leak := range pool.Leaks {
			lost += leak.Slots
		}
		queue := engine.ResourceQueue(i)
		f := q.add(&finding{cost: q.delays(queue) + pool.Waiting})
		q.explained[queue] = q.delays(queue)
		f.Advice = report.Advice{ID: "connection-leak", Value: float64(lost), Threshold: 1, Unit: "slots", Resource: pool.Name, Function: worst.Site, IsFatal: true}
		f.Cause = fmt.Sprintf("%d of %s's %d connections have not been given back", lost, pool.Name, pool.Size*q.Processes)
		f.Headline = cmp.Or(worst.Task, "Some code") + " never gives back its " + pool.Name + " connections"
		if worst.Task == "" {
			f.Cause += ". The requests that took them were not followed, and --profile would name them."
		} else {
			f.Tasks = []string{worst.Task}
			f.Cause += fmt.Sprintf(", though their requests have ended. %s took %d of them%s.", worst.Task, worst.Slots, in(worst.Site))
		}
		if lost >= pool.Size*q.Processes {
			f.Cause += " None is left, so every request that needs one hangs."
		}
		f.Cure = "Release it in a finally block, so that an error or an early return does too. A larger pool would only put this off."
	}
}

// isFull reports whether requests wait for a pool's slots.
func (q *inquiry) isFull(index int) bool {
	pool := q.Pools[index]
	return pool.Refused >= fewestCalls && ratio(pool.Refused, pool.Asked) >= oftenFull && q.meanWait(index) >= longWait
}

// isFilledByTheLoop reports whether a pool has little to do, but for replies that wait for
// the loop, and for the rush of requests after each long hold on that.
func (q *inquiry) isFilledByTheLoop(index int) bool {
	const little = 0.1
	pool := q.Pools[index]
	isCause := func(t *Task) bool {
		return t.Held > q.meanWait(index) && q.ofTime(t.Blocking) >= ratio(pool.Refused, pool.Asked)/3 && q.blocks(t)
	}
	isLoopSlower := q.total(engine.PartLoop) > 2*q.total(engine.PartResource)
	return q.useOf(pool) < little && (isLoopSlower || slices.ContainsFunc(q.Tasks, isCause))
}

// meanWait is that of the requests' calls which found a pool full. Calls that no request waits for may have too.
func (q *inquiry) meanWait(index int) time.Duration {
	pool, delayed := q.Pools[index], 0
	for _, c := range q.calls() {
		if c.Resource == pool.Name {
			delayed += c.Delayed
		}
	}
	refused := pool.Refused
	if len(pool.Unawaited) > 0 && delayed > 0 {
		refused = min(refused, delayed)
	}
	return q.delays(engine.ResourceQueue(index)) / time.Duration(max(refused, 1))
}

func (q *inquiry) servesDatabase(pool *Pool) bool {
	return slices.ContainsFunc(q.calls(), func(c *Call) bool { return c.Resource == pool.Name && q.isDatabaseCall(c) })
}

// unexplained is the waiting in a queue that is no finding's, or 0 if that is the lesser part.
func (q *inquiry) unexplained(queue engine.Queue) time.Duration {
	const leastShare = 0.35
	left := q.delays(queue) - q.explained[queue]
	if ratio(left, q.delays(queue)) < leastShare {
		return 0
	}
	return left
}

// waiters lists the tasks that spend time on a part of latency, with the most first.
func (q *inquiry) waiters(waited func(*Task) time.Duration) []string {
	waits := map[string]time.Duration{}
	for _, t := range q.Tasks {
		if d := waited(t); d > 0 && ratio(d, t.latency()) >= 0.05 {
			waits[t.Name] = d
		}
	}
	return byValue(waits)
}

func (q *inquiry) findFullPools() {
	for i, pool := range q.Pools {
		cost := q.unexplained(engine.ResourceQueue(i))
		if !q.isFull(i) || cost == 0 || q.isFilledByTheLoop(i) {
			continue
		}
		f := q.add(&finding{Advice: about("connections-exhausted", q.meanWait(i), longWait), cost: cost})
		f.Resource = pool.Name
		f.Tasks = q.waiters(func(t *Task) (queued time.Duration) {
			for _, c := range t.Calls {
				if c.Resource == pool.Name {
					queued += c.queued()
				}
			}
			return queued
		})
		what := pool.Name
		if pool.Inferred {
			what = "a queue that was inferred, " + pool.Name + ","
		}
		f.Headline = fmt.Sprintf("Calls wait %s for one of %s's %s", format.Duration(q.meanWait(i)), pool.Name, format.Count(pool.Size, "slot"))
		if pool.Size == 1 {
			f.Headline = fmt.Sprintf("Calls wait %s for %s's only slot", format.Duration(q.meanWait(i)), pool.Name)
		}
		f.Cause = fmt.Sprintf("%s of the calls through %s find its %s taken, and wait %s for one.",
			format.Percent(ratio(pool.Refused, pool.Asked)), what, format.Count(pool.Size, "slot"), format.Duration(q.meanWait(i)))
		besides := q.nameHolder(f, i)
		f.turn = &turn{key: scenario.ResourceKey(pool.Name, "size"), up: true, from: pool.Size, cure: func(size int) string { return q.poolCure(pool, size) + besides }}
		f.Cure = f.turn.cure(0)
	}
}

// nameHolder adds to a finding what keeps a pool's slots longest. It returns any cure for that, beside a larger pool.
func (q *inquiry) nameHolder(f *finding, index int) (cure string) {
	pool := q.Pools[index]
	call := q.holderOf(pool)
	other, held := pool.longestUnawaited()
	if q.isBehindBackground(engine.ResourceQueue(index)) { // only some of its calls may have been found
		call, other = nil, Holder{}
	}
	switch {
	case call != nil && call.slotTime(pool.Name) >= held:
		f.nameHoldingCall(call)
		if len(f.Tasks) == 0 { // its calls are listed under a pool that lies behind this queue
			f.Tasks = []string{call.Task.Name}
		}
		return ""
	case held == 0:
		return ""
	case other.Task == "":
		f.Function = pool.backgroundSite()
		f.Cause += " Work of no request has them longest, such as a timer's job."
		if f.File == "" {
			f.Cause += " Its line is not known."
		} else {
			f.Cause += " It asks for them" + cmp.Or(in(f.Function), " here") + "."
		}
		return " Or give that work a pool of its own, or have it make fewer calls at once."
	}
	f.Function = other.Site
	f.Cause += fmt.Sprintf(" %s has them longest, with a call%s that it does not wait for.", other.Task, in(other.Site))
	return " Or give such calls a pool of their own."
}

// nameHoldingCall adds to a finding the call that has a queue's slots or threads for the longest.
func (f *finding) nameHoldingCall(call *Call) {
	f.Call, f.Function = call.Name, call.site()
	f.Cause += fmt.Sprintf(" %s has them longest, with %s%s at %v a call.", call.Task.Name, call.Name, in(f.Function), call.Wait.Mean)
}

// isBehindBackground reports whether most of the waiting in a queue, of that whose cause is known, was for work of no request.
func (q *inquiry) isBehindBackground(queue engine.Queue) bool {
	return slices.ContainsFunc(q.Tasks, func(t *Task) bool {
		return t.Background && t.Name != UnknownRoute && 2*q.delaysOf(t, queue) > q.delays(queue)
	})
}

// backgroundSite is where work of no request has asked for the slots that it kept longest. Only a few of its calls have a site.
func (p *Pool) backgroundSite() report.Function {
	sites := map[report.Function]time.Duration{}
	for holder, held := range p.Unawaited {
		if holder.Task == "" && holder.Site.File != "" {
			sites[holder.Site] = held
		}
	}
	site, _ := largest(sites, report.Function.Compare)
	return site
}

func (p *Pool) longestUnawaited() (holder Holder, held time.Duration) {
	for other, d := range p.Unawaited {
		if d > held {
			holder, held = other, d
		}
	}
	return holder, held
}

// holderOf is the call that keeps a pool's slots longest, or nil.
func (q *inquiry) holderOf(pool *Pool) *Call {
	calls := slices.DeleteFunc(q.calls(), func(c *Call) bool { return c.slotTime(pool.Name) == 0 })
	if len(calls) == 0 {
		return nil
	}
	return slices.MaxFunc(calls, func(a, b *Call) int { return cmp.Compare(a.slotTime(pool.Name), b.slotTime(pool.Name)) })
}

// poolCure takes a size of 0 for one that is not known.
func (q *inquiry) poolCure(pool *Pool, size int) string {
	const usualMaxConnections = 90 // a server keeps a few for itself
	text := "Raise its " + cmp.Or(sizeOptions[pool.kind()], "limit")
	if size > 0 {
		text += fmt.Sprintf(" from %d to %d", pool.Size, size)
	}
	if maker := pool.maker(); maker != "" {
		text = "That is one connection, which runs one query at a time. Use " + maker + " in its place"
		if size > 0 {
			text += fmt.Sprintf(", with %d connections", size)
		}
	}
	if size > 0 && q.Processes > 1 {
		text += fmt.Sprintf(", which makes %d across the %d processes", size*q.Processes, q.Processes)
	}
	text += ", if what is behind it can take that many."
	if size*q.Processes > usualMaxConnections && slices.ContainsFunc(q.calls(), func(c *Call) bool { return c.Resource == pool.Name && c.Class == SQL }) {
		text += " By default, max_connections is 100 in PostgreSQL and 151 in MySQL."
	}
	if pool.Inferred {
		text += " Do that in the code that makes the calls take turns."
	}
	if pool.Inferred && pool.Size == 1 {
		text += " If that is a lock, keep it, and hold it for less time."
	}
	return text
}
