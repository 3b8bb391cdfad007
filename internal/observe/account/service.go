package account

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

// A service is what the processes of one program share. Most have only one.
// Its times count from when the first began, and go on across a restart.
type service struct {
	options   *Options
	processes []*process    // the latest in each place
	clock     time.Duration // the latest instant that any has told of
	uptime    time.Duration // the machine's, at that instant
	began     time.Duration // its first process, if that was a restart
	restarts  int
	warm      bool // any warm-up is over

	tasks      *taskTable
	whole      *wholeRun
	requestLog requestLog
	findings   *findings
	graphs     graphs
	trial      trial
	stacks     stacks.Table
	trafficAt  time.Duration           // when a unit was last open
	followed   [firstUnrouted]examples // by task
	totals     engine.Snapshot         // of several processes; its resources are in the order of the figures
	usage      usage

	meter        *feed.Meter
	history      feed.History
	stalledAt    time.Duration // when a heartbeat was last more than briefly late
	changed      time.Duration // when a knob was last turned
	errorsBefore errorCount    // that
	settled      time.Duration // the end of the history's last stretch
	ongoing      *feed.Stretch // or nil, until it is asked for
	nextBeat     time.Duration
	gauge        feed.Process
	gauged       struct{ at, cpu time.Duration }
	heap         []uint64
	shownHeap    report.Heap
}

// usage is what a service's processes have taken of the machine.
type usage struct {
	cpu, own        time.Duration // own is the probe's part
	maxRSS, maxHeap uint64
}

// A place is what a process hands on to its replacement.
type place struct {
	index              int
	attempts, restarts int
	earlierBusy        time.Duration
}

func newService(options *Options) *service {
	s := &service{options: options, warm: options.Warmup == 0, tasks: newTaskTable(), findings: newFindings(), nextBeat: feed.Beat}
	s.whole, s.meter, s.graphs = newWholeRun(), feed.NewMeter(taskCount), newGraphs()
	s.trial.log.Forgets = true
	return s
}

// admit opens an account for a process, in the first place that is free. It begins when the
// process listened, or else at the earliest instant that first tells of. first must still be added.
func (s *service) admit(peer *Peer, first *probe.Message, listened time.Duration) {
	start := min(first.Now, first.Due).Duration()
	for _, fact := range first.Facts {
		if beat, ok := fact.(*probe.Beat); ok {
			start = min(start, beat.Due)
		}
	}
	start = cmp.Or(listened, start)
	p := newProcess(s, peer, first.CPU.Duration(), listened)
	switch since := peer.machineTime(start-peer.origin) - s.uptime; {
	case len(s.processes) > 0:
		s.addUp()
		p.begin(max(0, s.clock+since))
	case s.restarts > 0:
		p.begin(s.clock + max(0, since))
	}
	shift := start - p.began - peer.origin
	peer.origin += shift
	peer.process, peer.timeline = p, peer.timeline.Successor(s.tasks, peer.arrivals(s.options.Arrivals), shift)

	p.index = slices.IndexFunc(s.processes, func(p *process) bool { return p.closed })
	if p.index < 0 {
		p.index, s.processes = len(s.processes), append(s.processes, p)
		return
	}
	old := s.processes[p.index]
	p.place = place{p.index, old.attempts, old.restarts + 1, old.earlierBusy + old.counted.Loop.Busy}
	s.processes[p.index], s.requestLog.earlier = p, old.profileAfter(s.requestLog.earlier)
	s.meter.Event(engine.Event{At: p.began, Kind: engine.EventRestarted, Process: p.id(), Cause: "another has taken its place"})
}

func (s *service) several() bool { return len(s.processes) > 1 }

func (p *place) id() int { return p.index + 1 }

// serving yields the processes that have not ended.
func (s *service) serving(yield func(*process) bool) {
	for _, p := range s.processes {
		if !p.closed && !yield(p) {
			return
		}
	}
}

