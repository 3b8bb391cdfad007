// Package watch runs a command with a probe in its Node processes, and is the
// feed of what the probe sees.
//
// The probe, in js/, has a heartbeat on the application's loop and a thread of
// its own, the sentinel, which reports over a local socket even while that loop
// is blocked. Of a command's Node processes one is followed, and its messages
// make an account.
package watch

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/scenario"
)

// Options say what to watch.
type Options struct {
	Command []string
	Profile bool      // measure each request's time on the loop
	Stdin   *os.File  // nil for none
	Output  io.Writer // for stdout and stderr; if nil, frames have their last lines
}

// A Session is a running command. Signal and Done are safe for concurrent use.
type Session struct {
	options  Options
	scenario *scenario.Scenario // a placeholder for frames
	probe    *probe
	family   family
	output   tail
	started  time.Time
	paused   *feed.Frame
	quit     bool // Close ended the command
	readers  sync.WaitGroup

	exited chan struct{} // closed once the command itself has ended
	asked  chan struct{} // closed once every process has been asked to
	done   chan struct{} // closed once nothing is left, and these two are set
	status int
	err    error

	mu       sync.Mutex
	peers    map[net.Conn]*peer // nil once no more are taken
	followed *peer
	account  *account
	accepted int   // how many processes have connected
	servers  int   // how many have listened
	others   tally // of the servers but the followed one
	garbled  int   // how many messages were refused
	killer   *time.Timer
	ended    bool // its process ID may be another's by now
}

// ErrCommand is the error for a command that cannot be started.
var ErrCommand = errors.New("cannot run")

// Start runs the command until it ends or the session is closed.
func Start(options Options) (*Session, error) {
	probe, err := installProbe()
	if err != nil {
		return nil, fmt.Errorf("installing the probe: %w", err)
	}
	s := &Session{
		options: options, scenario: placeholder(options.Command), probe: probe, started: time.Now(),
		exited: make(chan struct{}), asked: make(chan struct{}), done: make(chan struct{}),
		peers: map[net.Conn]*peer{}, account: newAccount(&message{}),
	}
	cmd := exec.Command(options.Command[0], options.Command[1:]...)
	cmd.Env = probe.environ(options.Profile)
	if options.Stdin != nil {
		cmd.Stdin = options.Stdin
	}
	drain, err := s.connectOutput(cmd)
	if err != nil {
		return nil, errors.Join(err, probe.remove())
	}
	if s.family, err = startFamily(cmd, probe.dir); err != nil {
		drain()
		return nil, errors.Join(fmt.Errorf("%w %s: %w", ErrCommand, options.Command[0], cause(err)), probe.remove())
	}
	s.readers.Go(s.accept)
	go s.supervise(cmd, drain)
	return s, nil
}

// cause drops the operation and the path from err.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}

func placeholder(command []string) *scenario.Scenario {
	s := scenario.New()
	s.Name = ansi.Truncate(plain(strings.Join(append([]string{filepath.Base(command[0])}, command[1:]...), " ")), 60, "…")
	s.About = "A real process: knobs cannot act on it. s saves its traffic, ready for tune."
	s.Tasks = []scenario.Task{scenario.NewTask("other")}
	return s
}

// connectOutput returns a function that waits for the last of the output. The pipe
// is not exec's own, which would close on descendants that are still shutting down.
func (s *Session) connectOutput(cmd *exec.Cmd) (drain func(), err error) {
	to := s.options.Output
	if to == nil {
		to = &s.output
	}
	if file, ok := to.(*os.File); ok {
		cmd.Stdout, cmd.Stderr = file, file
		return func() {}, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = w, w
	var copier sync.WaitGroup
	copier.Go(func() { _, _ = io.Copy(to, r) }) // it ends with the pipe
	return func() {
		_ = w.Close()
		_ = r.SetReadDeadline(time.Now().Add(linger)) // a daemon may hold the other end
		copier.Wait()
		_ = r.Close()
	}, nil
}
