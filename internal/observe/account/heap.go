package account

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

const (
	megabyte = 1 << 20
	// Less growth than these is no leak: of the live heap, and of the memory outside it.
	leastLeak, leastLeakOutside = 20 * megabyte, 100 * megabyte
	// firstCensus is how long allocations are sampled before it is seen which survive. That takes a
	// full collection, which stops the process, so each later one waits censusSpacing times as long.
	firstCensus, censusSpacing = 4 * time.Second, 3
	// largestCensus is the largest live heap that is stopped for one.
	largestCensus = 1 << 30
	mostRetained  = 10
)

// memory is the history of one process's.
type memory struct {
	live              growth // of the old generation, after each full collection
	outside, external growth // RSS without the heap, and the part of it that V8 knows of
	lastLive          uint64
	mostCommitted     uint64 // by the heap, since pages that V8 gives up may stay resident

	censuses   int // 1 once allocations are being sampled, and one more for each reading of them
	censusAt   time.Duration
	censusWait time.Duration
	survivors  map[*stacks.Frame]uint64
}

// Censuses is what the probe is to be told, as [probe.Change.Census].
func (p *Peer) Censuses() int {
	if p.process == nil {
		return 0
	}
	return p.process.memory.censuses
}

func (p *process) addLiveHeap(at time.Duration, live uint64) {
	p.memory.lastLive = live
	if p.counts(at) {
		p.memory.live.add(reading{at, live, p.open})
	}
}

func (p *process) addMemory(survey *probe.Survey) {
	m := &p.memory
	if !p.counts(p.now) {
		return
	}
	if len(m.live) == 0 || !p.service.whole.hasTraffic && len(m.live) == 1 { // no more than this is live, at the start
		m.live = growth{{p.now, survey.Old, p.open}}
	}
	m.mostCommitted = max(m.mostCommitted, survey.Committed)
	m.outside.add(reading{p.now, survey.RSS - min(survey.RSS, m.mostCommitted), p.open})
	m.external.add(reading{p.now, survey.External, p.open})

	switch _, suspected := p.heapGrowth(); {
	case m.censuses == 0 && m.lastLive >= m.live[0].bytes+leastLeak/2:
		m.censuses, m.censusAt, m.censusWait = 1, p.now, firstCensus
	case m.censuses > 0 && suspected && p.now-m.censusAt >= m.censusWait && p.now-m.live[len(m.live)-1].at >= firstCensus && m.lastLive <= largestCensus:
		m.censuses, m.censusAt, m.censusWait = m.censuses+1, p.now, m.censusWait*censusSpacing
	}
}

// heapGrowth is the rate of a leak, or 0. One may be suspected before the readings can show it.
func (p *process) heapGrowth() (rate float64, suspected bool) {
	live := p.memory.live
	rate, sure := live.rate(leastLeak, p.service.trafficAt)
	if rate == 0 {
		return 0, false
	}
	// What is live is in the old generation, so if that has stopped growing, a cache has filled.
	last := live[len(live)-1]
	expected := rate*(p.service.trafficAt-last.at).Seconds() - float64(p.survey.SemiSpace)
	if float64(p.survey.Old)-float64(last.bytes) < expected/4 && expected > 0 {
		return 0, false
	}
	if !sure {
		return 0, true
	}
	return rate, true
}

func (p *process) addAllocations(a *probe.Allocations) {
	if a == nil {
		return
	}
	frames := p.framesOf(&a.Tree)
	p.memory.survivors = map[*stacks.Frame]uint64{}
	for _, sample := range a.Survivors {
		p.memory.survivors[frames[sample.Stack]] += sample.Bytes
	}
}

// heapOf is a process's heap, without what survives. Until a full collection, all that is old counts as live.
func heapOf(p *process) report.Heap {
	rate, _ := p.heapGrowth()
	live := cmp.Or(p.memory.lastLive, p.survey.Old)
	if n := len(p.memory.live); rate > 0 { // it has grown since
		live += uint64(rate * max(p.service.trafficAt-p.memory.live[n-1].at, 0).Seconds())
	}
	return report.Heap{Live: min(live, p.survey.Old), Limit: p.survey.OldLimit, Growth: math.Round(rate), Retained: []report.Retained{}}
}

// leakiest is the process that leaks fastest, or else has the most.
func (s *service) leakiest() *process {
	return slices.MaxFunc(s.processes, func(a, b *process) int {
		return cmp.Or(cmp.Compare(heapOf(a).Growth, heapOf(b).Growth), cmp.Compare(heapOf(a).Live, heapOf(b).Live))
	})
}

func (s *service) heapEvidence(names []string) diagnose.Heap {
	p := s.leakiest()
	h := diagnose.Heap{Heap: heapOf(p), RSS: p.survey.RSS, SemiSpace: p.survey.SemiSpace}
	_, h.MayLeak = p.heapGrowth()
	if rate, sure := p.memory.outside.rate(leastLeakOutside, s.trafficAt); sure {
		inBuffers, _ := p.memory.external.rate(leastLeakOutside/2, s.trafficAt)
		h.OutsideGrowth, h.InBuffers = rate, inBuffers > rate/2
	}
	if h.Growth > 0 {
		h.Retained = s.retained(p.memory.survivors, names)
	}
	return h
}

// retained adds up what survives by the application's function that led to it.
func (s *service) retained(survivors map[*stacks.Frame]uint64, names []string) []report.Retained {
	bytes, example := map[report.Function]uint64{}, map[report.Function]*stacks.Frame{}
	for stack, size := range survivors {
		if stack == nil {
			continue
		}
		site := cmp.Or(stack.Site(), stack.Function)
		bytes[site] += size
		if example[site] == nil || size > survivors[example[site]] {
			example[site] = stack
		}
	}
	sites := slices.SortedFunc(maps.Keys(bytes), func(a, b report.Function) int { return cmp.Or(cmp.Compare(bytes[b], bytes[a]), a.Compare(b)) })
	all, whole := []report.Retained{}, s.whole.tallies.of(Whole)
	for _, site := range sites[:min(len(sites), mostRetained)] {
		all = append(all, report.Retained{Function: site, Task: whole.taskThatRuns(example[site], names), Bytes: bytes[site]})
	}
	return all
}

// taskThatRuns names the one task in which a stack's own functions were seen, in a sample or making a call.
// V8 does not say whose an allocation was. It is "" if there is none, or several.
func (t *tally) taskThatRuns(stack *stacks.Frame, names []string) string {
	calls := t.calls.byTask(names)
	for frame := range stack.Outward() {
		if !frame.Own {
			continue
		}
		seen, total := map[string]time.Duration{}, time.Duration(0)
		for task, own := range t.tasks {
			for sampled, d := range own.code {
				if slices.ContainsFunc(sampled.Path(), func(f *stacks.Frame) bool { return f.Function == frame.Function }) {
					seen[names[task]], total = seen[names[task]]+d, total+d
				}
			}
		}
		for name, list := range calls {
			if slices.ContainsFunc(list, func(c *diagnose.Call) bool { return c.Function == frame.Name && c.File == frame.File }) {
				seen[name], total = seen[name]+longestSample, total+longestSample
			}
		}
		for name, d := range seen {
			if 10*d >= 7*total {
				return name
			}
		}
		if total > 0 {
			break
		}
	}
	return ""
}
