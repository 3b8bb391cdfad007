package verdict

import (
	"math"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

const (
	// mostSpans bounds a Log, and mostParts the Run that it gives. Longer parts depend less on each other.
	mostSpans, mostParts = 40, 10
)

// A Log cuts a run into parts as it goes, leaving out any time with no requests. The zero value is ready to use.
type Log struct {
	// Forgets has it drop its oldest part when it is full. Otherwise its parts grow longer.
	Forgets bool

	spans     []*span
	doublings int // of their length, which is a second at first
}

type span struct {
	from   time.Duration
	tasks  map[int]*tally
	lag    stats.Sketch
	memory uint64
}

type tally struct {
	requests, errors, calls int
	latency                 stats.Sketch
	cpu                     time.Duration
}

// A Request is one that has ended.
type Request struct {
	Task         int
	Latency, CPU time.Duration
	Calls        int
	Failed       bool
}

// open is the span that an instant is in, or nil if that has had no request.
func (l *Log) open(at time.Duration) *span {
	if n := len(l.spans); n > 0 && at < l.spans[n-1].from+time.Second<<l.doublings {
		return l.spans[n-1]
	}
	return nil
}

// Add counts a request that ended at an instant.
func (l *Log) Add(at time.Duration, r Request) {
	if l.open(at) == nil {
		l.makeRoom()
		l.spans = append(l.spans, &span{from: at, tasks: map[int]*tally{}})
	}
	t := l.open(at).task(r.Task)
	t.requests++
	if r.Failed {
		t.errors++
		return
	}
	t.latency.Add(r.Latency)
	t.cpu += r.CPU
	t.calls += r.Calls
}

func (l *Log) makeRoom() {
	switch {
	case len(l.spans) < mostSpans:
	case l.Forgets:
		l.spans = l.spans[1:]
	default:
		var fewer []*span
		for pair := range slices.Chunk(l.spans, 2) {
			fewer = append(fewer, merged(pair, nil))
		}
		l.spans = fewer
		l.doublings++
	}
}

// AddLag counts a sample of lag.
func (l *Log) AddLag(at, lag time.Duration) {
	if s := l.open(at); s != nil {
		s.lag.Add(lag)
	}
}

// AddMemory counts a reading of resident memory.
func (l *Log) AddMemory(at time.Duration, bytes uint64) {
	if s := l.open(at); s != nil {
		s.memory = max(s.memory, bytes)
	}
}

func (s *span) task(task int) *tally {
	if s.tasks[task] == nil {
		s.tasks[task] = new(tally)
	}
	return s.tasks[task]
}

// merged makes one of some spans, and of any tasks that have the same name. names may be nil.
func merged(spans []*span, names []string) *span {
	sum := &span{tasks: map[int]*tally{}}
	for _, s := range slices.Backward(spans) {
		sum.from, sum.memory = s.from, max(sum.memory, s.memory)
		sum.lag.Merge(&s.lag)
		for task, theirs := range s.tasks {
			if names != nil {
				task = slices.Index(names, names[task])
			}
			t := sum.task(task)
			t.requests += theirs.requests
			t.errors += theirs.errors
			t.calls += theirs.calls
			t.cpu += theirs.cpu
			t.latency.Merge(&theirs.latency)
		}
	}
	return sum
}

// Run is the time since an instant. names are the tasks'.
func (l *Log) Run(since time.Duration, names []string) Run {
	spans := slices.DeleteFunc(slices.Clone(l.spans), func(s *span) bool { return s.from < since })
	run, parts := Run{Whole: partOf(spans, names)}, min(len(spans), mostParts)
	for i := range parts {
		run.Parts = append(run.Parts, partOf(spans[i*len(spans)/parts:(i+1)*len(spans)/parts], names))
	}
	return run
}

func partOf(spans []*span, names []string) Part {
	s := merged(spans, names)
	p := Part{Tasks: map[string]Reading{}, Lag: s.lag.Dist().P99, Memory: s.memory}
	for task, t := range s.tasks {
		latency, completed := t.latency.Dist(), max(t.requests-t.errors, 1)
		p.Tasks[names[task]] = Reading{
			Requests: t.requests, Errors: t.errors, P50: latency.P50, P99: latency.P99,
			CPU:   stats.Millis((t.cpu / time.Duration(completed)).Round(time.Microsecond)),
			Calls: math.Round(1000*float64(t.calls)/float64(completed)) / 1000,
		}
	}
	return p
}
