package watch

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

const (
	// longestSample is the most time that one sample stands for, however late it came.
	longestSample = 50 * time.Millisecond
	// maxRecent is how many samples may wait for their stall to end: some minutes' worth.
	maxRecent = 50_000
	// sliceOverdue is how long a stall waits for its samples, once the loop runs again.
	sliceOverdue = 2 * time.Second

	// How many of each are in a report, and in a frame.
	reportedStalls, shownStalls     = 20, 40
	reportedHotspots, shownHotspots = 200, 40
	reportedPerTask, shownPerTask   = 10, 3
)

// findings are the part of a cluster that says which functions had its loops.
type findings struct {
	whole, sinceReset siteTimes
	stalled           siteTimes        // within stalls
	shown             []report.Hotspot // of sinceReset
	longest, last     []namedStall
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

// culprits is the part of an account that adds to those.
type culprits struct {
	*findings
	sources *sources
	file    cpuProfile // only in the first place

	latest  time.Duration // the last sample
	until   time.Duration // there are no more samples to come from before this
	recent  []sample      // those that a stall may yet need
	glimpse []sample      // of the block that the loop is in
	waiting []stall       // for their samples
}

type sample struct {
	codeSite
	at, length time.Duration
}

type stall struct {
	period
	holder int // the task that was seen holding the loop
}

func newFindings() *findings {
	return &findings{whole: siteTimes{}, sinceReset: siteTimes{}, stalled: siteTimes{}}
}

// addSamples takes in what m has of the profile, and names the stalls that it can.
func (a *account) addSamples(m *message) {
	c := &a.culprits
	c.sources.learn(m.Script)
	switch s := m.Slice; {
	case s == nil:
	case s.Glimpse && a.loop.Lag > announced:
		since := max(c.latest, a.now-a.loop.Lag)
		if len(c.glimpse) > 0 {
			since = c.glimpse[len(c.glimpse)-1].at
		}
		samples, _ := a.samplesOf(s, since)
		c.glimpse = keepLast(append(c.glimpse, samples...), maxRecent)
	case !s.Glimpse:
		var samples []sample
		samples, c.latest = a.samplesOf(s, c.latest)
		c.count(samples)
		if a.index == 0 {
			c.file.add(s, a.origin)
		}
		c.until, c.glimpse = s.Until.d()-a.origin, nil
	}
	if m.Sampled {
		a.nameStalls(max(c.until, a.sampled-a.loop.Lag-sliceOverdue))
	} else {
		a.nameStalls(a.sampled)
	}
}

// samplesOf are those after since that are of some site, and the time of the last of any kind.
func (a *account) samplesOf(s *profileSlice, since time.Duration) (samples []sample, latest time.Duration) {
	tasks := make([]int, len(s.Routes))
	for i, r := range s.Routes {
		if r.Status != http.StatusNotFound {
			tasks[i] = a.tasks.task(parseRoute(r.Method, r.Path))
		}
	}
	sites := sitesOf(s, a.culprits.sources)
	for _, raw := range s.Samples {
		at := raw.At.d() - a.origin
		if at <= since {
			continue
		}
		if raw.Stack >= 0 && sites[raw.Stack].function.Name != "" {
			next := sample{sites[raw.Stack], at, min(at-since, longestSample)}
			next.task = background
			if raw.Route >= 0 && !ownerless(next.function) {
				next.task = tasks[raw.Route]
			}
			samples = append(samples, next)
		}
		since = at
	}
	return samples, since
}

func (c *culprits) count(samples []sample) {
	for _, s := range samples {
		if s.function.Name != outside {
			c.whole.add(s.codeSite, s.length)
			c.sinceReset.add(s.codeSite, s.length)
		}
	}
	c.recent = keepLast(append(c.recent, samples...), maxRecent)
}

// nameStalls tells of the stalls that had ended by then.
func (a *account) nameStalls(by time.Duration) {
	c := &a.culprits
	for ; len(c.waiting) > 0 && c.waiting[0].to <= by; c.waiting = c.waiting[1:] {
		s := c.waiting[0]
		times := timesOf(c.recent, s.from, s.to)
		for site, d := range times {
			c.stalled.add(site, d)
		}
		names := a.tasks.names(routes.Hide)
		named := namedStall{Stall: report.Stall{At: stats.Millis(s.from), Lag: stats.Millis(s.to - s.from)}}
		named.Hotspot, named.task = times.culprit(names)
		if named.Name == "" {
			named.Task, named.task = ownerName(names, s.holder), s.holder
		}
		if lag := s.to - s.from; lag > a.tasks.scenario.Loop.LagThreshold {
			a.meter.Event(engine.Event{At: s.to, Kind: engine.EventLagAlert, Process: a.eventID(), Took: lag, Cause: causeOf(named.Stall)})
		}
		if a.latest.Sampled {
			c.keep(named)
		}
	}
	needed := a.sampled
	if len(c.waiting) > 0 {
		needed = c.waiting[0].from
	}
	c.recent = c.recent[firstAfter(c.recent, needed):]
}

func (c *culprits) keep(s namedStall) {
	c.last = keepLast(append(c.last, s), shownStalls)
	c.longest = append(c.longest, s)
	slices.SortStableFunc(c.longest, func(a, b namedStall) int { return cmp.Compare(b.Lag, a.Lag) })
	c.longest = c.longest[:min(len(c.longest), reportedStalls)]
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
		times.add(s.codeSite, min(s.length, s.at-from))
	}
	return times
}

func firstAfter(samples []sample, t time.Duration) int {
	i, _ := slices.BinarySearchFunc(samples, t+1, func(s sample, t time.Duration) int { return cmp.Compare(s.at, t) })
	return i
}

// blocker is what the blocked loop has been running for the last second, if that is known.
func (a *account) blocker() report.Hotspot {
	worst, _ := timesOf(a.culprits.glimpse, max(a.now-time.Second, a.now-a.loop.Lag), a.now).culprit(a.tasks.names(routes.Hide))
	return worst
}

// closeSamples makes do with the glimpses of a block that never ended.
func (a *account) closeSamples() {
	c := &a.culprits
	c.count(c.glimpse[firstAfter(c.glimpse, c.latest):])
	c.glimpse = nil
	a.nameStalls(a.sampled)
}

func (f *findings) reset() { f.sinceReset, f.shown, f.last = siteTimes{}, nil, nil }
