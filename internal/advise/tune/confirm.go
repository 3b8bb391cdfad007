package tune

import (
	"cmp"
	"math"
	"slices"

	"github.com/tuneloop/tuneloop/internal/advise/cure"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/trial"
)

const (
	// An answer is searched for on the scenario's own seed and the next few, and is then
	// confirmed on others, a few at a time.
	searchSeeds, confirmSeeds = 4, 4
	// mostSeeds is enough to catch most answers that fail on one seed in fifty.
	mostSeeds = 120
	// confirmEffort bounds the seeds of a long run, in requests.
	confirmEffort = 3_000_000
	// maxRounds is how often a search may go on after an answer turns out to be luck.
	maxRounds = 12
	// thinMargin is a margin that would fail on about one seed in twenty.
	thinMargin = 2
)

// An answer is a search's best point.
type answer struct {
	*search
	point
	passed    bool
	confirmed []int
}

// solve searches, from any settings given, until an answer holds on fresh seeds. A seed
// that refutes one joins the search's own, and the next answer faces new ones.
func (l *lab) solve(base *scenario.Scenario, ld load, sc scope, from ...scenario.Setting) answer {
	s := l.newSearch(base, ld, sc)
	p, _ := s.own.with(from...)
	for range maxRounds {
		p = s.cheapest(p)
		if !s.passes(p) {
			break
		}
		var fresh, refuting []int
		p, fresh, refuting = s.confirm(p)
		if refuting == nil {
			return answer{s, p, true, fresh}
		}
		s.seeds = append(s.seeds, refuting...)
	}
	return answer{search: s, point: p}
}

// confirm runs p on fresh seeds until one refutes it, or it is clear that hardly any would.
// If its margin is thin, it goes on with firmer settings where there are any.
func (s *search) confirm(p point) (_ point, fresh, refuting []int) {
	most, nearEdge := s.mostSeeds(p, s.load), false
	for {
		seeds := s.draw(confirmSeeds)
		s.Each(len(seeds), func(i int) { s.judgement(p, seeds[i]) })
		fresh = append(fresh, seeds...)
		refuting = slices.DeleteFunc(seeds, func(seed int) bool { return s.judgement(p, seed).passes() })
		tried := slices.Concat(s.seeds, fresh)
		judgements := s.judgementsOn(p, tried)
		switch {
		case len(refuting) > 0:
			return p, fresh, refuting
		case len(fresh) >= most:
			return p, fresh, nil
		case !nearEdge && isSafe(judgements):
			nearEdge = s.nearEdge(p, s.load, fresh[:confirmSeeds], judgements)
			if !nearEdge {
				return p, fresh, nil
			}
		case margin(judgements) < thinMargin:
			if firmer, ok := s.firmer(p, s.tightest(p, tried)); ok {
				return s.confirm(firmer)
			}
		}
	}
}

func (s *search) mostSeeds(p point, ld load) int {
	return min(mostSeeds, int(confirmEffort/ld.factor/trial.Effort(p.Scenario, &s.seen.Figures)))
}

func (s *search) judgementsOn(p point, seeds []int) (judgements []judgement) {
	for _, seed := range seeds {
		judgements = append(judgements, s.judgement(p, seed))
	}
	return judgements
}

// tightest is the seed on which p came nearest to failing.
func (s *search) tightest(p point, seeds []int) int {
	return slices.MaxFunc(seeds, func(x, y int) int { return cmp.Compare(s.judgement(p, x).tightness(), s.judgement(p, y).tightness()) })
}

// firmer is p with one of its changes a step further, if that gains room on a seed and
// takes no worker or connection.
func (s *search) firmer(p point, seed int) (point, bool) {
	const clearGain = 0.2
	for _, change := range p.changed(scenario.Tuning) {
		further := p.Ladder(change.Key, slices.Contains(p.base.Ladder(change.Key, true), change.Value))
		if len(further) == 0 || change.Key == scenario.PoolSize || p.isConnections(change.Key) {
			continue
		}
		next, ok := p.with(scenario.Setting{Key: change.Key, Value: further[0]})
		if ok && s.judgement(next, seed).tightness() < s.judgement(p, seed).tightness()-clearGain && s.passes(next) {
			return next, true
		}
	}
	return p, false
}

// isSafe reports whether runs that passed keep so far from their limits that under one
// seed in fifty would fail. The worst of a run is close to Gumbel's distribution, which
// passes 2.6 deviations that often; the rest allows for the error of so few runs.
func isSafe(judgements []judgement) bool {
	return margin(judgements) >= 2.6+6/math.Sqrt(float64(len(judgements)))
}

// nearEdge reports whether a figure that hardly varies is about to jump, as latency does
// when connections run out. More traffic shows that, where its spread cannot.
func (s *search) nearEdge(p point, ld load, seeds []int, judgements []judgement) bool {
	const more = 1.4
	if !anyFlat(judgements) || ld.trace != nil || !ld.hasRate(p.Scenario) {
		return false
	}
	_, holds := s.judgeAll(p.Scenario, ld.times(more), seeds)
	return !holds
}

// anyFlat reports whether some goal varies too little in the middle half of the runs to say
// how far it can go in the rest.
func anyFlat(judgements []judgement) bool {
	const flat = 0.1
	return slices.ContainsFunc(judgements[0].goals, func(goal cure.Goal) bool {
		all := tightnesses(goal, judgements)
		slices.Sort(all)
		return all[len(all)*3/4]-all[len(all)/4] < flat
	})
}

func tightnesses(goal cure.Goal, judgements []judgement) (all []float64) {
	for _, r := range judgements {
		all = append(all, goal.Find(r.goals).Tightness())
	}
	return all
}

// margin is how many standard deviations lie between the mean and the limit, for the goal
// that has fewest.
func margin(judgements []judgement) float64 {
	least, n := math.Inf(1), float64(len(judgements))
	for _, goal := range judgements[0].goals {
		var sum, squares float64
		for _, x := range tightnesses(goal, judgements) {
			sum, squares = sum+x, squares+x*x
		}
		if variance := (squares - sum*sum/n) / (n - 1); variance > 1e-12 {
			least = min(least, -sum/n/math.Sqrt(variance))
		}
	}
	return least
}

// judgeAll judges s on some seeds, under any load. A run that fails may have been dropped early,
// so its judgement says only that it failed.
func (l *lab) judgeAll(s *scenario.Scenario, ld load, seeds []int) (judgements []judgement, allPass bool) {
	judgements = make([]judgement, len(seeds))
	l.Each(len(seeds), func(i int) { judgements[i] = l.judge(s, ld, seeds[i], untilHopeless) })
	return judgements, !slices.ContainsFunc(judgements, func(r judgement) bool { return !r.passes() })
}

// witness is the answer's scenario, on the seed that shows it failing if it does.
func (a answer) witness() *scenario.Scenario {
	s := a.Clone()
	if seed, fails := a.knownFailure(a.point); fails && !a.passed {
		s.Seed = seed
	}
	return s
}
