package advice

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/tuneloop/tuneloop/internal/advise/cure"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/internal/simulate/trial"
)

const (
	// mostEffort bounds the trials for one run's advice, in requests: a few seconds' work.
	mostEffort = 2_000_000
	// stepsPerCure is about how many trials it takes to walk one cure.
	stepsPerCure = 3
	// mostGoals and mostOffers bound how many goals get cures, and how many each.
	mostGoals, mostOffers = 4, 3
	// leastGain is how much nearer a cure must bring a goal that it does not meet.
	leastGain = 0.2
	// comfortable is the tightness that a cure aims for, so that it holds on another day.
	comfortable = -0.2
)

// Cures are the settings that were found to help one scenario. The nil Cures has none.
type Cures struct {
	byGoal  map[string][]offer
	tried   map[string]bool // the goals whose every cure was
	tooLong bool            // the run is, to try them all
}

func (c *Cures) offers(goal cure.Goal) []offer {
	if c == nil {
		return nil
	}
	return c.byGoal[goal.ID]
}

// whyNone follows the diagnosis of a goal that has no offer.
func (c *Cures) whyNone(goal cure.Goal) string {
	switch {
	case c == nil || len(c.byGoal[goal.ID]) > 0:
		return ""
	case c.tried[goal.ID]:
		return " No single change that was tried helps without harm."
	case c.tooLong:
		return " The run is too long to try cures on here, but tuneloop tune can."
	}
	return ""
}

// Options say how to try cures.
type Options struct {
	runner.Options // for its trace and its length
	Threads        int
	// Seen is the figures of that run on the virtual clock, if they are known.
	Seen *stats.Figures
}

// Add gives the report of a run of s its advice.
func Add(ctx context.Context, r *report.Report, s *scenario.Scenario, options runner.Options) {
	how := Options{Options: runner.Options{Until: options.Until, Trace: options.Trace}, Threads: scenario.UsableCores()}
	if options.Clock == runner.Virtual {
		how.Seen = &r.Figures
	}
	var cures *Cures
	if Needed(s.Final(), &r.Figures) {
		cures = Try(ctx, s, how)
	}
	r.Advice = For(s.Final(), &r.Figures, cures)
}

// Needed reports whether a run of s misses any goal.
func Needed(s *scenario.Scenario, f *stats.Figures) bool {
	return slices.ContainsFunc(cure.Goals(s, f), func(g cure.Goal) bool { return g.Missed() })
}

// Try finds cures for the goals that s misses on the virtual clock. It returns nil if
// ctx ends first, or if s cannot be run.
func Try(ctx context.Context, s *scenario.Scenario, options Options) (cures *Cures) {
	t := &trials{Lab: trial.NewLab(ctx, len(s.Tasks), options.Threads), s: s, options: options.Options}
	defer t.Fail(nil)
	t.Each(1, func(int) { cures = t.all(options.Seen) }) // which turns a panic into an error
	if t.Err() != nil {
		return nil
	}
	return cures
}

// all tries the cures of each missed goal. seen is the figures with no change, or nil.
func (t *trials) all(seen *stats.Figures) *Cures {
	s := t.s
	if seen != nil {
		t.base = newResult(s, seen)
	} else {
		t.base = t.run(nil)
	}
	if t.base == nil {
		return nil
	}
	left := int(mostEffort / trial.Effort(s, t.base.Figures) / stepsPerCure)
	cures := &Cures{byGoal: map[string][]offer{}, tried: map[string]bool{}}
	missed := t.goalsToTry()
	for _, goal := range missed[:min(len(missed), mostGoals)] {
		candidates := cure.For(s, t.base.Figures, goal.Diagnose(s, t.base.Figures).Findings...)
		cures.tried[goal.ID] = len(candidates) > 0 && len(candidates) <= left
		cures.tooLong = cures.tooLong || len(candidates) > left
		candidates = candidates[:min(len(candidates), left)]
		left -= len(candidates)
		cures.byGoal[goal.ID] = t.offers(goal, candidates)
	}
	return cures
}

type trials struct {
	*trial.Lab
	s       *scenario.Scenario
	options runner.Options
	base    *result
	results sync.Map // by settings, since goals share cures
}

// A result is how the goals fare under some settings.
type result struct {
	*stats.Figures
	goals []cure.Goal
	// The total excess of the goals that are stated and of the rest, and the worst stated.
	stated, assumed, worst float64
}

func newResult(s *scenario.Scenario, f *stats.Figures) *result {
	r := &result{Figures: f, goals: cure.Goals(s.Final(), f)}
	for _, goal := range r.goals {
		if goal.Stated {
			r.stated, r.worst = r.stated+goal.Excess(), max(r.worst, goal.Excess())
		} else {
			r.assumed += goal.Excess()
		}
	}
	return r
}

// run returns nil for settings that cannot be run.
func (t *trials) run(settings []scenario.Setting) *result {
	key := fmt.Sprint(settings)
	if known, ok := t.results.Load(key); ok {
		return known.(*result)
	}
	s, err := t.s.With(settings...)
	if err != nil {
		return nil
	}
	seen := t.Figures(s, t.options)
	if seen == nil {
		return nil
	}
	r := newResult(s, seen)
	t.results.Store(key, r)
	return r
}

