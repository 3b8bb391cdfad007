package feed

import (
	"context"
	"math"
	"time"

	"github.com/tuneloop/tuneloop/internal/advise/advice"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/workload"
)

// longestTrial is how much traffic a cure is tried on while somebody waits for it.
const longestTrial = time.Minute

// An adviser keeps a run's advice. It tries cures once for each set of settings, on a
// thread of its own, so that neither the loop nor the screen waits for them.
type adviser struct {
	// patient waits for the trials after all, so that frames are the same every time.
	patient bool
	advice  []report.Advice
	from    time.Duration // when it may next change
	trial   *cureTrial    // for the present settings, or nil
}

type cureTrial struct {
	rate   float64 // of the traffic that it is on
	cancel context.CancelFunc
	done   chan struct{}
	cures  *advice.Cures // once done
}

// update returns the advice for the latest measurement. That needs a settled span, and must stand still
// long enough to be read. predict is nil if no cure is to be tried.
func (a *adviser) update(s *scenario.Scenario, latest *Measurement, predict func() *scenario.Scenario) []report.Advice {
	if latest.At < a.from {
		return a.advice
	}
	a.from = latest.At + settle
	if predict != nil && advice.Needed(s, &latest.Figures) {
		a.try(predict())
	}
	a.advice = a.on(s, &latest.Figures)
	return a.advice
}

func (a *adviser) on(s *scenario.Scenario, f *stats.Figures) []report.Advice {
	if a.trial != nil {
		select {
		case <-a.trial.done:
			return advice.For(s, f, a.trial.cures)
		default:
		}
	}
	return advice.For(s, f, nil)
}

func (a *adviser) try(s *scenario.Scenario) {
	const drift = 0.25 // of the rate, as a server's clients change it
	if a.trial != nil && math.Abs(s.Load.Rate-a.trial.rate) <= drift*a.trial.rate {
		return
	}
	a.stop()
	options := advice.Options{Threads: 1}
	if s.Load.Trace != "" || s.Load.Duration > longestTrial {
		options.Options = runner.Options{Until: longestTrial}
	}
	ctx, cancel := context.WithCancel(context.Background())
	t := &cureTrial{rate: s.Load.Rate, cancel: cancel, done: make(chan struct{})}
	a.trial = t
	go func() {
		defer close(t.done)
		t.cures = advice.Try(ctx, s, options)
	}()
	if a.patient {
		<-t.done
	}
}

// forget starts afresh, as after a change of settings.
func (a *adviser) forget(now time.Duration) {
	a.stop()
	a.advice, a.from, a.trial = nil, now+settle, nil
}

// stop does not wait: a trial holds nothing but CPU, and lets go promptly.
func (a *adviser) stop() {
	if a.trial != nil {
		a.trial.cancel()
	}
}

// ToPredict is the scenario to simulate for what is on the screen: its present settings,
// on the machine that it is really running on.
func (f *Frame) ToPredict() *scenario.Scenario {
	s := f.Scenario.Clone()
	s.Steps, s.Machine = nil, scenario.Machine(f.Machine)
	if seen := &f.Latest.Figures; f.Source == Served && seen.Requests.Offered > 0 {
		// The traffic is whatever the clients have been sending.
		s.Load.Trace, s.Load.Arrivals, s.Load.Rate, s.Load.Scale = "", workload.Poisson, seen.Rate(seen.Requests.Offered), 1
		for i := range s.Tasks {
			task := &s.Tasks[i]
			task.Share, task.Every = float64(seen.Tasks[task.Name].Requests.Offered), 0
			if len(task.Stages) == 0 {
				task.CPU, task.CPUScale = seen.Tasks[task.Name].CPU.Duration(), 1
			}
		}
	}
	return s
}
