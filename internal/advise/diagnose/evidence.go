package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/source"
)

// Evidence is what was measured of a service in some span. Its durations are totals, unless they say otherwise.
type Evidence struct {
	Command   string // that runs it, as far as that may be shared
	Span      time.Duration
	Processes int
	Workers   int // the size of their pool, if they have one
	Threads   int // libuv's
	Machine   report.Machine
	Throttled bool // the quota has frozen it for a good part of the time
	Died      bool // a process has, though it was not asked to end
	Errors    int  // requests that failed
	// These are shares of the time: for which the workers were busy, and the cores that it may use.
	WorkerUse, CoreUse float64
	Fixed              time.Duration // the loops' work that would come with no traffic
	Tasks              []*Task
	// Code is all the samples. A task has only those from while it was followed.
	Code stacks.Times
	// Unattributed is the waiting in each queue behind work that was not followed.
	Unattributed map[engine.Queue]time.Duration
	// These are how long requests waited behind each kind of call: for libuv's threads, and on a connection that they share.
	ThreadHolders, ConnectionHolders map[CallAhead]time.Duration

	Pools []*Pool // in the order of their engine.Queue
	Heap  Heap
	Stuck *Stuck // or nil
}

// Stuck is a hold on a loop that has yet to end.
type Stuck struct {
	report.Hotspot // nameless if no sample shows it
	For            time.Duration
}

// UnknownRoute is the name of the task of work that was not followed.
const UnknownRoute = "route not known"

// A Task is one route, or other kind of work.
type Task struct {
	Name        string
	Background  bool // nobody waits for it
	Units       int
	Parts       [engine.Parts]time.Duration // of its latency
	Slow        Slow                        // its units that took SlowUnit or more
	Loop        time.Duration               // for which it had the loop
	Blocking    time.Duration               // the part of that in holds of LongHold or more
	Held        time.Duration               // the usual one of those, weighted by time as lag is, or 0
	Chunked     time.Duration               // the part of Loop that went on lists in the exported module
	Unexplained time.Duration               // its waiting for what was not followed
	Backlog     time.Duration               // for which its jobs waited for their worker, outside the process
	Slots       int                         // how many of those the worker runs at once, or 0 if they are no jobs
	// Delays are how long requests waited in each queue while this task had what they wanted.
	Delays map[engine.Queue]time.Duration
	Calls  []*Call
	// Code is its samples, and InHolds those of them in its long holds.
	Code, InHolds stacks.Times
	// LeftBy names the route after whose answers a stack of background work runs, if it is one's.
	LeftBy map[*stacks.Frame]string
}

// leaverOf is the route after whose answers most of a function's time comes, or "". With no name, that is all the task's time.
func (t *Task) leaverOf(f report.Function) string {
	var total time.Duration
	routes := map[string]time.Duration{}
	for stack, d := range t.Code {
		if f.Name == "" || passesThrough(stack, f) {
			total += d
			routes[t.LeftBy[stack]] += d
		}
	}
	if route, d := largest(routes, cmp.Compare); 2*d > total {
		return route
	}
	return ""
}

func passesThrough(stack *stacks.Frame, f report.Function) bool {
	return slices.ContainsFunc(stack.Path(), func(frame *stacks.Frame) bool { return frame.Function == f })
}

// A Call is one kind that a task makes.
type Call struct {
	stats.Call
	Task   *Task
	Class  Class
	Caller report.Function // of the function that makes it, if that is known
	// Units is how many of the task's made any, and Count how many they made.
	Units, Count  int
	Delayed       int                      // how many of those queued
	Unanswered    int                      // how many were given up on by a timer
	InTransaction int                      // and how many shared a kept connection with others
	Elapsed       time.Duration            // in which a request had some under way
	Parsing       time.Duration            // its replies, on the loop
	Holding       map[string]time.Duration // how much of that it kept a slot of some other pool
	Delays        time.Duration            // that others spent behind it on a shared connection
}

// A Class is what serves a call.
type Class uint8

// The classes.
const (
	Other Class = iota // a worker, or the taking of a slot
	Timer
	SQL
	MongoDB
	Redis
	Backend
	Libuv
)

// A Pool is a queue for calls.
type Pool struct {
	Name     string
	Size     int // in each process
	Inferred bool
	// Asked is how many times a slot was, and Refused how many of those found all taken.
	Asked, Refused int
	Waiting        time.Duration // so far, of those that have yet to get one
	Leaks          []Leak
	// Standstill is the longest that it has given no slot back while Nester, which asks for one
	// as it keeps another, seemed to have most of them. It is 0 if there has been no such time.
	Standstill time.Duration
	Nester     Holder
	// Unawaited is how long its slots were held for calls that no request waited for.
	Unawaited map[Holder]time.Duration
}

// A Holder is some code that takes a pool's slots.
type Holder struct {
	Task string // or "" for work of no request
	Site report.Function
}

// A CallAhead is one that others wait behind.
type CallAhead struct {
	Call string
	Site report.Function // nameless if it is not known
}

// longestSiteOf is where the call of that name is made that others wait behind the longest, if that is known.
func longestSiteOf(call string, delays map[CallAhead]time.Duration) report.Function {
	sites := map[report.Function]time.Duration{}
	for ahead, delay := range delays {
		if ahead.Call == call && ahead.Site.File != "" {
			sites[ahead.Site] = delay
		}
	}
	site, _ := largest(sites, report.Function.Compare)
	return site
}

// A Leak is the slots that one place has taken, and still has long after their requests ended.
type Leak struct {
	Task  string // or "", if its requests were not followed
	Site  report.Function
	Slots int
}

