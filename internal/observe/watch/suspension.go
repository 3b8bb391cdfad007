package watch

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

const (
	// shortestSuspension is several times the longest that a running sentinel is silent.
	shortestSuspension = micros(500 * time.Millisecond)
	// leftBehind is how far the rest of a cluster must have run on to show that a process stood still alone.
	leftBehind = 400 * time.Millisecond
	// maxSuspensions is how many are remembered, for the requests that span them.
	maxSuspensions = 64
)

// A suspension is a time in which a whole process stood still, as when it is
// stopped or its machine sleeps. That is no stall of its loop.
type suspension struct{ from, length micros }

// suspensions takes them out of one process's clock.
type suspensions struct {
	recent []suspension
	total  micros

	heard    struct{ now, cpu micros } // in the last message
	dropped  int
	lastBeat heartbeat // on the mended clock
	slept    micros    // how much of the total the loop counted as idle
}

// overlook makes the present silence a stall, which is what it was to the process's clients.
func (s *suspensions) overlook() { s.heard.now = 0 }

// mend rewrites m's times, and reports whether it is of any use.
func (s *suspensions) mend(m *message) bool {
	// A blocked loop does not silence the sentinel.
	silence := m.Now - s.heard.now
	if s.heard.now > 0 && silence >= shortestSuspension && m.CPU-s.heard.cpu < silence/2 && m.Dropped == s.dropped {
		from, to, found := m.lateness()
		if !found && len(m.Beats) == 0 && len(m.Requests.Status) == 0 {
			return false // the heartbeat that says when it began is on its way
		}
		from = max(from, s.heard.now)
		// Whole intervals keep the heartbeats on their grid.
		if length := micros((to - from).d().Truncate(engine.LagInterval)); found && length > 0 {
			s.recent, s.total = keepLast(append(s.recent, suspension{from, length}), maxSuspensions), s.total+length
		}
	}
	s.heard.now, s.heard.cpu, s.dropped = m.Now, m.CPU, m.Dropped

	for i := range m.Beats {
		beat := &m.Beats[i]
		beat.Due, beat.Ran = s.clock(beat.Due), s.clock(beat.Ran)
		excess := beat.Idle - s.slept - s.lastBeat.Idle - (beat.Ran - s.lastBeat.Ran)
		s.slept = min(s.total, s.slept+max(0, excess))
		beat.Idle -= s.slept
		s.lastBeat = *beat
	}
	m.Now, m.Due, m.Listened, m.Idle = s.clock(m.Now), s.clock(m.Due), s.clock(m.Listened), m.Idle-s.slept
	m.Slice.retime(s.clock)
	m.Timeline.Retime(func(t time.Duration) time.Duration { return s.clock(micros(t)).d() })
	c := &m.Requests
	if s.total > 0 {
		for i, start := range c.Start {
			c.Start[i] = s.clock(start)
			took := s.clock(start+c.Took[i]) - c.Start[i]
			c.Took[i], c.Loop[i] = took, min(c.Loop[i], took)
		}
		for i, earliest := range c.Earliest {
			c.Earliest[i] = s.clock(earliest)
		}
	}
	return true
}

// clock is the instant t, less the time suspended before it.
func (s *suspensions) clock(t micros) micros {
	before := s.total
	for _, gap := range s.recent {
		before -= gap.length - min(gap.length, max(0, t-gap.from))
	}
	return max(0, t-before)
}

// lateness is when the first heartbeat that m shows to be far overdue was so.
func (m *message) lateness() (from, to micros, found bool) {
	for _, beat := range m.Beats {
		if beat.Ran-beat.Due >= shortestSuspension/2 {
			return beat.Due, beat.Ran, true
		}
	}
	return m.Due, m.Now, m.Now-m.Due >= shortestSuspension/2
}
