package watch

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/observe/account"
)

// Report is the account of the whole run so far. Once the source has ended, its cures have been tried on the model.
func (s *Session) Report() *report.Report {
	rep, evidence := s.measured()
	if isClosed(s.done) {
		rep.Advice = s.finalAdvice()
	} else {
		rep.Advice = diagnose.Measured(evidence)
	}
	rep.Summary, rep.Headroom = diagnose.Summary(evidence, rep.Advice)
	return rep
}

// Measured is the report without its advice, which takes time.
func (s *Session) Measured() *report.Report {
	rep, _ := s.measured()
	return rep
}

func (s *Session) measured() (*report.Report, *diagnose.Evidence) {
	obstacles := s.source.Obstacles()
	s.mu.Lock()
	defer s.mu.Unlock()
	rep := s.book.Report()
	rep.Name = s.scenario.Name
	rep.Notes = slices.Concat(obstacles, s.unusedSettings(), s.guard.undone, rep.Notes)
	if t := &s.traffic; t.sender != nil {
		rep.Load = t.sender.Figures(s.book.Routes())
		rep.Load.Capacity, rep.Load.Doubts = t.capacity, t.sender.Doubts()
		rep.Notes = slices.Concat(rep.Load.Doubts, rep.Notes)
		if !t.wasAimed {
			rep.Notes = append(rep.Notes, "No load was sent, since nothing listened for HTTP on a port.")
		}
	}
	if s.garbled != nil {
		rep.Notes = append(rep.Notes, "A message from the probe was refused: "+format.Text(s.garbled.Error())+".")
	}
	if rep.Notes == nil {
		rep.Notes = []string{}
	}
	evidence, isWhole := s.evidence()
	if !isWhole {
		rep.Notes = append(rep.Notes, "The summary and the advice are on the time since the last change of a knob.")
	}
	return rep, evidence
}

// evidence is of the service as it now is, unless that has had too few requests.
func (s *Session) evidence() (e *diagnose.Evidence, isWhole bool) {
	const enough = 20
	if s.request.hasActed {
		if e := s.book.Evidence(account.SinceChange); e.Requests() >= enough {
			return e, false
		}
	}
	return s.book.Evidence(account.Whole), true
}

func (s *Session) adviseOnWholeRun() (advice []report.Advice) {
	defer survivePanic(&advice)
	s.mu.Lock()
	evidence, _ := s.evidence()
	s.mu.Unlock()
	return s.advise(context.Background(), evidence, quitPatience)
}

// Served reports whether the service took its load, and whether it lasted until the session's time was up.
func (s *Session) Served() (hasListened, hasLasted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	followed := s.book.Followed()
	return s.traffic.wasAimed, s.isTimeUp && (followed == nil || !followed.Died())
}

// Unused has a sentence on each setting that was asked for, and has not acted.
func (s *Session) Unused() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unusedSettings()
}

// Farewell says how an attached process has been left.
func (s *Session) Farewell() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var turned []string
	for _, key := range slices.Sorted(maps.Keys(s.request.sent)) {
		if s.scenario.Reach.Acts(key) {
			turned = append(turned, key+" = "+s.request.turned[key])
		}
	}
	switch p := s.book.Followed(); {
	case p != nil && p.Ended():
		return "the process has ended"
	case turned == nil:
		return "the probe is out, and the process runs on. No knob was turned."
	}
	return "the probe is out, and the process runs on. Until it restarts, these stay as they were turned: " + strings.Join(turned, ", ")
}
