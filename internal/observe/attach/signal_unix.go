//go:build unix

package attach

import (
	"os"
	"syscall"
)

// Unsupported is why this system cannot attach, or nil.
var Unsupported error

func askForInspector(p *os.Process) error { return p.Signal(syscall.SIGUSR1) }

// detached keeps a process out of reach of the signals that end this one's group.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
