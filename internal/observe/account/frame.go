package account

import (
	"cmp"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

// announced is how long a block must last for there to be time to read of it.
const announced = 250 * time.Millisecond

// Frame is the service as it is now, with no scenario and no output.
func (b *Book) Frame() *feed.Frame {
	s, p := b.service, b.shown()
	caption := s.caption() // first, since it may name a new route
	names := s.tasks.names(routes.Hide)
	return &feed.Frame{
		Source: feed.Watch, Machine: p.peer.machine, Speed: 1, Caption: caption, Caveat: b.caveat(),
		Process: s.gauge, Snapshot: s.snapshot(), History: s.history, Ongoing: s.latestStretch(), Detail: s.graphs.shown,
		Watched: &feed.Watched{
			PID: cmp.Or(p.peer.pid, p.peer.hello.PID), Node: format.Text(p.peer.hello.Node), ByLoop: p.lanes.byLoop(),
			Profiled: true, SocketWait: true, Sampled: true,
			Open: s.open(), Heap: s.heap, HeapLimit: p.survey.OldLimit, Routes: names,
			LiveHeap: s.shownHeap.Live, Leaks: s.shownHeap.Growth > 0, Ports: p.peer.Ports(), Answered: s.whole.units > 0,
			Stalls: withNames(s.findings.last, names),
		},
	}
}

// caption names who is blocking.
func (s *service) caption() string {
	p := withMost(s, (*process).lag)
	if p.loop.Lag <= announced {
		return ""
	}
	held, all, others := format.Duration(p.loop.Lag), "every request waits.", "every other request waits."
	if s.several() {
		all, others = "its requests wait.", "its other requests wait."
	}
	task, sure := p.peer.timeline.Holder()
	names := s.tasks.names(routes.Hide)
	text, where := "The loop has been held for "+held, ": "+all
	switch {
	case task == unknown:
	case !sure:
		text += ", since " + names[task] + " began"
		where = "."
	case task != background:
		text, where = names[task]+" has held the loop for "+held, ": "+others
	}
	if blocker := p.blocker(names); blocker.Name != "" {
		where = ", in " + blocker.Describe() + "."
		if task == background {
			text = "Background work has held the loop for " + held
		}
	}
	return "■ " + p.about(text+where)
}

func (b *Book) caveat() string {
	switch {
	case b.followed != nil && b.followed.gone:
		return "The Node process has ended, but the command has not."
	case !b.service.warm:
		return "Warming up. The figures begin afresh at " + format.Clock(b.options.Warmup) + "."
	case b.lost() > 0:
		return b.lostNote()
	}
	return b.otherPrograms()
}

// Measured is how long the figures have been running, after any warm-up.
func (b *Book) Measured() time.Duration {
	return max(0, b.service.clock-max(b.options.Warmup, b.service.began))
}

// IsStalling reports whether requests have lately had to wait for a loop, or do now.
func (b *Book) IsStalling() bool {
	const lately = 10 * time.Second
	s := b.service
	return withMost(s, (*process).lag).lag() > briefLag || s.stalledAt > 0 && s.clock-s.stalledAt < lately
}

// briefLag is too short for the kernel's times of arrival to say more than the loop's turns do.
const briefLag = 15 * time.Millisecond

// SetTargets has the figures judged by those of a scenario, whose tasks are routes.
func (b *Book) SetTargets(of *scenario.Scenario) { b.options.targets = of }

// Reset starts the dashboard's figures afresh, but not the report's.
func (b *Book) Reset() { b.service.reset() }
