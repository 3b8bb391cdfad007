package load

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// figures are what the sender's own client saw.
type figures struct {
	requests           []tally
	sent, late, unsent int
}

type tally struct {
	counts  stats.Counts
	latency stats.Sketch
	astray  map[int]int // by status: the answers that say that the request is not what was meant
}

func (f *figures) addUnsent() { f.unsent++ }

func (f *figures) addSent(delay time.Duration) {
	const late = 50 * time.Millisecond
	f.sent++
	if delay > late {
		f.late++
	}
}

func (f *figures) add(request int, outcome engine.Outcome, status int, latency time.Duration) {
	t := &f.requests[request]
	t.counts.Count(outcome)
	if outcome != engine.Completed {
		return
	}
	t.latency.Add(latency)
	if status >= http.StatusMultipleChoices {
		if t.astray == nil {
			t.astray = map[int]int{}
		}
		t.astray[status]++
	}
}

// Figures has each request under the name of its route, where that is among those given.
func (s *Sender) Figures(routes []string) *report.Load {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all tally
	byRoute := map[string]*tally{}
	for i := range s.figures.requests {
		route := s.options.Requests[i].Route(routes)
		byRoute[route] = cmp.Or(byRoute[route], new(tally))
		for _, sum := range []*tally{&all, byRoute[route]} {
			sum.counts = sum.counts.Plus(s.figures.requests[i].counts)
			sum.latency.Merge(&s.figures.requests[i].latency)
		}
	}
	load := &report.Load{Sent: all.sent(), Tasks: map[string]report.Sent{}}
	for i, t := range s.figures.requests {
		load.Kinds = append(load.Kinds, report.RequestKind{Route: s.options.Requests[i].Route(routes), Requests: t.counts, Statuses: maps.Clone(t.astray)})
	}
	for route, t := range byRoute {
		load.Tasks[route] = t.sent()
	}
	return load
}

func (t *tally) sent() report.Sent { return report.Sent{Requests: t.counts, Latency: t.latency.Dist()} }

// Doubts say why the figures may mean little.
func (s *Sender) Doubts() (doubts []string) {
	const fewest, most = 5, 3
	s.mu.Lock()
	defer s.mu.Unlock()
	f := &s.figures
	offered := map[string]int{} // a file may give one route some bad input on purpose
	for i, t := range f.requests {
		offered[s.options.Requests[i].Name] += t.counts.Offered
	}
	for i, t := range f.requests {
		for _, status := range slices.Sorted(maps.Keys(t.astray)) {
			if share := float64(t.astray[status]) / float64(offered[s.options.Requests[i].Name]); t.astray[status] >= fewest && share > 0.5 && len(doubts) < most {
				doubts = append(doubts, fmt.Sprintf("%s of the answers to %s are %d %s, so its figures mean nothing. %s",
					format.Percent(share), s.options.Requests[i].Name, status, http.StatusText(status), remedyFor(status)))
			}
		}
	}
	doubts = append(doubts, s.doubtsOfPorts()...)
	if f.unsent > 0 {
		doubts = append(doubts, fmt.Sprintf("The load could not keep up: %s went unsent, since too many awaited an answer. Lower load.rate.", format.Count(f.unsent, "request")))
	}
	if f.late >= fewest && f.late > f.sent/100 {
		doubts = append(doubts, "The load could not keep up: "+format.Count(f.late, "request")+" left over 50 ms late, for want of a core. Lower load.rate.")
	}
	return doubts
}

// doubtsOfPorts tell of the first request that goes nowhere, or to a port that was guessed.
func (s *Sender) doubtsOfPorts() []string {
	for i := 0; i < len(s.options.Requests) && len(s.addresses) > 0; i++ {
		r := &s.options.Requests[i]
		switch address, isOurs := s.addressOf(r); {
		case !isOurs:
			return []string{fmt.Sprintf("%s is not sent, since the service does not listen on its port, %d. If it is for this service, write only its path.", r.Name, r.port)}
		case int(address.Port()) != r.port && slices.ContainsFunc(s.addresses, func(a netip.AddrPort) bool { return a.Port() != address.Port() }):
			return []string{fmt.Sprintf("The service has several ports, and %s goes to %d. For another, write http://localhost:PORT before its path.", r.Name, address.Port())}
		}
	}
	return nil
}

func remedyFor(status int) string {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "Give it its Authorization or Cookie header, in a .http file."
	case status < http.StatusBadRequest:
		return "No redirect is followed, so ask for where it leads."
	}
	return "Check its path and its body."
}
