package watch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

// A cluster is what the accounts of one program's processes share. Most have only one.
// Its times count from when the first began.
type cluster struct {
	accounts []*account    // of the latest process in each place
	clock    time.Duration // the latest instant that any has told of
	uptime   time.Duration // the machine's, at that instant

	tasks      *taskTable
	whole      *stats.Collector
	requestLog requestLog
	findings   *findings
	completed  [background]request // each route's latest
	totals     engine.Snapshot     // of several processes; its resources are in the order of the figures
	cpu        time.Duration
	usage      report.Usage

	meter    *feed.Meter
	history  feed.History
	changed  time.Duration // when a knob was last turned
	settled  time.Duration // the end of the history's last stretch
	ongoing  feed.Stretch
	nextBeat time.Duration
	process  feed.Process
	gauged   struct{ at, cpu time.Duration }
	heap     []uint64
}

// A place is what a process hands on to its replacement.
type place struct {
	index              int
	attempts, restarts int
	earlierBusy        time.Duration
}

func newCluster() *cluster {
	c := &cluster{tasks: newTaskTable(), findings: newFindings(), nextBeat: feed.Beat}
	tasks := len(c.tasks.scenario.Tasks)
	c.whole, c.meter = stats.NewCollector(tasks), feed.NewMeter(tasks)
	return c
}

// admit opens an account for another process, in the first place that is free. first must
// still be added.
func (c *cluster) admit(first *message) *account {
	c.addUp()
	a := c.openAccount(first)
	a.began = max(0, c.clock+first.Uptime.d()-c.uptime-(first.Now.d()-a.origin))
	a.origin -= a.began
	a.now, a.sampled, a.culprits.latest, a.queues.at = a.began, a.began, a.began, a.began

	a.index = slices.IndexFunc(c.accounts, func(a *account) bool { return a.closed })
	if a.index < 0 {
		a.index, c.accounts = len(c.accounts), append(c.accounts, a)
		return a
	}
	old := c.accounts[a.index]
	a.place = place{a.index, old.attempts, old.restarts + 1, old.earlierBusy + old.counted.Loop.Busy}
	c.accounts[a.index], c.requestLog.earlier = a, old.profileAfter(c.requestLog.earlier)
	c.meter.Event(engine.Event{At: a.began, Kind: engine.EventRestarted, Process: a.id(), Cause: "another has taken its place"})
	return a
}

func (c *cluster) several() bool { return len(c.accounts) > 1 }

func (p *place) id() int { return p.index + 1 }

// eventID is what an event has as its process.
func (a *account) eventID() int {
	if a.several() {
		return a.id()
	}
	return 0
}

// about says which process a sentence is about, if there are several.
func (a *account) about(sentence string) string {
	if a.several() {
		return fmt.Sprintf("Process %d: %s", a.id(), sentence)
	}
	return sentence
}

// serving yields the accounts of the processes that have not ended.
func (c *cluster) serving(yield func(*account) bool) {
	for _, a := range c.accounts {
		if !a.closed && !yield(a) {
			return
		}
	}
}

func sumOver[N int | uint64](c *cluster, of func(*account) N) (sum N) {
	for a := range c.serving {
		sum += of(a)
	}
	return sum
}

func (c *cluster) size() int   { return sumOver(c, func(*account) int { return 1 }) }
func (c *cluster) open() int   { return sumOver(c, func(a *account) int { return a.latest.Open }) }
func (c *cluster) rss() uint64 { return sumOver(c, func(a *account) uint64 { return a.latest.RSS }) }

// withMost is the first account with the most of something.
func withMost[N cmp.Ordered](c *cluster, of func(*account) N) *account {
	return slices.MaxFunc(c.accounts, func(a, b *account) int { return cmp.Compare(of(a), of(b)) })
}

// measure takes one beat's sample.
func (c *cluster) measure() {
	c.nextBeat = c.clock.Truncate(feed.Beat) + feed.Beat
	c.findings.shown = c.findings.sinceReset.hotspots(c.tasks.names(routes.Hide), shownPerTask, shownHotspots)
	var heap uint64
	for a := range c.serving {
		a.activity.addWorkers(c.clock, a.lanes.update(a.latest.Threads, c.clock-c.history.Latest.At))
		heap = max(heap, a.survey.Heap)
	}
	sample := c.meter.Measure(c.snapshot(), c.tasks.scenario)
	sample.Queued, sample.Advice = c.open(), c.heapAdvice()
	c.complete(&sample.Figures)
	c.history.Add(sample)
	c.trace()

	if span := c.clock - c.gauged.at; span >= time.Second || c.heap == nil {
		c.process = feed.Process{CPU: cores(c.cpu-c.gauged.cpu, span), RSS: c.rss()}
		c.gauged.at, c.gauged.cpu = c.clock, c.cpu
		c.heap = keepLast(append(c.heap, heap), int(feed.Memory/time.Second))
	}
}

// heapAdvice is that of the first process to need any.
func (c *cluster) heapAdvice() []report.Advice {
	for _, a := range c.accounts {
		if advice := a.heapUse.advice(a.loop.Busy, a.now-a.began); advice != nil {
			return advice
		}
	}
	return nil
}

// reset starts the dashboard's figures afresh, but not the report's.
func (c *cluster) reset() {
	c.meter.Reset(c.snapshot())
	c.findings.reset()
	for _, a := range c.accounts {
		a.activity = activity{}
	}
	c.settled, c.ongoing = c.history.Latest.At, feed.Stretch{}
	c.history = feed.History{Latest: feed.Measurement{Point: feed.Point{At: c.history.Latest.At}}}
}

// figures cover the whole time.
func (c *cluster) figures(names []string) stats.Figures {
	targets := c.tasks.scenario.Targets()
	for task, name := range names {
		targets.Tasks[task].Name = name
	}
	f := c.whole.Figures(c.snapshot(), targets)
	f.Spectrum = c.whole.Spectrum()
	c.complete(&f)
	return f
}

// complete adds Node's own reading, and drops the routes that had no requests. Readings
// cannot be pooled, so it is the worst.
func (c *cluster) complete(f *stats.Figures) {
	f.NodeDelay = withMost(c, func(a *account) micros { return a.survey.Delay.P99 }).survey.nodeDelay()
	if !slices.ContainsFunc(c.accounts, func(a *account) bool { return a.timeline != nil }) {
		f.Resources, f.GC.Unmeasured = nil, true
	}
	g := f.Tasks[infer.Background]
	if !backgroundMatters(g.Latency.Mean.Duration()*time.Duration(g.Requests.Offered), g.Latency.Max.Duration(), f.Duration.Duration()*time.Duration(len(c.accounts))) {
		delete(f.Tasks, infer.Background)
	}
	maps.DeleteFunc(f.Tasks, func(_ string, g stats.Group) bool { return g.Requests.Offered == 0 })
}

// profile is what is known of the service as a whole, or nil if it is not profiled.
func (c *cluster) profile() *infer.Profile {
	p := c.requestLog.earlier
	for _, a := range c.accounts {
		p = a.profileAfter(p)
	}
	return p
}

// profileNotes say what the profile of the busiest process could not see.
func (c *cluster) profileNotes() []string {
	a := withMost(c, func(a *account) int { return a.attempts })
	notes := a.timelineNotes()
	for i := range notes {
		notes[i] = a.about(notes[i])
	}
	return notes
}
