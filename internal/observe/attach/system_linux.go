package attach

import (
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"
)

func procFile(pid int, name string) string { return fmt.Sprintf("/proc/%d/%s", pid, name) }

// listenersOf are all those in a process's network namespace.
func listenersOf(pid int) (all []listener) {
	const listening = 10
	network, err := procfs.NewFS(procFile(pid, ""))
	own, ownErr := procfs.NewProc(pid)
	if err != nil || ownErr != nil {
		return nil
	}
	// A machine may lack a family.
	version4, _ := network.NetTCP()  //nolint:staticcheck // netlink would take the right to enter that namespace
	version6, _ := network.NetTCP6() //nolint:staticcheck // as above
	files, _ := own.FileDescriptorTargets()
	for _, socket := range slices.Concat(version4, version6) {
		if address, _ := netip.AddrFromSlice(socket.LocalAddr); socket.St == listening {
			all = append(all, listener{netip.AddrPortFrom(address.Unmap(), uint16(socket.LocalPort)), slices.Contains(files, fmt.Sprintf("socket:[%d]", socket.Inode))})
		}
	}
	return all
}

var caughtSignals = regexp.MustCompile(`SigCgt:\s*(\w+)`)

// catchesSignal reports whether a process has a handler for SIGUSR1. One that has none might be ended by it.
func catchesSignal(pid int) bool {
	status, _ := os.ReadFile(procFile(pid, "status"))
	mask := caughtSignals.FindSubmatch(status)
	if mask == nil {
		return false
	}
	caught, _ := strconv.ParseUint(string(mask[1]), 16, 64)
	return caught&(1<<(syscall.SIGUSR1-1)) != 0
}

// isPolling reports whether a process's loop is seen to wait for events.
func isPolling(pid int) bool {
	function, _ := os.ReadFile(procFile(pid, "wchan"))
	return strings.Contains(string(function), "ep_poll") || strings.Contains(string(function), "epoll")
}

// rootOf is where a process's files are, or "" if they are this one's.
func rootOf(pid int) string {
	theirs, err := os.Readlink(procFile(pid, "ns/mnt"))
	if own, _ := os.Readlink("/proc/self/ns/mnt"); err != nil || theirs == own {
		return ""
	}
	return procFile(pid, "root")
}
