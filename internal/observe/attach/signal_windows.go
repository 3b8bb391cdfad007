package attach

import (
	"errors"
	"os"
	"syscall"
)

// Unsupported is why this system cannot attach, or nil.
var Unsupported = errors.New("attach does not work on Windows; start the service with: tuneloop watch -- COMMAND")

func askForInspector(*os.Process) error { return Unsupported }
func detached() *syscall.SysProcAttr    { return nil }
