package tune

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/advise/advice"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/internal/simulate/demand"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/internal/simulate/trial"
	"github.com/tuneloop/tuneloop/workload"
)

// A lab runs and judges variations of one scenario.
type lab struct {
	*trial.Lab
	traffic
	targets  stats.Targets
	verdicts sync.Pool    // of collectors
	tried    atomic.Int64 // settings
	runs     atomic.Int64
	onRun    func()
}

// traffic is what a lab works on: the scenario's, or a stretch of it.
type traffic struct {
	full  load
	seen  *report.Report // the scenario as it is
	floor *floor
}

// A load is the scenario's traffic, multiplied.
type load struct {
	factor float64
	trace  *trace.Trace // or nil
}

// apply returns a copy of s with its traffic multiplied.
func (ld load) apply(s *scenario.Scenario) *scenario.Scenario {
	if ld.factor == 1 {
		return s.Clone()
	}
	return s.Scaled(ld.factor)
}

func (ld load) times(factor float64) load {
	ld.factor *= factor
	return ld
}

// hasRate reports whether the traffic goes on at a rate of its own, and so can outrun
// a service. A batch does not, nor do clients that wait for their answers.
func (ld load) hasRate(s *scenario.Scenario) bool {
	return !ld.trace.IsBatch() && (ld.trace != nil || s.Load.Arrivals != workload.Closed)
}

// newLab opens the scenario's trace, unless it is given it.
func newLab(ctx context.Context, s *scenario.Scenario, t *trace.Trace, threads int) (_ *lab, err error) {
	if t == nil {
		t, err = (&trace.Cache{Hold: true}).Open(s)
	}
	if err == nil {
		err = checkSize(s, t)
	}
	if err == nil && t != nil {
		err = t.Hold()
	}
	if err != nil {
		return nil, err
	}
	l := &lab{Lab: trial.NewLab(ctx, len(s.Tasks), threads), targets: s.Final().Targets(), onRun: func() {}}
	l.full = load{factor: 1, trace: t}
	l.verdicts.New = func() any { return stats.NewVerdictCollector(l.targets) }
	return l, nil
}

// checkSize refuses traffic that would keep a search going for hours. t may be nil.
func checkSize(s *scenario.Scenario, t *trace.Trace) error {
	const most = 20_000_000
	requests, remedy := max(rateOf(s), rateOf(s.Final()))*s.Load.Duration.Seconds(), "shorten load.duration"
	if t != nil {
		requests, remedy = float64(t.Len), "use a shorter trace"
	} else if s.Load.Arrivals == workload.Closed {
		return nil // only a run can tell
	}
	if requests > most {
		return fmt.Errorf("each trial would have %s requests, and tune takes up to %s; %s", format.Number(requests), format.Number(most), remedy)
	}
	return nil
}

func rateOf(s *scenario.Scenario) float64 { return s.Load.Rate * s.Load.Scale }

func (l *lab) close() { l.Fail(nil) }

func (l *lab) count() {
	l.runs.Add(1)
	l.onRun()
}

// judge runs s under a load and on a seed, keeping only what a judgement needs.
func (l *lab) judge(s *scenario.Scenario, ld load, seed int, length runLength) judgement {
	s = ld.apply(s)
	s.Seed = seed
	totals := l.verdicts.Get().(*stats.Collector)
	defer l.verdicts.Put(totals)
	result, _ := l.judgeWith(s, ld, totals, length)
	return result
}

// report is nil if the lab has stopped.
func (l *lab) report(s *scenario.Scenario, ld load) *report.Report { return l.observe(s, ld, nil) }

// figures is nil if the lab has stopped.
func (l *lab) figures(s *scenario.Scenario, ld load) *stats.Figures {
	defer l.count()
	return l.Figures(ld.apply(s), runner.Options{Trace: ld.trace})
}

func (l *lab) observe(s *scenario.Scenario, ld load, observer engine.Observer) *report.Report {
	defer l.count()
	return explained(s, l.Report(ld.apply(s), runner.Options{Trace: ld.trace, Observer: observer}))
}

// explained says why a report misses any target. r may be nil.
func explained(s *scenario.Scenario, r *report.Report) *report.Report {
	if r != nil {
		r.Advice = advice.For(s.Final(), &r.Figures, nil)
	}
	return r
}

// reportIfPassing judges s and reports on it in one run, for a trace that is slow to
// replay. It returns nil unless s passes.
func (l *lab) reportIfPassing(s *scenario.Scenario, ld load) *report.Report {
	result, r := l.judgeWith(ld.apply(s), ld, stats.NewCollector(len(s.Tasks)), toTheEnd)
	if !result.passes() {
		return nil
	}
	return explained(s, r.Report())
}

// demandOf is what the traffic needs at least, under s.
func (l *lab) demandOf(s *scenario.Scenario, ld load) demand.Demand {
	return demand.Of(s.Final(), l.seen.Tasks, l.span(s, ld))
}

// span is the time in which the requests that were seen would come.
func (l *lab) span(s *scenario.Scenario, ld load) time.Duration {
	if !ld.hasRate(s) {
		return engine.Never
	}
	return time.Duration(float64(l.seen.Arrivals()) / ld.factor)
}
