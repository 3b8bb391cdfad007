package load

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

const (
	// longestIdle is under the 5 s after which Node closes a connection, so that no request meets that.
	longestIdle = 3 * time.Second
	// largestDirect is as much as a socket is sure to take without waiting.
	largestDirect = 16 << 10
)

type destination struct {
	address netip.AddrPort
	isTLS   bool
}

// A flight is a request that awaits its answer.
type flight struct {
	request int
	due     time.Duration
	size    int
}

// A client is one connection, with a goroutine that reads it. net/http's own has three for each, and takes twice
// the CPU time, which the service would miss. Its fields are guarded by the sender's lock.
type client struct {
	sender *Sender
	to     destination
	conn   net.Conn // nil until it has connected
	cancel context.CancelFunc
	buffer []byte
	flight *flight   // or nil while it is idle
	usedAt time.Time // when that began or ended
}

func (s *Sender) takeIdle(to destination) *client {
	idle := s.idle[to]
	if len(idle) == 0 {
		return nil
	}
	s.idle[to] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

func (s *Sender) newClient(to destination) *client {
	ctx, cancel := context.WithCancel(context.Background())
	c := &client{sender: s, to: to, cancel: cancel}
	s.open[c] = true
	s.clients.Go(func() { c.run(ctx) })
	return c
}

// send leaves a request that is the first to be written once there is a connection.
func (c *client) send(f flight, request []byte) {
	c.flight, c.buffer, c.usedAt = &f, request, time.Now()
	if c.conn != nil {
		c.write()
	}
}

// write leaves any failure for the reader to meet.
func (c *client) write() {
	if len(c.buffer) <= largestDirect {
		_, _ = c.conn.Write(c.buffer)
		return
	}
	conn, request := c.conn, c.buffer
	c.buffer = nil
	c.sender.clients.Go(func() { _, _ = conn.Write(request) })
}

func (c *client) run(ctx context.Context) {
	defer c.end()
	var dialer interface {
		DialContext(ctx context.Context, network, address string) (net.Conn, error)
	} = new(net.Dialer)
	if c.to.isTLS {
		dialer = &tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}} // it is the watched process, on this machine
	}
	conn, err := dialer.DialContext(ctx, "tcp", c.to.address.String())
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	c.sender.mu.Lock()
	c.conn = conn
	c.write()
	c.sender.mu.Unlock()
	answers := bufio.NewReader(conn)
	for isReusable := true; isReusable; {
		isReusable = c.readAnswer(answers)
	}
}

// readAnswer reports whether the connection may be used again.
func (c *client) readAnswer(answers *bufio.Reader) bool {
	s := c.sender
	if _, err := answers.Peek(1); err != nil {
		return false
	}
	s.mu.Lock()
	f := c.flight
	s.mu.Unlock()
	if f == nil {
		return false
	}
	answer, err := http.ReadResponse(answers, &http.Request{Method: s.options.Requests[f.request].method})
	if err != nil {
		return false
	}
	defer answer.Body.Close()
	if _, err := io.Copy(io.Discard, answer.Body); err != nil {
		return false
	}
	if answer.StatusCode < http.StatusOK {
		return true // the answer itself follows
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c.land(stats.OutcomeOf(answer.StatusCode), answer.StatusCode)
	if !answer.Close {
		s.idle[c.to] = append(s.idle[c.to], c)
	}
	return !answer.Close
}

// land counts the end of a flight, if there is one.
func (c *client) land(outcome engine.Outcome, status int) {
	s, f := c.sender, c.flight
	if f == nil {
		return
	}
	c.flight, c.usedAt = nil, time.Now()
	s.inFlight--
	s.bytesInFlight -= f.size
	if f.due >= s.options.Warmup {
		s.figures.add(f.request, outcome, status, c.usedAt.Sub(s.began)-f.due)
	}
}

// close needs the sender's lock.
func (c *client) close(outcome engine.Outcome) {
	s := c.sender
	c.land(outcome, 0)
	c.cancel()
	delete(s.open, c)
	s.idle[c.to] = slices.DeleteFunc(s.idle[c.to], func(other *client) bool { return other == c })
}

func (c *client) end() {
	c.sender.mu.Lock()
	defer c.sender.mu.Unlock()
	c.close(engine.Failed)
}

// sweep closes the connections that have waited too long: for an answer, or for a request.
func (s *Sender) sweep(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.open {
		if age := now.Sub(c.usedAt); age > patience || c.flight == nil && age > longestIdle {
			c.close(engine.TimedOut)
		}
	}
}

// hangUp counts only those in flight that are overdue, since the rest might well have been answered.
func (s *Sender) hangUp() {
	s.mu.Lock()
	for c := range s.open {
		if c.flight != nil && time.Since(c.usedAt) < time.Second {
			c.flight = nil
			s.inFlight--
		}
		c.close(engine.Unfinished)
	}
	s.mu.Unlock()
	s.clients.Wait()
}
