package watch

import (
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/watch/timeline"
)

// longestStall is as much of one stall as is sampled, which bounds the work that
// a laptop's night of sleep can cause.
const longestStall = time.Hour

// An account is all that is known of one process. It is made of messages alone,
// and reads no clock. Its own times are its cluster's.
type account struct {
	*cluster
	place

	latest message
	survey survey
	origin time.Duration // the process's clock when the cluster's was 0
	began  time.Duration
	idle   time.Duration // the loop's total sleep by then
	spent  time.Duration // the process's total CPU time
	closed bool

	lanes     lanes
	now       time.Duration
	loop      engine.LoopState
	pace      float64            // how busy the loop was between the last two messages
	sampled   time.Duration      // the first instant of the grid with no sample
	holder    int                // the task last seen holding a blocked loop
	timeline  *timeline.Timeline // nil unless the process is profiled
	resources []int              // the cluster's index for each of the timeline's pools
	counted   engine.Snapshot    // what the cluster's totals have of it
	culprits  culprits
	heapUse   heapUse
	activity  activity
	backlogs  backlogs
	live      live
	queues    queueTotals
}

// newAccount is the first of a new cluster. first must still be added.
func newAccount(first *message) *account {
	a := newCluster().openAccount(first)
	a.accounts = []*account{a}
	return a
}

// openAccount begins at the earliest instant that first tells of, but not before
// the process listened.
func (c *cluster) openAccount(first *message) *account {
	origin, idle := min(first.Now, first.Due), first.Idle
	if len(first.Beats) > 0 {
		origin, idle = min(origin, first.Beats[0].Due), first.Beats[0].Idle
	}
	if first.Listened > 0 && (origin-first.Listened).d() <= 2*feed.Beat {
		origin = first.Listened // the beats and the requests since then may be yet to come
	}
	return &account{
		cluster: c, origin: max(origin, first.Listened).d(), holder: background, idle: idle.d(), spent: first.CPU.d(),
		culprits: culprits{findings: c.findings, sources: new(sources)},
	}
}

// successor is a new cluster's account that carries on a's requestLog, so that a restart
// loses no traffic. The time between the two is left out.
func (a *account) successor(first *message) *account {
	next := newAccount(first)
	if first.PID == a.latest.PID {
		next.culprits.sources = a.culprits.sources
	}
	if a.requestLog.answered > 0 {
		next.tasks, next.requestLog = a.tasks, a.requestLog
		next.requestLog.carryOn(a.clock, a.profile())
	}
	return next
}

func (a *account) add(m *message) {
	for _, beat := range m.Beats {
		a.addBeat(beat)
	}
	ended := slices.Collect(m.Requests.all())
	for i, r := range ended {
		ended[i].task = a.tasks.count(r.route, r.status)
	}
	a.addTimeline(m, ended)
	for _, r := range ended {
		a.addRequest(r, m.Now.d()-a.origin)
	}
	if m.Survey != nil {
		a.survey = *m.Survey
		a.heapUse.addSurvey(m.Survey)
	}
	a.latest = *m
	a.advance(m)
	if method, path, ok := strings.Cut(m.Holder, " "); ok && a.loop.Lag > engine.LagInterval {
		a.holder = a.tasks.task(parseRoute(method, path))
	}
	a.cpu, a.spent = a.cpu+m.CPU.d()-a.spent, m.CPU.d()
	a.usage = report.Usage{CPU: cores(a.cpu, a.clock), MaxRSS: max(a.usage.MaxRSS, a.rss()), MaxHeap: max(a.usage.MaxHeap, a.survey.Heap)}
	a.addLive(m.Live)
	a.addSamples(m)
	if a.now >= a.nextBeat {
		a.measure()
	}
}

