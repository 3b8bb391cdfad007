package account

import (
	"net/http"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// addUpdate takes in what the timeline has learnt, unless it is from before the figures begin.
func (p *process) addUpdate(update timeline.Update) {
	s := p.service
	for _, pool := range p.peer.timeline.Pools()[len(p.resources):] {
		p.resources = append(p.resources, s.resource(pool.Name))
	}
	for _, wait := range update.SlotWaits {
		s.whole.SlotWait(p.resources[wait.Resource], wait.At, wait.Waited)
		s.meter.SlotWait(p.resources[wait.Resource], wait.At, wait.Waited)
		s.whole.tallies.now().addSlotWait(p.resources[wait.Resource], wait.WasFull)
	}
	for _, pause := range update.Pauses {
		if pause.Live > 0 {
			p.addLiveHeap(pause.At, pause.Live)
		}
		if p.counts(pause.At) {
			p.addPause(pause)
		}
	}
	for _, work := range update.Background {
		if p.counts(work.At) {
			p.addBackground(work)
		}
	}
	for _, spell := range update.Spells {
		if p.counts(spell.From) && s.warm {
			s.requestLog.addSpell(placedSpell{spell, int32(p.index)})
		}
	}
	for _, unit := range update.Ended {
		if !s.warm || unit.Began >= s.options.Warmup || s.options.Warmup == 0 {
			p.addUnit(unit)
		}
	}
}

// counts reports whether what began at an instant belongs in the present figures.
func (p *process) counts(at time.Duration) bool {
	return at >= p.began && (!p.service.warm || at >= p.service.options.Warmup)
}

func (p *process) addPause(pause timeline.Pause) {
	s := p.service
	event := engine.Event{At: pause.At + pause.Took, Kind: engine.EventMinorGC, Process: p.eventID(), Took: pause.Took, Cause: "a scavenge paused the loop"}
	if pause.Major {
		event.Kind, event.Cause = engine.EventMajorGC, "a full collection paused the loop"
	}
	s.whole.tallies.now().addPause(pause)
	s.whole.Event(event)
	s.meter.Event(event)
	if s.warm {
		s.requestLog.addPause(pause)
	}
}

func (p *process) addBackground(work timeline.Work) {
	s, took := p.service, work.Step.Took
	if s.warm {
		s.requestLog.add(logged{scaledSteps: unscaled([]infer.Step{work.Step}), start: work.At, took: took, task: background, cause: work.Cause, place: int32(p.index)})
	}
	if work.Cause == timeline.Overhead {
		return
	}
	result := engine.Result{Request: engine.Request{Task: background, Priority: engine.Normal, Due: work.At}, At: work.At + took, Background: true}
	if work.Step.OnLoop() {
		result.CPU, result.Breakdown.Parts[engine.PartCPU] = took, took
		s.whole.tallies.now().addHold(background, took)
	} else {
		result.Wait, result.Breakdown.Parts[engine.PartIO] = took, took
	}
	s.whole.Ended(result)
	s.meter.Ended(result)
}

func (p *process) addUnit(unit timeline.Unit) {
	s := p.service
	p.renumber(&unit.Result)
	s.whole.units++
	unit.ID = uint64(s.whole.units)
	known := &s.followed[unit.Task]
	isLent, steps := unit.Steps == nil, unscaled(unit.Steps)
	if !isLent {
		s.whole.unitsFollowed++
		known.add(unit)
	} else {
		steps = known.lendTo(&unit)
	}
	s.whole.tallies.now().addUnit(&unit, isLent, &p.peer.sources)
	s.whole.tallies.now().ended.add(unit.Outcome, p.peer.live.Module)
	p.attempts++
	s.whole.Ended(unit.Result)
	s.meter.Ended(unit.Result)
	request := verdict.Request{Task: unit.Task, Latency: unit.At - unit.Due, CPU: unit.CPU, Calls: len(unit.Calls), Failed: unit.Outcome != engine.Completed}
	s.whole.log.Add(unit.At, request)
	s.trial.add(unit.At, request)
	if !s.warm {
		return
	}
	// The model has the module's limits, and under others it would have to do the work.
	wasRefused := unit.Status == http.StatusServiceUnavailable && p.peer.live.Module
	s.requestLog.add(logged{
		start: unit.Due, took: unit.At - unit.Due, task: unit.Task, place: int32(p.index), serving: int32(s.size()), scaledSteps: steps,
		isLent: isLent, wasDropped: unit.WasDropped, missed: unit.Outcome != engine.Completed, cutShort: unit.CutShort || wasRefused, newConnection: unit.NewConnection,
	})
}

// mostExamples is how many of a route's followed units are kept.
const mostExamples = 32

// examples are the latest units of one route that were followed to their end.
type examples struct {
	units   []timeline.Unit
	added   int
	longest time.Duration // of all that completed
}

func (e *examples) add(unit timeline.Unit) {
	if unit.CutShort {
		return
	}
	unit.Trail, e.longest = nil, max(e.longest, unit.At-unit.Began)
	if len(e.units) < mostExamples {
		e.units = append(e.units, unit)
	} else {
		e.units[e.added%mostExamples] = unit
	}
	e.added++
}

// isMostlyOffLoop reports whether other threads have most of their CPU time.
func (e *examples) isMostlyOffLoop() bool {
	var onLoop, all time.Duration
	for _, unit := range e.units {
		all += unit.Breakdown.Parts[engine.PartCPU]
		for _, step := range unit.Steps {
			if step.OnLoop() {
				onLoop += step.Took
			}
		}
	}
	return 2*onLoop < all
}

// lendTo gives a unit that was only timed the work of the example that took most nearly
// as long. With none, all that is known is that it took that time. The steps that it returns
// are scaled down, if they would not fit in that time.
func (e *examples) lendTo(unit *timeline.Unit) scaledSteps {
	took := unit.At - unit.Began
	var nearest *timeline.Unit
	for i := range e.units {
		other := &e.units[i]
		if nearest == nil || (other.At-other.Began-took).Abs() < (nearest.At-nearest.Began-took).Abs() {
			nearest = other
		}
	}
	if nearest == nil {
		unit.Steps = []infer.Step{{Activity: infer.Activity{Kind: infer.Wait}, Took: took}}
		return unscaled(unit.Steps)
	}
	unit.Steps, unit.Calls, unit.CPU, unit.Wait = nearest.Steps, nearest.Calls, nearest.CPU, nearest.Wait
	unit.Held, unit.Holds = nearest.Held, nearest.Holds
	left := took
	for part, theirs := range nearest.Breakdown.Parts {
		if engine.Part(part) != engine.PartLoop {
			unit.Breakdown.Parts[part] = min(theirs, left)
			left -= min(theirs, left)
		}
	}
	// What it took beyond the example was most likely more of the same wait.
	waits, longest := &unit.Breakdown.Parts, engine.PartLoop
	for _, queue := range []engine.Part{engine.PartResource, engine.PartPool, engine.PartThreadpool} {
		if nearest.Breakdown.Parts[queue] > nearest.Breakdown.Parts[longest] {
			longest = queue
		}
	}
	waits[engine.PartLoop] = unit.Began - unit.Due
	waits[longest] += left
	unit.Breakdown.Behind = nearest.Breakdown.Behind
	for i := range unit.Breakdown.Behind {
		behind := &unit.Breakdown.Behind[i]
		part := behind.Queue.Part()
		if part != engine.PartLoop && waits[part] > 2*nearest.Breakdown.Parts[part] {
			behind.Task = unknown // the example met another queue than this
		}
		behind.For = time.Duration(float64(behind.For) * float64(waits[part]) / float64(max(nearest.Breakdown.Parts[part], 1)))
	}
	needed := nearest.Breakdown.Parts[engine.PartCPU] + nearest.Breakdown.Parts[engine.PartIO]
	scale := min(1, float32(took)/float32(max(needed, 1)))
	return scaledSteps{steps: nearest.Steps, onLoop: scale, elsewhere: scale, away: max(0, needed-nearest.CPU)}
}
