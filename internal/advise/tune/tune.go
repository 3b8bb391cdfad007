// Package tune searches for the cheapest settings that meet a scenario's SLO, on
// the virtual clock. The same input always gives the same answer.
package tune

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/advise/cure"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
)

var errNoSLO = errors.New(`there is no SLO to tune for; add [slo] with lag_p99 = "50ms" or latency_p99 = "500ms", or use --set slo.latency_p99=500ms`)

// Options say how to search.
type Options struct {
	Only      []string // of Keys; none is all
	Placement bool     // work may move, as its movable allows
	// Headroom is the multiple of the traffic that the answer must hold at. 0 is 1.
	Headroom float64
	// Reach is set if the answer is for a real process, and may turn only what acts on that.
	Reach   scenario.Reach
	Threads int
	// Trace is the scenario's trace, if it is already open.
	Trace *trace.Trace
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
	Only     []string       `json:"only,omitempty"`
	// Replicas is how many processes it takes. If that is more than the scenario has, Met is false.
	// At 0, Settings and After are the nearest miss, on the seed that it fails on.
	Replicas int `json:"replicas"`
	// Candidates counts settings, once for each load that they were tried under.
	// Runs counts simulations, those for other seeds and for headroom too.
	Candidates int `json:"candidates"`
	Runs       int `json:"runs"`

	Reason string `json:"reason,omitempty"` // why one process cannot do it
	// Blamed are the user's requirements that cause the miss, such as a timeout or a quota.
	Blamed []string `json:"blamed,omitempty"`
	// Untested are the targets that had no requests, and so are not met.
	Untested []string `json:"untested,omitempty"`
	// Settings that would do better: beyond Only, by moving work, and by another change
	// to the code.
	Wider     []string `json:"wider,omitempty"`
	Placement []string `json:"placement,omitempty"`
	Advised   []string `json:"advised,omitempty"`
	// PlacementReplicas is how many processes it takes with Placement.
	PlacementReplicas int `json:"placement_replicas,omitempty"`

	// Alternative chunks what the answer or Placement moves to the pool, which takes work
	// that goes through a list.
	Alternative []string `json:"alternative,omitempty"`

	Unscripted []string  `json:"removed_from_steps,omitempty"`
	Confirmed  []int     `json:"confirmed_seeds"`
	Headroom   *Headroom `json:"headroom"`

	// Stretch is set if the search replayed only part of the trace.
	Stretch *Stretch `json:"stretch,omitempty"`
	// AssumedItems are the tasks that any of those settings move to chunked, whose
	// items are only the default.
	AssumedItems []string `json:"assumed_items,omitempty"`

	Before *report.Report `json:"before"`
	After  *report.Report `json:"after"`

	// Tuned is the scenario that After reports on.
	Tuned   *scenario.Scenario    `json:"-"`
	Changes []scenario.Difference `json:"-"`

	real     bool               // it is for a real process
	own      *scenario.Scenario // that Before reports on
	ownTrace *trace.Trace       // that Before replays
	trace    *trace.Trace       // that After replays
	doubt    string             // why settings that met the SLO in Before do not pass
	notes    []string           // on the answer's settings, and on how it was found
}

// WorthTrying reports whether there are Changes to make. Those that miss the SLO are, on
// a real process, if they come nearer to it: they cost nothing to take back.
func (r *Result) WorthTrying() bool {
	excess := func(run *report.Report) (total float64) {
		for _, goal := range cure.Stated(r.Tuned, run.SLO) {
			total += goal.Excess()
		}
		return total
	}
	const leastGain = 0.1
	return len(r.Changes) > 0 && (r.Met || r.real && excess(r.After) <= excess(r.Before)-leastGain)
}

// Tune searches for s. Its errors are bad input, or ctx's.
func Tune(ctx context.Context, s *scenario.Scenario, options Options) (*Result, error) {
	t, err := newTuner(ctx, s, options)
	if err != nil {
		return nil, err
	}
	defer t.close()

	t.enter("searching", 0, 0.7)
	result := t.byStretch()
	if result == nil {
		best := t.attempt()
		result = t.conclude(&best)
		result.describe(best)
	}
	if err := t.Err(); err != nil {
		return nil, err
	}
	t.noteTraffic(result, s)
	result.real = options.Reach != nil
	result.Candidates, result.Runs = int(t.tried.Load()), int(t.runs.Load())
	return result, nil
}

// conclude finds an answer's headroom or, if it fails, what would do instead, and
// then replaces it with the one to show.
func (t *tuner) conclude(best *answer) *Result {
	r := &Result{Met: best.passed, Only: t.Only, Before: t.seen, own: t.s, ownTrace: t.full.trace}
	if !best.passed {
		*best = t.miss(r, *best)
		return r
	}
	if t.seen.SLO.Met && best.unscripted == nil && t.Headroom == 1 && !best.passes(best.search.own) {
		r.doubt = best.whyNot(best.search.own)
	}
	if best.scope.takes(scenario.Refusing) {
		t.suggestMoves(r)
	}
	t.noteItems(r, *best)
	t.enter("finding headroom", 0.7, 1)
	t.weighProcess(r, *best)
	r.Replicas, r.Headroom = t.s.Cluster.Processes, t.headroom(*best)
	return r
}

