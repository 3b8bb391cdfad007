package tune

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/advise/cure"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// A scope is what a search may change. It may always tune.
type scope struct {
	only           []string // none is all
	reach          scenario.Reach
	also           []scenario.Remedy
	countsReplicas bool // the number of processes is given to the search
	guessItems     bool // it may chunk work whose items are not known
}

func (sc scope) with(remedy scenario.Remedy) scope {
	sc.also = append(slices.Clip(sc.also), remedy)
	return sc
}

func (sc scope) takes(remedy scenario.Remedy) bool {
	return remedy == scenario.Tuning || slices.Contains(sc.also, remedy)
}

func (sc scope) allows(key string) bool {
	return sc.reach.Acts(key) && (len(sc.only) == 0 || slices.Contains(sc.only, key))
}

// searches reports whether the search may decide a knob's value.
func (sc scope) searches(k scenario.Knob) bool {
	return sc.takes(k.Remedy) && (sc.allows(k.Key) || !isTuned(k))
}

// narrow keeps the cures that are in scope, without any other knob that is not.
func (sc scope) narrow(cures []cure.Cure) (kept []cure.Cure) {
	for _, c := range cures {
		named := c.Remedy == scenario.Tuning || c.Remedy == scenario.Refusing
		allowed := sc.allows(c.Key) && sc.reach.Covers(c.Steps[0])
		if !sc.takes(c.Remedy) || named && !allowed || c.AssumesItems() && !sc.guessItems {
			continue
		}
		if c.Remedy == scenario.Moving {
			for i, step := range c.Steps {
				c.Steps[i] = slices.DeleteFunc(slices.Clone(step), func(s scenario.Setting) bool { return s.Key != c.Key && !sc.allows(s.Key) })
			}
		}
		kept = append(kept, c)
	}
	return kept
}

// isTuned reports whether tune turns a knob without being asked to move work.
func isTuned(k scenario.Knob) bool {
	return k.Remedy == scenario.Tuning || k.Remedy == scenario.Scaling || k.Remedy == scenario.Refusing
}

// Keys are the settings that tune turns in s, besides where work runs.
func Keys(s *scenario.Scenario) []string {
	keys := []string{scenario.PoolSize}
	for _, k := range s.Knobs() {
		if isTuned(k) && k.Key != scenario.PoolSize {
			keys = append(keys, k.Key)
		}
	}
	return keys
}

// checkOnly refuses keys that tune does not turn, and respells the rest.
func checkOnly(s *scenario.Scenario, typed []string) (only []string, err error) {
	for _, key := range typed {
		k, err := s.Knob(strings.TrimSpace(key))
		if err != nil || !isTuned(k) {
			known := append(Keys(scenario.New()), "resource.NAME.size", "task.NAME.concurrency")
			return nil, fmt.Errorf("--only %s: tune does not search this; use %s", key, format.Or(known))
		}
		if !slices.Contains(only, k.Key) {
			only = append(only, k.Key)
		}
	}
	return only, nil
}

// unscript takes the searched keys out of the steps, where they would override every
// answer, and lists them. A step that has then nothing to set goes too.
func unscript(base *scenario.Scenario, sc scope) (s *scenario.Scenario, removed []string) {
	overrides := func(setting scenario.Setting) bool {
		k, _ := base.Knob(setting.Key)
		// A scripted minimum may be more than the pool that is found.
		searched := sc.searches(k) && k.Remedy <= scenario.Moving || sc.countsReplicas && k.Remedy == scenario.Scaling || setting.Key == "pool.min_size" && sc.allows(scenario.PoolSize)
		if searched && !slices.Contains(removed, setting.Key) {
			removed = append(removed, setting.Key)
		}
		return searched
	}
	s = base.Clone()
	s.Steps = nil
	for _, step := range base.Steps {
		kept := slices.DeleteFunc(slices.Clone(step.Set), overrides)
		if len(kept) > 0 || len(step.Set) == 0 {
			step.Set = kept
			s.Steps = append(s.Steps, step)
		}
	}
	return s, removed
}
