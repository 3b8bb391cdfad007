// Package watch runs a command with a probe in its Node processes, and is the
// feed of what the probe sees.
//
// The probe, in js/, has a heartbeat on the application's loop and a thread of
// its own, the sentinel, which reports over a local socket even while that loop
// is blocked. Of a command's Node processes one is followed, with any others
// that serve the same program. Each one's messages make an account, and the
// accounts a cluster.
package watch

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/watch/child"
)

// Options say what to watch.
type Options struct {
	Command  []string
	Profile  bool      // measure each request's time on the loop
	ReadOnly bool      // no knob acts on the process
	Advise   bool      // frames have advice that was tried on the model, if it is profiled
	Stdin    *os.File  // nil for none
	Output   io.Writer // for stdout and stderr; if nil, frames have their last lines
}

// A Session is a running command, and the account of what its probes report.
type Session struct {
	*child.Process

	options     Options
	placeholder *scenario.Scenario // with no knobs
	probe       *probe
	output      tail
	started     time.Time
	paused      *feed.Frame
	readers     sync.WaitGroup

	tried    sync.Once // sets these two
	cures    []report.Advice
	curesErr error
	searcher sync.WaitGroup // of obstacles
	closing  chan struct{}  // closed once no process is left

	modelling sync.Mutex // held while a model is written to the probe's folder

	mu         sync.Mutex
	scenario   *scenario.Scenario // for frames
	peers      map[net.Conn]*peer // nil once no more are taken
	followed   *peer
	account    *account
	accepted   int   // how many processes have connected
	servers    int   // how many have listened
	leftOut    int   // how many requests other programs have answered
	garbled    int   // how many messages were refused
	whyGarbled error // the last of those was
	ending     bool  // the command has been asked to end

	obstacles obstacles
	adviser   adviser
	requestedSettings
}

// CheckCommand refuses a command whose program is not there.
func CheckCommand(command []string) error { return child.Find(command[0]) }

// Start runs the command until it ends or the session is closed.
func Start(options Options) (*Session, error) {
	probe, err := installProbe(options)
	if err != nil {
		return nil, fmt.Errorf("installing the probe: %w", err)
	}
	s := newSession(options)
	s.probe = probe
	cmd := exec.Command(options.Command[0], options.Command[1:]...)
	probe.preload(cmd)
	if options.Stdin != nil {
		cmd.Stdin = options.Stdin
	}
	output := options.Output
	if output == nil {
		output = &s.output
	}
	s.readers.Go(s.accept)
	s.searcher.Add(1) // first, since the command may end at once
	if s.Process, err = child.Start(cmd, output, probes{s}, probe.dir); err != nil {
		s.searcher.Done()
		return nil, errors.Join(err, probes{s}.Close())
	}
	go func() {
		defer s.searcher.Done()
		s.searchForObstacles()
	}()
	return s, nil
}

func newSession(options Options) *Session {
	s := &Session{
		options: options, placeholder: placeholder(options.Command), started: time.Now(),
		peers: map[net.Conn]*peer{}, account: newAccount(&message{}), closing: make(chan struct{}),
		requestedSettings: requestedSettings{turned: scenario.Values{}, sent: map[string]any{}},
	}
	s.scenario = s.placeholder
	s.showSettings()
	return s
}

func placeholder(command []string) *scenario.Scenario {
	s := scenario.New()
	s.Name = ansi.Truncate(plain(NameOf(command)), 60, "…")
	s.About = "A real process. s saves its traffic and settings, ready for tune and export."
	s.Tasks = []scenario.Task{scenario.NewTask("other")}
	return s
}
