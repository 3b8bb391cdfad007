package tune

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/advise/cure"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const (
	// fewestRequests is the least that is worth a process of its own, in a run.
	fewestRequests = 30
	// mostSpare bounds the replicas that are tried where far fewer could do the work.
	mostSpare = 32
)

// countReplicas fills in how many processes would do, and returns that answer, or else nearest.
func (t *tuner) countReplicas(r *Result, nearest answer) answer {
	found, replicas, whyNot := t.replicas(t.scope)
	// A second count is slow, so it is made only if it could halve the first.
	moving, onTheLoop := t.scope.with(scenario.Moving), t.s.Uses(engine.Inline, engine.Chunked, engine.IO)
	if !t.Placement && onTheLoop && r.Placement == nil && (replicas == 0 || replicas > 2*t.fewestReplicas(moving)) {
		if moved, n, _ := t.replicas(moving); n > 0 && (replicas == 0 || n < replicas) {
			t.notePlacement(r, moved, n)
		}
	}
	r.Replicas = replicas
	if replicas == 0 {
		r.Reason = strings.TrimSpace(r.Reason + " " + whyNot)
		return nearest
	}
	if len(t.s.Resources) > 0 {
		r.notes = append(r.notes, fmt.Sprintf("Connections in all would be %s, and are now %s.", found.Connections(), t.s.Connections()))
	}
	return found
}

// withProcesses starts with a machine for each. The search gives those back if one will do.
func withProcesses(n int) []scenario.Setting {
	return []scenario.Setting{{Key: scenario.Processes, Value: strconv.Itoa(n)}, {Key: scenario.Machines, Value: engine.OwnMachines.String()}}
}

// replicas finds the fewest processes that can share the traffic, and their settings. If no
// number can it returns 0, and why not, if it knows.
func (t *tuner) replicas(sc scope) (found answer, replicas int, whyNot string) {
	sc.countsReplicas = true
	fewest := t.fewestReplicas(sc)
	if fewest > scenario.MaxProcesses {
		return found, 0, sentence("that takes at least %d replicas, and tuneloop models up to %d", fewest, scenario.MaxProcesses)
	}
	most := min(max(min(t.seen.Requests.Offered/fewestRequests, mostSpare), 4*fewest), scenario.MaxProcesses)
	triedMost := false
	seekLowest(fewest, most+1, func(n int) bool {
		if whyNot != "" {
			return false
		}
		a := t.solve(t.s, t.asked(), sc, withProcesses(n)...)
		if a.passed {
			found, replicas = a, n
		} else if n > fewest && !triedMost { // what the most cannot meet needs no search for each number
			whyNot, triedMost = t.whyNotEvenWith(most, sc), true
		}
		return a.passed
	})
	return found, replicas, whyNot
}

// whyNotEvenWith says why even that many replicas would not do, or is "" if they would.
func (t *tuner) whyNotEvenWith(replicas int, sc scope) string {
	s := t.newSearch(t.s, t.asked(), sc)
	start, _ := s.own.with(withProcesses(replicas)...)
	best := s.climb(start, func(cure.Cure) bool { return true })
	if s.passes(best) {
		return ""
	}
	return sentence("even with %d replicas, %s", replicas, s.whyNot(best))
}

// fewestReplicas is a bound from the machine's cores, and from the one core that
// a loop has for the work that must stay on it.
func (t *tuner) fewestReplicas(sc scope) int {
	own := t.s.Final().Cluster.Processes
	fewest := max(min(own, t.s.Cluster.Processes)+1, t.leastDemand().Machines(t.s))
	if !sc.takes(scenario.Moving) {
		lean := t.s.Clone()
		lean.Pool.Batch = math.MaxInt32
		fewest = max(fewest, int(float64(own)*t.demandOf(lean, t.asked()).Loop)+1)
	}
	return fewest
}

// weighProcess says whether another process would do in place of the workers that an answer adds.
func (t *tuner) weighProcess(r *Result, a answer) {
	own := a.search.own
	if a.workers() <= own.workers() || !t.scope.allows(scenario.Processes) || !a.load.hasRate(t.s) {
		return
	}
	other := a.point
	for _, change := range append(a.changed(scenario.Moving), scenario.Setting{Key: scenario.PoolSize}) {
		other, _ = other.with(own.own(change.Key))
	}
	other, ok := other.with(scenario.Setting{Key: scenario.Processes, Value: strconv.Itoa(own.Cluster.Processes + 1)})
	switch {
	case !ok:
	case !a.passes(other):
		r.notes = append(r.notes, "Another process, in place of those workers, would not meet the SLO.")
	case len(t.s.Resources) > 0:
		r.notes = append(r.notes, fmt.Sprintf("Another process would do in place of those workers (%s), but connections in all would be %s, not %s.",
			strings.Join(other.texts(), ", "), other.Connections(), a.Connections()))
	default:
		r.notes = append(r.notes, fmt.Sprintf("Another process would do in place of those workers (%s).", strings.Join(other.texts(), ", ")))
	}
}
