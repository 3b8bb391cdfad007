// Package service is the Node.js application that runs on the loop: it admits
// requests, runs each where its task says, and gives each exactly one outcome.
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

// A Service handles one run's requests.
type Service struct {
	loop     *loop.Loop
	host     loop.Host
	source   engine.Source
	observer engine.Observer
	settings engine.Settings
	next     *engine.Settings // waiting for the prepare phase

	arrival  loop.Callback
	endsAt   time.Duration // when the source ends; Never while it has more
	nextDue  time.Duration // of the next request, or else of that end
	requests path
	jobs     recycler[job]
	open     int // jobs in use

	// A hold is one request's unbroken work within one callback.
	holder           engine.Ref
	heldIn, heldFrom time.Duration // when the callback began, and the hold
	computing        bool
	uncounted        bool

	monitor    monitor
	idler      idler
	chunker    chunker
	pool       pool
	threadpool threadpool
	io         ioLimiter
}

// New returns a service whose pool is already warm.
func New(host loop.Host, cfg engine.Config) *Service {
	s := &Service{
		loop:     loop.New(host),
		host:     host,
		source:   cfg.Source,
		observer: cfg.Observer,
		settings: *normalize(cfg.Settings),
	}
	s.loop.Prepare, s.loop.Grain = s.prepare, s.settings.Costs.TimerGrain
	s.arrival.Init("arrival", s.arrive)
	s.jobs.init = func(j *job) { j.init(s) }
	s.monitor.init(s)
	s.idler.init(s, cfg.Tally)
	s.pool.init(s)
	s.chunker.s, s.threadpool.s, s.io.s = s, s, s
	s.expectArrival()
	return s
}

// Loop is the loop that the service runs on.
func (s *Service) Loop() *loop.Loop { return s.loop }

// Run serves until the source has ended and nothing is open, or until the host
// halts it. Whatever is due and has no outcome by then ends as Unfinished.
func (s *Service) Run() {
	s.loop.Run()

	now := s.host.Now()
	s.monitor.sample(now)
	for _, j := range s.jobs.all {
		j.answer(engine.Unfinished, "")
	}
	for range maxUnread {
		if due, more := s.source.Peek(); !more || due > now {
			return
		}
		s.observer.Ended(engine.Result{Request: s.source.Take(), Outcome: engine.Unfinished, At: now})
	}
	s.uncounted = true
}

// Apply hands over settings for the next prepare phase, so that a callback
// never sees two sets, and looks at the source again in case it changed too.
func (s *Service) Apply(settings engine.Settings) {
	if len(settings.Tasks) != len(s.settings.Tasks) {
		panic("engine: the number of tasks cannot change during a run")
	}
	s.next = normalize(settings)
	s.Resupply()
}

// Resupply looks at the source again.
func (s *Service) Resupply() {
	s.expectArrival()
	s.host.Wake()
}

// HangUp ends a request whose client has gone.
func (s *Service) HangUp(id uint64) {
	i := slices.IndexFunc(s.jobs.all, func(j *job) bool { return j.ID == id && j.unanswered })
	if i < 0 {
		return
	}
	j := s.jobs.all[i]
	j.hopeless = true
	j.answer(engine.Unfinished, "")
	j.report(engine.EventHungUp, "its client left")
	if q := j.place.queue; q != nil && q != &s.chunker.parked {
		q.remove(j, s.host.Now()).finish(engine.Unfinished, "")
		s.host.Wake()
	}
}

// normalize returns a private copy of settings with the documented minimums.
func normalize(settings engine.Settings) *engine.Settings {
	pool := &settings.Pool
	for _, count := range []*int{&settings.Loop.ChunkSize, &settings.Loop.QueueLimit, &pool.Size, &pool.Batch, &settings.IO.Threads} {
		*count = max(*count, 1)
	}
	pool.TasksPerWorker = pool.InFlight()
	pool.MinSize = min(pool.MinSize, pool.Size)
	settings.Tasks = slices.Clone(settings.Tasks)
	return &settings
}

func (s *Service) prepare() {
	if s.open == 0 && s.endsAt <= s.host.Now() {
		loop.Halt()
	}
	if s.next != nil {
		s.settings, s.next = *s.next, nil
		s.loop.Grain = s.settings.Costs.TimerGrain
		s.chunker.reconfigure()
		s.threadpool.refill()
		s.io.refill()
		s.pool.reconfigure()
	}
	s.chunker.newTurn()
	if s.open == 0 && s.idler.tally != nil {
		s.idler.turn()
	}
}

// expectArrival keeps one event in the loop for the source's next request.
// Requests behind it stay in the source, as they would stay in their sockets.
func (s *Service) expectArrival() {
	due, more := s.source.Peek()
	s.idler.forget()
	s.nextDue, s.endsAt = due, engine.Never
	if !more {
		s.endsAt = due
	}
	if due == engine.Never || !more && due <= s.host.Now() {
		s.arrival.Cancel()
		return
	}
	s.loop.Expect(&s.arrival, due)
}

func (s *Service) arrive() {
	if due, more := s.source.Peek(); !more || due > s.host.Now() {
		s.expectArrival() // the traffic has ended, or changed since the event was set
		return
	}
	j := s.jobs.get()
	j.open(s.source.Take())
	s.expectArrival()

	costs := &s.settings.Costs
	j.compute(cost(costs.Request, s.requests.coldness(s.host.Now(), costs.CoolDown)))
	if j.Priority != engine.Critical && s.monitor.shedding() {
		j.finish(engine.Rejected, "shed: mean lag is too high")
		return
	}
	switch j.task().Run {
	case engine.Inline, engine.IO:
		j.start()
		j.perform(0, 1, j.CPU)
		s.io.submit(j)
	case engine.Chunked:
		s.chunker.submit(j)
	case engine.Pool, engine.Spawn:
		s.pool.submit(j)
	case engine.Threadpool:
		s.threadpool.submit(j)
	}
}

// Snapshot copies the service's state.
func (s *Service) Snapshot() engine.Snapshot {
	now := s.host.Now()
	snap := engine.Snapshot{
		Now:        now,
		Uncounted:  s.uncounted,
		Pending:    s.next != nil,
		Loop:       s.loop.State(now),
		Chunked:    s.chunker.waiting.stage(now, s.chunker.running, s.settings.Loop.QueueLimit),
		Threadpool: s.threadpool.waiting.stage(now, s.threadpool.running, backlogLimit),
		IO:         s.io.waiting.stage(now, s.io.running, backlogLimit),
	}
	if s.computing {
		snap.Loop.Request, snap.Loop.Held = s.holder, now-s.heldFrom
	}
	s.monitor.describe(&snap)
	s.pool.describe(&snap)
	return snap
}
