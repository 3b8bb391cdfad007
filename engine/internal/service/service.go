// Package service is the Node.js application that runs on the loop: it admits
// requests, runs each of their calls where its stage says, and gives each exactly one outcome.
//
// Like the loop, it has no clock, goroutine, lock or random source of its own,
// so every scheduling rule is the same on both hosts.
package service

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/internal/loop"
)

// maxUnread is how many requests that the loop never read are counted at the end
// of a run. A hopeless overload can leave billions, and stopping must be quick.
const maxUnread = 2_000_000

// callsPerRequest is how many calls take as long to make as one request.
const callsPerRequest = 8

// A Service handles one run's requests.
type Service struct {
	loop     *loop.Loop
	host     loop.Host
	clock    *time.Duration
	source   engine.Source
	observer engine.Observer
	settings engine.Settings
	next     *engine.Settings // waiting for the prepare phase

	slotObserver engine.SlotObserver // the observer, if it is one
	tracer       *tracer             // nil unless asked for

	arrival    loop.Callback
	endsAt     time.Duration // when the source ends; Never while it has more
	nextDue    time.Duration // of the next request, or else of that end
	parsing    codePath
	timetabled bool // some requests are scheduled, so an answer may bring the next one forward

	tasks      []task
	resources  []*resource
	requests   recycler[request]
	operations recycler[operation] // for parallel calls
	open       int                 // requests in use
	openCalls  int                 // theirs
	newest     *request

	hold   hold
	onLoop timeline

	skipCauses bool
	trails     bool
	lastTrail  engine.Trail // the latest result's

	uncounted bool
	deadlock  string
	wake      loop.Callback // brings the loop round to its prepare phase

	monitor     monitor
	idle        idleSampler
	gc          garbageCollector
	listener    listener
	connections connections
	chunker     chunker
	pool        pool
	threadpool  threadpool
	io          ioLimiter
}

// New returns a service whose pool is already warm.
func New(host loop.Host, cfg engine.Config) *Service {
	s := &Service{
		loop:       loop.New(host),
		host:       host,
		clock:      host.Clock(),
		source:     cfg.Source,
		trails:     cfg.Trails,
		skipCauses: cfg.SkipCauses && !cfg.Trails && cfg.Tracer == nil,
		settings:   *normalize(cfg.Settings),
	}
	if cfg.Tracer != nil {
		s.trace(cfg.Tracer)
	}
	s.observe(cfg.Observer)
	s.loop.Prepare, s.loop.Grain = s.prepare, s.settings.Costs.TimerGrain
	s.arrival.Init("arrival", s.arrive)
	s.wake.Init("deadlock", func() {})
	s.requests.init = func(r *request) { r.init(s) }
	s.operations.init = func(op *operation) { op.init(s) }
	s.initTasks()
	s.monitor.init(s)
	s.idle.use(s, cfg.Tally)
	s.gc.init(s)
	s.listener.init(s)
	s.pool.init(s)
	s.chunker.s, s.chunker.waiting.id = s, engine.QueueChunks
	s.threadpool.s, s.threadpool.waiting.id = s, engine.QueueThreadpool
	s.io.s, s.io.waiting.id = s, engine.QueueIO
	if s.tracer != nil {
		s.tracer.followQueues()
	}
	s.expectArrival()
	return s
}

func (s *Service) observe(observer engine.Observer) {
	s.observer = observer
	s.slotObserver, _ = observer.(engine.SlotObserver)
}

func (s *Service) now() time.Duration { return *s.clock }

// Loop is the loop that the service runs on.
func (s *Service) Loop() *loop.Loop { return s.loop }

// Run serves until the source has ended and nothing is open, or until the host
// halts it. Whatever is due and has no outcome by then ends as Unfinished.
func (s *Service) Run() {
	s.loop.Run()
	if s.tracer != nil {
		defer s.tracer.end()
	}

	now := s.now()
	s.monitor.sample(now)
	for _, r := range s.requests.all {
		if r.unanswered {
			r.answer(r.latest(), unfinished)
		}
	}
	for counted := 0; counted < maxUnread; counted++ {
		if due, more := s.source.Peek(); !more || due > now {
			return
		}
		unread := engine.Result{Request: s.source.Take(), Outcome: engine.Unfinished, At: now}
		unread.Breakdown.Parts[engine.PartLoop] = now - unread.Due
		unread.Background = s.settings.Tasks[unread.Task].Background
		s.observer.Ended(unread)
		if unread.Calls != nil {
			counted += len(*unread.Calls) / callsPerRequest
		}
	}
	s.uncounted = true
}

