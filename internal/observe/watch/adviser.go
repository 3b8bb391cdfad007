package watch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/observe/account"
)

const (
	// adviceGap is the least time between two diagnoses, and how much is measured before the first.
	adviceGap = 3 * time.Second
	// readingTime is how long an entry's words stand, for as long as its cause does.
	readingTime = 20 * time.Second
	// How long cures may be tried for: while the dashboard is open, and for the report.
	livePatience, quitPatience = 10 * time.Second, 1500 * time.Millisecond
)

// An adviser keeps the advice that is shown, for the present settings.
type adviser struct {
	shown   []report.Advice
	since   map[string]time.Time // when each was worded, by its key
	summary string
	rested  time.Time          // when the next diagnosis may begin
	cancel  context.CancelFunc // of the one that is going on, or nil
}

// forget starts afresh, as after a change of settings.
func (a *adviser) forget() {
	if a.cancel != nil {
		a.cancel()
	}
	*a = adviser{rested: time.Now().Add(2 * adviceGap)}
}

// show takes in new advice. An entry that is being read keeps its words and its place.
func (a *adviser) show(fresh []report.Advice, now time.Time) {
	since := map[string]time.Time{}
	for i, entry := range fresh {
		key := entry.Key()
		since[key] = now
		old := slices.IndexFunc(a.shown, func(old report.Advice) bool { return old.Key() == key })
		if old >= 0 && now.Sub(a.since[key]) < readingTime && a.shown[old].SaysAsMuch(entry) {
			fresh[i], since[key] = a.shown[old], a.since[key]
		}
	}
	slices.SortStableFunc(fresh, report.CompareAdvice)
	a.shown, a.since = fresh, since
}

// Advance implements [feed.Feed]. The process keeps its own time, so it only begins a
// diagnosis, if one is due. That takes a core, which the process might miss, so it rests for longer.
func (s *Session) Advance(time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a, began := &s.adviser, time.Now()
	if !s.options.Advise || s.source.Ending() || a.cancel != nil || began.Before(a.rested) || s.book.Measured() < adviceGap {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	a.cancel = cancel
	lately, moment := s.book.Evidence(account.Lately), s.book.Evidence(account.Moment)
	go func() {
		defer cancel()
		found := diagnose.StillTrue(s.advise(ctx, lately, livePatience), lately, moment)
		s.mu.Lock()
		defer s.mu.Unlock()
		if ctx.Err() == nil {
			a.show(found, time.Now())
			a.summary, _ = diagnose.Summary(lately, found)
			a.cancel, a.rested = nil, time.Now().Add(max(adviceGap, 10*time.Since(began)))
		}
	}()
}

// advise tries cures on the latest traffic, for so long at most.
func (s *Session) advise(ctx context.Context, e *diagnose.Evidence, patience time.Duration) (advice []report.Advice) {
	defer func() {
		if r := recover(); r != nil { // here it would end the command, and leave the terminal raw
			advice = []report.Advice{{ID: "where-time-went", Text: fmt.Sprintf("There is no advice: internal error: %v.", r)}}
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s.mu.Lock()
	options := diagnose.Options{Reach: s.scenario.Reach, Failed: maps.Clone(s.guard.failed)}
	s.mu.Unlock()
	return diagnose.Advise(ctx, e, func() *diagnose.Model {
		model, err := s.model((*account.Book).LatestTraffic)
		if err != nil {
			return nil
		}
		return model.Replay()
	}, options)
}