type tuner struct {
	*lab
	Options
	scope scope
	s     *scenario.Scenario
}

// newTuner runs s as it is. The tuner must be closed.
func newTuner(ctx context.Context, s *scenario.Scenario, options Options) (t *tuner, err error) {
	if !s.Final().Targets().Any() {
		return nil, errNoSLO
	}
	if options.Only, err = checkOnly(s, options.Only); err != nil {
		return nil, err
	}
	options.Headroom = max(options.Headroom, 1)
	l, err := newLab(ctx, s, options.Trace, options.Threads)
	if err != nil {
		return nil, err
	}
	t = &tuner{l, options, scope{only: options.Only, reach: options.Reach}, longEnough(s)}
	if options.Placement {
		t.scope = t.scope.with(scenario.Moving)
	}
	t.take(l.full.trace)
	switch {
	case l.Err() != nil:
	case l.seen.Requests.Offered == 0:
		l.Fail(errors.New("no request arrives, so there is nothing to tune on; raise load.rate or load.duration"))
	case options.Headroom > 1 && l.full.trace.IsBatch():
		l.Fail(errors.New("--headroom: the trace is one batch, which has no rate to raise"))
	}
	if err := l.Err(); err != nil {
		return nil, err
	}
	return t, nil
}

// take makes a trace the lab's traffic, and runs the scenario on it as it is.
func (t *tuner) take(trace *trace.Trace) {
	t.full, t.floor = load{factor: 1, trace: trace}, newFloor(t.targets)
	t.seen = t.observe(t.s, t.full, t.floor)
}

// asked is the traffic that the answer must hold at.
func (t *tuner) asked() load { return t.full.times(t.Headroom) }

// enter begins a stage, whose length is not known: its part of the bar fills
// ever more slowly.
func (t *tuner) enter(stage string, from, to float64) {
	if t.Progress == nil {
		return
	}
	const typicalRuns = 150
	var runs atomic.Int64
	t.onRun = func() {
		done := 1 - math.Exp(-float64(runs.Add(1))/typicalRuns)
		t.Progress(Progress{stage, int(t.tried.Load()), from + done*(to-from)})
	}
}

// attempt searches under the whole load, unless arithmetic shows that to be futile. It
// refuses requests only if nothing else will do.
func (t *tuner) attempt() answer {
	if t.floor.tooSlow() != "" || t.tooMuch() != "" {
		s := t.newSearch(t.s, t.asked(), t.scope)
		s.failure(s.own)
		return answer{search: s, point: s.own}
	}
	best := t.solveMoving(t.asked(), t.scope)
	protects := func(task stats.TaskTarget) bool { return task.Latency > 0 }
	if !best.passed && t.targets.Latency == 0 && slices.ContainsFunc(t.targets.Tasks, protects) {
		if refusing := t.solve(t.s, t.asked(), t.scope.with(scenario.Refusing)); refusing.passed {
			return refusing
		}
	}
	return best
}

// solveMoving chunks work whose items are not known only if nothing else will do.
func (t *tuner) solveMoving(ld load, sc scope) answer {
	best := t.solve(t.s, ld, sc)
	if !best.passed && sc.takes(scenario.Moving) {
		sc.guessItems = true
		if guessed := t.solve(t.s, ld, sc); guessed.passed {
			return guessed
		}
	}
	return best
}

// noteItems says what an answer assumes of items. If it moves work of unknown items to
// the pool, it looks for chunks that would do instead.
func (t *tuner) noteItems(r *Result, a answer) {
	unknown := func(work scenario.Work) bool {
		return work.Items == scenario.DefaultItems && slices.Contains(a.changes, scenario.Setting{Key: work.Key("run"), Value: engine.Pool.String()})
	}
	assumed := a.assumedItems()
	if !a.scope.guessItems && slices.ContainsFunc(slices.Collect(a.Work()), unknown) {
		sc := a.scope
		sc.guessItems = true
		if chunked := t.solve(t.s, a.load, sc); chunked.passed && chunked.assumedItems() != nil {
			r.Alternative, assumed = chunked.texts(), chunked.assumedItems()
		}
	}
	for _, work := range assumed {
		if !slices.Contains(r.AssumedItems, work.Task.Name) {
			r.AssumedItems = append(r.AssumedItems, work.Task.Name)
		}
	}
}

func (r *Result) describe(a answer) {
	r.Changes, r.Unscripted = a.base.Diff(a.Scenario), a.unscripted
	shown := a.load
	shown.factor = 1 // headroom is not the traffic of today
	if !a.passed {
		shown = a.load
	}
	r.Tuned, r.trace = shown.apply(a.witness()), shown.trace
	if r.After == nil {
		r.After = a.report(a.witness(), shown)
	}
	r.Confirmed, r.Settings = append([]int{}, a.confirmed...), map[string]any{}
	for _, k := range a.Knobs() {
		changed := slices.ContainsFunc(r.Changes, func(d scenario.Difference) bool { return d.Key == k.Key })
		if changed || a.scope.searches(k) && k.Moot == "" {
			r.Settings[k.Key] = k.Literal()
		}
		if changed && k.CountsConnections && !slices.Contains(r.notes, k.Note) {
			r.notes = append(r.notes, k.Note)
		}
	}
}
