package watch

import (
	"bufio"
	"cmp"
	"net"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/watch/child"
)

// maxPeers is how many Node processes may report at once. The probes of any
// more are hung up on, and switch themselves off.
const maxPeers = 256

// A peer is one Node process of the command.
type peer struct {
	order           int // of connecting
	pid             int
	program         program
	account         *account // nil unless it is in the cluster that is shown
	listening, gone bool
	lag             time.Duration // of the block that it is in
	batches         int           // how many messages have come from its loop
	suspensions     suspensions
	applied         int           // the latest change that its loop has dealt with
	changed         chan struct{} // that there are settings to send it; closed once it has gone
}

// displaces reports whether p is more likely the application than the one followed.
// An HTTP server beats a script, and a cluster's worker beats its primary. Among equals,
// the first stays until it ends. A server then gives way to one that m shows to be
// carrying on, and not to one that is only slower to exit.
func (p *peer) displaces(followed *peer, m *message, began, ending bool) bool {
	answered := len(m.Requests.Status) > 0
	switch {
	case followed == nil:
		return true
	case p.listening != followed.listening:
		return p.listening
	case !p.listening:
		return followed.gone
	case p.program.Worker && !followed.program.Worker:
		return true
	}
	return followed.gone && !ending && (began || answered)
}

func (s *Session) accept() {
	for {
		conn, err := s.probe.Accept()
		if err != nil {
			return
		}
		pid, ownUser := whoConnected(conn)
		trusted := ownUser || child.IsOurs(pid)
		s.mu.Lock()
		s.accepted++
		if trusted && s.peers != nil && len(s.peers) < maxPeers {
			p := &peer{order: s.accepted, pid: pid, changed: make(chan struct{}, 1)}
			s.peers[conn] = p
			s.readers.Go(func() { s.read(conn, p) })
			s.readers.Go(func() { s.write(conn, p) })
			p.nudge()
		} else {
			_ = conn.Close()
		}
		s.mu.Unlock()
	}
}

func (s *Session) read(conn net.Conn, p *peer) {
	lines := bufio.NewScanner(conn)
	lines.Buffer(make([]byte, 1<<16), maxMessage)
	for lines.Scan() {
		m, err := parseMessage(lines.Bytes())
		s.mu.Lock()
		if err == nil {
			s.receive(p, m)
		} else {
			s.garbled++
			s.whyGarbled = err
		}
		s.mu.Unlock()
	}
	_ = conn.Close()

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.peers, conn)
	close(p.changed)
	s.part(p)
}

// part closes the account of a process that has gone. If it was followed, another of its
// cluster now is.
func (s *Session) part(p *peer) {
	p.gone = true
	if p.account == nil {
		return
	}
	p.account.close()
	for _, other := range s.peers {
		if s.followed.gone && other.account != nil && !other.gone {
			s.followed, s.account = other, other.account
		}
	}
}

// joins reports whether p is another process of the followed one's cluster. A server
// that starts after a lone one has ended is its successor instead.
func (s *Session) joins(p *peer) bool {
	f := s.followed
	return f != nil && f.listening && p.listening && p.program == f.program && (!f.gone || s.account.several() && !s.ending)
}

// receive begins a new account for a new process, and when one starts to listen.
func (s *Session) receive(p *peer, m *message) {
	if a := p.account; a != nil && a.clock-a.now >= leftBehind {
		p.suspensions.overlook()
	}
	if !p.suspensions.mend(m) {
		return
	}
	if len(m.Beats) > 0 {
		p.batches++
	}
	wasBehind, shown, knobs := s.behind(p), s.account, s.account.live
	if m.Live != nil {
		s.hear(p, m.Live)
	}
	began := m.Listened > 0 && !p.listening
	if p.pid == 0 && m.PID > 1 { // 1 is a sandbox's name for it, and must not be signalled
		p.pid = m.PID
	}
	m.PID = cmp.Or(p.pid, m.PID)
	if began {
		p.listening, p.program = true, m.Program
		s.servers++
	}
	switch {
	case p.account == nil && s.joins(p):
		p.account = s.account.admit(m)
	case p == s.followed && began, p.account == nil && p.displaces(s.followed, m, began, s.ending):
		for _, other := range s.peers {
			other.account = nil
		}
		p.account = s.account.successor(m)
		s.followed, s.account = p, p.account
	}
	p.lag = max(0, m.Now-max(m.Due, m.Listened)).d()
	if p.account != nil {
		p.account.add(m)
	} else {
		s.leftOut += len(m.Requests.Status)
	}
	// The followed process's knobs are shown, and only one with traffic has used them.
	if p.account != nil && (s.followed.gone || s.account.attempts == 0 && p.account.attempts > 0) {
		s.followed, s.account = p, p.account
	}
	if s.account != shown || wasBehind != s.behind(p) || p == s.followed && !knobs.sameKnobs(&s.account.live) {
		s.showSettings()
	}
	s.noteArrival()
}

func (s *Session) hangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for conn := range s.peers {
		_ = conn.Close()
	}
	s.peers = nil
}
