package account

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

const (
	// longestSample is the most time that one sample stands for, however late it came.
	longestSample = 50 * time.Millisecond
	// maxRecent is how many samples may wait for their stall to end: some minutes' worth.
	maxRecent = 50_000
	// sliceOverdue is how long a stall waits for its samples, once the loop runs again.
	sliceOverdue = 2 * time.Second

	reportedStalls, shownStalls       = 20, 40
	reportedHotspots, reportedPerTask = 200, 10
)

// findings are the part of a service that says which functions had its loops.
type findings struct {
	whole         siteTimes
	longest, last []namedStall
	owners        holdOwners
	leavers       leavers
	file          cpuProfile // of the process in the first place
}

type namedStall struct {
	report.Stall
	task int
}

// withNames gives each stall its task's present name.
func withNames(stalls []namedStall, names []string) (named []report.Stall) {
	for _, s := range stalls {
		s.Task = ownerName(names, s.task)
		named = append(named, s.Stall)
	}
	return named
}

// culprits is what a process needs to add to those.
type culprits struct {
	latest   time.Duration          // the last sample
	until    time.Duration          // there are no more samples to come from before this
	recent   []sample               // those that a stall may yet need
	glimpse  []sample               // of the block that the loop is in
	waiting  []period               // the stalls that wait for their samples
	unowned  []timeline.UnownedHold // likewise
	adopters []int                  // the owners that the latest of those were given
	jobs     map[report.Function]*timerJob
	last     *diagnose.Stuck // the block that it ended in, or nil
}

type sample struct {
	codeSite
	stack      *stacks.Frame
	at, length time.Duration
	running    float64 // the share of that for which the loop had a core
	isAdopted  bool    // it is of an unowned hold
}

func newFindings() *findings {
	return &findings{whole: siteTimes{}, owners: newHoldOwners(), leavers: leavers{}}
}

// addSamples takes in any profile that a message has, and names the stalls that it can.
func (p *process) addSamples(profile *probe.Profile) {
	c, s := &p.culprits, p.service
	switch {
	case profile == nil:
	case profile.Glimpse && p.loop.Lag > announced:
		since := max(c.latest, p.now-p.loop.Lag)
		if len(c.glimpse) > 0 {
			since = c.glimpse[len(c.glimpse)-1].at
		}
		samples, _ := p.samplesOf(profile, since)
		c.glimpse = keepLast(append(c.glimpse, samples...), maxRecent)
	case !profile.Glimpse:
		p.peer.timeline.Settle()
		var samples []sample
		samples, c.latest = p.samplesOf(profile, c.latest)
		p.learnLeavers(samples)
		p.adoptHolds(profile.Until.Duration(), samples)
		p.adoptTimerJobs(samples)
		p.count(samples)
		if p.index == 0 && s.options.KeepProfile && s.warm {
			s.findings.file.add(profile, s.options.Warmup)
		}
		c.until, c.glimpse = profile.Until.Duration(), nil
	}
	if p.peer.hello.Sampled {
		p.nameStalls(max(c.until, p.sampled-p.loop.Lag-sliceOverdue))
	} else {
		p.nameStalls(p.sampled - 2*engine.LagInterval)
	}
}

// samplesOf are those after since that are of some site, and the time of the last of any kind.
func (p *process) samplesOf(profile *probe.Profile, since time.Duration) (samples []sample, latest time.Duration) {
	sites, frames := sitesOf(profile, &p.peer.sources), p.framesOf(&profile.Tree)
	for _, raw := range profile.Samples {
		at := raw.At.Duration()
		if at <= since {
			continue
		}
		if raw.Stack >= 0 && sites[raw.Stack].function.Name != "" {
			next := sample{codeSite: sites[raw.Stack], stack: frames[raw.Stack], at: at, length: min(at-since, longestSample)}
			next.task, next.running = p.peer.timeline.At(at)
			if ownerless(next.function) {
				next.task = background
			}
			samples = append(samples, next)
		}
		since = at
	}
	return samples, since
}

func (p *process) count(samples []sample) {
	for _, s := range samples {
		if s.function.Name == outside || !p.counts(s.at) {
			continue
		}
		took, tally := s.within(s.length), p.service.whole.tallies.now()
		addTime(p.service.graphs.tasks, s.task, s.stack, took)
		tally.code[s.stack] += took
		// Samples from while callbacks were not followed would make a route of all the others.
		if s.task == unknown && !s.isAdopted && p.peer.hello.CanFollow {
			continue
		}
		p.service.findings.whole.add(s.codeSite, took)
		p.service.graphs.hottest.add(codeSite{task: s.task, function: cmp.Or(s.caller, s.function)}, took)
		if ownerless(s.function) {
			continue
		}
		isInHold := p.peer.timeline.HoldAt(s.at, diagnose.LongHold) >= diagnose.LongHold
		if isInHold && s.task != unknown && !s.isAdopted {
			p.service.findings.owners.learnHold(s)
		}
		tally.task(s.task).addSample(s.stack, took, isInHold || s.isAdopted)
	}
	p.culprits.recent = keepLast(append(p.culprits.recent, samples...), maxRecent)
}

