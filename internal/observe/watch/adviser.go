package watch

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/advise/advice"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/account"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

const (
	// adviceGap is how long advice stands before it is tried again, and how long a change
	// is left alone. Trials take a core, which the process might miss.
	adviceGap = 10 * time.Second
	// adviceCheck is how often the figures are looked at for whether advice is needed.
	adviceCheck = 2 * time.Second
	// advicePatience is the longest that a trial may take.
	advicePatience = 30 * time.Second
)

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
	if a.advice == nil || !a.needed || len(heap) > 0 && heap[0].ID == account.HeapLimitAdvice {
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
	if !s.options.Advise || s.options.ReadOnly || s.source.Ending() || now.Sub(a.checked) < adviceCheck {
		return
	}
	figures, targets := s.book.Latest()
	a.checked = now
	a.needed = figures.Requests.Offered > 0 && s.book.Measured() > 2*adviceCheck && advice.Needed(targets, figures)
	if !a.needed || a.cancel != nil || now.Before(a.rested) {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	a.cancel = cancel
	reach := s.scenario.Reach
	go func() {
		defer cancel()
		found := s.tryLiveCures(ctx, reach)
		s.mu.Lock()
		defer s.mu.Unlock()
		if ctx.Err() == nil {
			a.advice, a.cancel, a.rested = found, nil, time.Now().Add(max(adviceGap, 4*time.Since(now)))
		}
	}()
}

// tryLiveCures returns nil if there is no advice to be had in good time.
func (s *Session) tryLiveCures(ctx context.Context, reach scenario.Reach) (found *report.Advice) {
	ctx, cancel := context.WithTimeout(ctx, advicePatience)
	defer cancel()
	defer func() {
		if r := recover(); r != nil { // here it would end the command, and leave the terminal raw
			found = &report.Advice{Text: fmt.Sprintf("No cure was tried: internal error: %v.", r)}
		}
	}()
	model, err := s.model((*account.Book).LatestTraffic)
	if err != nil {
		return nil
	}
	replayed, rows := model.InMemory()
	found, _ = advice.Within(ctx, replayed, reach, advice.Options{Options: runner.Options{Trace: rows}, Threads: 1})
	if found != nil {
		found.Text = strings.TrimSpace("Replaying the last minute: " + found.Text + " " + replayed.Caveat)
	}
	return found
}
