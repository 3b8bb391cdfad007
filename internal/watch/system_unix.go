//go:build unix

package watch

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// Signals are those that a caller should pass to [Session.Signal].
var Signals = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR2}

// tempDir leaves room for a socket, whose whole path may have about 100 bytes.
func tempDir() string {
	if dir := os.TempDir(); len(dir) <= 70 {
		return dir
	}
	return "/tmp"
}

func listen(dir string) (net.Listener, error) { return net.Listen("unix", filepath.Join(dir, "probe")) }

// A family is a command and its descendants: here, a process group.
type family struct{ id int }

// startFamily gives the command a session of its own. A mere group would be in
// the terminal's background, and be stopped for reading from it.
func startFamily(cmd *exec.Cmd) (family, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return family{}, err
	}
	return family{cmd.Process.Pid}, nil
}

// signal also reaches those of the given descendants that have left the group.
// It can fail only for a process that has ended, or is no longer this user's.
func (f family) signal(sig os.Signal, descendants []int) {
	number, _ := sig.(syscall.Signal)
	_ = syscall.Kill(-f.id, number)
	for _, pid := range descendants {
		if group, err := syscall.Getpgid(pid); err == nil && group != f.id {
			_ = syscall.Kill(pid, number)
		}
	}
}

func (f family) alive() bool { return syscall.Kill(-f.id, 0) == nil }

func (family) release() {}
