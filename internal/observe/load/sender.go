package load

import (
	"context"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/workload"
)

const (
	// DefaultRate is in requests a second.
	DefaultRate = 50
	// maxInFlight is how many requests may await an answer, each on its own connection.
	maxInFlight = 2000
	// maxBytesInFlight is how large they may be together.
	maxBytesInFlight = 128 << 20
	// patience is how long one may wait.
	patience = 30 * time.Second
	// nap is the longest that a change of rate waits to be seen.
	nap = 20 * time.Millisecond
)

// Options say what to send.
type Options struct {
	Requests []Request
	Seed     uint64
	// Warmup is left out of the figures. Sending stops after Duration more, if that is set.
	Warmup, Duration time.Duration
}

// A Sender sends requests when they are due, whether or not earlier ones have been answered.
// It is safe for concurrent use.
type Sender struct {
	options Options
	aimed   chan struct{} // closed once there has been an address
	clients sync.WaitGroup
	// namesPorts is set if the requests have several, so that some may be for another service.
	namesPorts bool

	mu            sync.Mutex
	addresses     []netip.AddrPort
	rate          float64
	shares        map[string]float64 // by name
	began         time.Time
	arrivals      *workload.Generator
	random        *rand.Rand
	idle          map[destination][]*client // the latest to have been used is last
	open          map[*client]bool
	inFlight      int
	bytesInFlight int
	figures       figures
}

// New returns a sender that has yet to be aimed.
func New(options Options) *Sender {
	s := &Sender{
		options: options, aimed: make(chan struct{}), rate: DefaultRate, shares: map[string]float64{},
		random: rand.New(rand.NewPCG(options.Seed, 0)), idle: map[destination][]*client{}, open: map[*client]bool{},
	}
	s.figures.requests = make([]tally, len(options.Requests))
	ports := map[int]bool{0: true}
	for _, r := range options.Requests {
		s.shares[r.Name] += r.Share
		ports[r.port] = true
	}
	s.namesPorts = len(ports) > 2
	return s
}

// Aim gives it the addresses on which the service listens. With none, it sends nothing.
func (s *Sender) Aim(addresses []netip.AddrPort) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addresses = addresses
	if len(addresses) > 0 && s.arrivals == nil {
		until := engine.Never
		if s.options.Duration > 0 {
			until = s.options.Warmup + s.options.Duration
		}
		s.began, s.arrivals = time.Now(), workload.New(s.spec(), s.options.Seed, until)
		close(s.aimed)
	}
}

// Mix is the rate, and the share of each name.
func (s *Sender) Mix() (rate float64, shares map[string]float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rate, maps.Clone(s.shares)
}

// SetMix takes what Mix gives.
func (s *Sender) SetMix(rate float64, shares map[string]float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rate, s.shares = rate, shares
	if s.arrivals != nil {
		s.arrivals.Change(time.Since(s.began), s.spec())
	}
}

// spec has a task for each request. Those with one name divide its share as the file did.
func (s *Sender) spec() workload.Spec {
	written, counts, total := map[string]float64{}, map[string]float64{}, 0.0
	for _, r := range s.options.Requests {
		written[r.Name] += r.Share
		counts[r.Name]++
		total += s.shares[r.Name]
	}
	spec := workload.Spec{Arrivals: workload.Poisson, Rate: s.rate}
	for _, r := range s.options.Requests {
		part := 1 / counts[r.Name]
		if written[r.Name] > 0 {
			part = r.Share / written[r.Name]
		}
		spec.Tasks = append(spec.Tasks, workload.Task{Share: part * s.shares[r.Name]})
	}
	if total == 0 {
		spec.Rate = 0
	}
	return spec
}

// Run sends until ctx is done, or until its time is up and it has waited a little for the last answers.
func (s *Sender) Run(ctx context.Context) {
	const lastPatience = 2 * time.Second
	select {
	case <-s.aimed:
	case <-ctx.Done():
		return
	}
	defer s.hangUp()
	for swept := time.Now(); ctx.Err() == nil; {
		wait, isOver := s.sendDue()
		if isOver {
			break
		}
		time.Sleep(wait)
		if time.Since(swept) > time.Second {
			swept = time.Now()
			s.sweep(swept)
		}
	}
	for ended := time.Now(); ctx.Err() == nil && s.InFlight() > 0 && time.Since(ended) < lastPatience; {
		time.Sleep(nap / 4)
	}
}

// sendDue returns how long it is until the next request. It sends only so many at once, so that answers are still read.
func (s *Sender) sendDue() (wait time.Duration, isOver bool) {
	const mostAtOnce = 64
	s.mu.Lock()
	defer s.mu.Unlock()
	for range mostAtOnce {
		due, more := s.arrivals.Peek()
		now := time.Since(s.began)
		if !more || due > now {
			isOver = s.options.Duration > 0 && now >= s.options.Warmup+s.options.Duration
			if !more {
				return nap, isOver
			}
			return min(due-now, nap), false
		}
		s.send(flight{request: s.arrivals.Take().Task, due: due}, now)
	}
	return 0, false
}

func (s *Sender) send(f flight, now time.Duration) {
	if len(s.addresses) == 0 { // it is restarting
		return
	}
	r := &s.options.Requests[f.request]
	address, isOurs := s.addressOf(r)
	if !isOurs {
		return
	}
	if s.inFlight == maxInFlight || s.bytesInFlight > maxBytesInFlight {
		s.figures.addUnsent()
		return
	}
	to := destination{address, r.isTLS}
	s.inFlight++
	s.figures.addSent(now - f.due)
	c := s.takeIdle(to)
	if c == nil {
		c = s.newClient(to)
	}
	request := r.appendTo(c.buffer[:0], int(address.Port()), s.random)
	f.size = len(request)
	s.bytesInFlight += f.size
	c.send(f, request)
}

// addressOf is the service's with the port that a request names, or else its first. It reports
// false for a request that is meant for another service.
func (s *Sender) addressOf(r *Request) (address netip.AddrPort, isOurs bool) {
	if i := slices.IndexFunc(s.addresses, func(a netip.AddrPort) bool { return int(a.Port()) == r.port }); i >= 0 {
		return s.addresses[i], true
	}
	return s.addresses[0], r.port == 0 || !s.namesPorts
}

// InFlight is how many requests await an answer.
func (s *Sender) InFlight() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.inFlight
}

// IsFull reports whether no more may.
func (s *Sender) IsFull() bool { return s.InFlight() == maxInFlight }
