package watch

import (
	"cmp"
	"slices"
	"time"
)

const (
	// lookInterval is how often the kernel is asked for requests that wait, while there are stalls.
	lookInterval = 15 * time.Millisecond
	// lookShare is the most of its time that asking may take, which grows with the connections.
	lookShare = 0.05
	// listenPatience is how long a timed run waits for its service to listen, if it has traffic to send.
	listenPatience = 30 * time.Second
	// restInterval is how often it is seen whether there are stalls.
	restInterval = 50 * time.Millisecond
)

// tend does what no message prompts, until the source is done: it looks into the service's
// sockets, and ends the source when the time is up.
func (s *Session) tend() {
	defer s.arrivals.Close()
	var latest [3]time.Duration // how long the last looks took
	for pause := restInterval; ; {
		select {
		case <-s.source.Done():
			return
		case <-time.After(pause):
		}
		ports, isOver := s.dues()
		if isOver {
			_ = s.endSource() // the session's own Close gets the error too
			return
		}
		pause = restInterval
		if ports != nil {
			from := time.Now()
			s.arrivals.Look(cmp.Or(peers{s}.PIDs()...), ports)
			latest = [...]time.Duration{latest[1], latest[2], time.Since(from)}
			cost := slices.Min(latest[:]) // a longer one may have waited for a core, just when requests do
			pause = max(lookInterval, time.Duration(float64(cost)/lookShare))
		}
	}
}

// dues are the ports at which requests may be waiting, and whether the time is up.
func (s *Session) dues() (ports []int, isOver bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.book.IsStalling() {
		for _, p := range s.book.Peers() {
			ports = append(ports, p.Ports()...)
		}
	}
	measured := s.book.Measured()
	if followed := s.book.Followed(); followed == nil || followed.Gone() { // so the account's clock stands still
		measured = time.Since(s.started) - s.options.Warmup
	}
	isOver = s.options.Duration > 0 && measured >= s.options.Duration
	if s.options.Load != nil && s.traffic.wasAimed { // its sender keeps the time, and waits for the last answers
		isOver = isClosed(s.traffic.done)
	} else if s.options.Load != nil && isOver {
		isOver = time.Since(s.started) > listenPatience
	}
	s.isTimeUp = isOver
	slices.Sort(ports)
	return slices.Compact(ports), isOver
}
