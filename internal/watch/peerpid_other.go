//go:build !linux

package watch

import "net"

// peerPID is 0: here a process's word for its ID can be taken.
func peerPID(net.Conn) int { return 0 }