// Apply hands over settings for the next prepare phase, so that a callback
// never sees two sets, and looks at the source again in case it changed too.
func (s *Service) Apply(settings engine.Settings) {
	next := normalize(settings)
	if !sameShape(next, &s.settings) {
		panic("engine: the number of tasks, stages or resources cannot change during a run")
	}
	s.next = next
	s.Resupply()
}

// Resupply looks at the source again.
func (s *Service) Resupply() {
	s.expectArrival()
	s.host.Wake()
}

// HangUp ends a request whose client has gone.
func (s *Service) HangUp(id uint64) {
	i := slices.IndexFunc(s.requests.all, func(r *request) bool { return r.ID == id && r.unanswered })
	if i < 0 {
		return
	}
	r := s.requests.all[i]
	op := r.latest()
	r.answer(op, unfinished)
	op.report(engine.EventHungUp, "its client left")
	r.stop(op, unfinished)
	s.host.Wake()
}

func (s *Service) isOver() bool { return s.open == 0 && s.endsAt <= s.now() || s.deadlock != "" }

func (s *Service) prepare() {
	if s.isOver() {
		loop.Halt()
	}
	s.idle.reconfigured = s.next != nil
	if s.next != nil {
		s.settings, s.next = *s.next, nil
		s.loop.Grain = s.settings.Costs.TimerGrain
		s.reconfigureTasks()
		s.gc.reconfigure()
		s.chunker.reconfigure()
		s.threadpool.refill()
		s.io.refill()
		s.pool.reconfigure()
	}
	s.listener.newTurn()
	s.chunker.newTurn()
}

// expectArrival keeps one event in the loop for the source's next request.
// Requests behind it stay in the source, as they would stay in their sockets.
func (s *Service) expectArrival() {
	due, more := s.source.Peek()
	s.nextDue, s.endsAt = due, engine.Never
	if !more {
		s.endsAt = due
	}
	if due == engine.Never || !more && due <= s.now() {
		s.arrival.Cancel()
		return
	}
	s.loop.Expect(&s.arrival, due)
}

func (s *Service) arrivesSooner() bool {
	due, more := s.source.Peek()
	return more && due < s.nextDue
}

func (s *Service) arrive() {
	if due, more := s.source.Peek(); !more || due > s.now() {
		s.expectArrival() // the traffic has ended, or changed since the event was set
		return
	}
	r := s.requests.get()
	s.newest = r
	r.open()
	s.timetabled = s.timetabled || r.Scheduled
	s.expectArrival()
	opens := r.task.newConnection || r.Probe
	r.keepsAlive = !opens && s.settings.Client.Connections > 0 && !s.settings.Tasks[r.Task].Background
	if opens || r.keepsAlive && !s.connections.take(r.Due, &s.settings.Client) {
		s.listener.connect(r)
	} else {
		r.read()
	}
}

// Snapshot copies the service's state.
func (s *Service) Snapshot() engine.Snapshot {
	now := s.now()
	snap := engine.Snapshot{
		Now:        now,
		Uncounted:  s.uncounted,
		Deadlock:   s.deadlock,
		Pending:    s.next != nil,
		Loop:       s.loop.State(now),
		Chunked:    s.chunker.waiting.stage(now, s.chunker.waiting.held, s.settings.Loop.QueueLimit),
		Threadpool: s.threadpool.waiting.stage(now, s.threadpool.waiting.held, backlogLimit),
		IO:         s.io.waiting.stage(now, s.io.waiting.held, backlogLimit),
	}
	if s.hold.computing {
		snap.Loop.Request, snap.Loop.Held = s.hold.request, now-s.hold.from
	}
	for _, r := range s.resources {
		snap.Resources = append(snap.Resources, r.describe(now))
	}
	s.monitor.describe(&snap)
	s.pool.describe(&snap)
	return snap
}
