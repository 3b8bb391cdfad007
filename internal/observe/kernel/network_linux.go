package kernel

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

func networkPath(pid int) string { return fmt.Sprintf("/proc/%d/ns/net", pid) }

// SharesNetwork reports whether a process is in this one's network namespace, or cannot be seen to be in another.
func SharesNetwork(pid int) bool {
	theirs, err := os.Readlink(networkPath(pid))
	own, _ := os.Readlink("/proc/self/ns/net")
	return err != nil || theirs == own
}

// InNetworkOf calls a function that opens one socket, in the network namespace of a process.
func InNetworkOf[T any](pid int, open func() (T, error)) (socket T, err error) {
	if SharesNetwork(pid) {
		return open()
	}
	namespace, err := os.Open(networkPath(pid))
	if err != nil {
		return socket, err
	}
	defer namespace.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // and never unlocked, so that the thread ends with this goroutine
		if err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err != nil {
			err = fmt.Errorf("entering its container's network: %w", err)
			return
		}
		socket, err = open()
	}()
	<-done
	return socket, err
}
