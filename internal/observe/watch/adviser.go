package watch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/observe/account"
)

const (
	// adviceGap is the least time between two diagnoses, and how much is measured before the first.
	adviceGap = 3 * time.Second
	// readingTime is how long an entry's words stand, for as long as its cause does.
	readingTime = 20 * time.Second
	// How long cures may be tried for: while the dashboard is open, and for the report.
	livePatience, quitPatience = 3 * time.Second, 1500 * time.Millisecond
	// Trying cures takes a core, which the process might miss, so the adviser then rests for so many times as long.
	restFactor = 8
	// mostEarlier is how many entries from before a change are kept.
	mostEarlier = 8
)

// An adviser keeps the advice that is shown, for the present settings and the present process.
type adviser struct {
	shown   []report.Advice
	since   map[string]time.Time // when each was worded, by its key
	earlier []feed.EarlierAdvice
	summary string
	// When the next diagnosis may begin, and the next that tries cures.
	due, rested time.Time
	cancel      context.CancelFunc // of the one that is going on, or nil
}

// forget starts afresh.
func (a *adviser) forget() {
	if a.cancel != nil {
		a.cancel()
	}
	*a = adviser{due: time.Now().Add(2 * adviceGap)}
}

// noteChange starts afresh, but keeps the entries so far until it is seen whether their causes have gone.
func (a *adviser) noteChange() {
	var earlier []feed.EarlierAdvice
	for _, entry := range a.shown {
		entry.Step = nil
		earlier = append(earlier, feed.EarlierAdvice{Advice: entry})
	}
	earlier = append(earlier, a.earlier...)
	a.forget()
	a.earlier = earlier[:min(len(earlier), mostEarlier)]
}

// show takes in new advice. An entry that is being read keeps its words and its place.
func (a *adviser) show(fresh []report.Advice, now time.Time) {
	since := map[string]time.Time{}
	for i, entry := range fresh {
		key := entry.Key()
		if _, isTaken := since[key]; isTaken {
			continue
		}
		since[key] = now
		old := slices.IndexFunc(a.shown, func(old report.Advice) bool { return old.Key() == key })
		if old >= 0 && now.Sub(a.since[key]) < readingTime && a.shown[old].SaysAsMuch(entry) {
			fresh[i], since[key] = a.shown[old], a.since[key]
		}
	}
	slices.SortStableFunc(fresh, report.CompareAdvice)
	a.shown, a.since = fresh, since
}

// A diagnosis is the work on one copy of the evidence.
type diagnosis struct {
	lately, moment *diagnose.Evidence
	advice         []report.Advice
	earlier        []feed.EarlierAdvice
	triesCures     bool // or else it only drops what is no longer true
}

// Advance implements [feed.Feed]. The process keeps its own time, so it only begins a diagnosis, if one is due.
func (s *Session) Advance(time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a, began := &s.adviser, time.Now()
	if !s.options.Advise || s.source.Ending() || a.cancel != nil || began.Before(a.due) || s.book.Measured() < adviceGap {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	a.cancel = cancel
	d := diagnosis{s.book.Evidence(account.Lately), s.book.Evidence(account.Moment), a.shown, slices.Clone(a.earlier), began.After(a.rested)}
	go func() {
		defer cancel()
		s.diagnose(ctx, &d)
		s.mu.Lock()
		defer s.mu.Unlock()
		if ctx.Err() != nil {
			return
		}
		a.show(d.advice, time.Now())
		a.summary, _ = diagnose.Summary(d.lately, d.advice)
		a.earlier, a.cancel, a.due = d.earlier, nil, time.Now().Add(adviceGap)
		if d.triesCures {
			a.rested = time.Now().Add(restFactor * time.Since(began))
		}
	}()
}

func (s *Session) diagnose(ctx context.Context, d *diagnosis) {
	defer survivePanic(&d.advice)
	if d.triesCures {
		d.advice = s.advise(ctx, d.lately, livePatience)
	}
	d.advice = diagnose.StillTrue(d.advice, d.lately, d.moment)
	d.earlier = slices.DeleteFunc(d.earlier, func(e feed.EarlierAdvice) bool { return slices.ContainsFunc(d.advice, e.IsLike) })
	for i, e := range d.earlier {
		d.earlier[i].Gone = e.Gone || diagnose.HasGone(e.Advice, d.lately)
	}
}

// survivePanic gives it as the advice. It would otherwise end the command, and leave the terminal raw.
func survivePanic(advice *[]report.Advice) {
	if r := recover(); r != nil {
		*advice = []report.Advice{{ID: "where-time-went", Text: fmt.Sprintf("There is no advice: internal error: %v.", r)}}
	}
}

// advise tries cures on the latest traffic, for so long at most.
func (s *Session) advise(ctx context.Context, e *diagnose.Evidence, patience time.Duration) []report.Advice {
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
