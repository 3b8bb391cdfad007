package stats

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// A Collector is an [engine.Observer] that keeps statistics in fixed memory.
type Collector struct {
	forVerdict     bool
	lag, nodeDelay series
	all            group
	groups         []group  // the priorities, then the tasks
	causes         []causes // by task; none if it is only for a verdict
	slotWaits      []series // by resource, as they turn up
	pauses         series
	processLags    []series      // by ID less one, as they turn up
	newProcessLag  func() series // nil if they are not kept
	newSeries      func(overall bool) series
	eventCounts
	deadlock  string
	lastStart time.Duration // of any request's work
}

type eventCounts struct{ retries, crashes, minorGCs, majorGCs int }

type group struct {
	totals
	latency, wait series
}

// totals only grow, so the difference between two is a span's.
type totals struct {
	outcomes                   [engine.Unfinished + 1]int
	shed                       int
	cpu, io, held, heldSquared float64
}

// NewCollector returns a collector for a whole run.
func NewCollector(tasks int) *Collector {
	c := newCollector(tasks, func(bool) series { return NewHistogram() })
	var all union
	for _, priority := range c.groups[:engine.Priorities] {
		all = append(all, priority.latency)
	}
	c.all.latency, c.newProcessLag = all, func() series { return newHistogram(twoDigits) }
	for range tasks {
		c.causes = append(c.causes, causes{slow: new(slowest)})
	}
	return c
}

// NewVerdictCollector returns a collector that is good only for Verdict on these
// targets. It keeps no other distribution, which spares a search a third of its time.
func NewVerdictCollector(targets Targets) *Collector {
	keep := func(limit time.Duration) series {
		if limit == 0 {
			return ignored{}
		}
		return NewHistogram()
	}
	c := newCollector(len(targets.Tasks), func(bool) series { return ignored{} })
	c.forVerdict = true
	c.lag, c.all.latency = keep(targets.Lag), keep(targets.Latency)
	for i, task := range targets.Tasks {
		c.groups[engine.Priorities+i].latency = keep(task.Latency)
	}
	return c
}

// IsForVerdict reports whether c is from NewVerdictCollector.
func (c *Collector) IsForVerdict() bool { return c.forVerdict }

func newCollector(tasks int, newSeries func(overall bool) series) *Collector {
	c := &Collector{lag: newSeries(true), nodeDelay: newSeries(true), all: group{latency: newSeries(true)}, pauses: newSeries(false), newSeries: newSeries}
	for range engine.Priorities + tasks {
		c.groups = append(c.groups, group{latency: newSeries(false), wait: newSeries(false)})
	}
	return c
}

// Reset readies c for another run with as many tasks, keeping its memory.
func (c *Collector) Reset() {
	c.ResetLag()
	c.all.latency.reset()
	c.pauses.reset()
	c.all.totals, c.eventCounts, c.deadlock, c.lastStart = totals{}, eventCounts{}, "", 0
	for i := range c.causes {
		c.causes[i].reset()
	}
	for _, waits := range c.slotWaits {
		waits.reset()
	}
	for i := range c.groups {
		g := &c.groups[i]
		g.totals = totals{}
		g.latency.reset()
		g.wait.reset()
	}
}

// Ended implements [engine.Observer].
func (c *Collector) Ended(r engine.Result) {
	if r.Started {
		c.lastStart = max(c.lastStart, r.Due+r.Waited)
	} else if r.Outcome == engine.Unfinished {
		c.lastStart = r.At
	}
	if !r.Background {
		c.all.outcomes[r.Outcome]++
		if r.Outcome == engine.Completed {
			c.all.latency.add(r.At, r.At-r.Due)
		}
	}
	c.groups[engine.Priorities+r.Task].add(&r)
	if c.forVerdict {
		return
	}
	if !r.Background {
		c.groups[r.Priority].add(&r)
	}
	c.causes[r.Task].add(&r)
}

// SlotWait implements [engine.SlotObserver].
func (c *Collector) SlotWait(resource int, at, waited time.Duration) {
	c.waitsFor(resource).add(at, waited)
}

func (c *Collector) waitsFor(resource int) series {
	for len(c.slotWaits) <= resource {
		c.slotWaits = append(c.slotWaits, c.newSeries(false))
	}
	return c.slotWaits[resource]
}

func (g *group) add(r *engine.Result) {
	g.outcomes[r.Outcome]++
	if r.Miss.Reason == engine.ReasonShed || r.Miss.Reason == engine.ReasonTaskCap {
		g.shed++
	}
	g.cpu += float64(r.CPU)
	g.io += float64(r.Wait)
	g.held += float64(r.Held)
	g.heldSquared += float64(float64(r.Held) * float64(r.Held))
	if r.Outcome == engine.Completed {
		g.latency.add(r.At, r.At-r.Due)
	}
	if r.Started {
		g.wait.add(r.At, r.Waited)
	}
}

