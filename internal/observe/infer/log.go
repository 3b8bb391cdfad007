// Package infer turns requests seen on a real service into a scenario and its
// trace. It groups them by route, works out what each route costs and whether it
// holds the loop, and says how well the result fits what was seen.
package infer

import (
	"fmt"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
)

// Limits on a Log.
const (
	maxRequests  = trace.MaxHeld
	maxProcesses = 1 << 16
	maxDuration  = time.Hour // a trace allows no more; longer requests count as this long
)

// errFull is the error for one request more than maxRequests.
var errFull = fmt.Errorf("too many requests; a scenario can be made from up to %d", maxRequests)

// A Request is one that was seen to finish.
type Request struct {
	Route    string // as from [routes.OfURL], unless it is Named
	Named    bool   // its route is a pattern, or is folded already
	Process  string // any name for the event loop that served it, if there are several
	Status   int    // of the response; 0 if it is not known
	Start    time.Time
	Duration time.Duration
	Calls    []Call // in any order; Add sorts them
	Steps    []Step // all that it did, if a probe saw that; see Options.Profile
	// Missed says that a probe saw it end in some other way than by completing.
	Missed        bool
	NewConnection bool
	IsLent        bool // its Steps are those of another like it
}

// Timing is how well the times of a Log's requests are known.
type Timing uint8

// The timings.
const (
	Exact       Timing = iota // to a millisecond or better
	EndSecond                 // only the second in which each ended
	StartSecond               // only the second in which each started
)

// A Log gathers requests, in any order, at 32 bytes each. The zero Log is ready
// to use. It is not safe for concurrent use.
type Log struct {
	Timing Timing
	// Host is the machine that a Process is on. If it is nil, all are on one.
	Host func(process string) string

	requests []request
	stepTable
	routes     routeTable
	resources  resourceTable
	activities activityTable
	processes  map[string]uint16
	epoch      time.Time // a whole second
	cut        int       // how many requests were longer than maxDuration
}

type request struct {
	end            time.Duration // since the epoch
	took           micros
	loop           micros // worked out with the rest of the model
	route          uint32
	steps          uint32 // its number in the stepTable, or 0
	process        uint16
	missed, isLent bool
	opens          bool // a connection
	answer         answer
}

func (r *request) duration() time.Duration { return r.took.duration() }
func (r *request) start() time.Duration    { return r.end - r.duration() }

// micros is a duration up to maxDuration, in half the space.
type micros uint32

func toMicros(d time.Duration) micros    { return micros(min(max(d, 0), maxDuration).Microseconds()) }
func (m micros) duration() time.Duration { return time.Duration(m) * time.Microsecond }

// Len is how many requests have been added.
func (l *Log) Len() int { return len(l.requests) }

// Add keeps r. It fails, and leaves the log as it was, if that is full or if r
// is further from the first request than a trace can span.
func (l *Log) Add(r Request) error {
	if len(l.requests) == maxRequests {
		return errFull
	}
	if l.stepCount >= maxSteps {
		return errTooManyCalls
	}
	if len(l.requests) == 0 {
		l.epoch, l.processes = r.Start.Add(-time.Duration(r.Start.Nanosecond())), map[string]uint16{}
	}
	start := r.Start.Sub(l.epoch)
	if start.Abs() > trace.MaxAt {
		return errSpan
	}
	// Cutting a long request short must not move the instant that was logged.
	end := start + min(r.Duration, maxDuration)
	if l.Timing == EndSecond {
		end = start + min(r.Duration, trace.MaxAt)
	}
	if r.Duration > maxDuration {
		l.cut++
	}
	l.requests = append(l.requests, request{
		end: end, took: toMicros(r.Duration), missed: r.Missed, isLent: r.IsLent, opens: r.NewConnection, answer: answerOf(r.Status),
		route: l.routes.count(&r), process: l.process(r.Process), steps: l.addSteps(&r),
	})
	return nil
}

var errSpan = fmt.Errorf("the requests span more than %.0f days, which is the most that a trace can; use a shorter stretch", trace.MaxAt.Hours()/24)

// process numbers the processes. Any past the limit share the first's number.
func (l *Log) process(name string) uint16 {
	name = name[max(0, len(name)-scenario.MaxName):]
	id, known := l.processes[name]
	if !known && len(l.processes) < maxProcesses {
		id = uint16(len(l.processes))
		l.processes[strings.Clone(name)] = id
	}
	return id
}
