package launch

import (
	"net"
	"syscall"
)

// knowsPeers says that the kernel tells who has connected.
const knowsPeers = true

// whoConnected asks the kernel, since a process in a sandbox knows itself by another
// number, which here would be a stranger's. Its ID is 0 if it cannot be seen from here.
func whoConnected(conn net.Conn) (pid int, ownUser bool) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return 0, false
	}
	_ = raw.Control(func(fd uintptr) {
		if peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
			pid, ownUser = int(peer.Pid), int(peer.Uid) == syscall.Geteuid()
		}
	})
	return pid, ownUser
}