// Lag implements [engine.Observer].
func (c *Collector) Lag(at, lag time.Duration) { c.lag.add(at, lag) }

// NodeDelay implements [engine.Observer].
func (c *Collector) NodeDelay(at, delay time.Duration) { c.nodeDelay.add(at, delay) }

// Repeat implements [engine.Tally], for the series that span a whole run.
func (c *Collector) Repeat(lags, nodeDelays []time.Duration, times int64) {
	repeat(c.lag, lags, times)
	repeat(c.nodeDelay, nodeDelays, times)
}

func repeat(s series, samples []time.Duration, times int64) {
	if h, ok := s.(*Histogram); ok {
		h.addEach(samples, times)
	}
}

// Event implements [engine.Observer].
func (c *Collector) Event(e engine.Event) {
	switch e.Kind {
	case engine.EventRetried:
		c.retries++
	case engine.EventCrashed:
		c.crashes++
	case engine.EventMinorGC:
		c.minorGCs++
		c.pauses.add(e.At, e.Took)
	case engine.EventMajorGC:
		c.majorGCs++
		c.pauses.add(e.At, e.Took)
	case engine.EventDeadlock:
		c.deadlock = e.Cause
	default:
	}
}

// Requests counts the requests that have ended.
func (c *Collector) Requests() Counts { return c.all.counts() }

// Figures summarises the run up to end, its last snapshot, but for the Spectrum.
func (c *Collector) Figures(end engine.Snapshot, targets Targets) Figures {
	return c.figures(&Mark{}, &end, targets, c.lag.since(0))
}

// FiguresBetween is Figures with the rates and shares of only part of the run.
func (c *Collector) FiguresBetween(from, to engine.Snapshot, targets Targets) Figures {
	return c.figures(&Mark{snapshot: from}, &to, targets, c.lag.since(0))
}

// ResetLag forgets the samples of lag so far.
func (c *Collector) ResetLag() {
	c.lag.reset()
	c.nodeDelay.reset()
	c.processLags = nil
}

// Spectrum is the latency of the whole run. It takes as long as a thousand simulated requests.
func (c *Collector) Spectrum() Spectrum { return c.all.latency.since(0).spectrum() }

// Serving is how many requests completed a second, over the time in which they arrived
// and any more in which some had yet to start.
func (c *Collector) Serving(arrivals time.Duration) float64 {
	return ratio(float64(c.all.outcomes[engine.Completed]), max(arrivals, c.lastStart).Seconds())
}

// Verdict is the part of Figures that a search needs, at a tenth of the cost:
// the SLO's verdict, and counts and means but no distributions.
func (c *Collector) Verdict(targets Targets) Figures {
	f := Figures{Requests: c.all.counts(), Tasks: make(map[string]Group, len(targets.Tasks)), SLO: Verdict{Met: true}}
	f.Deadlock = c.deadlock
	f.SLO.checkDeadlock(c.deadlock)
	f.SLO.checkLag(targets.Lag, c.lag.since(0).Quantile(0.99))
	f.SLO.checkLatency(LatencyCheck, targets.Latency, c.all.latency.since(0), f.Requests)
	for i, task := range targets.Tasks {
		g := &c.groups[engine.Priorities+i]
		f.Tasks[task.Name] = g.group()
		f.SLO.checkLatency(task.CheckID(), task.Latency, g.latency.since(0), g.counts())
	}
	return f
}

