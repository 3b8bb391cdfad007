package child

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// grace is how long a command has to end, once asked, before it is killed.
	grace = 10 * time.Second
	// linger is how long the command's leftovers have, if they are not Node.
	linger = time.Second
	// signalled, plus a signal's number, is the status of a process that it ended.
	signalled = 128
)

// supervise waits for the command, and then leaves nothing of it running.
func (p *Process) supervise(cmd *exec.Cmd, drain func()) {
	defer close(p.done)
	err := cmd.Wait()
	if cmd.ProcessState == nil {
		p.err = err
	} else {
		p.status = exitStatus(cmd.ProcessState)
	}
	close(p.exited)

	// A launcher may end before the application that it started has shut down.
	p.askToEnd()
	<-p.asked
	await(grace, func() bool { return p.probes.Connected() == 0 })
	await(linger, func() bool { return !p.tree.alive() })
	p.mu.Lock()
	p.signal(os.Kill)
	p.ended = true
	p.killer.Stop()
	p.mu.Unlock()
	await(linger, func() bool { return p.probes.Connected() == 0 })

	p.tree.release()
	p.err = errors.Join(p.err, p.cleanUp())
	drain()
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalled + int(status.Signal())
	}
	return state.ExitCode()
}

// await polls, since no system has a portable way to wait for a grandchild.
func await(limit time.Duration, condition func() bool) {
	for deadline := time.Now().Add(limit); !condition() && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

// Signal passes sig to the command and its descendants. After SIGINT or SIGTERM
// they have ten seconds to end; a second of those kills them at once.
func (p *Process) Signal(sig os.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case sig != os.Interrupt && sig != syscall.SIGTERM:
		p.signal(sig)
	case p.killer == nil:
		p.terminate(sig)
	default:
		p.signal(os.Kill)
	}
}

// askToEnd reports whether it is the first to ask.
func (p *Process) askToEnd() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	first := p.killer == nil
	if first {
		p.terminate(syscall.SIGTERM)
	}
	return first
}

// terminate and signal need p.mu to be held.
func (p *Process) terminate(sig os.Signal) {
	p.ending.Store(true)
	go p.ask(sig)
	p.killer = time.AfterFunc(grace, func() { p.Signal(os.Kill) })
}

func (p *Process) signal(sig os.Signal) {
	if !p.ended {
		p.tree.signal(sig, p.probes.PIDs())
	}
}

// Ending reports whether the command has ended or been asked to. It takes no lock.
func (p *Process) Ending() bool { return p.ending.Load() }

// Done is closed when the command and its descendants have ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Close ends the command, as SIGTERM does, and waits for Done.
func (p *Process) Close() error {
	if p.askToEnd() {
		p.quit.Store(true)
	}
	<-p.done
	return p.err
}

// Status is the command's exit status as a shell would give it, once Close
// has returned. Ending by Close's own SIGTERM is a success.
func (p *Process) Status() int {
	if p.quit.Load() && p.status == signalled+int(syscall.SIGTERM) {
		return 0
	}
	return p.status
}
