package watch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

const (
	// A climb raises the rate by a factor at each step, and by a larger one while it is far below the prediction.
	climbFactor, leapFactor = 1.25, 2
	// stepTime is how long each rate is kept. Its figures are of the later half.
	stepTime = 5 * time.Second
	// mostOpen is how many seconds' worth of requests may be open before a step is given up.
	mostOpen = 2
)

// A limit is what a service must keep within.
type limit struct {
	name  string
	holds func(*stats.Figures) bool
}

// limitFor is the SLO, if there is one. Otherwise it allows latency to grow to a few times what it is.
func limitFor(now *stats.Figures) limit {
	if len(now.SLO.Checks) > 0 {
		return limit{"its SLO", func(f *stats.Figures) bool { return !f.SLO.Missed() }}
	}
	most := max(3*now.Latency.P99, now.Latency.P99+stats.Millis(100*time.Millisecond))
	return limit{"a p99 of " + most.String(), func(f *stats.Figures) bool {
		return f.Requests.Completed > 0 && f.Latency.P99 <= most && !stats.TooMany(f.Requests.Missed(), f.Requests.Offered)
	}}
}

// toggleClimb begins a climb, or stops the one that is going on.
func (s *Session) toggleClimb() error {
	t, now := &s.traffic, s.book.Frame().Latest.Figures
	switch {
	case t.climbing != nil:
		t.climbing()
		t.climbing = nil
		s.setRate(t.rateBefore)
		t.news.tell("The climb has stopped, and the rate is back at " + format.Number(t.rateBefore) + ".")
		return nil
	case t.sender == nil && s.options.IsAttached:
		return errors.New("a climb needs traffic: attach again with --load")
	case t.sender == nil:
		return errors.New("a climb needs traffic: press L to repeat what has been seen, or start with --load")
	case s.options.ReadOnly:
		return errReadOnly
	case now.Requests.Completed == 0:
		return errors.New("no request has completed yet, so there is nothing to climb from")
	}
	ctx, cancel := context.WithCancel(context.Background())
	t.climbing = cancel
	rate, _ := t.sender.Mix()
	t.rateBefore = rate
	t.news.tell("Predicting the capacity…")
	go func() {
		defer cancel()
		found := s.climb(ctx, rate, limitFor(&now))
		s.mu.Lock()
		defer s.mu.Unlock()
		if ctx.Err() == nil {
			s.setRate(rate)
			t.climbing, t.capacity = nil, found
			t.news.tell(found.String() + " The rate is back at " + format.Number(rate) + ".")
		}
	}()
	return nil
}

func (s *Session) climb(ctx context.Context, rate float64, l limit) *report.Capacity {
	c := &report.Capacity{Limit: l.name, Predicted: math.Round(rate * s.predictScale(ctx, l))}
	for rate = max(rate, 1); ctx.Err() == nil; {
		switch holds, wasSent := s.tryRate(ctx, rate, l, c); {
		case !wasSent:
			return c
		case !holds:
			c.Broke = rate
			return c
		}
		c.Rate = rate
		if rate*leapFactor*climbFactor < c.Predicted {
			rate *= leapFactor
		} else {
			rate = math.Ceil(rate * climbFactor)
		}
	}
	return c
}

// tryRate also reports whether that many were sent.
func (s *Session) tryRate(ctx context.Context, rate float64, l limit, c *report.Capacity) (holds, wasSent bool) {
	s.mu.Lock()
	if ctx.Err() == nil {
		s.setRate(rate)
		text := fmt.Sprintf("Climbing until it misses %s: %s requests a second. C stops.", l.name, format.Number(rate))
		if c.Predicted > 0 {
			text += " The model predicts " + format.Number(c.Predicted) + "."
		}
		s.traffic.news.tell(text)
	}
	sender := s.traffic.sender
	s.mu.Unlock()
	for began := time.Now(); time.Since(began) < stepTime && ctx.Err() == nil; time.Sleep(restInterval) {
		if sender.IsFull() || float64(sender.InFlight()) > max(mostOpen*rate, 100) {
			return false, true
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.book.Frame().Latest.Figures
	holds = l.holds(&f)
	return holds, !holds || f.Rate(f.Requests.Offered) > rate/2
}

func (s *Session) setRate(rate float64) {
	if to, err := s.scenario.With(scenario.Setting{Key: rateKey, Value: strconv.FormatFloat(rate, 'f', -1, 64)}); err == nil {
		_ = s.set(to) // the rate is tuneloop's own, so no process can refuse it
	}
}

// predictScale is how many times the present traffic keeps within a limit on the model, or 0 if that is not known.
func (s *Session) predictScale(ctx context.Context, l limit) float64 {
	const farthest, halvings = 1000, 9
	model, rows, err := s.Predict()
	if err != nil {
		return 0
	}
	low, high := 1.0, float64(farthest)
	for range halvings {
		model.Load.Scale = math.Sqrt(low * high)
		rep, err := runner.Run(ctx, model.Clone(), runner.Options{Clock: runner.Virtual, Trace: rows})
		switch {
		case err != nil:
			return 0
		case l.holds(&rep.Figures) && rep.LoopUtilization < 0.95:
			low = model.Load.Scale
		default:
			high = model.Load.Scale
		}
	}
	return low
}
