package child

import (
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v3/process"
)

const (
	// followSuit is how long a launcher has to end unasked, after its application.
	followSuit = 500 * time.Millisecond
	// maxAncestors bounds a walk up a tree that can change underfoot.
	maxAncestors = 64
)

// ask gives sig to each process of the command once. Launchers such as npm pass
// signals on, so the whole tree cannot have it together: an application that
// heard it twice would die while draining. The applications have it first, then
// any that outlive them, and last whatever else is left.
func (p *Process) ask(sig os.Signal) {
	defer close(p.asked)
	await(linger, p.probes.Reported())
	if applications := p.applications(); len(applications) > 0 {
		for deadline := time.Now().Add(grace); len(applications) > 0 && time.Now().Before(deadline); applications = p.applications() {
			p.end(applications, sig)
		}
		select {
		case <-p.exited:
		case <-time.After(followSuit):
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.signal(sig)
}

// applications are the processes with a probe that do not descend from another.
func (p *Process) applications() []int {
	if runtime.GOOS == "windows" {
		return nil // it has no signals to pass on
	}
	nodes := p.probes.PIDs()
	return slices.DeleteFunc(slices.Clone(nodes), func(pid int) bool { return descends(pid, nodes) })
}

// IsOurs reports whether a process descends from this one.
func IsOurs(pid int) bool { return descends(pid, []int{os.Getpid()}) }

func descends(pid int, from []int) bool {
	for range maxAncestors {
		parent, err := (&process.Process{Pid: int32(pid)}).Ppid()
		pid = int(parent)
		if err != nil || pid < 1 {
			break
		}
		if slices.Contains(from, pid) {
			return true
		}
	}
	return false
}

// end signals some processes with a probe, and waits for them to go.
func (p *Process) end(pids []int, sig os.Signal) {
	for _, pid := range pids {
		if found, err := os.FindProcess(pid); err == nil {
			_, _ = found.Signal(sig), found.Release() // it may have just ended
		}
	}
	await(grace, func() bool {
		return !slices.ContainsFunc(p.probes.PIDs(), func(pid int) bool { return slices.Contains(pids, pid) })
	})
	// A probe hangs up before the application's own exit handlers have run.
	await(linger, func() bool { return !slices.ContainsFunc(pids, isRunning) })
}

// isRunning is false for a zombie too, since some inits are slow to reap an orphan, and a container's may never.
func isRunning(pid int) bool {
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && !slices.Contains(status, process.Zombie)
}
