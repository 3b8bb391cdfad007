package reqlog

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/input"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

const (
	// spanWindow is how far apart a request's spans may be in a file, at least.
	spanWindow = 50_000
	// maxNesting ends a search for a span's request that goes round in circles.
	maxNesting = 200
)

// A callFinder finds each request's calls among spans that come in any order.
type callFinder struct {
	log     *Log
	asked   string   // the service that the user wants, or ""
	service *string  // the one being read, once a request has shown it
	others  []string // the first few that were left out
	spans   []span
	fresh   int // spans since the last were settled
	index   map[uint64]int32
	stray   int // calls that are part of no request
}

func (l *Log) readSpans(lines *source, batch []line, o Options) error {
	if o.Unit != 0 || len(o.Fields) > 0 {
		return errors.New("spans name their own fields and units; leave out --field and --unit")
	}
	l.Format, l.Unit = otlp, unitNames[time.Nanosecond]
	l.Fields = map[Role]string{Time: "startTimeUnixNano", Duration: "endTimeUnixNano", URL: "http.route or url.path"}
	l.Notes = append(l.Notes,
		"Read each server span as a request, from startTimeUnixNano to endTimeUnixNano, in nanoseconds, with its route from http.route or else url.path. Its client spans are its calls.",
		"If only some traces are sampled, the real traffic is heavier: for one in ten, set load.scale = 10.", serverNote)

	g := &callFinder{log: l, asked: o.Service, index: map[uint64]int32{}, spans: make([]span, 0, 2*spanWindow)}
	parse := func(part []line, results [][]span) {
		spans := make([]span, 0, len(part))
		for i := range part {
			from := len(spans)
			spans = appendSpans(spans, part[i].text)
			results[i] = spans[from:]
		}
	}
	for number, spans := range parsed(lines, batch, parse) {
		l.line = number
		if err := g.add(spans); err != nil {
			return err
		}
	}
	if err := l.finish(lines); err != nil {
		return err
	}
	if err := g.settle(len(g.spans)); err != nil {
		return err
	}
	return g.conclude()
}

func (g *callFinder) add(spans []span) error {
	if len(spans) == 0 {
		g.log.Skipped++
	}
	for _, s := range spans {
		switch wanted, err := g.wants(&s); {
		case err != nil:
			return err
		case !wanted:
			continue
		}
		g.spans, g.fresh = append(g.spans, s), g.fresh+1
		if g.fresh < spanWindow {
			continue
		}
		g.fresh = 0
		if err := g.settle(len(g.spans) - spanWindow); err != nil {
			return err
		}
	}
	return nil
}

// wants reports whether a span is of the service to read: the one asked for, or
// else the only one in Node that has requests.
func (g *callFinder) wants(s *span) (bool, error) {
	const mostNamed = 10
	name := s.from.service
	wanted := name == g.asked || g.asked == "" && (s.from.language == "" || s.from.language == "nodejs")
	switch {
	case s.kind != serverSpan:
	case !wanted && len(g.others) < mostNamed && !slices.Contains(g.others, name):
		g.others = append(g.others, name)
	case wanted && g.service == nil:
		g.service = &name
	case wanted && *g.service != name:
		return false, fmt.Errorf("the spans are of several services; choose one, such as %s or %s, with --service", input.Quote(*g.service), input.Quote(name))
	}
	return wanted, nil
}

// settle adds the requests among the oldest n spans to the log, and forgets those
// spans. The calls of a later request that are among them stay for it.
func (g *callFinder) settle(n int) error {
	owners := g.owners()
	calls := make([][]infer.Call, len(g.spans))
	for i, s := range g.spans {
		switch owner := owners[i]; {
		case s.kind < callSpan || owner == withinCall:
		case owner == noOwner && i < n:
			g.stray++
		case owner >= 0 && int(owner) < n:
			calls[owner] = append(calls[owner], infer.Call{
				Name: s.call, Target: infer.Target{Name: s.name, Address: s.address}, Start: time.Unix(0, s.start), Duration: s.took(), ForSlot: s.kind == slotSpan,
			})
		}
	}

	kept := g.spans[:0]
	for i, s := range g.spans {
		if s.kind == serverSpan && int(owners[i]) == i && i < n {
			request := infer.Request{Route: s.name, Named: s.isPattern, Process: s.from.process, Status: int(s.status), Start: time.Unix(0, s.start), Duration: s.took(), Calls: calls[i]}
			if err := g.log.Add(request); err != nil {
				return err
			}
		}
		if owner := owners[i]; int(owner) >= n || owner < 0 && i >= n {
			kept = append(kept, s)
		}
	}
	g.spans = kept
	return nil
}

// What owners gives a span that is not part of a request, or is part of a call.
const noOwner, withinCall = -1, -2

// owners is the index of each span's request, which for a request is its own. A
// server span directly inside another, as a framework may add, is part of that.
func (g *callFinder) owners() []int32 {
	clear(g.index)
	for i, s := range g.spans {
		if s.id != 0 {
			g.index[s.id] = int32(i)
		}
	}
	parents := make([]int32, len(g.spans))
	for i := range g.spans {
		parents[i] = g.parentOf(&g.spans[i])
	}
	owners := make([]int32, len(g.spans))
	for i := range owners {
		owner := int32(noOwner)
		for at, depth := int32(i), 0; depth < maxNesting; depth++ {
			s := &g.spans[at]
			if s.kind >= callSpan && depth > 0 {
				if owner == noOwner {
					owner = withinCall
				}
				break
			}
			if s.kind == serverSpan {
				owner = at
			}
			at = parents[at]
			if at < 0 {
				break
			}
		}
		owners[i] = owner
	}
	return owners
}

// parentOf is the index of a span's parent in the same process, or -1.
func (g *callFinder) parentOf(s *span) int32 {
	if s.parent == 0 {
		return -1
	}
	if parent, known := g.index[s.parent]; known && *g.spans[parent].from == *s.from {
		return parent
	}
	return -1
}

func (g *callFinder) conclude() error {
	l := g.log
	switch {
	case l.Len() == 0 && len(g.others) > 0:
		return fmt.Errorf("no requests of the service wanted; give --service with %s", format.Or(quoteAll(g.others)))
	case l.Len() == 0:
		return errors.New("no requests, since no span is a server's; load @opentelemetry/instrumentation-http before the application")
	case len(g.others) > 0:
		l.Notes = append(l.Notes, fmt.Sprintf("Read the service %s. To read %s instead, give --service.", input.Quote(*g.service), format.Or(quoteAll(g.others))))
	}
	if g.stray > 0 {
		l.Notes = append(l.Notes, "Left out "+format.Count(g.stray, "call")+" with no request in the file.")
	}
	return nil
}
