package account

import (
	"fmt"
	"math"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

const (
	// longestStall is as much of one stall as is sampled, which bounds the work that
	// a laptop's night of sleep can cause.
	longestStall = time.Hour
	// blocked is how late a heartbeat must be for what is known to be taken without it.
	blocked = 100 * time.Millisecond
)

// A process is all that is known of one of a service's. Its times are the service's.
type process struct {
	service *service
	peer    *Peer
	place

	began    time.Duration
	listened time.Duration // on its own clock
	closed   bool

	now        time.Duration
	due        time.Duration // its next heartbeat
	loop       engine.LoopState
	pace       float64       // how busy the loop was between the last two messages
	sampled    time.Duration // the first instant of the grid with no sample
	lastBeat   *probe.Beat
	busy       time.Duration // in all, by that heartbeat
	wakeCost   time.Duration // what it takes the thread to wake for a heartbeat and a sample
	cpu        time.Duration // the total at the last message
	frozen     time.Duration // by its quota
	throttle   struct{ total, awaitingCore time.Duration }
	open       int
	survey     probe.Survey
	threads    []probe.Thread
	lanes      lanes
	onWorkers  time.Duration // the time of all units' tasks there
	hasBacklog bool          // some job has waited long for its worker

	resources []int           // the service's index for each of the timeline's pools
	counted   engine.Snapshot // what the service's totals have of it
	culprits  culprits
	memory    memory
	activity  activity
	knobs     knobs
	queues    queueTotals
}

func newProcess(s *service, peer *Peer, cpu, listened time.Duration) *process {
	p := &process{service: s, peer: peer, cpu: cpu, listened: listened}
	p.throttle.total = peer.Throttled
	return p
}

// begin is for a process that joins the service at that instant.
func (p *process) begin(at time.Duration) {
	p.began, p.now, p.sampled, p.culprits.latest, p.queues.at = at, at, at, at, at
}

// eventID is what an event has as its process.
func (p *process) eventID() int {
	if p.service.several() {
		return p.id()
	}
	return 0
}

// about says which process a sentence is about, if there are several.
func (p *process) about(sentence string) string {
	if p.service.several() {
		return fmt.Sprintf("Process %d: %s", p.id(), sentence)
	}
	return sentence
}

// add takes in a message, whose facts the timeline has had.
func (p *process) add(m *probe.Message) {
	s, line := p.service, p.peer.timeline
	if p.peer.lag > blocked {
		line.Flush()
	}
	update := line.Take()
	p.open, p.threads = line.Open(), m.Threads
	if p.open > 0 || update.Begun > 0 || len(update.Ended) > 0 {
		s.whole.noteTraffic()
		s.trafficAt = s.clock
	}
	for _, fact := range m.Facts {
		if beat, ok := fact.(*probe.Beat); ok {
			p.addBeat(beat)
		}
	}
	p.addUpdate(update)
	p.advance(m)
	p.addSurvey(m.Survey)
	s.usage.cpu += max(0, m.CPU.Duration()-p.cpu)
	p.cpu = max(p.cpu, m.CPU.Duration())
	p.addLive()
	p.addSamples(m.Slice)
	p.addWorkerSamples(m.WorkerSlice)
	p.addAllocations(m.Allocations)
	if p.now >= s.nextBeat {
		s.measure()
	}
	s.whole.endMessage(s.snapshot, s.usage)
	s.endWarmup()
}

// advance moves the clocks on to m's instant.
func (p *process) advance(m *probe.Message) {
	now := max(p.now, m.Now.Duration())
	p.due = max(m.Due.Duration(), p.began, p.sampled)
	p.loop.Lag = max(0, m.Now.Duration()-p.due)
	busy := p.busy
	if p.loop.Lag > engine.LagInterval {
		busy += p.loop.Lag
	}
	busy = min(max(busy, p.loop.Busy), p.loop.Busy+now-p.now)
	if now > p.now {
		p.pace = float64(busy-p.loop.Busy) / float64(now-p.now)
	}
	p.now, p.loop.Busy = now, busy
	if s := p.service; now >= s.clock {
		s.clock, s.uptime = now, p.peer.machineTime(now)
	}
}

func cores(cpu, span time.Duration) float64 {
	return math.Round(1000*max(cpu, 0).Seconds()/max(span, feed.Beat).Seconds()) / 1000
}

func (p *process) addBeat(beat *probe.Beat) {
	s, last := p.service, p.lastBeat
	if beat.Due < p.sampled-engine.LagInterval/2 || beat.At < beat.Due {
		p.lastBeat = beat // it is from before the process listened
		return
	}
	p.lastBeat = beat
	if last == nil || last.At < p.began {
		// How long it had slept when it began is not known, so it is taken to have slept until it was due.
		last = &probe.Beat{At: max(beat.Due, p.began), Idle: beat.Idle, CPU: beat.CPU, AwaitingCore: beat.AwaitingCore, Own: beat.Own}
	}
	p.addTimes(last, beat)

	late, delay := period{beat.Due, beat.At}, max(beat.At-last.At, engine.LagInterval)
	s.whole.addBeat(p.id(), late, delay)
	s.meter.NodeDelay(beat.At, delay)
	for p.sampled = max(beat.Due, beat.At-longestStall); p.sampled <= beat.At; p.sampled += engine.LagInterval {
		s.meter.Lag(p.sampled, beat.At-p.sampled)
		s.whole.log.AddLag(p.sampled, beat.At-p.sampled)
		s.trial.log.AddLag(p.sampled, beat.At-p.sampled)
		s.meter.ProcessLag(p.id(), p.sampled, beat.At-p.sampled)
	}
	if beat.At-beat.Due > briefLag {
		s.stalledAt = beat.At
	}
	if beat.At-beat.Due > s.tasks.scenario.Loop.LagThreshold {
		p.loop.Alerts++
	}
	if stats.Millis(beat.At-beat.Due) > noticeableLag {
		p.culprits.waiting = append(p.culprits.waiting, late)
	}
	p.activity.addBeat(pastBeat{beat.Due, beat.At, beat.At - p.busy})
	if s.warm {
		s.requestLog.addBeat(late)
	}
}

// addTimes accounts for what the thread did from one heartbeat to the next, and for the probe's part in it.
func (p *process) addTimes(last, beat *probe.Beat) {
	const quiet = 300 * time.Microsecond
	slept, own := max(0, beat.Idle-last.Idle), max(0, beat.Own-last.Own)
	busy := max(0, beat.At-last.At-slept-own)
	p.busy += busy
	p.service.whole.tallies.now().busy += busy
	p.throttle.awaitingCore += max(0, beat.AwaitingCore-last.AwaitingCore)
	if unexplained := beat.CPU - last.CPU - own; 0 < unexplained && unexplained < quiet && slept > 0 {
		// Some such windows have a small request in them too, so it is the cheapest that tell.
		const falls, rises = 8, 128
		p.wakeCost += min(0, unexplained-p.wakeCost)/falls + max(0, unexplained-p.wakeCost)/rises
	}
	if slept > 0 {
		own += p.wakeCost
	}
	p.service.usage.own += own
}

func (p *process) addSurvey(survey *probe.Survey) {
	if survey == nil {
		return
	}
	used := &p.service.usage
	if p.survey.OwnCPU > 0 {
		used.own += max(0, survey.OwnCPU-p.survey.OwnCPU).Duration()
	}
	p.survey = *survey
	p.addMemory(survey)
	used.maxRSS, used.maxHeap = max(used.maxRSS, p.service.rss()), max(used.maxHeap, survey.Heap)
	// The kernel's total is for all of a group's cores, and the loop may have been asleep.
	p.frozen += min(max(0, p.peer.Throttled-p.throttle.total), p.throttle.awaitingCore)
	p.throttle.total, p.throttle.awaitingCore = p.peer.Throttled, 0
}

// close accounts for what a process that was killed could not report: the block
// that it was in, and its open requests. If it was asked to end, those that might yet have been answered are no misses.
func (p *process) close(wasAsked bool) {
	s, line := p.service, p.peer.timeline
	isBlocked := p.loop.Lag > engine.LagInterval
	line.Close(p.now, isBlocked, func(task int, age time.Duration) bool {
		return wasAsked && age < max(time.Second, s.followed[min(task, firstUnrouted-1)].longest)
	})
	if isBlocked {
		beat := probe.Beat{}
		if p.lastBeat != nil {
			beat = *p.lastBeat
		}
		beat.At, beat.Due = p.now, p.due
		p.addBeat(&beat)
	}
	update := line.Take()
	if len(update.Ended) > 0 {
		s.whole.noteTraffic()
	}
	p.addUpdate(update)
	p.closeSamples()
	s.showDetail(s.tasks.names(routes.Hide))
	p.loop.Lag, p.pace, p.open = 0, 0, 0
	p.lanes.update(p.threads, p.now-s.history.Latest.At)
	s.whole.endMessage(s.snapshot, s.usage)
	s.addUp()
	p.closed = true
}

// keepLast never changes an element, so frames can share what it returns.
func keepLast[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
