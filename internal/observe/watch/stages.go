package watch

import (
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/watch/timeline"
)

const (
	// fewestQueued is how many calls must seem to queue for that to be no accident.
	fewestQueued = 3
)

// addTimeline takes in what a profile says of the loop. It goes before the requests
// that ended in it.
func (a *account) addTimeline(m *message, ended []request) {
	if m.Timeline == nil {
		return
	}
	if a.timeline == nil {
		a.timeline = timeline.New(a.origin, background, other)
	}
	if !a.live.Module && (m.Live == nil || !m.Live.Module) {
		m.Timeline.Chunked = nil // under --read-only, the size of the chunks is not known
	}
	update := a.timeline.Add(m.Timeline)
	for _, pool := range a.timeline.Pools()[len(a.resources):] {
		a.resources = append(a.resources, a.resource(pool.Name))
	}
	for _, r := range ended {
		a.timeline.Name(r.id, r.task)
	}
	for _, r := range m.Running {
		a.timeline.Name(r.ID, a.tasks.tasks[parseRoute(r.Method, r.Path)])
	}

	for _, wait := range update.SlotWaits {
		a.whole.SlotWait(a.resources[wait.Resource], wait.At, wait.Waited)
		a.meter.SlotWait(a.resources[wait.Resource], wait.At, wait.Waited)
	}
	for _, pause := range update.Pauses {
		if pause.At < a.began {
			continue
		}
		event := engine.Event{At: pause.At + pause.Took, Kind: engine.EventMinorGC, Process: a.eventID(), Took: pause.Took, Cause: "a scavenge paused the loop"}
		if pause.Major {
			event.Kind, event.Cause = engine.EventMajorGC, "a full collection paused the loop"
			a.heapUse.collecting += pause.Took
		} else {
			a.heapUse.scavenging += pause.Took
		}
		a.whole.Event(event)
		a.meter.Event(event)
		a.requestLog.addPause(pause)
	}
	for _, work := range update.Background {
		if work.At >= a.began {
			a.addBackground(work)
		}
	}
}

// backgroundMatters reports whether background work, of that much time in all, is more
// than any process has.
func backgroundMatters(total, longest, span time.Duration) bool {
	return total >= span/50 || longest >= engine.LagInterval
}

func (a *account) addBackground(work timeline.Work) {
	took := work.Step.Took
	r := request{start: work.At, took: took, steps: []infer.Step{work.Step}}
	result := engine.Result{Request: engine.Request{Task: background, Priority: engine.Normal, Due: work.At}, At: work.At + took, Background: true}
	if work.Step.OnLoop() {
		r.loop, result.CPU, result.Breakdown.Parts[engine.PartCPU] = took, took, took
	} else {
		result.Wait, result.Breakdown.Parts[engine.PartIO] = took, took
	}
	a.whole.Ended(result)
	a.meter.Ended(result)
	a.requestLog.addRequest(a.index, a.size(), r, background)
}

// explain gives a request that has ended its steps, and its result a breakdown.
func (a *account) explain(r *request, result *engine.Result) {
	if a.timeline == nil {
		return
	}
	r.steps, result.Breakdown, result.Trail = a.timeline.End(r.id, result.Due, result.At)
	if r.steps == nil {
		r.steps = []infer.Step{{Took: r.loop}, {Activity: infer.Activity{Kind: infer.Wait}, Took: max(0, r.took-r.loop)}}
		return
	}
	r.loop = 0 // afresh, without the collector's pauses
	for _, step := range r.steps {
		if step.OnLoop() {
			r.loop += step.Took
		}
	}
	result.CPU, result.Wait = r.loop, result.Breakdown.Parts[engine.PartIO]
}

// profileAfter adds what is known of the process to what is of others, which may be nil.
func (a *account) profileAfter(earlier *infer.Profile) *infer.Profile {
	t := a.timeline
	if t == nil {
		return earlier
	}
	p := &infer.Profile{Pools: t.Pools(), Workers: min(t.Workers(), len(a.lanes)), Threads: t.Libuv(), Cores: machine().Cores}
	if earlier != nil {
		for _, pool := range earlier.Pools {
			if len(p.Pools) < scenario.MaxResources && !slices.ContainsFunc(p.Pools, func(now engine.Resource) bool { return now.Name == pool.Name }) {
				p.Pools = append(p.Pools, pool)
			}
		}
		p.Workers, p.Doubts = max(p.Workers, earlier.Workers), slices.Clone(earlier.Doubts)
	}
	for _, peer := range t.Unpooled() {
		if queues(peer) {
			p.Doubts = append(p.Doubts, "calls to "+peer.Address+" queued in a pool that tuneloop cannot see")
		}
	}
	slices.Sort(p.Doubts)
	p.Doubts = slices.Compact(p.Doubts)
	return p
}

// queues reports whether calls to a peer wait for one another.
func queues(peer timeline.Peer) bool { return peer.Queued >= max(fewestQueued, peer.Calls/100) }

// timelineNotes say what the profile could not see.
func (a *account) timelineNotes() (notes []string) {
	if a.timeline == nil {
		return nil
	}
	for _, peer := range a.timeline.Unpooled() {
		calls := format.Count(peer.Calls+peer.Queued, "call")
		if queues(peer) {
			notes = append(notes, fmt.Sprintf("Of %s to %s, %d waited for another request's, as in a connection pool that tuneloop cannot see. That time counts as I/O, so no prediction for other traffic holds.", calls, peer.Address, peer.Queued))
		} else {
			notes = append(notes, fmt.Sprintf("The %s to %s went through no connection pool that tuneloop can see. If one limits them, a scenario needs it as a [[resource]].", calls, peer.Address))
		}
	}
	return notes
}

// collections are the pauses of a period that no step has, in which the loop did that much work.
// The model's pauses of a kind are all alike. Their length and number keep the total time, and
// also the mean lag, which long pauses add to far more than short ones.
func collections(pauses []timeline.Pause, in period, work time.Duration) engine.GCSettings {
	typical := func(major bool) engine.Collection {
		var total, squares float64
		for _, p := range pauses {
			if p.Major == major && !p.InSteps && in.from <= p.At && p.At <= in.to {
				total += float64(p.Took)
				squares += float64(p.Took) * float64(p.Took)
			}
		}
		if total == 0 {
			return engine.Collection{}
		}
		pause := squares / total
		// The run ended about halfway to the next.
		every := float64(work) / (total/pause + 0.5)
		return engine.Collection{
			Every: min(time.Duration(every), 24*time.Hour).Round(time.Microsecond),
			Pause: min(time.Duration(pause), time.Hour).Round(time.Microsecond),
		}
	}
	return engine.GCSettings{Minor: typical(false), Major: typical(true)}
}