// within is the time for which the sample's function ran, of up to so much before it.
func (s sample) within(most time.Duration) time.Duration {
	return time.Duration(float64(min(s.length, most)) * s.running)
}

// nameStalls tells of the stalls that had ended by then.
func (p *process) nameStalls(by time.Duration) {
	c := &p.culprits
	p.adoptHolds(by-sliceOverdue, nil) // a hold that is no stall does not end a slice early
	for ; len(c.waiting) > 0 && c.waiting[0].to <= by; c.waiting = c.waiting[1:] {
		if p.counts(c.waiting[0].from) {
			p.nameStall(c.waiting[0])
		}
	}
	needed := p.sampled
	if len(c.waiting) > 0 {
		needed = c.waiting[0].from
	}
	c.recent = c.recent[firstAfter(c.recent, needed):]
}

func (p *process) nameStall(stall period) {
	s, line, lag := p.service, p.peer.timeline, stall.to-stall.from
	times := timesOf(p.culprits.recent, stall.from, stall.to)
	if waited := line.AwaitingCore(stall.from, stall.to); waited > 0 && (len(times) > 0 || waited > lag/2) {
		times.add(codeSite{task: background, function: report.Function{Name: awaitingCore}}, waited)
	}
	names := s.tasks.names(routes.Hide)
	named := namedStall{Stall: report.Stall{At: stats.Millis(stall.from), Lag: stats.Millis(lag)}}
	named.Hotspot, named.task = times.culprit(names)
	if named.Name == "" || named.Name == awaitingCore { // no function is to blame, but some task may have had the loop
		named.task, _ = line.At(stall.from + lag/2)
		named.Task = ownerName(names, named.task)
	}
	if lag > s.tasks.scenario.Loop.LagThreshold {
		s.meter.Event(engine.Event{At: stall.to, Kind: engine.EventLagAlert, Process: p.eventID(), Took: lag, Cause: causeOf(named.Stall)})
	}
	s.findings.keep(named)
	s.graphs.addStall(stall, named.Route(), p.culprits.recent)
}

func (f *findings) keep(s namedStall) {
	f.last = keepLast(append(f.last, s), shownStalls)
	f.longest = append(f.longest, s)
	slices.SortStableFunc(f.longest, func(a, b namedStall) int { return cmp.Compare(b.Lag, a.Lag) })
	f.longest = f.longest[:min(len(f.longest), reportedStalls)]
}

func causeOf(s report.Stall) string {
	cause := "timers waited"
	if s.Name != "" {
		cause = "in " + s.Label() + ", " + cause
	}
	if s.Task != "" {
		cause = "during " + s.Task + ", " + cause
	}
	return cause
}

func timesOf(samples []sample, from, to time.Duration) siteTimes {
	times := siteTimes{}
	for _, s := range samples[firstAfter(samples, from):firstAfter(samples, to)] {
		times.add(s.codeSite, s.within(s.at-from))
	}
	return times
}

func firstAfter(samples []sample, t time.Duration) int {
	i, _ := slices.BinarySearchFunc(samples, t+1, func(s sample, t time.Duration) int { return cmp.Compare(s.at, t) })
	return i
}

// blocker is what the blocked loop has been running for the last second, if that is known.
func (p *process) blocker(names []string) report.Hotspot {
	worst, _ := timesOf(p.culprits.glimpse, max(p.now-time.Second, p.now-p.loop.Lag), p.now).culprit(names)
	return worst
}

// stuck is the block that the loop is in, or was in when it was last heard of. It is nil if there is none.
func (p *process) stuck(names []string) *diagnose.Stuck {
	if p.loop.Lag <= announced {
		return p.culprits.last
	}
	return &diagnose.Stuck{Hotspot: p.blocker(names), For: p.loop.Lag}
}

// closeSamples makes do with the glimpses of a block that never ended.
func (p *process) closeSamples() {
	c := &p.culprits
	c.last = p.stuck(p.service.tasks.names(routes.Hide))
	p.count(c.glimpse[firstAfter(c.glimpse, c.latest):])
	c.glimpse = nil
	p.nameStalls(engine.Never)
}
