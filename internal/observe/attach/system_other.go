//go:build !linux

package attach

import (
	"net/netip"

	"github.com/shirou/gopsutil/v3/net"
)

func listenersOf(pid int) (all []listener) {
	sockets, _ := net.Connections("tcp") // where they cannot be listed, none is known to be its own
	for _, socket := range sockets {
		address, err := netip.ParseAddr(socket.Laddr.IP)
		if err != nil { // it is "*"
			address = netip.IPv4Unspecified()
		}
		if socket.Status == "LISTEN" {
			all = append(all, listener{netip.AddrPortFrom(address, uint16(socket.Laddr.Port)), int(socket.Pid) == pid})
		}
	}
	return all
}

// Only Linux tells these.

func catchesSignal(int) bool { return true }
func isPolling(int) bool     { return false }
func rootOf(int) string      { return "" }
