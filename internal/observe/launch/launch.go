// Package launch runs a command with the probe in its Node processes.
package launch

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/launch/child"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// Options say what to run.
type Options struct {
	Command    []string
	Env        []string  // besides this process's own
	Dir        string    // "" for this process's own
	Profile    bool      // the probe follows every request, whatever that costs
	Statements bool      // the probe reports the text of queries, without their literals
	ReadOnly   bool      // the probe takes no settings
	Stdin      *os.File  // nil for none
	Output     io.Writer // for stdout and stderr; if nil, the last lines are kept
}

// A Command is a source of probes. Its process is there once it has been started.
type Command struct {
	*child.Process

	options Options
	probe   *installation
	peers   probe.Peers
	output  tail
	started time.Time

	searcher  sync.WaitGroup // of obstacles
	closing   chan struct{}  // closed once no process is left
	mu        sync.Mutex
	obstacles obstacles
}

// New refuses a command whose program is not there.
func New(options Options) (*Command, error) {
	return &Command{options: options, closing: make(chan struct{})}, child.Find(options.Command[0])
}

// Name is fit to be shared.
func (c *Command) Name() string { return plain(nameOf(c.options.Command)) }

// Start runs the command until it ends or is closed.
func (c *Command) Start(peers probe.Peers) (err error) {
	if c.probe, err = install(c.options); err != nil {
		return fmt.Errorf("installing the probe: %w", err)
	}
	cmd := exec.Command(c.options.Command[0], c.options.Command[1:]...)
	cmd.Dir = c.options.Dir
	cmd.Env = append(cmd.Environ(), c.options.Env...)
	c.probe.preload(cmd)
	if c.options.Stdin != nil {
		cmd.Stdin = c.options.Stdin
	}
	output := c.options.Output
	if output == nil {
		output = &c.output
	}
	c.peers, c.started = peers, time.Now()
	c.searcher.Add(1) // first, since the command may end at once
	if c.Process, err = child.Start(cmd, output, peers, c.probe.dir, c.cleanUp); err != nil {
		c.searcher.Done()
		return errors.Join(err, c.cleanUp())
	}
	go func() {
		defer c.searcher.Done()
		c.searchForObstacles()
	}()
	return nil
}

// cleanUp is called once, when no process is left.
func (c *Command) cleanUp() error {
	close(c.closing)
	c.searcher.Wait()
	return c.probe.remove()
}

// Accept waits for the next probe, and fails once the command has ended. The ID of the
// probe's process is 0 if the system does not tell it.
func (c *Command) Accept() (conn net.Conn, pid int, err error) {
	for {
		if conn, err = c.probe.Accept(); err != nil {
			return nil, 0, err
		}
		pid, ownUser := whoConnected(conn)
		if ownUser || child.IsOurs(pid) {
			return conn, pid, nil
		}
		_ = conn.Close()
	}
}

// Output is the command's last lines as plain text, unless they went to a writer.
func (c *Command) Output() []string { return c.output.lines() }
