package watch

import (
	"bufio"
	"context"
	"encoding/json"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/account"
	"github.com/tuneloop/tuneloop/internal/observe/kernel"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// A link is the connection to one process's probe.
type link struct {
	conn                net.Conn
	limits              kernel.Limits
	census, recall, cut int           // as in [probe.Change]
	sampled             chan struct{} // that a slice of samples has come since the cut
	changed             chan struct{} // that there are settings to send it; closed once it has gone
}

// accept hangs up on any probe past the limit, which then switches itself off.
func (s *Session) accept() {
	for {
		conn, pid, err := s.source.Accept()
		if err != nil {
			return
		}
		l := &link{conn: conn, limits: kernel.LimitsOf(pid), changed: make(chan struct{}, 1), sampled: make(chan struct{}, 1)}
		s.mu.Lock()
		if s.links != nil && len(s.links) < account.MaxPeers {
			peer := s.book.Open(pid, l.limits.Cores, l.limits.Quota)
			s.links[peer] = l
			s.workers.Go(func() { s.read(l, peer) })
			s.workers.Go(func() { s.write(l) })
			l.nudge()
		} else {
			_ = conn.Close()
		}
		s.mu.Unlock()
	}
}

func (s *Session) read(l *link, peer *account.Peer) {
	lines := bufio.NewScanner(l.conn)
	lines.Buffer(make([]byte, 1<<16), probe.MaxMessage)
	for lines.Scan() {
		m, err := probe.Parse(lines.Bytes())
		s.mu.Lock()
		if err == nil {
			s.receive(l, peer, m)
		} else {
			s.book.Refuse(peer)
			s.garbled = err
		}
		s.mu.Unlock()
	}
	_ = l.conn.Close()

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.links, peer)
	close(l.changed)
	s.book.Part(peer)
	s.aim()
}

func (s *Session) receive(l *link, peer *account.Peer, m *probe.Message) {
	if m.Survey != nil {
		peer.Throttled = l.limits.Throttled()
	}
	if m.Live != nil {
		s.request.hear(peer.Live(), m.Live)
	}
	followed, restarts := s.book.Followed(), s.book.Restarts()
	s.book.Receive(peer, m)
	if s.book.Restarts() > restarts {
		s.adviser.noteChange()
		s.guard.until = time.Time{}
	}
	if peer.Censuses() != l.census {
		l.census = peer.Censuses()
		l.nudge()
	}
	if l.cut > 0 && m.Slice != nil {
		signal(l.sampled)
	}
	if m.Seen != nil {
		s.repeat(m.Seen)
	}
	s.aim()
	s.checkErrors()
	if hasNewNames := s.nameShares(); hasNewNames || m.Live != nil || s.book.Followed() != followed {
		s.showSettings()
	}
	if s.request.awaited && !s.pending() {
		s.request.awaited = false
		s.book.NoteArrival()
	}
}

// nudge has the present settings sent to a process.
func (l *link) nudge() { signal(l.changed) }

// signal does nothing if the last has yet to be taken.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// endSource first asks for the latest samples, which a process that a signal kills would take with it.
func (s *Session) endSource() error {
	const patience = 150 * time.Millisecond
	s.mu.Lock()
	links := slices.Collect(maps.Values(s.links))
	for _, l := range links {
		l.cut++
		l.nudge()
	}
	s.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for _, l := range links {
		select {
		case <-l.sampled:
		case <-ctx.Done():
		}
	}
	return s.source.Close()
}

// write sends a process the settings whenever it is nudged, until it has gone. One that
// does not read them holds up nothing else.
func (s *Session) write(l *link) {
	encoder := json.NewEncoder(l.conn)
	for range l.changed {
		s.mu.Lock()
		next := probe.Change{Change: s.request.change, Settings: maps.Clone(s.request.sent), Census: l.census, Recall: l.recall, Cut: l.cut}
		s.mu.Unlock()
		if next.Change+next.Census+next.Recall+next.Cut > 0 && encoder.Encode(next) != nil {
			return
		}
	}
}

func (s *Session) hangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.adviser.forget()
	s.traffic.stopSending()
	for _, l := range s.links {
		_ = l.conn.Close()
	}
	s.links = nil
}
