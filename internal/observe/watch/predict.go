package watch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tuneloop/tuneloop/internal/advise/advice"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

const (
	// Predictions replay the latest traffic, up to this much of it.
	predictedSpan     = time.Minute
	predictedRequests = 20_000

	// adviceGap is how long advice stands before it is tried again, and how long a change
	// is left alone. Trials take a core, which the process might miss.
	adviceGap = 10 * time.Second
	// adviceCheck is how often the figures are looked at for whether advice is needed.
	adviceCheck = 2 * time.Second
)

// Predict calls use with a scenario of the latest traffic and the present settings, whose
// trace lasts until use returns. It may be called from any goroutine.
func (s *Session) Predict(ctx context.Context, use func(*scenario.Scenario) error) error {
	return s.withModel(ctx, func(model *scenario.Scenario, _ *trace.Trace) error { return use(model) })
}

func (s *Session) withModel(ctx context.Context, use func(*scenario.Scenario, *trace.Trace) error) error {
	dir, err := os.MkdirTemp(s.probe.dir, "model")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "watched.toml")
	if err := s.writeModel(ctx, path); err != nil {
		return err
	}
	model, rows, err := readModel(path)
	if err != nil {
		return err
	}
	return use(model, rows)
}

// writeModel makes one model at a time.
func (s *Session) writeModel(ctx context.Context, path string) error {
	s.modelling.Lock()
	defer s.modelling.Unlock()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	model, err := s.model((*requestLog).latest)
	if errors.Is(err, errNoRequests) {
		return errors.New("there is no traffic to predict from yet: send the process some requests")
	} else if err != nil {
		return err
	}
	return model.Save(path, false)
}

// readModel reads a saved scenario, and holds its trace for many replays.
func readModel(path string) (*scenario.Scenario, *trace.Trace, error) {
	traces := trace.Cache{Hold: true}
	model, _, err := scenario.Reader{Survey: traces.Survey}.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	rows, err := traces.Open(model)
	return model, rows, err
}

// An adviser keeps advice that has been tried on the model, for the present settings.
type adviser struct {
	advice  *report.Advice
	needed  bool // by the latest figures
	checked time.Time
	rested  time.Time          // when the next trial may begin
	cancel  context.CancelFunc // of the one that is going on, or nil
}

// among adds the tried advice to that on the heap. It comes first, unless the heap is
// near its limit: a cure would then only move some route out of the collector's way.
func (a *adviser) among(heap []report.Advice) []report.Advice {
	if a.advice == nil || !a.needed || len(heap) > 0 && heap[0].ID == heapLimitAdvice {
		return heap
	}
	return append([]report.Advice{*a.advice}, heap...)
}

// forget starts afresh, as after a change of settings.
func (a *adviser) forget() {
	if a.cancel != nil {
		a.cancel()
	}
	*a = adviser{rested: time.Now().Add(adviceGap)}
}

// Advance implements [feed.Feed]. The process keeps its own time, so it only begins a
// trial of cures, if one is due.
func (s *Session) Advance(time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a, now := &s.adviser, time.Now()
	if !s.options.Advise || !s.options.Profile || s.options.ReadOnly || s.ending || now.Sub(a.checked) < adviceCheck {
		return
	}
	figures := &s.account.history.Latest.Figures
	a.checked = now
	a.needed = figures.Requests.Offered > 0 && s.account.now > 2*adviceCheck && advice.Needed(s.account.tasks.scenario, figures)
	if !a.needed || a.cancel != nil || now.Before(a.rested) {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	a.cancel = cancel
	settings := s.scenario
	go func() {
		defer cancel()
		found := s.tryLiveCures(ctx, settings)
		s.mu.Lock()
		defer s.mu.Unlock()
		if ctx.Err() == nil {
			a.advice, a.cancel, a.rested = found, nil, time.Now().Add(max(adviceGap, 4*time.Since(now)))
		}
	}()
}

// tryLiveCures returns nil if there is no advice to be had in good time.
func (s *Session) tryLiveCures(ctx context.Context, settings *scenario.Scenario) (found *report.Advice) {
	ctx, cancel := context.WithTimeout(ctx, 3*advicePatience)
	defer cancel()
	defer func() {
		if r := recover(); r != nil { // here it would end the command, and leave the terminal raw
			found = &report.Advice{Text: fmt.Sprintf("No cure was tried: internal error: %v.", r)}
		}
	}()
	_ = s.withModel(ctx, func(model *scenario.Scenario, rows *trace.Trace) (err error) {
		model.SLO = settings.SLO // the file's may be a guess
		found, err = advice.Within(ctx, model, settings.Reach, advice.Options{Options: runner.Options{Trace: rows}, Threads: 1})
		if found != nil {
			found.Text = "Replaying the last minute: " + found.Text
		}
		if found != nil && model.Caveat != "" {
			found.Text += " The model fits this process poorly."
		}
		return err
	})
	return found
}
