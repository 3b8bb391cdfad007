package tune

import (
	"iter"
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/scenario"
)

// unscript takes the searched keys out of the steps, where they would override
// every answer. A step that has then nothing to set goes too.
func (sp *space) unscript() {
	overrides := func(setting scenario.Setting) bool {
		// A scripted minimum may be more than the pool that is found.
		searched := sp.searches(setting.Key) || setting.Key == "pool.min_size" && !sp.sizeFixed
		if searched && !slices.Contains(sp.unscripted, setting.Key) {
			sp.unscripted = append(sp.unscripted, setting.Key)
		}
		return searched
	}
	s := sp.base.Clone()
	s.Steps = nil
	for _, step := range sp.base.Steps {
		kept := slices.DeleteFunc(slices.Clone(step.Set), overrides)
		if len(kept) > 0 || len(step.Set) == 0 {
			step.Set = kept
			s.Steps = append(s.Steps, step)
		}
	}
	sp.base = s
}

// stages yields s as each of its steps leaves it.
func stages(s *scenario.Scenario) iter.Seq[*scenario.Scenario] {
	return func(yield func(*scenario.Scenario) bool) {
		now := s
		for _, step := range s.Steps {
			if next, err := now.With(step.Set...); err == nil {
				now = next
			}
			if !yield(now) {
				return
			}
		}
	}
}

// final is what a run of s is judged by, once its steps have had their say.
func final(s *scenario.Scenario) *scenario.Scenario {
	for stage := range stages(s) {
		s = stage
	}
	return s
}

// laterPlaces is where the steps move tasks, by index.
func laterPlaces(s *scenario.Scenario) map[int][]engine.Placement {
	later := map[int][]engine.Placement{}
	for stage := range stages(s) {
		for i, t := range stage.Tasks {
			if t.Run != s.Tasks[i].Run && !slices.Contains(later[i], t.Run) {
				later[i] = append(later[i], t.Run)
			}
		}
	}
	return later
}
