package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/advise/advice"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/observe/account"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// quitPatience bounds how long trying cures delays the report.
const quitPatience = time.Second

// triedAdvice is that whose settings were found to help, or why none could be tried.
type triedAdvice struct {
	cures []report.Advice
	err   error
}

// Report is the account of the whole run so far. Once the source has ended, the
// first call also tries cures on the latest traffic.
func (s *Session) Report() *report.Report {
	rep, _ := s.measured()
	if !s.isDone() {
		return rep
	}
	tried := s.finalAdvice()
	rep.Advice = append(rep.Advice, tried.cures...)
	switch {
	case tried.err != nil:
		rep.Notes = append(rep.Notes, "No cure was tried: "+tried.err.Error()+".")
	case tried.cures != nil:
		rep.Notes = append(rep.Notes, "Advice with --set comes from replaying the latest requests on the model, and has the model's figures. Its settings apply to the scenario that --out saves.")
	}
	return rep
}

// measured is the report without the advice that takes a model.
func (s *Session) measured() (rep *report.Report, collectorToBlame bool) {
	obstacles := s.source.Obstacles()
	s.mu.Lock()
	defer s.mu.Unlock()
	rep, collectorToBlame = s.book.Report()
	rep.Name = s.scenario.Name
	rep.Notes = slices.Insert(rep.Notes, 0, slices.Concat(obstacles, s.unusedSettings())...)
	if s.garbled != nil {
		rep.Notes = append(rep.Notes, "A message from the probe was refused: "+format.Text(s.garbled.Error())+".")
	}
	return rep, collectorToBlame
}

// tryFinalCures tries none unless the process itself misses some goal.
func (s *Session) tryFinalCures() triedAdvice {
	measured, collectorToBlame := s.measured()
	// With the heap to blame, a cure would only move some route out of the collector's way.
	if collectorToBlame || measured.Requests.Offered == 0 {
		return triedAdvice{}
	}
	tooLong := fmt.Errorf("it would take over %s; save the requests with --out, for tuneloop tune", format.Duration(quitPatience))
	ctx, cancel := context.WithTimeoutCause(context.Background(), quitPatience, tooLong)
	defer cancel()
	model, err := s.model((*account.Book).LatestTraffic)
	if err != nil {
		return triedAdvice{err: err}
	}
	replayed, rows := model.InMemory()
	if !advice.Needed(replayed, &measured.Figures) {
		return triedAdvice{}
	}

	options := runner.Options{Clock: runner.Virtual, Trace: rows}
	replay, err := runner.Run(ctx, replayed, options)
	if err == nil {
		advice.Add(ctx, replay, replayed, options)
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return triedAdvice{err: err}
	}
	cures := slices.DeleteFunc(replay.Advice, func(a report.Advice) bool { return a.Set == nil })
	if len(cures) == 0 {
		return triedAdvice{}
	}
	cures[0].Text = strings.TrimSpace("Replayed on the model: " + cures[0].Text + " " + replayed.Caveat)
	return triedAdvice{cures: cures}
}
