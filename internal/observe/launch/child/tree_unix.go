//go:build unix

package child

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"github.com/shirou/gopsutil/v3/process"
)

// Signals are those that a caller should pass to [Process.Signal].
var Signals = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}

// A processTree is a command and its descendants: here, a process group.
type processTree struct {
	id      int
	cleaner *exec.Cmd // nil on a system with no shell
}

// cleanupScript is what the cleaner does if this process is killed, which closes its input:
// it ends the group $1 within $2 seconds, and removes the folder $3.
const cleanupScript = `read -r _
kill -TERM "-$1"
left=$2
while [ $((left -= 1)) -ge 0 ] && kill -0 "-$1"; do sleep 1; done
[ "$left" -lt 0 ] && kill -KILL "-$1"
rm -rf "$3"`

// startTree gives the command a session of its own. A mere group would be in
// the terminal's background, and be stopped for reading from it. The tree and
// the folder do not outlive this process, however that ends.
func startTree(cmd *exec.Cmd, folder string) (processTree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return processTree{}, err
	}
	t := processTree{id: cmd.Process.Pid}
	cleaner := exec.Command("/bin/sh", "-c", cleanupScript, "tuneloop", strconv.Itoa(t.id), strconv.Itoa(int(grace.Seconds())), folder)
	cleaner.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if _, err := cleaner.StdinPipe(); err == nil && cleaner.Start() == nil {
		t.cleaner = cleaner
	}
	return t, nil
}

// signal also reaches those of the Node processes that have left the group. The
// user signals are for the eldest alone: they would end npm, and a cluster's workers.
// It can fail only for a process that has ended, or is no longer this user's.
func (t processTree) signal(sig os.Signal, nodes []int) {
	number, _ := sig.(syscall.Signal)
	if (sig == syscall.SIGUSR1 || sig == syscall.SIGUSR2) && len(nodes) > 0 {
		_ = syscall.Kill(nodes[0], number)
		return
	}
	_ = syscall.Kill(-t.id, number)
	for _, pid := range nodes {
		if group, err := syscall.Getpgid(pid); err == nil && group != t.id {
			_ = syscall.Kill(pid, number)
		}
	}
}

func (t processTree) alive() bool {
	if syscall.Kill(-t.id, 0) != nil {
		return false
	}
	all, err := process.Pids()
	return err != nil || slices.ContainsFunc(all, func(pid int32) bool {
		group, _ := syscall.Getpgid(int(pid)) // one that has ended is in none
		return group == t.id && isRunning(int(pid))
	})
}

func (t processTree) release() {
	if t.cleaner != nil {
		_ = t.cleaner.Process.Kill()
		_ = t.cleaner.Wait() // it reports the kill
	}
}
