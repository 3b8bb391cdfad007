// Package kernel asks the operating system what a process cannot know of itself: when requests
// came that it has yet to read, and how much of the machine it may use. Only Linux answers.
package kernel

import (
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// memory is how long a wait is remembered once it is over. The probe tells of its request well before that.
	memory = 5 * time.Second
	// longestGap is the most time from the last sight of a request in its socket until it is read.
	// Another connection may have the port by then, if it is any longer.
	longestGap = 500 * time.Millisecond
	// Grain is how far off the kernel's time of an arrival may be, at its slowest usual clock.
	Grain = 4 * time.Millisecond
)

// An unread is a socket with bytes that its process has yet to read.
type unread struct {
	port int           // its client's
	age  time.Duration // since the last of them came
}

// A wait is the time that one request was seen in its socket.
type wait struct{ arrived, firstSeen, lastSeen time.Duration }

// Arrivals is a record of requests that were seen waiting, in their sockets or to be accepted.
// Its instants are on the machine's monotonic clock. It is safe for concurrent use.
type Arrivals struct {
	sockets sockets

	mu     sync.Mutex
	waits  map[int][]wait // by the client's port
	looks  []time.Duration
	pruned time.Duration
}

// Look notes what is waiting on some ports, in the network of a process. Only one goroutine may call it.
func (a *Arrivals) Look(pid int, ports []int) {
	a.sockets.pid = pid
	for _, port := range ports {
		a.note(a.sockets.unread(port))
	}
}

func (a *Arrivals) note(found []unread, now time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.waits == nil {
		a.waits = map[int][]wait{}
	}
	for _, socket := range found {
		waits, arrived := a.waits[socket.port], now-socket.age
		if n := len(waits); n > 0 && (arrived-waits[n-1].arrived).Abs() <= 2*Grain {
			waits[n-1].lastSeen = now
		} else {
			a.waits[socket.port] = append(waits, wait{arrived, now, now})
		}
	}
	if len(a.waits) > 0 && now > 0 { // so the kernel does answer
		a.looks = append(a.looks, now)
	}
	if now-a.pruned > memory {
		a.pruned = now
		a.looks = slices.DeleteFunc(a.looks, func(at time.Duration) bool { return now-at > memory })
		for port, waits := range a.waits {
			a.waits[port] = slices.DeleteFunc(waits, func(w wait) bool { return now-w.lastSeen > memory })
		}
		maps.DeleteFunc(a.waits, func(_ int, waits []wait) bool { return len(waits) == 0 })
	}
}

// At is when a client's port sent the request that was read at one instant, and not before another.
// If that is not known, it is when the request was last seen not to have come, or 0.
func (a *Arrivals) At(port int, after, read time.Duration) (at time.Duration, known bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, w := range slices.Backward(a.waits[port]) {
		if w.firstSeen <= read && w.lastSeen > after && read-w.lastSeen < longestGap {
			return w.arrived, true
		}
	}
	if next, _ := slices.BinarySearch(a.looks, read-2*Grain); next > 0 && port != 0 {
		return a.looks[next-1], false
	}
	return 0, false
}

// Close is for the goroutine that looks, once it has done.
func (a *Arrivals) Close() { a.sockets.close() }
