package tune

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/tuneloop/tuneloop/internal/advise/cure"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const (
	// mostTurns bounds the knobs that one climb turns.
	mostTurns = 12
	// together is how many cures are walked at once. It does not follow the number of
	// cores, so that the answer does not either.
	together = 2
)

// A search looks for settings that pass on every one of its seeds, by curing one cause
// after another.
type search struct {
	*lab
	scope      scope
	load       load
	own        point
	unscripted []string // the keys that were taken out of the steps
	seeds      []int
	unused     int // the first seed that has not been drawn

	tooWeak map[scenario.Setting]int // values that a climb turned further, and the seed that made it

	mu         sync.Mutex
	judgements map[string]map[int]func() judgement // by point and seed; each runs once
}

func (l *lab) newSearch(base *scenario.Scenario, ld load, sc scope) *search {
	s := &search{lab: l, scope: sc, load: ld, unused: base.Seed, tooWeak: map[scenario.Setting]int{}, judgements: map[string]map[int]func() judgement{}}
	base, s.unscripted = unscript(base, sc)
	s.own = point{Scenario: base, base: base}
	s.seeds = s.draw(searchSeeds)
	return s
}

// draw returns seeds that it has not returned before, from the scenario's own on.
func (s *search) draw(n int) (seeds []int) {
	for range n {
		seeds, s.unused = append(seeds, s.unused), s.unused+1
	}
	return seeds
}

// judgement runs p on a seed, unless it has done so already.
func (s *search) judgement(p point, seed int) judgement {
	s.mu.Lock()
	bySeed := s.judgements[p.id()]
	if bySeed == nil {
		bySeed = map[int]func() judgement{}
		s.judgements[p.id()] = bySeed
		s.tried.Add(1)
	}
	if bySeed[seed] == nil {
		bySeed[seed] = sync.OnceValue(func() judgement { return s.judge(p.Scenario, s.load, seed, toTheEnd) })
	}
	result := bySeed[seed]
	s.mu.Unlock()
	return result()
}

// knownFailure is a seed on which p has been seen to fail.
func (s *search) knownFailure(p point) (seed int, fails bool) {
	for _, seed := range s.seeds {
		s.mu.Lock()
		result := s.judgements[p.id()][seed]
		s.mu.Unlock()
		if result != nil && !result().passes() {
			return seed, true
		}
	}
	return 0, false
}

// failure is a seed on which p fails. The likeliest goes first: one that has refuted a
// value of p, or else an earlier answer.
func (s *search) failure(p point) (seed int, fails bool) {
	first := s.seeds[:1]
	if len(s.seeds) > searchSeeds {
		first = s.seeds[len(s.seeds)-1:]
	}
	for _, change := range p.changes {
		if seed, ok := s.tooWeak[change]; ok {
			first = []int{seed}
		}
	}
	for _, seeds := range slices.Concat([][]int{nil, first}, slices.Collect(slices.Chunk(s.seeds, together))) {
		s.Each(len(seeds), func(i int) { s.judgement(p, seeds[i]) })
		if seed, fails := s.knownFailure(p); fails {
			return seed, true
		}
	}
	return 0, false
}

func (s *search) passes(p point) bool {
	_, fails := s.failure(p)
	return !fails
}

// climb applies cures until p passes, or none helps. allowed narrows the scope.
func (s *search) climb(p point, allowed func(cure.Cure) bool) point {
	for range mostTurns {
		seed, fails := s.failure(p)
		if !fails {
			break
		}
		next, improved := s.improve(p, seed, allowed)
		if !improved {
			break
		}
		for _, change := range p.changes {
			if !slices.Contains(next.changes, change) {
				s.tooWeak[change] = seed
			}
		}
		p = next
	}
	return p
}

// improve takes the goals that p misses on a seed in turn, and returns the first clear
// gain that their cures bring.
func (s *search) improve(p point, seed int, allowed func(cure.Cure) bool) (point, bool) {
	seeded := p.Clone()
	seeded.Seed = seed
	seen, now := s.figures(seeded, s.load), s.judgement(p, seed)
	if seen == nil {
		return p, false
	}
	for _, goal := range goalsToCure(cure.Goals(p.Final(), seen)) {
		findings := goal.Diagnose(p.Scenario, seen).Findings
		for _, q := range now.overloaded {
			findings = append(findings, cure.Finding{Cause: cure.CauseOfQueue(q), Queue: q, Behind: cure.Busiest(seen)})
		}
		cures := slices.DeleteFunc(cure.For(p.Scenario, seen, findings...), func(c cure.Cure) bool { return !allowed(c) })
		// Turning a knob further is a smaller change than turning another.
		slices.SortStableFunc(cures, func(a, b cure.Cure) int { return p.indexOf(b.Key) - p.indexOf(a.Key) })
		if next, gains := s.bestCure(p, seed, goal, s.scope.narrow(cures)); gains {
			return next, true
		}
	}
	return p, false
}

// goalsToCure is the goals whose causes are worth curing: those that are missed and count
// against a judgement or, with none such, the stated one that is nearest to its limit.
func goalsToCure(goals []cure.Goal) []cure.Goal {
	missed := slices.DeleteFunc(slices.Clone(goals), func(g cure.Goal) bool { return !g.Missed() || !g.Stated && g.Kind != cure.Completion })
	if len(missed) > 0 {
		return missed
	}
	stated := slices.DeleteFunc(goals, func(g cure.Goal) bool { return !g.Stated })
	return []cure.Goal{slices.MaxFunc(stated, func(a, b cure.Goal) int { return cmp.Compare(a.Tightness(), b.Tightness()) })}
}

// bestCure walks cures, a few at a time, until one meets the goal. A later cure must
// do clearly better than an earlier one to replace it.
func (s *search) bestCure(p point, seed int, goal cure.Goal, cures []cure.Cure) (best point, gains bool) {
	const clearly = 0.9
	before := s.judgement(p, seed)
	cured := func(r judgement) bool {
		return r.passes() || goal.Stated && goal.Missed() && goal.Find(r.goals).Met && r.badness < before.badness
	}
	least := math.Inf(1)
	for some := range slices.Chunk(cures, together) {
		steps := make([][]scenario.Setting, len(some))
		s.Each(len(some), func(i int) {
			steps[i] = some[i].Walk(before.badness, func(step []scenario.Setting) (float64, bool) {
				next, ok := p.with(step...)
				if !ok || s.failsElsewhere(next, seed) {
					return math.Inf(1), false
				}
				r := s.judgement(next, seed)
				return r.badness, cured(r)
			})
		})
		for _, step := range steps {
			if next, _ := p.with(step...); step != nil && s.judgement(next, seed).badness < clearly*least {
				best, gains, least = next, true, s.judgement(next, seed).badness
			}
		}
		if gains && cured(s.judgement(best, seed)) {
			break
		}
	}
	return best, gains
}

// failsElsewhere keeps a climb from going back to settings that another seed has refuted.
func (s *search) failsElsewhere(p point, seed int) bool {
	other, fails := s.knownFailure(p)
	return fails && other != seed
}
