package watch

import "slices"

// peers is what a source needs to know of a session's. It implements [probe.Peers].
type peers struct{ s *Session }

func (ps peers) PIDs() (pids []int) {
	ps.s.mu.Lock()
	defer ps.s.mu.Unlock()
	for _, p := range ps.s.book.Peers() {
		if p.PID() != 0 {
			pids = append(pids, p.PID())
		}
	}
	return pids
}

func (ps peers) Connected() int {
	ps.s.mu.Lock()
	defer ps.s.mu.Unlock()
	return len(ps.s.book.Peers())
}

func (ps peers) Heard() bool {
	ps.s.mu.Lock()
	defer ps.s.mu.Unlock()
	return ps.s.book.Followed() != nil
}

func (ps peers) Serving() bool {
	ps.s.mu.Lock()
	defer ps.s.mu.Unlock()
	return ps.s.book.Serving()
}

// Reported is the first step of every ending.
func (ps peers) Reported() func() bool {
	ps.s.mu.Lock()
	defer ps.s.mu.Unlock()
	ps.s.book.NoteEnding()
	ps.s.traffic.stopSending()
	var awaited []func() bool
	for _, p := range ps.s.book.Peers() {
		awaited = append(awaited, p.Reported())
	}
	return func() bool {
		ps.s.mu.Lock()
		defer ps.s.mu.Unlock()
		return !slices.ContainsFunc(awaited, func(hasReported func() bool) bool { return !hasReported() })
	}
}
