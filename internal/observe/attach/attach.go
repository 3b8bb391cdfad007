// Package attach puts the probe into Node processes that are already running. It has each open its
// inspector for a moment, and the probe takes itself out again once its connection ends.
package attach

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/observe/kernel"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/source"
)

// Options are as for a command that is launched.
type Options struct{ Profile, Statements, ReadOnly bool }

// An Attachment is a source of probes, in the processes of one program.
type Attachment struct {
	processes []*Process
	options   Options
	peers     probe.Peers
	arrived   chan arrival
	obstacles []string

	ending  atomic.Bool
	closing sync.Once
	done    chan struct{}
}

type arrival struct {
	conn net.Conn
	pid  int
}

// New takes what Find gives. It has the program's source read as that sees it.
func New(processes []*Process, options Options) (*Attachment, error) {
	folder, _ := processes[0].handle.Cwd() // failing that, this process's own is taken
	a := &Attachment{processes: processes, options: options, arrived: make(chan arrival, len(processes)), done: make(chan struct{})}
	return a, source.Follow(folder, rootOf(processes[0].PID))
}

// Name is fit to be shared.
func (a *Attachment) Name() string {
	script := format.Text(a.processes[0].Script)
	if scriptFile.MatchString(script) {
		return "node " + script
	}
	return script
}

// IsReachable reports whether its ports are those of this process's network.
func (a *Attachment) IsReachable() bool { return kernel.SharesNetwork(a.processes[0].PID) }

// Start takes the processes in turn, since they all want one port. It fails only if none can be taken.
func (a *Attachment) Start(peers probe.Peers) error {
	a.peers = peers
	var failures []error
	for _, p := range a.processes {
		if err := a.take(p.PID); err != nil {
			err = fmt.Errorf("process %d cannot be attached to: %w", p.PID, err)
			failures = append(failures, err)
			a.obstacles = append(a.obstacles, format.Capitalised(err.Error())+".")
		}
	}
	if len(failures) == len(a.processes) {
		return failures[0]
	}
	go a.awaitTheirEnd()
	return nil
}

// take has the probe connect to a port on loopback, since a container has none of this process's files. A token proves who has.
func (a *Attachment) take(pid int) error {
	const patience = 10 * time.Second
	server, err := kernel.InNetworkOf(pid, func() (*net.TCPListener, error) {
		return net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	})
	if err != nil {
		return err
	}
	defer server.Close()
	token := rand.Text()
	err = inject(errand{pid, map[string]any{
		"address": map[string]any{"host": "127.0.0.1", "port": server.Addr().(*net.TCPAddr).Port}, "token": token,
		"profile": a.options.Profile, "statements": a.options.Statements, "readOnly": a.options.ReadOnly,
	}})
	if err == nil {
		err = server.SetDeadline(time.Now().Add(patience))
	}
	for err == nil {
		var conn net.Conn
		if conn, err = server.Accept(); err != nil {
			return errors.New("the probe went in, but did not report")
		}
		if hasToken(conn, token) {
			a.arrived <- arrival{conn, pid}
			return nil
		}
		_ = conn.Close()
	}
	return err
}

func hasToken(conn net.Conn, token string) bool {
	given := make([]byte, len(token)+1)
	_ = conn.SetReadDeadline(time.Now().Add(2 * time.Second))
	_, err := io.ReadFull(conn, given)
	return err == nil && string(given) == token+"\n" && conn.SetReadDeadline(time.Time{}) == nil
}

// inject runs Inject in a process of its own, and waits only for its answer.
func inject(e errand) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	text, _ := json.Marshal(e) // it has only plain values
	cmd := exec.Command(self, InjectorCommand)
	cmd.Stdin, cmd.SysProcAttr = bytes.NewReader(text), detached()
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	answer, err := bufio.NewReader(out).ReadString('\n')
	go func() { _ = cmd.Wait() }() // it has said all that matters
	if answer = strings.TrimSpace(answer); answer != "" {
		return errors.New(answer)
	}
	return err
}

// awaitTheirEnd ends the attachment once no probe is left.
func (a *Attachment) awaitTheirEnd() {
	for !a.peers.Heard() || len(a.arrived) > 0 || a.peers.Connected() > 0 {
		select {
		case <-a.done:
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
	a.ending.Store(true)
	a.closing.Do(func() { close(a.done) })
}

// Accept gives each probe that Start has put in.
func (a *Attachment) Accept() (net.Conn, int, error) {
	select {
	case next := <-a.arrived:
		return next.conn, next.pid, nil
	case <-a.done:
		return nil, 0, net.ErrClosed
	}
}

// Obstacles are on the processes that could not be taken.
func (a *Attachment) Obstacles() []string { return a.obstacles }

// Output is nil, since it goes where it always did.
func (*Attachment) Output() []string { return nil }

// Ending reports whether the attachment has ended, or been asked to.
func (a *Attachment) Ending() bool { return a.ending.Load() }

// Done is closed when the probes are to be hung up on.
func (a *Attachment) Done() <-chan struct{} { return a.done }

// Close waits a little for their last facts. It leaves the processes running.
func (a *Attachment) Close() error {
	const patience = time.Second
	if !a.ending.Swap(true) {
		hasReported := a.peers.Reported()
		for began := time.Now(); !hasReported() && time.Since(began) < patience; {
			time.Sleep(pollInterval)
		}
		a.closing.Do(func() { close(a.done) })
	}
	<-a.done
	return nil
}
