// Package watch is the feed of a real service. It reads the probes of a source into an
// account, sends them the settings, and tries cures on the model of their traffic.
package watch

import (
	"net"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/account"
	"github.com/tuneloop/tuneloop/internal/observe/kernel"
	"github.com/tuneloop/tuneloop/internal/observe/load"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// A Source brings probes into some processes. Its methods are safe for concurrent use.
type Source interface {
	// Name is fit to be shared.
	Name() string
	Start(probe.Peers) error
	// Accept waits for the next probe, and fails once there will be no more. The ID of its process may be 0.
	Accept() (conn net.Conn, pid int, err error)
	// Obstacles say why the probe is not in some process, each with its remedy.
	Obstacles() []string
	// Output is the last lines that the processes wrote.
	Output() []string

	// Ending reports whether the source has ended, or has been asked to.
	Ending() bool
	Done() <-chan struct{}
	// Close ends it, and waits for Done.
	Close() error
}

// Options say how to watch. All are optional.
type Options struct {
	ReadOnly    bool // no knob acts on the process
	Advise      bool // frames have advice
	KeepProfile bool // for CPUProfile
	Undrawn     bool // frames have no lanes
	// Warmup is left out of every figure, and the session ends after Duration more.
	Warmup, Duration time.Duration
	// Set has targets, and knobs that are turned as soon as they can act, as KEY=VALUE.
	Set []string
	// Load is sent once the service listens, at times that Seed decides.
	Load []load.Request
	Seed uint64
	// IsAttached says that the process was running before, and will go on. It is sent nothing but Load.
	IsAttached bool
}

// A Session is the account of what a source's probes report.
type Session struct {
	source      Source
	options     Options
	placeholder *scenario.Scenario // with no knobs
	arrivals    kernel.Arrivals
	started     time.Time
	paused      *feed.Frame
	workers     sync.WaitGroup
	done        chan struct{} // closed once the last message has been read
	finalAdvice func() []report.Advice

	mu       sync.Mutex
	book     *account.Book
	scenario *scenario.Scenario      // for frames
	links    map[*account.Peer]*link // nil once no more are taken
	isTimeUp bool
	garbled  error // why the last message that was refused was
	adviser  adviser
	guard    guard
	traffic  traffic
	request  request
}

// New refuses any setting that no process could take.
func New(source Source, options Options) (*Session, error) {
	s := &Session{
		source: source, options: options, placeholder: placeholder(source.Name()), done: make(chan struct{}),
		guard: guard{failed: map[string]int{}},
		links: map[*account.Peer]*link{}, request: request{turned: scenario.Values{}, sent: map[string]any{}},
	}
	s.book = account.NewBook(account.Options{
		Command: source.Name(), Warmup: options.Warmup, KeepProfile: options.KeepProfile, Undrawn: options.Undrawn, Arrivals: s.arrivals.At,
	})
	s.scenario, s.finalAdvice = s.placeholder, sync.OnceValue(s.adviseOnWholeRun)
	if options.Load != nil {
		s.traffic.sender = load.New(load.Options{Requests: options.Load, Seed: options.Seed, Warmup: options.Warmup, Duration: options.Duration})
	}
	if err := s.preset(options.Set); err != nil {
		return nil, err
	}
	s.nameShares()
	s.showSettings()
	return s, nil
}

func placeholder(name string) *scenario.Scenario {
	s := scenario.New()
	s.Name = ansi.Truncate(name, 60, "…")
	s.About = "A real process. s saves its traffic and settings, ready for tune and export."
	s.Tasks = []scenario.Task{scenario.NewTask("other")}
	return s
}

// Start starts the source, and reads it until it ends or the session is closed.
func (s *Session) Start() error {
	s.started = time.Now()
	if err := s.source.Start(peers{s}); err != nil {
		return err
	}
	if s.traffic.sender != nil {
		s.startSending()
	}
	s.workers.Go(s.accept)
	s.workers.Go(s.tend)
	go func() {
		<-s.source.Done()
		s.hangUp()
		s.workers.Wait()
		if s.traffic.done != nil {
			<-s.traffic.done
		}
		close(s.done)
	}()
	return nil
}

// Close implements [feed.Feed]. It ends the source.
func (s *Session) Close() error {
	err := s.endSource()
	<-s.done
	return err
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// CPUProfile is [account.Book.CPUProfile].
func (s *Session) CPUProfile() (file []byte, cutAt time.Duration, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.book.CPUProfile()
}
