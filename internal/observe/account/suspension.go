package account

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

const (
	// shortestSuspension is several times the longest that a running sentinel is silent.
	shortestSuspension = 500 * time.Millisecond
	// leftBehind is how far the rest of a cluster must have run on to show that a process stood still alone.
	leftBehind = 400 * time.Millisecond
	// maxSuspensions is how many are remembered, for the requests that span them.
	maxSuspensions = 64
)

// A suspension is a time in which a whole process stood still, as when it is
// stopped or its machine sleeps. That is no stall of its loop.
type suspension struct{ from, length time.Duration }

// suspensions takes them out of one process's clock.
type suspensions struct {
	recent []suspension
	total  time.Duration

	heard    struct{ now, cpu time.Duration } // in the last message
	lost     int
	lastBeat struct{ at, idle time.Duration } // on the mended clock
	slept    time.Duration                    // how much of the total the loop counted as idle
}

// overlook makes the present silence a stall, which is what it was to the process's clients.
func (s *suspensions) overlook() { s.heard.now = 0 }

// mend rewrites m's times.
func (s *suspensions) mend(m *probe.Message) {
	// A blocked loop does not silence the sentinel.
	now, cpu := m.Now.Duration(), m.CPU.Duration()
	silence := now - s.heard.now
	if s.heard.now > 0 && silence >= shortestSuspension && cpu-s.heard.cpu < silence/2 && m.Lost == s.lost {
		late := lateness(m)
		from := max(late.from, s.heard.now)
		// Whole intervals keep the heartbeats on their grid.
		if length := (late.to - from).Truncate(engine.LagInterval); length >= shortestSuspension/2 {
			s.recent, s.total = keepLast(append(s.recent, suspension{from, length}), maxSuspensions), s.total+length
		}
	}
	s.heard.now, s.heard.cpu, s.lost = now, cpu, m.Lost
	if s.total > 0 {
		m.Retime(s.clock)
	}
	for _, fact := range m.Facts {
		if beat, ok := fact.(*probe.Beat); ok {
			excess := beat.Idle - s.slept - s.lastBeat.idle - (beat.At - s.lastBeat.at)
			s.slept = min(s.total, s.slept+max(0, excess))
			beat.Idle -= s.slept
			s.lastBeat.at, s.lastBeat.idle = beat.At, beat.Idle
		}
	}
}

// clock is the instant t, less the time suspended before it.
func (s *suspensions) clock(t time.Duration) time.Duration {
	before := s.total
	for _, gap := range s.recent {
		before -= gap.length - min(gap.length, max(0, t-gap.from))
	}
	return max(0, t-before)
}

// lateness is when the first heartbeat that m shows to be far overdue was so.
func lateness(m *probe.Message) period {
	for _, fact := range m.Facts {
		if beat, ok := fact.(*probe.Beat); ok && beat.At-beat.Due >= shortestSuspension/2 {
			return period{beat.Due, beat.At}
		}
	}
	return period{m.Due.Duration(), m.Now.Duration()}
}
