package watch

import (
	"encoding/json"
	"errors"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// lateChange is longer than a change takes to reach a loop that is turning.
const lateChange = 500 * time.Millisecond

// requestedSettings is what the user has asked of the command's processes. Each is sent all of
// it, as it connects and at every change, so a message that is late or lost does no harm.
type requestedSettings struct {
	change  int             // how many there have been
	turned  scenario.Values // the knobs that have been
	sent    map[string]any  // those of them that are the probe's, as it takes them
	refusal string          // of the latest change, by some process
	awaited bool            // the latest change has yet to reach every server that there was
}

// A settingsMessage is one line to the probe.
type settingsMessage struct {
	Change   int            `json:"change"`
	Settings map[string]any `json:"settings"`
}

// Set implements [feed.Feed]. It does not wait for the process, and until that has
// the settings, frames say that they are pending.
func (s *Session) Set(to *scenario.Scenario) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.options.ReadOnly:
		return errors.New("knobs cannot act under --read-only")
	case !s.scenario.SameShape(to):
		return errors.New("the process has just shown other knobs; try again")
	}
	var changed []scenario.Knob
	was := s.scenario.Knobs()
	for i, k := range to.Knobs() {
		switch {
		case k.String() == was[i].String():
		case k.Key == "pool.min_size" && to.Pool.Size != s.scenario.Pool.Size: // the module moves it with the size
		case was[i].Inert:
			return errors.New(was[i].WhyMoot())
		case k.Key != scenario.PriorityMix: // its weights follow
			changed = append(changed, k)
		}
	}
	for _, k := range changed {
		s.turned[k.Key] = k.String()
		if !isTarget(k.Key) {
			s.sent[k.Key] = probeValue(k)
		}
	}
	s.change, s.refusal, s.awaited = s.change+1, "", true
	for _, p := range s.peers {
		p.nudge()
	}

	from, a := s.scenario, s.account
	s.showSettings()
	a.changed = a.now
	a.meter.NoteChange(a.now)
	a.history.Change(a.now, from, to)
	s.adviser.forget()
	s.paused = nil // or the picture would not show the change
	return nil
}

// Expect notes what the model predicts of the change that was just made.
func (s *Session) Expect(predicted *stats.Figures) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.account.history.Expect(predicted)
}

// nudge has the present settings sent to a process.
func (p *peer) nudge() {
	select {
	case p.changed <- struct{}{}:
	default: // they are about to be
	}
}

// write sends a process the settings whenever it is nudged, until it has gone. One that
// does not read them holds up nothing else.
func (s *Session) write(conn net.Conn, p *peer) {
	encoder := json.NewEncoder(conn)
	for range p.changed {
		s.mu.Lock()
		next := settingsMessage{s.change, maps.Clone(s.sent)}
		s.mu.Unlock()
		if next.Change > 0 && encoder.Encode(next) != nil {
			return
		}
	}
}

// hear takes in a process's answer to the changes so far.
func (s *Session) hear(p *peer, l *live) {
	fresh := l.Applied == s.change && p.applied != s.change
	p.applied = l.Applied
	for _, key := range slices.Sorted(maps.Keys(l.Refused)) {
		if _, sent := s.sent[key]; sent && fresh {
			s.refusal = "The process refused " + key + ": " + ansi.Truncate(plain(l.Refused[key]), 200, "…") + "."
			delete(s.sent, key)
			delete(s.turned, key)
		}
	}
}

// behind reports whether a process has yet to take the latest change.
func (s *Session) behind(p *peer) bool { return p != nil && !p.gone && p.applied < s.change }

// pending reports whether the followed process is behind, or any other server.
func (s *Session) pending() bool {
	for _, p := range s.peers {
		if (p == s.followed || p.listening) && s.behind(p) {
			return true
		}
	}
	return false
}

// noteArrival dates a change that had to wait from when the processes took it. Otherwise
// it would be blamed for the block that it waited for.
func (s *Session) noteArrival() {
	if !s.awaited || s.pending() {
		return
	}
	s.awaited = false
	c := s.account.cluster
	if c.clock-c.changed > lateChange {
		c.meter.NoteChange(c.clock)
		c.history.Postpone(c.changed, c.clock)
	}
}

// values are the followed process's settings, with those that are on their way to it.
func (s *Session) values() scenario.Values {
	values := s.account.live.values()
	arrived := s.followed != nil && !s.followed.gone && !s.behind(s.followed)
	for key, value := range s.turned {
		if _, acts := s.account.live.Knobs[key]; !acts || !arrived {
			values[key] = value
		}
	}
	return values
}

// showSettings gives frames a new scenario, if the knobs or their values are new.
func (s *Session) showSettings() {
	if s.options.ReadOnly {
		return
	}
	next := s.account.live.settings(s.placeholder, s.values())
	if now := s.scenario; !now.SameShape(next) || !maps.Equal(now.Reach, next.Reach) || now.Diff(next) != nil {
		s.scenario = next
	}
	s.account.tasks.scenario.SLO = s.scenario.SLO
}
