// Package tune searches for the cheapest settings that meet a scenario's SLO, on
// the virtual clock. The same input always gives the same answer.
package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tuneloop/tuneloop/internal/report"
	"github.com/tuneloop/tuneloop/internal/runner"
	"github.com/tuneloop/tuneloop/internal/scenario"
)

const (
	// An answer passes on the scenario's own seed and the next few, and is then
	// confirmed on some that the search has not seen.
	searchSeeds, confirmSeeds = 4, 4
	// maxRounds is how often a search may start again after an answer turns out to
	// have been luck.
	maxRounds = 12
)

// ErrNoSLO means that there is nothing to tune for.
var ErrNoSLO = errors.New(`there is no SLO to tune for; add [slo] with lag_p99 = "50ms" or latency_p99 = "500ms", or use --set slo.latency_p99=500ms`)

// Options narrow or widen a search.
type Options struct {
	Only      []string // of Keys; none is all
	Placement bool     // tasks may move among inline, chunked and pool
	Threads   int
	// Progress, if set, is told how it is going, from any goroutine.
	Progress func(Progress)
}

// Progress is how far a search has got.
type Progress struct {
	Stage string
	Tried int
	Share float64 // an estimate, which never goes back
}

// A Result is what tune --json prints.
type Result struct {
	Met      bool           `json:"met"`
	Settings map[string]any `json:"settings"` // each key that was searched and matters
	// Replicas is how many processes it takes, or 0 if no number would do. Above 1,
	// Settings and After are for each.
	Replicas   int       `json:"replicas"`
	Candidates int       `json:"candidates"`
	Reason     string    `json:"reason,omitempty"`    // why one process cannot do it
	Placement  []string  `json:"placement,omitempty"` // settings that would, by moving tasks
	Confirmed  []int     `json:"confirmed_seeds"`
	Headroom   *Headroom `json:"headroom"`

	Before *report.Report `json:"before"`
	After  *report.Report `json:"after"`

	// Tuned is the scenario with the settings and, for replicas, one's traffic.
	Tuned   *scenario.Scenario    `json:"-"`
	Changes []scenario.Difference `json:"-"`
}

// An answer is a search's best point.
type answer struct {
	*search
	point
	passed    bool
	confirmed []int
}

// Tune searches for s. Its errors are bad input, or ctx's.
func Tune(ctx context.Context, s *scenario.Scenario, options Options) (*Result, error) {
	if !s.Targets().Any() {
		return nil, ErrNoSLO
	}
	if err := checkOnly(options.Only); err != nil {
		return nil, err
	}
	l, err := newLab(ctx, s, options.Threads)
	if err != nil {
		return nil, err
	}
	defer l.close()
	if l.seen = l.report(s, l.full); l.err() != nil {
		return nil, l.err()
	}
	if l.seen.Requests.Offered == 0 {
		return nil, errors.New("no request arrives, so there is nothing to tune on; raise load.rate or load.duration")
	}

	t := &tuner{lab: l, s: s, options: options}
	t.enter("searching", 0, 0.7)
	result := &Result{Before: l.seen, Confirmed: []int{}}
	best := t.solve(l.full, options.Placement)
	if result.Met = best.passed; result.Met {
		t.enter("finding headroom", 0.7, 1)
		result.Replicas, result.Headroom = 1, t.headroom(best)
	} else {
		result.Reason = t.explain(best)
		t.enter("moving tasks", 0.7, 0.8)
		result.Placement = t.moves()
		t.enter("counting replicas", 0.8, 1)
		if each, replicas := t.replicas(); replicas > 0 {
			best, result.Replicas = each, replicas
		}
	}
	result.describe(best)
	result.Candidates = int(l.tried.Load())
	return result, l.err()
}

type tuner struct {
	*lab
	s       *scenario.Scenario
	options Options
}

// enter begins a stage, whose length is not known: its part of the bar fills
// ever more slowly.
func (t *tuner) enter(stage string, from, to float64) {
	if t.options.Progress == nil {
		return
	}
	const typicalRuns = 150
	var runs atomic.Int64
	t.onRun = func() {
		done := 1 - math.Exp(-float64(runs.Add(1))/typicalRuns)
		t.options.Progress(Progress{stage, int(t.tried.Load()), from + done*(to-from)})
	}
}

// solve searches until an answer holds on fresh seeds. A seed that refutes one
// joins the search's own, and the next answer faces new ones.
func (t *tuner) solve(ld load, placement bool) answer {
	next := t.s.Seed
	draw := func(n int) (seeds []int) {
		for range n {
			seeds, next = append(seeds, next), next+1
		}
		return seeds
	}
	s := &search{newSpace(t.s, t.seen.Tasks, t.options.Only, placement), t.lab, ld, draw(searchSeeds), map[point][]ruling{}}
	for round := 1; ; round++ {
		p, passed := s.run()
		if !passed {
			return answer{search: s, point: p}
		}
		fresh := draw(confirmSeeds)
		refuting := t.failing(s.scenario(p), ld, fresh)
		if len(refuting) == 0 {
			return answer{s, p, true, fresh}
		}
		if s.seeds = append(s.seeds, refuting...); round == maxRounds {
			return answer{search: s, point: s.try(p)}
		}
	}
}

// failing returns the seeds on which s does not pass.
func (l *lab) failing(s *scenario.Scenario, ld load, seeds []int) (failing []int) {
	rulings := make([]ruling, len(seeds))
	l.each(len(seeds), func(i int, b *bench) { rulings[i] = b.judge(s, ld, seeds[i]) })
	for i, r := range rulings {
		if r.faults != nil {
			failing = append(failing, seeds[i])
		}
	}
	return failing
}

func (t *tuner) explain(nearest answer) string {
	need, have := t.demandOf(t.s, t.full).Cores(), runner.Virtual.Machine(t.s).Capacity()
	if need > have {
		return fmt.Sprintf("The traffic is %.1f cores of work, and the machine has %g.", need, have)
	}
	return "With the best settings found, " + strings.Join(nearest.faults(nearest.point), "; ") + "."
}

// moves returns settings that would pass by moving tasks, if that was not allowed.
func (t *tuner) moves() (settings []string) {
	if t.options.Placement || t.demandOf(t.s, t.full).Cores() > runner.Virtual.Machine(t.s).Capacity() {
		return nil
	}
	if moved := t.solve(t.full, true); moved.passed && moved.cost(moved.point).moves > 0 {
		for _, setting := range t.s.SettingsFor(moved.scenario(moved.point)) {
			settings = append(settings, setting.String())
		}
	}
	return settings
}

func (r *Result) describe(a answer) {
	tuned := a.scenario(a.point)
	r.Changes, r.Tuned, r.After = a.base.Diff(tuned), a.load.apply(tuned), a.report(tuned, a.load)
	r.Confirmed, r.Settings = append(r.Confirmed, a.confirmed...), map[string]any{}
	for _, k := range tuned.Knobs() {
		searched := k.Key == scenario.PoolSize && !a.sizeFixed || slices.ContainsFunc(a.dims, func(d dimension) bool { return d.key == k.Key })
		if searched && k.Moot == "" {
			r.Settings[k.Key] = k.Literal()
		}
	}
}
