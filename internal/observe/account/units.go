package account

import (
	"net/http"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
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
	p.addSlotWaits(update.SlotWaits)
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
	p.addUnawaited(update.Unawaited)
	for _, found := range update.Deadlocks {
		s.whole.tallies.now().addToPool(p.resources[found.Resource], poolTally{deadlock: p.deadlock(found)})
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

func (p *process) addSlotWaits(waits []timeline.SlotWait) {
	s := p.service
	for _, wait := range waits {
		s.whole.SlotWait(p.resources[wait.Resource], wait.At, wait.Waited)
		s.meter.SlotWait(p.resources[wait.Resource], wait.At, wait.Waited)
		s.whole.tallies.now().addSlotWait(p.resources[wait.Resource], wait.WasFull)
	}
}

func (p *process) addUnawaited(uses []timeline.Unawaited) {
	for _, use := range uses {
		if !p.counts(use.Asked) {
			continue
		}
		holder := slotHolder{resource: p.resources[use.Resource], task: use.Task, place: use.Place, from: &p.peer.sources}
		p.service.whole.tallies.now().addUnawaited(holder, use.Held)
		p.addBackground(p.peer.timeline.Work(use))
	}
}

func (p *process) deadlock(found timeline.Deadlock) deadlock {
	return deadlock{slotHolder{task: found.Task, place: found.Place, from: &p.peer.sources}, found.For}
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
	s, took := p.service, max(work.Step.Took, work.Step.To-work.Step.From)
	if s.warm {
		s.requestLog.add(logged{scaledSteps: unscaled([]infer.Step{work.Step}), start: work.At, took: took, task: background, cause: work.Cause, inSpell: work.InSpell, place: int32(p.index)})
	}
	if work.Cause == timeline.Overhead {
		return
	}
	result := engine.Result{Request: engine.Request{Task: background, Priority: engine.Normal, Due: work.At}, At: work.At + took, Background: true}
	if work.Step.OnLoop() {
		result.CPU, result.Breakdown.Parts[engine.PartCPU] = took, took
		s.whole.tallies.now().addBackground(work.Cause, took)
	} else {
		result.Breakdown = p.breakdownOfCall(work, took)
		result.Wait = result.Breakdown.Parts[engine.PartIO]
	}
	s.whole.Ended(result)
	s.meter.Ended(result)
}

// breakdownOfCall takes background work that is not on the loop, and its time with that in a queue.
func (p *process) breakdownOfCall(work timeline.Work, took time.Duration) engine.Breakdown {
	queued := engine.Behind{Queue: engine.QueueThreadpool, Task: unknown, For: took - work.Step.Took}
	if work.Step.Kind == infer.Query {
		queued.Queue = engine.ResourceQueue(p.resources[work.Resource])
	}
	own := engine.PartIO
	if work.Step.Kind == infer.Compute {
		own = engine.PartCPU
	}
	var parts [engine.Parts]time.Duration
	parts[own], parts[queued.Queue.Part()] = work.Step.Took, queued.For
	return timeline.NewBreakdown(parts, timeline.AddBehind(nil, queued))
}

func (p *process) addUnit(unit timeline.Unit) {
	s := p.service
	p.renumber(&unit)
	s.whole.units++
	unit.ID = uint64(s.whole.units)
	known := &s.followed[unit.Task]
	isLent, steps := unit.Steps == nil, unscaled(unit.Steps)
	if !isLent {
		s.whole.unitsFollowed++
		known.add(unit)
		s.findings.owners.learnCalls(&unit, &p.peer.sources)
	} else {
		steps = p.lend(known, &unit)
	}
	p.countWorkerTime(&unit, steps)
	s.whole.tallies.now().addUnit(&unit, isLent, &p.peer.sources)
	s.whole.tallies.now().ended.add(unit.Outcome, p.peer.live.Module)
	p.attempts++
	p.hasBacklog = p.hasBacklog || unit.Backlog >= diagnose.SlowUnit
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
		start: unit.Due, took: unit.At - unit.Due, unread: unit.Began - unit.Due, scaledSteps: steps,
		task: unit.Task, place: int32(p.index), serving: int32(s.size()),
		isLent: isLent, wasDropped: unit.WasDropped, missed: unit.Outcome != engine.Completed, cutShort: unit.CutShort || wasRefused, newConnection: unit.NewConnection,
	})
}
