package observed

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/knob"
	"github.com/tuneloop/tuneloop/internal/scenario"
	"github.com/tuneloop/tuneloop/internal/show"
	"github.com/tuneloop/tuneloop/internal/stats"
	"github.com/tuneloop/tuneloop/internal/trace"
)

// Options say how to make a Model. All are optional.
type Options struct {
	Source  string   // where the requests came from, to follow "from": "access.log"
	CPU, IO []string // routes that the user says hold the loop, or only wait
	Notes   []string // sentences for the reader, before the model's own
}

// A Model is a service as its requests show it.
type Model struct {
	Requests  int          `json:"requests"`
	Span      stats.Millis `json:"span_ms"` // from the first request's start to the last's
	Processes int          `json:"processes"`
	Tasks     []Task       `json:"tasks"`
	Fit       Fit          `json:"fit"`
	Notes     []string     `json:"notes"` // what a reader must know to trust it

	source string
	rows   []row // in time order
}

// A Task is what became of one route.
type Task struct {
	Name     string       `json:"name"`
	Requests int          `json:"requests"`
	Run      string       `json:"run"`     // "inline" or "io"
	CPU      stats.Millis `json:"cpu_ms"`  // the mean over the trace
	Wait     stats.Millis `json:"wait_ms"` // likewise
	Basis    Basis        `json:"basis"`
	Evidence string       `json:"evidence"`
	Fit      Fit          `json:"fit"`

	holds time.Duration // the longest that one of its requests may hold the loop
}

// The ends of the range of Task.holds.
const (
	never      time.Duration = 0
	throughout               = maxDuration
)

// A Basis is what a task's place rests on.
type Basis string

// The bases, from the firmest.
const (
	Told     Basis = "told"     // the user's word
	Measured Basis = "measured" // its time on the loop
	Inferred Basis = "inferred" // its effect on other requests
	Brief    Basis = "brief"    // nothing, but it is too quick to matter much
	Guessed  Basis = "guessed"  // nothing
)

func (t *Task) decide(holds time.Duration, basis Basis, evidence string, args ...any) {
	t.holds, t.Basis, t.Evidence = holds, basis, fmt.Sprintf(evidence, args...)
}

// A row is a request as the trace has it.
type row struct {
	at              time.Duration
	cpu, wait, took micros
	task, process   uint16
}

// An analysis is the work of making one Model.
type analysis struct {
	timing   Timing
	requests []request // by process, and then in the order that they finished
	tasks    []Task
	// floor is what each route takes on a good day, with nothing in its way.
	floor []time.Duration
}

// Model works out the service behind the requests so far. The log can be added
// to afterwards. It takes about a second for a million requests.
func (l *Log) Model(options Options) (*Model, error) {
	if len(l.requests) == 0 {
		return nil, errors.New("no requests have been seen")
	}
	a := l.analysis()
	if err := a.obey(options); err != nil {
		return nil, err
	}
	a.infer()

	m := &Model{Requests: len(a.requests), Processes: len(l.processes), Tasks: a.tasks, source: options.Source, rows: a.rows()}
	if m.Span = stats.Millis(m.rows[len(m.rows)-1].at); m.Span.Duration() > trace.MaxAt {
		return nil, errSpan
	}
	m.total()
	fitted := m.fit()
	m.Notes = append(append([]string{}, options.Notes...), m.caveats(l.Timing, fitted)...)
	return m, nil
}

func (l *Log) analysis() *analysis {
	a := &analysis{timing: l.Timing, requests: slices.Clone(l.requests)}
	for _, name := range l.routes.assign(a.requests) {
		a.tasks = append(a.tasks, Task{Name: name})
	}
	for _, r := range a.requests {
		a.tasks[r.route].Requests++
	}
	a.sort()
	return a
}

// sort keeps the log's own order where the times do not settle it, since
// programs log requests as they finish.
func (a *analysis) sort() {
	type place struct {
		at      time.Duration
		index   uint32
		process uint16
	}
	// With the index as a last key, a quick sort does the work of a stable one.
	places := make([]place, len(a.requests))
	for i := range a.requests {
		places[i] = place{a.logged(&a.requests[i]), uint32(i), a.requests[i].process}
	}
	slices.SortFunc(places, func(p, q place) int {
		return cmp.Or(cmp.Compare(p.process, q.process), cmp.Compare(p.at, q.at), cmp.Compare(p.index, q.index))
	})
	sorted := make([]request, len(places))
	for i, p := range places {
		sorted[i] = a.requests[p.index]
	}
	a.requests = sorted
}

// logged is the instant that places r among the others.
func (a *analysis) logged(r *request) time.Duration {
	at := r.end
	if a.timing == Exact {
		return at
	}
	if a.timing == StartSecond {
		at = r.start()
	}
	return at - (at%time.Second+time.Second)%time.Second
}

// loops yields the requests of each process in turn. Only those can have been in
// each other's way.
func (a *analysis) loops() iter.Seq[[]request] {
	return runs(a.requests, func(r *request) uint16 { return r.process })
}

// runs yields each stretch of requests that have the same key.
func runs[K comparable](requests []request, key func(*request) K) iter.Seq[[]request] {
	return func(yield func([]request) bool) {
		for from, i := 0, 1; i <= len(requests); i++ {
			if i == len(requests) || key(&requests[i]) != key(&requests[from]) {
				if !yield(requests[from:i]) {
					return
				}
				from = i
			}
		}
	}
}

// obey settles the routes that the user has named.
func (a *analysis) obey(options Options) error {
	for i, route := range slices.Concat(options.CPU, options.IO) {
		holds, flag := throughout, "--cpu"
		if i >= len(options.CPU) {
			holds, flag = never, "--io"
		}
		t, err := a.find(route)
		if err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		if t.Basis == Told && t.holds != holds {
			return fmt.Errorf("%s is given to both --cpu and --io; keep one", knob.Quote(t.Name))
		}
		t.decide(holds, Told, "%s says so", flag)
	}
	return nil
}

// find takes a task's name, or its path alone if only one method has that.
func (a *analysis) find(route string) (*Task, error) {
	var names, samePath []string
	var found *Task
	for i := range a.tasks {
		t := &a.tasks[i]
		if key(t.Name) == key(taskName(route)) {
			return t, nil
		}
		if _, path, ok := strings.Cut(t.Name, " "); ok && key(path) == key(route) {
			found, samePath = t, append(samePath, knob.Quote(t.Name))
		}
		names = append(names, t.Name)
	}
	switch len(samePath) {
	case 0:
		return nil, fmt.Errorf("there is no route %s; did you mean %s?", knob.Quote(route), knob.Quote(scenario.Nearest(route, names)))
	case 1:
		return found, nil
	}
	return nil, fmt.Errorf("%s has several methods; use %s", knob.Quote(route), show.Or(samePath))
}

// total fills in each task's means.
func (m *Model) total() {
	for _, r := range m.rows {
		t := &m.Tasks[r.task]
		t.CPU += stats.Millis(r.cpu) // in microseconds for now, which cannot overflow
		t.Wait += stats.Millis(r.wait)
	}
	for i := range m.Tasks {
		t := &m.Tasks[i]
		mean := func(sum stats.Millis) stats.Millis {
			return stats.Millis(micros(int64(sum) / int64(t.Requests)).duration())
		}
		t.CPU, t.Wait, t.Run = mean(t.CPU), mean(t.Wait), "io"
		if t.holds != never {
			t.Run = "inline"
		}
	}
}