// harmless reports whether r breaks no goal that was met, and does not deadlock.
func (t *trials) harmless(r *result, c cure.Cure) bool {
	for _, goal := range t.base.goals {
		// Any change trades one task's wait for another's, and refusing is meant to cost requests.
		expendable := !goal.Stated && (goal.Kind == cure.Latency || goal.Kind == cure.Completion && c.Remedy == scenario.Refusing)
		if goal.Met && !expendable && !goal.Find(r.goals).Met {
			return false
		}
	}
	return r.Deadlock == ""
}

// betterThan reports whether r is better as a whole, and no worse at its worst. The totals
// depend on the settings alone and must fall, so following advice always ends.
func (r *result) betterThan(base *result) bool {
	better := r.stated < base.stated || r.stated == base.stated && r.assumed < base.assumed
	return better && r.worst <= base.worst
}

// offers is the cure that does most for a goal, with the mildest remedy. If that takes
// more than a new value, or more connections, the best of other remedies follow it. A knob
// that is only named comes last, unless it stands for the flag of collections that are the main cause.
func (t *trials) offers(goal cure.Goal, cures []cure.Cure) []offer {
	mostlyCollects := len(cures) > 0 && cures[0].Cause == scenario.Collects
	isMainFlag := func(cause scenario.Cause) bool { return mostlyCollects && cause == scenario.Collects }
	isTriedFirst := func(c cure.Cure) bool { return c.Remedy == scenario.Tuning || isMainFlag(c.Cause) }
	offers := t.walk(goal, slices.DeleteFunc(slices.Clone(cures), func(c cure.Cure) bool { return !isTriedFirst(c) }))
	if !slices.ContainsFunc(offers, func(o offer) bool { return (o.enough || o.after.Met) && !o.addsConnections }) {
		offers = append(offers, t.walk(goal, slices.DeleteFunc(slices.Clone(cures), isTriedFirst))...)
	}
	place := func(o offer) int {
		switch {
		case isMainFlag(o.cause):
			return 0
		case o.set != nil:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(offers, func(a, b offer) int {
		return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a.nearness(goal), b.nearness(goal)), cmp.Compare(a.remedy, b.remedy))
	})
	var kept []offer
	for _, o := range offers {
		similar := func(k offer) bool {
			return k.remedy == o.remedy && k.assumesItems == o.assumesItems && o.key != scenario.Backoff
		}
		asGood := kept == nil || o.after.Met || o.nearness(goal) <= kept[0].nearness(goal)
		if asGood && len(kept) < mostOffers && !slices.ContainsFunc(kept, similar) {
			kept = append(kept, o)
		}
	}
	return kept
}

// walk tries each cure, and describes those that do no harm and help the goal.
func (t *trials) walk(goal cure.Goal, cures []cure.Cure) (offers []offer) {
	steps := make([][]scenario.Setting, len(cures))
	t.Each(len(cures), func(i int) {
		steps[i] = cures[i].Walk(shortfall(goal), func(step []scenario.Setting) (float64, bool) {
			r := t.run(step)
			if r == nil || !t.harmless(r, cures[i]) {
				return math.Inf(1), false
			}
			after := goal.Find(r.goals)
			if !r.betterThan(t.base) {
				return max(shortfall(after), shortfall(goal)), false
			}
			return shortfall(after), shortfall(after) == 0 || t.stopsMisses(goal, after)
		})
	})
	for i, step := range steps {
		if step == nil {
			continue
		}
		r := t.run(step) // again, from memory
		if t.isWorthSaying(cures[i], goal, r) {
			after := goal.Find(r.goals)
			o := t.describe(cures[i], step, after, r)
			o.enough = shortfall(after) == 0 || t.stopsMisses(goal, after)
			offers = append(offers, o)
		}
	}
	return offers
}

// goalsToTry is the goals to advise on, less those that had no requests to test them.
func (t *trials) goalsToTry() []cure.Goal {
	return slices.DeleteFunc(goalsToAdvise(t.base.goals), func(g cure.Goal) bool { return !g.Tested })
}

// isWorthSaying reports whether a cure meets a goal or brings it clearly nearer. One of the
// user's requirements is blamed only for the whole of a miss.
func (t *trials) isWorthSaying(c cure.Cure, goal cure.Goal, r *result) bool {
	after := goal.Find(r.goals)
	k, _ := t.s.Knob(c.Key) // it is from the table
	switch {
	case after.Met:
		return true
	case c.Remedy == scenario.Relaxing && !k.IsOfMachine():
		return false
	case after.Value == nil:
		// A longer queue in front of too few workers misses fewer, by making all wait far longer.
		return after.MissRate <= goal.MissRate*(1-leastGain) && !t.slows(r)
	}
	return after.Excess() <= goal.Excess()-leastGain
}

// slows reports whether the requests that complete take clearly longer in r than they did.
func (t *trials) slows(r *result) bool {
	return t.base.Requests.Completed > 0 && r.Latency.P99.ClearlyAbove(t.base.Latency.P99)
}

// stopsMisses reports whether a cure has done enough while lag slows everyone, by ending a
// goal's misses. Any more would only make up for the lag.
func (t *trials) stopsMisses(goal, after cure.Goal) bool {
	lagging := slices.ContainsFunc(t.base.goals, func(g cure.Goal) bool { return g.Stated && g.Kind == cure.Lag && g.Missed() })
	return lagging && goal.Value == nil && after.Value != nil
}

// shortfall falls as a goal gets nearer, and goes on falling until it is comfortably met.
func shortfall(goal cure.Goal) float64 {
	if goal.Met {
		return max(goal.Tightness()-comfortable, 0)
	}
	return goal.Excess() - comfortable
}