// advance moves the clocks on to m's instant.
func (a *account) advance(m *message) {
	now := max(a.now, m.Now.d()-a.origin)
	busy := max(a.loop.Busy, now-a.began-max(0, m.Idle.d()-a.idle))
	if now > a.now {
		a.pace = min(1, float64(busy-a.loop.Busy)/float64(now-a.now))
	}
	a.now, a.loop.Busy = now, busy
	a.loop.Lag = max(0, m.Now.d()-max(m.Due.d(), a.origin+a.began))
	if now >= a.clock {
		a.clock, a.uptime = now, m.Uptime.d()
	}
}

func cores(cpu, span time.Duration) float64 {
	return math.Round(1000*max(cpu, 0).Seconds()/max(span, feed.Beat).Seconds()) / 1000
}

// addBeat gives each instant of the grid its own sample, so that lag is weighted
// by time: a block of 2.8 s is 280 samples, where Node's monitor has one.
func (a *account) addBeat(beat heartbeat) {
	due, ran := beat.Due.d()-a.origin, beat.Ran.d()-a.origin
	if due < a.sampled || ran < due {
		return
	}
	for a.sampled = max(due, ran-longestStall); a.sampled <= ran; a.sampled += engine.LagInterval {
		a.whole.Lag(a.sampled, ran-a.sampled)
		a.meter.Lag(a.sampled, ran-a.sampled)
		a.whole.ProcessLag(a.id(), a.sampled, ran-a.sampled)
		a.meter.ProcessLag(a.id(), a.sampled, ran-a.sampled)
	}
	if ran-due > a.tasks.scenario.Loop.LagThreshold {
		a.loop.Alerts++
	}
	if stats.Millis(ran-due) > noticeableLag {
		a.culprits.waiting = append(a.culprits.waiting, stall{period{due, ran}, a.holder})
	}
	a.holder = background
	a.activity.addBeat(pastBeat{due, ran, beat.Idle.d()})
	a.backlogs.addBeat(due, ran, beat.Idle.d())
	a.backlogs.periods = keepLast(a.backlogs.periods, recentBacklogs)
	a.requestLog.addBeat(a.index, due, ran, beat.Idle.d())
}

func (a *account) addRequest(r request, now time.Duration) {
	r.start -= a.origin
	task := r.task
	result := engine.Result{
		Request: engine.Request{Task: task, Priority: engine.Normal, Due: r.start - a.socketWait(r, now), CPU: r.loop},
		Outcome: r.outcome(), At: r.start + r.took,
	}
	a.explain(&r, &result)
	a.renumber(&result)
	a.attempts++
	a.whole.Ended(result)
	a.meter.Ended(result)
	if result.Outcome != engine.Unfinished {
		a.requestLog.addRequest(a.index, a.size(), a.asAsked(r, task), task)
	}
}

// asAsked gives a request that the module may have refused the work of its route's last
// complete one. The model has the same limits, and under others would have to do that work.
func (a *account) asAsked(r request, task int) request {
	switch last := &a.completed[task]; {
	case r.status < http.StatusMultipleChoices:
		*last = r
	case r.status == http.StatusServiceUnavailable && a.live.Module && last.steps != nil:
		r.steps, r.loop = last.steps, last.loop
	}
	return r
}

// close accounts for what a process that was killed could not report: the block
// that it was in, and its open requests.
func (a *account) close() {
	m := &a.latest
	if a.loop.Lag > engine.LagInterval {
		a.addBeat(heartbeat{m.Due, m.Now, m.Idle})
	}
	a.closeSamples()
	for range m.Open {
		a.whole.Ended(engine.Result{Request: engine.Request{Task: other, Priority: engine.Normal}, Outcome: engine.Unfinished})
	}
	a.attempts += m.Open
	a.loop.Lag, a.pace, m.Open = 0, 0, 0
	a.lanes.update(m.Threads, a.now-a.history.Latest.At)
	a.addUp()
	a.closed = true
}

func machine() report.Machine { return report.Machine{Cores: scenario.UsableCores()} }

// keepLast never changes an element, so frames can share what it returns.
func keepLast[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
