package tune

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/demand"
	"github.com/tuneloop/tuneloop/internal/scenario"
)

// maxCures is how many pieces of advice get a search of their own.
const maxCures = 3

// miss fills in why nothing passed and what would, from the least drastic on. It
// returns the answer to show: one replica's, or else the nearest.
func (t *tuner) miss(r *Result, nearest answer) answer {
	tooMuch := t.tooMuch()
	if tooSlow := t.floor.tooSlow(); tooSlow != "" {
		if r.Reason = sentence("%s", tooSlow); tooMuch != "" {
			r.Reason += " " + sentence("besides, %s", tooMuch)
		}
		return nearest
	}
	if r.Reason = t.belowIdleLag(); r.Reason != "" {
		return nearest
	}
	r.Reason = t.explain(nearest)
	moving := Scope{Placement: true}
	mayMove := !t.Placement && len(newSpace(t.s, t.seen.Tasks, moving).moves()) > 0
	if tooMuch == "" {
		t.enter("looking further", 0.7, 0.8)
		if len(t.Only) > 0 {
			if r.Wider = t.settingsThatPass(t.s, Scope{Placement: t.Placement}); r.Wider != nil {
				return nearest
			}
		}
		if mayMove {
			r.notePlacement(t.s, t.solve(t.s, t.full, moving), 1)
		}
		r.Advised = t.advised(nearest)
	}

	t.enter("counting replicas", 0.8, 1)
	each, replicas, whyNot := t.replicas(t.Scope)
	// A second count is slow, so it is made only if it could halve the first.
	onTheLoop := t.s.Uses(engine.Inline, engine.Chunked)
	if mayMove && onTheLoop && r.Placement == nil && (replicas == 0 || replicas > 2*t.fewestReplicas(moving)) {
		if moved, n, _ := t.replicas(moving); replicas == 0 || n < replicas {
			r.notePlacement(t.s, moved, n)
		}
	}
	if r.Replicas = replicas; replicas == 0 {
		r.Reason = strings.TrimSpace(r.Reason + " " + whyNot)
		return nearest
	}
	return each
}

// notePlacement keeps an answer for each of some replicas, if it moves a task.
func (r *Result) notePlacement(s *scenario.Scenario, a answer, replicas int) {
	if a.passed && a.cost(a.point).moves > 0 {
		r.Placement, r.PlacementReplicas = a.settingsFrom(s), replicas
	}
}

// tooMuch says so if the requests alone are more than the machine can do.
func (t *tuner) tooMuch() string { return overCapacity(t.s, t.leastDemand()) }

// leastDemand is the work of the requests themselves, with none to hand them on.
func (t *tuner) leastDemand() demand.Demand {
	s := t.s.Clone()
	s.Steps = nil
	for i := range s.Tasks {
		s.Tasks[i].Run = engine.Inline
	}
	return t.demandOf(s, t.full)
}

func (t *tuner) explain(nearest answer) string {
	if reason := overCapacity(t.s, t.demandOf(nearest.scenario(nearest.point), t.full)); reason != "" {
		return sentence("%s", reason)
	}
	return sentence("with the best settings found, %s", nearest.whyNot(nearest.point))
}

// whyNot says how p failed, and on which seed unless it is the scenario's own.
func (s *search) whyNot(p point) string {
	seed, faults := s.failure(p)
	if seed == s.base.Seed {
		return clauses(faults)
	}
	return fmt.Sprintf("on seed %d, %s", seed, clauses(faults))
}

// settingsThatPass searches from s, and returns the answer as changes to the
// user's scenario, or nil.
func (t *tuner) settingsThatPass(s *scenario.Scenario, scope Scope) []string {
	if a := t.solve(s, t.full, scope); a.passed {
		return a.settingsFrom(t.s)
	}
	return nil
}

func (a answer) settingsFrom(s *scenario.Scenario) (settings []string) {
	for _, setting := range s.SettingsFor(a.scenario(a.point)) {
		settings = append(settings, setting.String())
	}
	return settings
}

// advised follows advice that turns a knob which no search does, and returns the
// first settings that then pass.
func (t *tuner) advised(nearest answer) []string {
	widest := newSpace(t.s, t.seen.Tasks, Scope{Placement: true})
	left := t.report(nearest.witness(), t.full)
	if left == nil {
		return nil
	}
	tried := 0
	for _, advice := range left.Advice {
		var cure []scenario.Setting
		for _, text := range advice.Set {
			if setting, err := scenario.ParseSetting(text); err == nil && !widest.searches(setting.Key) && !slices.Contains(Keys(), setting.Key) {
				cure = append(cure, setting)
			}
		}
		cured, err := t.s.With(cure...)
		if cure == nil || err != nil {
			continue
		}
		if settings := t.settingsThatPass(cured, Scope{}); settings != nil {
			return settings
		}
		if tried++; tried == maxCures {
			break
		}
	}
	return nil
}

func clauses(faults []string) string { return strings.Join(faults, "; ") }

// sentence capitalises and ends a clause of our own wording.
func sentence(format string, args ...any) string {
	text := fmt.Sprintf(format, args...)
	return strings.ToUpper(text[:1]) + text[1:] + "."
}