// AddLeak adds to any of the same task and place. It keeps the largest of those that have a task first.
func (p *Pool) AddLeak(leak Leak) {
	if i := slices.IndexFunc(p.Leaks, func(l Leak) bool { return l.Task == leak.Task && l.Site == leak.Site }); i >= 0 {
		p.Leaks[i].Slots += leak.Slots
	} else {
		p.Leaks = append(p.Leaks, leak)
	}
	namedSlots := func(l Leak) int {
		if l.Task == "" {
			return 0
		}
		return l.Slots
	}
	slices.SortStableFunc(p.Leaks, func(a, b Leak) int { return cmp.Or(namedSlots(b)-namedSlots(a), b.Slots-a.Slots) })
}

func (t *Task) latency() (total time.Duration) {
	for _, part := range t.Parts {
		total += part
	}
	return total
}

func (t *Task) meanLatency() time.Duration { return t.latency() / time.Duration(max(t.Units, 1)) }

func (c *Call) site() report.Function { return report.SiteOf(c.Call) }

// arranger is the code that decides when, and how often, the call is made. That is the caller of a function which only makes it.
func (c *Call) arranger() report.Function {
	if code := source.Around(c.File, c.Line); c.Caller.Name != "" && code != "" && !decidesOrder(code) {
		return c.Caller
	}
	return c.site()
}

// decidesOrder matches code with a loop, or with several waits for calls.
var decidesOrder = regexp.MustCompile(`(?s)\b(for|while) ?(await ?)?\(|\.(map|forEach|reduce)\(|\bawait\b.*\bawait\b.*\bawait\b|[tT]ransaction|BEGIN|\.connect\(`).MatchString

// waited is the time in which they were being served.
func (c *Call) waited() time.Duration { return c.Wait.Mean.Duration() * time.Duration(c.Count) }

func (c *Call) queued() time.Duration { return c.Queued.Mean.Duration() * time.Duration(c.Count) }

// own is Elapsed, without any waiting in a queue.
func (c *Call) own() time.Duration { return min(c.Elapsed, c.waited()) }

// repeats is how many a request makes, if it makes any.
func (c *Call) repeats() float64 { return float64(c.Count) / float64(max(c.Units, 1)) }

// each is a total as the mean of the requests that make the call.
func (c *Call) each(total time.Duration) time.Duration { return total / time.Duration(max(c.Units, 1)) }

// slotTime is how long the call kept the slots of a pool.
func (c *Call) slotTime(pool string) time.Duration {
	if c.Resource == pool {
		return c.waited()
	}
	return c.Holding[pool]
}

// Requests is how many have ended.
func (e *Evidence) Requests() (n int) {
	for _, t := range e.Tasks {
		if !t.Background {
			n += t.Units
		}
	}
	return n
}

// total adds up one part of all requests' latency.
func (e *Evidence) total(part engine.Part) (total time.Duration) {
	for _, t := range e.Tasks {
		if !t.Background {
			total += t.Parts[part]
		}
	}
	return total
}

func (e *Evidence) latency() (total time.Duration) {
	for part := range engine.Part(engine.Parts) {
		total += e.total(part)
	}
	return total
}

// delays is all the waiting in a queue.
func (e *Evidence) delays(q engine.Queue) time.Duration {
	total := e.Unattributed[q]
	for _, t := range e.Tasks {
		total += t.Delays[q]
	}
	return total
}

// delaysOf is the waiting in a queue that a task causes. What was not followed is taken to be like what was.
func (e *Evidence) delaysOf(t *Task, q engine.Queue) time.Duration {
	if q != engine.QueueLoop {
		return scaled(e.delays(q), ratio(t.Delays[q], e.delays(q)-e.Unattributed[q]))
	}
	var unseen, work, known time.Duration
	for _, other := range e.Tasks {
		unseen += e.unseenBehindHolds(other)
		work += other.Loop
		known += other.Delays[q]
	}
	unattributed := max(e.Unattributed[q], e.total(engine.PartLoop)-known) // a request that was only timed may have waited behind nobody known
	behindHolds := min(unseen, unattributed)
	return t.Delays[q] + scaled(behindHolds, ratio(e.unseenBehindHolds(t), unseen)) + scaled(unattributed-behindHolds, ratio(t.Loop, work))
}

// unseenBehindHolds is how much more waiting a task's long holds must have caused than was seen. A request that comes during one waits for half of it.
func (e *Evidence) unseenBehindHolds(t *Task) time.Duration {
	return max(0, scaled(t.Held/2, e.ofTime(t.Blocking)*float64(e.Requests()))-t.Delays[engine.QueueLoop])
}

// ofTime is so much time as a share of that of all the loops.
func (e *Evidence) ofTime(d time.Duration) float64 {
	return ratio(d, e.Span*time.Duration(max(e.Processes, 1)))
}

// work is the time for which all tasks had the loop.
func (e *Evidence) work() (total time.Duration) {
	for _, t := range e.Tasks {
		total += t.Loop
	}
	return total
}

func (e *Evidence) loopUse() float64 {
	return e.ofTime(e.work() + e.Heap.Scavenging + e.Heap.Collecting)
}

// useOf is the share of a pool's time that its calls take.
func (e *Evidence) useOf(pool *Pool) float64 {
	held := slotTime(e.calls(), pool)
	for _, d := range pool.Unawaited {
		held += d
	}
	return e.ofTime(held / time.Duration(max(pool.Size, 1)))
}

func (e *Evidence) calls() (all []*Call) {
	for _, t := range e.Tasks {
		all = append(all, t.Calls...)
	}
	return all
}

func ratio[N int | uint64 | time.Duration](part, whole N) float64 {
	return float64(part) / float64(max(whole, 1))
}

func scaled(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }

func slotTime(calls []*Call, pool *Pool) (total time.Duration) {
	for _, c := range calls {
		total += c.slotTime(pool.Name)
	}
	return total
}
