package compare

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tuneloop/tuneloop/internal/advise/advice"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/workload"
)

// Options say how to run a grid.
type Options struct {
	Clock     runner.Clock
	Until     time.Duration // as in [runner.Options]
	Timelines bool          // keep one for each run
	Advice    bool          // for each run, which takes runs of its own
	Traces    *trace.Cache  // if set, the traces that reading the scenarios opened
	// Progress, if set, is told how many runs are done, from any goroutine.
	Progress func(done, of int)
}

// Run runs the whole grid. Live runs go one at a time, since they would share the
// cores.
func (g *Grid) Run(ctx context.Context, options Options) (*Comparison, error) {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(1)
	if options.Clock == runner.Virtual {
		group.SetLimit(scenario.UsableCores())
	}
	runs, done := make([]Run, len(g.cells)), new(atomic.Int64)
	tell := func(done int64) {
		if options.Progress != nil {
			options.Progress(int(done), len(runs))
		}
	}
	tell(0)
	for i, c := range g.cells {
		group.Go(func() (err error) {
			if err = running.Err(); err == nil {
				runs[i], err = c.run(running, options)
				tell(done.Add(1))
			}
			return err
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	notes, recorded := g.notes(), len(g.scenarios()) < len(runs)
	if recorded {
		notes = append(notes, recordedNotes(runs)...)
	}
	c := judge(runs, notes)
	c.recorded, c.ShowsVerdicts = recorded, recorded
	for i := 1; i < len(runs); i++ {
		before, after := runs[0].Report, runs[i].Report
		isSimulated := before.Clock == string(runner.Virtual) && after.Clock == before.Clock
		runs[i].Result = new(verdict.Judge(before.Run(), after.Run(), verdict.Options{Simulated: isSimulated}))
		runs[i].Reasons = reasons(runs[i].Result, []*report.Report{before}, []*report.Report{after})
	}
	return c, nil
}

func (c cell) run(ctx context.Context, options Options) (run Run, err error) {
	run = c.recording
	run.Label = c.label
	if c.scenario == nil {
		return run, nil
	}
	how := runner.Options{Clock: options.Clock, Until: options.Until}
	if options.Traces != nil {
		if how.Trace, err = options.Traces.Open(c.scenario); err != nil {
			return run, err
		}
	}
	if options.Timelines {
		run.Report, run.Timeline, err = feed.Follow(ctx, c.scenario, how)
	} else {
		run.Report, err = runner.Run(ctx, c.scenario, how)
	}
	if err == nil && options.Advice {
		advice.Add(ctx, run.Report, c.scenario, how)
	}
	return run, err
}

// notes say where the comparison is not what it seems.
func (g *Grid) notes() (notes []string) {
	note := func(text string) {
		if !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	traffic := func(s *scenario.Scenario) []any { return []any{s.Seed, s.Traffic(), s.Load.Duration, s.TracePath()} }
	scenarios := g.scenarios()
	for _, s := range scenarios {
		if !reflect.DeepEqual(traffic(s), traffic(scenarios[0])) {
			note("These runs describe different traffic, so their requests are not identical.")
		}
		if s.Load.Arrivals == workload.Closed && s.Load.Trace == "" {
			note("Closed clients wait for their answers, so a faster run gets more requests.")
		}
		for _, step := range s.Steps {
			if i := slices.IndexFunc(step.Set, g.varies); i >= 0 {
				note(fmt.Sprintf("A [[step]] at %s sets %s, which overrides --vary from then on.", format.Clock(step.At), step.Set[i].Key))
				break
			}
		}
	}
	return notes
}
