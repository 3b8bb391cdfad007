package attach

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v3/process"
)

// openingTime is how long a loop that is turning may take to open its inspector.
const openingTime = 1500 * time.Millisecond

// An inspectorWait lasts for as long as an inspector that was asked for may yet open, since that must be closed again.
type inspectorWait struct {
	pid, port  int
	others     []listener  // that are not the inspector
	giveUp     func(error) // tells the user to wait no longer
	hasGivenUp bool
}

func (w *inspectorWait) connect(ctx context.Context) (*inspector, netip.AddrPort, error) {
	began := time.Now()
	var turningSince time.Time
	for ctx.Err() == nil {
		session, address, err := w.tryListeners(ctx)
		if session != nil || err != nil {
			return session, address, err
		}
		if turningSince.IsZero() && time.Since(began) > pollInterval && isPolling(w.pid) {
			turningSince = time.Now()
		}
		switch isAlive, _ := process.PidExists(int32(w.pid)); {
		case !isAlive:
			return nil, address, errors.New("it has ended")
		case time.Since(began) > heldPatience && !w.hasGivenUp:
			w.hasGivenUp = true
			w.giveUp(errors.New("it did not open its inspector: its loop is in a native call, such as a Sync function, or it handles SIGUSR1 itself; try again later"))
		case turningSince.IsZero():
		case hasChild(w.pid): // execSync polls for one, in a loop of its own
			turningSince = time.Time{}
		case time.Since(turningSince) > openingTime:
			return nil, address, errors.New("it has its own handler for SIGUSR1, which took the signal in place of the inspector; start it with --inspect, or under tuneloop watch")
		}
		time.Sleep(max(pollInterval, min(time.Since(began)/100, time.Second)))
	}
	return nil, netip.AddrPort{}, errors.New("it did not open its inspector")
}

// tryListeners tries any new one of the process's own, since a title may have hidden a flag that gives another port.
func (w *inspectorWait) tryListeners(ctx context.Context) (*inspector, netip.AddrPort, error) {
	for _, l := range listenersOf(w.pid) {
		isExpected := int(l.Port()) == w.port
		if !l.isOwn || slices.Contains(w.others, l) || w.hasGivenUp && !isExpected && w.port != 0 {
			continue
		}
		session, err := connect(ctx, w.pid, l.AddrPort)
		switch {
		case err == nil:
			return session, l.AddrPort, nil
		case isExpected:
			return nil, l.AddrPort, fmt.Errorf("port %d is open, and could not be closed: %w", l.Port(), err)
		}
		w.others = append(w.others, l)
	}
	return nil, netip.AddrPort{}, nil
}

func hasChild(parent int) bool {
	all, _ := process.Pids() // they were listed a moment ago
	return slices.ContainsFunc(all, func(pid int32) bool { return parentOf(int(pid)) == parent })
}