func sumOver[N int | uint64](s *service, of func(*process) N) (sum N) {
	for p := range s.serving {
		sum += of(p)
	}
	return sum
}

func (s *service) size() int   { return sumOver(s, func(*process) int { return 1 }) }
func (s *service) open() int   { return sumOver(s, func(p *process) int { return p.open }) }
func (s *service) rss() uint64 { return sumOver(s, func(p *process) uint64 { return p.survey.RSS }) }

// withMost is the first process with the most of something.
func withMost[N cmp.Ordered](s *service, of func(*process) N) *process {
	return slices.MaxFunc(s.processes, func(a, b *process) int { return cmp.Compare(of(a), of(b)) })
}

// measure takes one beat's sample.
func (s *service) measure() {
	s.nextBeat = s.clock.Truncate(feed.Beat) + feed.Beat
	names := s.tasks.names(routes.Hide)
	if s.clock >= s.graphs.shownAt+detailInterval {
		s.showDetail(names)
	}
	var heap uint64
	for p := range s.serving {
		p.activity.addWorkers(s.clock, p.lanes.update(p.threads, s.clock-s.history.Latest.At))
		heap = max(heap, p.survey.Old)
	}
	sample := s.meter.Measure(s.snapshot(), s.judged(names))
	sample.Queued = s.open()
	s.tidy(&sample.Figures)
	s.history.Add(sample)
	s.judge(names)
	s.trace()

	if span := s.clock - s.gauged.at; span >= time.Second || s.heap == nil {
		s.gauge = feed.Process{CPU: cores(s.usage.cpu-s.gauged.cpu, span), RSS: s.rss()}
		s.gauged.at, s.gauged.cpu = s.clock, s.usage.cpu
		s.heap, s.shownHeap = keepLast(append(s.heap, heap), int(feed.Memory/time.Second)), heapOf(s.leakiest())
		s.whole.log.AddMemory(s.clock, s.gauge.RSS)
	}
}

// judged is the scenario of the tasks, with the targets of the routes that have those names.
func (s *service) judged(names []string) *scenario.Scenario {
	judged := s.tasks.scenario
	judged.SLO = s.options.targets.SLO
	for _, route := range s.options.targets.Tasks {
		for task, name := range names {
			if name == route.Name {
				judged.Tasks[task].SLO = route.SLO
			}
		}
	}
	return judged
}

// reset starts the dashboard's figures afresh, but not the report's.
func (s *service) reset() {
	s.meter.Reset(s.snapshot())
	s.findings.last, s.graphs = nil, newGraphs()
	s.whole.tallies.keep(0, s.clock)
	for _, p := range s.processes {
		p.activity = activity{}
	}
	s.settled, s.ongoing = s.history.Latest.At, nil
	s.history = feed.History{Latest: feed.Measurement{Point: feed.Point{At: s.history.Latest.At}}}
}

// endWarmup starts every figure afresh, if it is time to.
func (s *service) endWarmup() {
	if s.warm || s.clock < s.options.Warmup {
		return
	}
	s.warm = true
	s.reset()
	s.whole, s.findings = newWholeRun(), newFindings()
	s.whole.from, s.whole.usageFrom = s.snapshot(), s.usage
	s.usage.maxRSS, s.usage.maxHeap = 0, 0
}

// tidy drops the routes that had no requests, and background work that is no more than any process has.
func (s *service) tidy(f *stats.Figures) {
	for name, g := range f.Tasks {
		total := g.Latency.Mean.Duration() * time.Duration(g.Requests.Offered)
		isLittle := name == s.tasks.scenario.Tasks[background].Name && !backgroundMatters(total, g.Latency.Max.Duration(), f.Duration.Duration()*time.Duration(len(s.processes)))
		if g.Requests.Offered == 0 || isLittle {
			delete(f.Tasks, name)
		}
	}
}

// backgroundMatters reports whether background work, of that much time in all, is more
// than any process has.
func backgroundMatters(total, longest, span time.Duration) bool {
	return total >= span/50 || longest >= engine.LagInterval
}
