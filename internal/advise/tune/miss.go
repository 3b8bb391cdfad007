package tune

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/advise/cure"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/demand"
)

// miss fills in why nothing passed and what would, from the least drastic on. It
// returns the answer to show: that with replicas, or else the nearest.
func (t *tuner) miss(r *Result, nearest answer) answer {
	tooMuch := t.tooMuch()
	if tooSlow := t.floor.tooSlow(); tooSlow != "" {
		r.Reason = sentence("%s", tooSlow)
		if tooMuch != "" {
			r.Reason += " " + sentence("besides, %s", tooMuch)
		}
		return nearest
	}
	r.Reason = t.belowIdleLag()
	if r.Reason != "" {
		return nearest
	}
	left := t.report(nearest.witness(), nearest.load)
	if left == nil {
		return nearest
	}
	diagnosis := goalsToCure(cure.Goals(nearest.Final(), &left.Figures))[0].Diagnose(nearest.Scenario, &left.Figures)
	r.Reason = sentence("with the best settings found, %s", nearest.whyNot(nearest.point)) + " " + diagnosis.Text
	if left.Deadlock != "" {
		r.Reason = diagnosis.Text
		return nearest
	}
	if reason := t.demandOf(nearest.Scenario, nearest.load).Excess(t.s); reason != "" {
		r.Reason = sentence("%s", reason)
	}

	t.enter("looking further", 0.7, 0.8)
	if tooMuch == "" {
		if len(t.Only) > 0 && !slices.Contains(t.Only, scenario.Processes) || t.Reach != nil {
			if wider := t.solve(t.s, t.asked(), scope{also: t.scope.also}); wider.passed {
				r.Wider = wider.texts()
				return nearest
			}
		}
		t.suggestMoves(r)
		if rewritten := t.searchOnWith(nearest, scenario.Rewriting, diagnosis, left); rewritten.passed {
			r.Advised = rewritten.texts()
		}
	}
	r.blame(t.searchOnWith(nearest, scenario.Relaxing, diagnosis, left))

	if t.Reach != nil { // no knob starts replicas, and the nearest miss can be tried at once
		return nearest
	}
	if tooMuch == "" && (r.Blamed != nil || !t.lacksCPU(nearest, diagnosis, r.Placement != nil || r.Advised != nil)) {
		return nearest
	}
	t.enter("counting replicas", 0.8, 1)
	return t.countReplicas(r, nearest)
}

// searchOnWith searches on from the nearest miss with one more remedy, if that has any cure for it.
func (t *tuner) searchOnWith(nearest answer, remedy scenario.Remedy, d cure.Diagnosis, left *report.Report) answer {
	if !slices.ContainsFunc(cure.For(nearest.Scenario, &left.Figures, d.Findings...), func(c cure.Cure) bool { return c.Remedy == remedy }) {
		return nearest
	}
	return t.solve(t.s, t.asked(), t.scope.with(remedy), nearest.changes...)
}

// suggestMoves notes a move that would do in one process, if tune was not to make any.
func (t *tuner) suggestMoves(r *Result) {
	if t.Placement {
		return
	}
	if moved := t.solveMoving(t.asked(), t.scope.with(scenario.Moving)); moved.passed {
		t.notePlacement(r, moved, t.s.Cluster.Processes)
	}
}

// notePlacement keeps an answer for each of some replicas, if it moves any work.
func (t *tuner) notePlacement(r *Result, a answer, replicas int) {
	if len(a.changed(scenario.Moving)) > 0 {
		r.Placement, r.PlacementReplicas = a.texts(), replicas
		t.noteItems(r, a)
	}
}

// blame names the requirements that a search gave up, because they held it back.
func (r *Result) blame(a answer) {
	for _, change := range a.changed(scenario.Relaxing) {
		k, instead := a.ownKnob(change.Key), "at "+change.Value
		if scenario.IsZero(change.Value) {
			instead = "without it"
		}
		text := fmt.Sprintf("%s = %v causes the miss: %s, the SLO would be met.", k.Key, k.Value, instead)
		switch {
		case a.passed:
		case !k.IsOfMachine() && !a.judgement(a.point, a.Seed).passes():
			continue // without that limit, requests that missed would only be slow
		default:
			text = fmt.Sprintf("%s = %v causes part of the miss: %s, what is left is %s.", k.Key, k.Value, instead, a.whyNot(a.point))
		}
		r.Blamed, r.Reason = append(r.Blamed, change.Key), strings.TrimSpace(r.Reason+" "+text+" "+k.Note)
	}
}

// lacksCPU reports whether more processes are a cure: the traffic has a rate, and its
// requests wait for the loop, for a core, or for threads that are short of cores. With CPU
// to spare, replicas only make a stall rarer, so a change to the code that ends it wins.
func (t *tuner) lacksCPU(nearest answer, d cure.Diagnosis, codeCures bool) bool {
	if t.full.trace.IsBatch() {
		return false
	}
	const busy, full = 0.5, 0.9
	need := t.demandOf(nearest.Scenario, nearest.load)
	switch used := max(need.Cores()/t.s.Capacity(), need.Loop); {
	case used < full && codeCures:
		return false
	case used > busy:
		return true
	}
	for _, finding := range d.Findings {
		switch finding.Cause {
		case scenario.WaitsForLoop, scenario.WaitsForCore:
			return true
		case scenario.WaitsForWorker:
			return need.Pool.CPU > need.Pool.IO && float64(nearest.Pool.Size*t.s.Cluster.Processes) >= t.s.Capacity()
		case scenario.WaitsForResource, scenario.WaitsForIOSlot, scenario.WaitsForLibuv, scenario.Shed, scenario.OverCap, scenario.Fails:
			return false
		default: // what comes next says more
		}
	}
	return false
}

// tooMuch says so if the requests alone are more than the machine can do.
func (t *tuner) tooMuch() string { return t.leastDemand().Excess(t.s) }

// leastDemand is the work of the requests themselves, with none to hand them on.
func (t *tuner) leastDemand() demand.Demand {
	return demand.Least(t.s.Final(), t.seen.Tasks, t.span(t.s, t.asked()))
}

// whyNot says how p failed, and on which seed unless it is the scenario's own.
func (s *search) whyNot(p point) string {
	seed, _ := s.failure(p)
	faults := strings.Join(s.judgement(p, seed).faults, "; ")
	if seed == s.own.Seed {
		return faults
	}
	return fmt.Sprintf("on seed %d, %s", seed, faults)
}

// sentence capitalises and ends a clause of our own wording.
func sentence(text string, args ...any) string {
	text = fmt.Sprintf(text, args...)
	return strings.ToUpper(text[:1]) + text[1:] + "."
}
