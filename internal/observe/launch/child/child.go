// Package child runs a command, passes signals to it and its descendants, and
// leaves none of them running.
package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// A Process is a running command with its descendants. It is safe for concurrent use.
type Process struct {
	probes  probe.Peers
	cleanUp func() error
	tree    processTree
	pid     int
	output  io.Writer // the command's own
	ending  atomic.Bool
	quit    atomic.Bool // Close ended the command

	exited chan struct{} // closed once the command itself has ended
	asked  chan struct{} // closed once every process has been asked to
	done   chan struct{} // closed once nothing is left, and these two are set
	status int
	err    error

	mu     sync.Mutex
	killer *time.Timer
	ended  bool // its process ID may be another's by now
}

// Start runs cmd, with its stdout and stderr going to output. Unless that fails, it calls
// cleanUp when no process is left. On Unix, folder is removed should this process be killed first.
func Start(cmd *exec.Cmd, output io.Writer, probes probe.Peers, folder string, cleanUp func() error) (*Process, error) {
	drain, err := connectOutput(cmd, output)
	if err != nil {
		return nil, err
	}
	p := &Process{probes: probes, cleanUp: cleanUp, output: cmd.Stderr, exited: make(chan struct{}), asked: make(chan struct{}), done: make(chan struct{})}
	if p.tree, err = startTree(cmd, folder); err != nil {
		drain()
		return nil, fmt.Errorf("%w %s: %w", ErrCommand, cmd.Args[0], cause(err))
	}
	p.pid = cmd.Process.Pid
	go p.supervise(cmd, drain)
	return p, nil
}

// Println adds a line to the command's output, until it is cleaned up.
func (p *Process) Println(line string) { _, _ = fmt.Fprintln(p.output, line) }

// Family is the command's process and those that descend from it.
func (p *Process) Family() []*process.Process {
	all, _ := process.Processes() // where they cannot be listed, none is known
	return slices.DeleteFunc(all, func(proc *process.Process) bool {
		return int(proc.Pid) != p.pid && !descends(int(proc.Pid), []int{p.pid})
	})
}

// Find returns the error that Start would for a program that is missing.
func Find(program string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%w %s: %w", ErrCommand, program, cause(err))
	}
	return nil
}

// ErrCommand is the error for a command that cannot be started.
var ErrCommand = errors.New("cannot run")

// cause drops the operation and the path from err.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}

// connectOutput returns a function that waits for the last of the output. The pipe
// is not exec's own, which would close on descendants that are still shutting down.
func connectOutput(cmd *exec.Cmd, to io.Writer) (drain func(), err error) {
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
