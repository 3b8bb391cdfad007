package attach

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// usualInspector is where Node opens its inspector.
var usualInspector = netip.MustParseAddrPort("127.0.0.1:9229")

// A listener is a TCP socket in a process's network.
type listener struct {
	netip.AddrPort
	isOwn bool // the process has it
}

var (
	inspectFlag = regexp.MustCompile(`(?:^|\s)--(?:inspect(?:[-_]brk|[-_]wait)?=|(?:inspect|debug)[-_]port[= ]\s*)["']?([^\s"']+)`)
	disableFlag = regexp.MustCompile(`(?:^|\s)--disable[-_]sigusr1\b`)
	publishFlag = regexp.MustCompile(`(?:^|\s)--inspect[-_]publish[-_]uid[= ]\s*["']?stderr(?:$|[\s"'])`)
	hostAndPort = regexp.MustCompile(`^(.*?)(?:(?:^|:)(\d+))?$`)
)

// inspector is the port on which a process would open its own, or 0 for any. It fails if that may not be done.
func (p *Process) inspector() (port int, isOpen bool, err error) {
	flags := p.variable("NODE_OPTIONS") + " " + strings.Join(p.words, " ")
	host, port := "", int(usualInspector.Port())
	for _, flag := range inspectFlag.FindAllStringSubmatch(flags, -1) {
		parts := hostAndPort.FindStringSubmatch(flag[1])
		host = cmp.Or(strings.Trim(parts[1], "[]"), host)
		if parts[2] != "" {
			port, _ = strconv.Atoi(parts[2])
		}
	}
	isTaken := false
	for _, l := range listenersOf(p.PID) {
		if int(l.Port()) == port && l.isOwn {
			return port, true, nil
		}
		isTaken = isTaken || int(l.Port()) == port && (l.Addr().IsLoopback() || l.Addr().IsUnspecified())
	}
	switch address, _ := netip.ParseAddr(host); {
	case host != "" && host != "localhost" && !address.IsLoopback():
		err = fmt.Errorf("it would open its inspector on %s, where anyone could run code in it; start it without that host in --inspect-port", host)
	case disableFlag.MatchString(flags) || !catchesSignal(p.PID):
		err = errors.New("it does not open its inspector for a signal, as under --disable-sigusr1; start it without that flag, or under tuneloop watch")
	case publishFlag.MatchString(flags):
		err = errors.New("its inspector would not give its ID, so it could not be closed again; start it without --inspect-publish-uid")
	case isTaken:
		err = fmt.Errorf("another process has port %d, which its inspector needs; close that debugger, or start the service with another --inspect-port", port)
	}
	return port, false, err
}
