package infer

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
)

// Options say how to make a Model. All are optional.
type Options struct {
	Source  string   // where the requests came from, to follow "from": "access.log"
	CPU, IO []string // routes that the user says hold the loop, or only wait
	Notes   []string // sentences for the reader, before the model's own
	// Cluster is the one that served the requests, if that is known. Otherwise they show it.
	Cluster engine.ClusterSettings
	// Profile says that every request has its Steps, and so nothing is left to infer.
	// The scenario then has an SLO, and does not only suggest one.
	Profile *Profile
	// WarmFrom is the end of a cold start. The fit includes that, and the scenario and its caveat leave it out.
	WarmFrom time.Time
	// Uncertainty is the share by which the measured CPU times may be off.
	Uncertainty float64
	// Lag is the loop's, as it was watched, for the fit.
	Lag iter.Seq2[time.Time, time.Duration]
	// Turns are the settings under which the requests ran, in time order, for the fit.
	// The scenario has those of the last, and then Settings.
	Turns    []Turn
	Settings scenario.Values
}

// A Model is a service as its requests show it.
type Model struct {
	Requests  int          `json:"requests"`
	Span      stats.Millis `json:"span_ms"`   // from the first request's start to the last's
	Processes int          `json:"processes"` // that usually ran at once
	Tasks     []Task       `json:"tasks"`
	Resources []Resource   `json:"resources,omitempty"`
	Fit       Fit          `json:"fit"`
	Lag       Fit          `json:"lag,omitzero"`     // if the loop was watched
	Notes     []string     `json:"notes"`            // what a reader must know to trust it
	Caveat    string       `json:"caveat,omitempty"` // why it should not be trusted

	stepTable
	source       string
	uncertainty  float64
	profile      *Profile
	turns        []Turn
	settings     scenario.Values
	origin       time.Time // of the rows' times
	rows         []row     // in time order
	hasColdStart bool
	leftOut      []row // of the trace, though the fit had them
	cluster      engine.ClusterSettings
	client       engine.ClientSettings
}

// A Task is what became of one route.
type Task struct {
	Name     string       `json:"name"`
	Requests int          `json:"requests"`
	Quick    int          `json:"quick,omitempty"`     // of those, errors and redirects that skipped its work
	TimedOut int          `json:"timed_out,omitempty"` // of those, the ones that a client or a proxy gave up on
	Run      string       `json:"run"`                 // "inline" or "io"
	CPU      stats.Millis `json:"cpu_ms"`              // the mean, without the quick ones
	Wait     stats.Millis `json:"wait_ms"`             // likewise
	Stages   []Stage      `json:"stages,omitempty"`
	Calls    []stats.Call `json:"calls,omitempty"` // as its spans show them
	Basis    Basis        `json:"basis"`
	Evidence string       `json:"evidence"`
	Fit      Fit          `json:"fit"`

	holds time.Duration // the longest that one of its requests may hold the loop
	timed bool          // each of its requests has its own time on the loop

	opensConnections bool
	background       bool          // it is the work of no request
	every            time.Duration // the period of such work, if it has one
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
	steps           uint32
	task            uint16
	quick           bool // it skipped its route's work
	missed          bool // it did not complete, so its latency is not compared
}

// Model works out the service behind the requests. It empties the log, so that a long
// one is not held twice. It takes about a second for a million requests.
func (l *Log) Model(options Options) (*Model, error) {
	if len(l.requests) == 0 {
		return nil, errors.New("no requests have been seen")
	}
	cluster := options.Cluster
	if cluster.Processes == 0 {
		cluster = l.cluster()
	}
	epoch, resources := l.epoch, l.resources.resources
	a, cut := l.analysis(), l.cut
	*l = Log{Timing: l.Timing, Host: l.Host}
	if err := a.obey(options); err != nil {
		return nil, err
	}
	var rows []row
	var client engine.ClientSettings
	if options.Profile != nil {
		resources = options.Profile.resources()
		rows = a.useProfile(options.Profile, resources)
		client = a.clients(options.WarmFrom.Sub(epoch))
	} else {
		a.setAsideQuickAnswers()
		for i, calls := range a.servedBy(len(resources), func(_ *request, s *step) int { return int(s.stage) - int(firstResource) }) {
			findWaitsForSlots(calls)
			a.claimWaitsBefore(calls, firstResource+stageID(i))
		}
		a.sizeResources(resources)
		a.tabulateCalls(resources)
		a.stage()
		a.infer()
		rows = a.rows()
		a.listStages(a.spanStages(resources))
	}
	m := &Model{Tasks: a.rejoin(rows), Resources: resources, stepTable: a.stepTable, uncertainty: options.Uncertainty, source: options.Source, profile: options.Profile}
	m.turns, m.settings, m.cluster, m.client = options.Turns, options.Settings, cluster, client
	m.origin = epoch.Add(startAtZero(rows))
	m.rows, m.Requests = rows, len(rows)
	m.total(rows)
	for _, t := range m.Tasks {
		if t.background {
			m.Requests -= t.Requests
		}
	}
	span := rows[len(rows)-1].at
	if span > trace.MaxAt {
		return nil, errSpan
	}
	m.Span, m.Processes = stats.Millis(span), m.cluster.Processes
	whole := m.compare(0, options.Lag)
	m.setFit(whole)
	m.Notes = append([]string{}, slices.Concat(options.Notes, m.clusterNotes(a.sizes()), m.durationNotes(cut), m.limits(a.timing, len(whole.rows)))...)
	judged, warmFrom := whole, options.WarmFrom.Sub(m.origin)
	m.hasColdStart = m.watched() && 0 < warmFrom && warmFrom <= span
	if m.hasColdStart {
		judged = m.compare(warmFrom, options.Lag)
	}
	m.Caveat = m.caveat(judged)
	if m.watched() {
		m.leaveOut(warmFrom)
	}
	return m, nil
}

// watched reports whether the requests are from a probe, and not a log.
func (m *Model) watched() bool { return m.profile != nil }

// leaveOut takes out of the trace the requests before an instant, and the background work
// that comes on a period.
func (m *Model) leaveOut(until time.Duration) {
	isOut := func(r row) bool { return r.at < until || m.Tasks[r.task].every > 0 }
	for _, r := range m.rows {
		if isOut(r) {
			m.leftOut = append(m.leftOut, r)
		}
	}
	m.rows = slices.DeleteFunc(m.rows, isOut)
	startAtZero(m.rows)
}

// total fills in each task's means.
func (m *Model) total(rows []row) {
	for _, r := range rows {
		if r.quick {
			continue
		}
		t := &m.Tasks[r.task]
		t.CPU += stats.Millis(r.cpu) // in microseconds for now, which cannot overflow
		t.Wait += stats.Millis(r.wait)
	}
	for i := range m.Tasks {
		t := &m.Tasks[i]
		mean := func(sum stats.Millis) stats.Millis {
			return stats.Millis(micros(int64(sum) / int64(t.Requests-t.Quick)).duration())
		}
		t.CPU, t.Wait, t.Run = mean(t.CPU), mean(t.Wait), "io"
		if t.holds != never {
			t.Run = "inline"
		}
	}
}