// figures takes the lag separately, and reads it before any other series.
func (c *Collector) figures(from *Mark, to *engine.Snapshot, targets Targets, lag *Histogram) Figures {
	since := from.snapshot.Now
	f := Figures{
		Lag:        lag.Dist(),
		Requests:   c.all.minus(from.all).counts(),
		Retries:    c.retries - from.retries,
		GC:         GC{Minor: c.minorGCs - from.minorGCs, Major: c.majorGCs - from.majorGCs},
		Deadlock:   c.deadlock,
		Crashes:    c.crashes - from.crashes,
		Tasks:      make(map[string]Group, len(targets.Tasks)),
		Priorities: make(map[string]Group, engine.Priorities),
		Resources:  make(map[string]Resource, len(to.Resources)),
		SLO:        Verdict{Met: true, Checks: []Check{}},
	}
	f.addMachine(&from.snapshot, to)
	f.LagCauses = lagCauses(&from.snapshot.Stalls, &to.Stalls, targets.Tasks)
	c.addProcesses(&f, &from.snapshot, to)
	f.Throughput = f.Rate(f.Requests.Completed)
	f.NodeDelay = c.nodeDelay.since(since).Dist()
	f.GC.Pause = c.pauses.since(since).Dist()
	for i, r := range to.Resources {
		f.Resources[r.Name] = describeResource(&from.snapshot, to, i, c.waitsFor(i).since(since).Dist())
	}
	f.SLO.checkDeadlock(c.deadlock)
	f.SLO.checkLag(targets.Lag, f.Lag.P99)

	latency := c.all.latency.since(since)
	f.Latency = latency.Dist()
	f.SLO.checkLatency(LatencyCheck, targets.Latency, latency, f.Requests)

	for i := range engine.Priorities {
		f.Priorities[engine.Priority(i).String()], _ = c.groupSince(from, i).summary(since)
	}
	for _, tasks := range alike(targets.Tasks) {
		g, task := c.groupSince(from, engine.Priorities+tasks[0]), targets.Tasks[tasks[0]]
		for _, other := range tasks[1:] {
			g = g.with(c.groupSince(from, engine.Priorities+other))
		}
		summary, latency := g.summary(since)
		summary.Breakdown = c.breakdown(tasks, from, to, summary.Requests, targets)
		f.Tasks[task.Name] = summary
		f.SLO.checkLatency(task.CheckID(), task.Latency, latency, summary.Requests)
	}
	return f
}

// alike groups the tasks that have one name, which are described as one. A watched process
// has such tasks once its paths prove to differ only in a parameter. Those with no name
// are places that it has yet to use.
func alike(tasks []TaskTarget) (groups [][]int) {
	index := make(map[string]int, len(tasks))
	for i, task := range tasks {
		if group, known := index[task.Name]; known {
			groups[group] = append(groups[group], i)
		} else if task.Name != "" {
			index[task.Name] = len(groups)
			groups = append(groups, []int{i})
		}
	}
	return groups
}

// groupSince is a group with only the totals that came after a mark.
func (c *Collector) groupSince(from *Mark, index int) group {
	g := c.groups[index]
	if from.groups != nil {
		g.totals = g.minus(from.groups[index])
	}
	return g
}

func (g group) with(other group) group {
	negated := totals{}.minus(other.totals)
	return group{g.minus(negated), union{g.latency, other.latency}, union{g.wait, other.wait}}
}

// summary also returns the latencies, which are good until another series is read.
func (g group) summary(since time.Duration) (Group, *Histogram) {
	summary := g.group()
	summary.Wait = g.wait.since(since).Dist()
	latency := g.latency.since(since)
	summary.Latency = latency.Dist()
	return summary, latency
}

// breakdown is that of some tasks together. It is nil if it is not kept, or not known.
func (c *Collector) breakdown(tasks []int, from *Mark, to *engine.Snapshot, counts Counts, targets Targets) *Breakdown {
	if c.forVerdict {
		return nil
	}
	var sum causeTotals
	var tail []*timed
	for _, task := range tasks {
		if c.causes[task].unknown {
			return nil
		}
		sum.add(&c.causes[task].causeTotals, +1)
		if from.causes != nil {
			sum.add(&from.causes[task], -1)
		}
		tail = append(tail, c.causes[task].slow.tail(from.At())...)
	}
	if len(tasks) > 1 {
		tail = slowestOf(tail, counts.Completed)
	}
	return sum.breakdown(tail, counts, targets.Tasks, to.Resources)
}

func (t totals) minus(earlier totals) totals {
	for i, n := range earlier.outcomes {
		t.outcomes[i] -= n
	}
	t.shed -= earlier.shed
	t.cpu, t.io = t.cpu-earlier.cpu, t.io-earlier.io
	t.held, t.heldSquared = t.held-earlier.held, t.heldSquared-earlier.heldSquared
	return t
}

func (t totals) counts() Counts {
	n := &t.outcomes
	c := Counts{0, n[engine.Completed], n[engine.Rejected], n[engine.TimedOut], n[engine.Failed], n[engine.Degraded], n[engine.Unfinished]}
	for _, count := range n {
		c.Offered += count
	}
	return c
}

func (t totals) group() Group {
	counts := t.counts()
	mean := func(sum float64) Millis { return Millis(ratio(sum, float64(counts.Offered))) }
	return Group{Requests: counts, Shed: t.shed, CPU: mean(t.cpu), IO: mean(t.io), Held: Millis(ratio(t.heldSquared, t.held))}
}
