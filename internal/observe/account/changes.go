package account

import (
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

const (
	// lateChange is longer than a change takes to reach a loop that is turning.
	lateChange = 500 * time.Millisecond
	// judgedFor is how long after a change its verdict is kept up. After that, figures differ for other reasons.
	judgedFor = 5 * time.Minute
	// liveBoldness lets a verdict come within seconds. The user sees the figures beside it.
	liveBoldness = 10
)

// A trial is the traffic around the latest change.
type trial struct {
	log         verdict.Log
	before      verdict.Run
	began       time.Duration // the change, or else the figures
	firstAt     time.Duration // when the first request since then ended, or 0
	latestAt    time.Duration // and the latest
	judgedAt    time.Duration
	isOfRestart bool
}

func (t *trial) add(at time.Duration, r verdict.Request) {
	t.log.Add(at, r)
	if t.firstAt == 0 {
		t.firstAt = at
	}
	t.latestAt = at
}

// after leaves out the first third of the traffic since the change, which has the old backlog or a cold start.
func (t *trial) after(names []string) verdict.Run {
	return t.log.Run(t.firstAt+(t.latestAt-t.firstAt)/3, names)
}

// begin is for a change. One that closely follows another is judged as that was.
func (t *trial) begin(at time.Duration, names []string) {
	const fewestParts = 2
	if run := t.after(names); len(run.Parts) >= fewestParts || t.before.Parts == nil {
		t.before = run
	}
	t.log, t.began, t.firstAt, t.latestAt = verdict.Log{Forgets: true}, at, 0, 0
	t.isOfRestart = false
}

// judge keeps the verdict on the latest change up with the traffic.
func (s *service) judge(names []string) {
	t := &s.trial
	if s.history.LastChange() == nil || t.latestAt <= t.judgedAt || s.clock < t.judgedAt+time.Second || t.latestAt > t.firstAt+judgedFor {
		return
	}
	t.judgedAt = s.clock
	if after := t.after(names); len(after.Parts) > 1 && len(t.before.Parts) > 0 {
		s.history.Judge(verdict.Judge(t.before, after, verdict.Options{Boldness: liveBoldness, IsCold: t.isOfRestart}))
	}
}

// NoteChange marks a change of settings in the figures. One that acts on the service also starts its evidence afresh.
func (b *Book) NoteChange(from, to *scenario.Scenario, acts bool) {
	s := b.service
	s.changed = b.shown().now
	s.meter.NoteChange(s.changed)
	s.trial.begin(s.changed, s.tasks.names(routes.Hide))
	s.history.Change(s.changed, from, to)
	if s.history.LastChange() != nil {
		s.history.Judge(verdict.Result{Verdict: verdict.Same}) // until there is evidence
	}
	if acts {
		s.noteErrorsBefore()
		s.whole.tallies.noteChange(s.clock)
	}
}

// NoteArrival dates a change that had to wait from when the processes took it. Otherwise
// it would be blamed for the block that it waited for.
func (b *Book) NoteArrival() {
	if s := b.service; s.clock-s.changed > lateChange {
		s.meter.NoteChange(s.clock)
		s.history.Postpone(s.changed, s.clock)
		s.trial.log, s.trial.firstAt = verdict.Log{Forgets: true}, 0
	}
}

// Expect is [feed.History.Expect].
func (b *Book) Expect(predicted *stats.Figures, task string) {
	b.service.history.Expect(predicted, task)
}

// Restarts is how many times another process has taken the place of a lone one that had requests.
func (b *Book) Restarts() int { return b.service.restarts }

// successor is a new service for a process that displaces those of s. If s had requests, that is
// a restart: the timelines and the saved traffic go on, and the report begins again.
func (s *service) successor(peer *Peer, first *probe.Message, listened time.Duration) *service {
	next := newService(s.options)
	if s.requestLog.answered == 0 {
		next.admit(peer, first, listened)
		return next
	}
	next.tasks, next.requestLog, next.history, next.trial, next.heap = s.tasks, s.requestLog, s.history, s.trial, s.heap
	next.clock, next.uptime, next.warm, next.restarts = s.clock, s.uptime, s.warm, s.restarts+1
	next.admit(peer, first, listened)
	began := next.processes[0].began
	next.requestLog.carryOn(s.clock-began, s.profile()) // the time between the two is left out
	next.began, next.clock, next.settled, next.gauged.at = began, began, began, began
	next.whole.from = next.snapshot()
	next.meter.Reset(next.whole.from)
	next.meter.NoteChange(began)
	next.trial.begin(began, s.tasks.names(routes.Hide))
	next.trial.isOfRestart = true
	next.history.Restart(began)
	return next
}
