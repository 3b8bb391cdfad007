//go:build !linux

package launch

import "net"

const knowsPeers = false

// whoConnected knows only that no other user can. A process's word for its ID is taken.
func whoConnected(net.Conn) (pid int, ownUser bool) { return 0, true }
