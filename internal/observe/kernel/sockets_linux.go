package kernel

import (
	"encoding/binary"
	"time"
	"unsafe"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// These are of linux/inet_diag.h.
type (
	socketID struct {
		Port, PeerPort       [2]byte // big-endian
		Address, PeerAddress [16]byte
		Interface            uint32
		Cookie               [2]uint32
	}
	diagRequest struct {
		_, _, _, Extensions uint8
		ID                  socketID
		States, _           uint32
	}
	diagAnswer struct {
		Family, State, Timer, Retransmits    uint8
		ID                                   socketID
		Expires, Unread, Unsent, User, Inode uint32
	}
)

const (
	// getSockets is TCPDIAG_GETSOCK. Each request walks the kernel's whole table, and only this kind has both IPv4 and IPv6.
	getSockets    = 18
	infoAttribute = 2 // INET_DIAG_INFO, which holds a unix.TCPInfo
	// A socket is in the second state once its client has hung up.
	connected = 1<<unix.BPF_TCP_ESTABLISHED | 1<<unix.BPF_TCP_CLOSE_WAIT
)

// sockets asks sock_diag, as ss does. Where that is forbidden, it finds none.
type sockets struct {
	conn *netlink.Conn
	pid  int // of a process whose network they are in, or 0 for this one's
}

// unread lists a server's sockets that have something to read, accepted or not, as they are now. That is 0 if it is in doubt.
func (s *sockets) unread(port int) (found []unread, now time.Duration) {
	now = monotonic()
	if s.conn == nil {
		conn, err := InNetworkOf(s.pid, func() (*netlink.Conn, error) { return netlink.Dial(unix.NETLINK_SOCK_DIAG, nil) })
		if err != nil {
			return nil, now
		}
		s.conn = conn
	}
	request := diagRequest{Extensions: 1 << (infoAttribute - 1), States: connected}
	binary.BigEndian.PutUint16(request.ID.Port[:], uint16(port))
	data, _ := binary.Append(nil, binary.NativeEndian, request) // its size is fixed
	header := netlink.Header{Type: getSockets, Flags: netlink.Request | netlink.Dump}
	answers, _ := s.conn.Execute(netlink.Message{Header: header, Data: data}) // there are none if it is forbidden
	for _, answer := range answers {
		if socket, ok := parseUnread(answer.Data); ok {
			found = append(found, socket)
		}
	}
	// Had this thread lost its core meanwhile, the ages would count from an unknown instant.
	if took := monotonic() - now; took > 2*Grain {
		return nil, 0
	}
	return found, now
}

func parseUnread(data []byte) (socket unread, ok bool) {
	var answer diagAnswer
	size, err := binary.Decode(data, binary.NativeEndian, &answer)
	if err != nil || answer.Unread == 0 {
		return unread{}, false
	}
	attributes, _ := netlink.UnmarshalAttributes(data[size:])
	const offset = int(unsafe.Offsetof(unix.TCPInfo{}.Last_data_recv))
	for _, attribute := range attributes {
		if attribute.Type == infoAttribute && len(attribute.Data) >= offset+4 {
			age := time.Duration(binary.NativeEndian.Uint32(attribute.Data[offset:])) * time.Millisecond
			return unread{int(binary.BigEndian.Uint16(answer.ID.PeerPort[:])), age}, true
		}
	}
	return unread{}, false
}

func (s *sockets) close() {
	if s.conn != nil {
		_ = s.conn.Close()
	}
}

// monotonic is the clock of Node's process.hrtime.
func monotonic() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // every Linux has this clock
	return time.Duration(now.Nano())
}
