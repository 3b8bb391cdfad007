package account

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

// ErrNoRequests is the error for a model of a service that has had none.
var ErrNoRequests = errors.New("there is nothing to save: the process has answered no HTTP request")

// Traffic is a copy of a service's requests, which the Book no longer changes.
type Traffic struct {
	log      *requestLog
	names    []string
	profile  *infer.Profile
	notes    []string
	admitted []string
	sticky   bool
	predicts bool // it is for trying other settings on
}

// Traffic is all that has been kept.
func (b *Book) Traffic() *Traffic { return b.traffic(b.service.requestLog.clone(), routes.Keep) }

// LatestTraffic is the last minute's, or less of it if that is quicker to replay.
func (b *Book) LatestTraffic() *Traffic {
	t := b.traffic(b.service.requestLog.latest(), b.doubt())
	t.predicts = true
	return t
}

func (b *Book) traffic(log *requestLog, doubt routes.Doubt) *Traffic {
	s, shown := b.service, b.shown()
	return &Traffic{
		log: log, names: s.tasks.names(doubt), profile: s.profile(), notes: s.profileNotes(),
		admitted: shown.knobs.admitted(), sticky: shown.peer.program.Worker,
	}
}

// Model uses the traffic up. The scenario is of a run with that name, and has those settings.
func (t *Traffic) Model(name string, settings scenario.Values) (*infer.Model, error) {
	r := t.log
	if r.answered == 0 {
		return nil, ErrNoRequests
	}
	options := infer.Options{
		Source: "watching " + name, Cluster: engine.ClusterSettings{Processes: r.processes()},
		Profile: t.profile, Lag: r.lag, Turns: r.turns, Settings: settings,
		Notes: append(t.notes, "Before work is tuned as chunked, give it items = N, the length of the list that it works through."),
	}
	if t.sticky {
		options.Cluster.Balance = engine.Sticky
	}
	if r.forgotten > 0 {
		options.Notes = append(options.Notes, fmt.Sprintf("Only the latest %d requests were kept.", r.answered))
	}
	if t.predicts || r.hasShed() {
		options.Notes = append(options.Notes, r.spareFromShedding(t.names, t.admitted, settings)...)
	}

	if missed := r.unexplainedMisses(); missed > 0 {
		options.Notes = append(options.Notes, format.Count(missed, "request")+" failed, or lost their clients, for reasons that the model lacks. It replays their work as completed.")
	}
	r.calibrate()
	r.chargeNeighbours(t.profile.Machine, t.profile.WorkersAsleep)
	options.Notes = append(options.Notes, r.neighboursNote()...)
	r.completeCutShort()
	curve, warm := r.costCurve(), r.traffic()
	options.Uncertainty = curve.uncertainty()
	if note := r.coldStart(curve); note != "" {
		r.warmUp(curve)
		warm.from, _, _ = curve.warmFrom()
		options.WarmFrom, options.Notes = epoch.Add(warm.from), append(options.Notes, note)
	}
	t.profile.Overhead, t.profile.GC = r.sharedCosts(warm)
	t.profile.AwaitingCore = r.awaitingCore()
	t.profile.Items = r.items(t.names)
	r.joinBackgroundCalls()
	r.trimBackground()
	r.takeOutCoreSharing(max(t.profile.Machine.Cores, 1), t.profile.WorkersAsleep)

	log := new(infer.Log)
	var steps []infer.Step
	for _, req := range r.requests {
		route := t.names[req.task]
		if req.cause == timeline.Leftover {
			route = infer.Leftover
		} else if req.isBackgroundCall() {
			route = infer.BackgroundCalls
		}
		steps = req.appendTo(steps[:0])
		err := log.Add(infer.Request{
			Route: route, Named: true, Process: strconv.Itoa(int(req.place)), Start: epoch.Add(req.start), Duration: req.took,
			Steps: steps, IsLent: req.isLent || req.cutShort, Missed: req.missed, NewConnection: req.newConnection,
		})
		if err != nil {
			return nil, err
		}
	}
	return log.Model(options)
}

// coldStartNote is on the start of the traffic that is not saved, or "" if all of it is. It rescales r's requests, so call it on a copy.
func (r *requestLog) coldStartNote(profile *infer.Profile) string {
	r.calibrate()
	r.chargeNeighbours(profile.Machine, profile.WorkersAsleep)
	return r.coldStart(r.costCurve())
}

func (r *requestLog) coldStart(curve costCurve) string {
	warm, coldness, found := curve.warmFrom()
	if !found || !r.hasFirst {
		return ""
	}
	sign := fmt.Sprintf("cost %.1f times as much", coldness)
	if curve.backlogged > curve.dearStretches() {
		sign = "piled up"
	}
	return fmt.Sprintf("The first %s of traffic were a cold start, in which requests %s. A saved scenario leaves that out, and --warmup leaves it out of every figure.",
		format.Duration(warm-r.traffic().from), sign)
}

func (r *requestLog) unexplainedMisses() (missed int) {
	for _, req := range r.requests {
		if req.missed && !req.cutShort {
			missed++
		}
	}
	return missed
}

// completeCutShort gives each request that did not do all its work that of another of its
// route's, in turn. Under other settings it would have.
func (r *requestLog) completeCutShort() {
	var complete [firstUnrouted][]int
	for i, req := range r.requests {
		if !req.isBackground() && !req.missed {
			complete[req.task] = append(complete[req.task], i)
		}
	}
	lent := 0
	for i, req := range r.requests {
		if req.cutShort && len(complete[req.task]) > 0 {
			lent++
			r.requests[i].scaledSteps = r.requests[complete[req.task][lent%len(complete[req.task])]].scaledSteps
		}
	}
}

// sharedCosts are those of a period that are in no request's steps.
func (r *requestLog) sharedCosts(in period) (overhead time.Duration, gc engine.GCSettings) {
	var work time.Duration
	requests := 0
	for _, req := range r.requests {
		if req.start < in.from || req.start > in.to {
			continue
		}
		work += req.hold()
		if req.cause == timeline.Overhead {
			overhead += req.took
		} else if !req.isBackground() {
			requests++
		}
	}
	return overhead / time.Duration(max(requests, 1)), collections(r.pauses, in, work)
}

// awaitingCore is the share of the time of the traffic for which a loop waited for a core.
func (r *requestLog) awaitingCore() float64 {
	traffic := r.traffic()
	var total time.Duration
	for _, spell := range r.spells {
		if traffic.from <= spell.From && spell.To <= traffic.to {
			total += spell.AwaitingCore
		}
	}
	return float64(total) / float64(max(traffic.to-traffic.from, 1)) / float64(r.processes())
}

// trimBackground keeps the background work of the time of the traffic, if it matters.
func (r *requestLog) trimBackground() {
	traffic := r.traffic()
	r.requests = slices.DeleteFunc(r.requests, func(req logged) bool {
		return req.isBackground() && (req.cause == timeline.Overhead || req.start+req.took < traffic.from || req.start > traffic.to)
	})
	for _, cause := range []timeline.Cause{timeline.Unprompted, timeline.Leftover} {
		isOfCause := func(req logged) bool { return req.isBackground() && req.cause == cause }
		var total, longest time.Duration
		for _, req := range r.requests {
			if isOfCause(req) {
				total, longest = total+req.took, max(longest, req.took)
			}
		}
		if !backgroundMatters(total, longest, (traffic.to-traffic.from)*time.Duration(r.processes())) {
			r.requests = slices.DeleteFunc(r.requests, isOfCause)
		}
	}
}

// items is the length of the mean list that each route went through in chunks.
func (r *requestLog) items(names []string) map[string]int {
	items, lists := map[string]int{}, map[string]int{}
	for _, req := range r.requests {
		for _, step := range req.steps {
			if step.Kind == infer.Chunks {
				items[names[req.task]] += int(step.Items)
				lists[names[req.task]]++
			}
		}
	}
	for route := range items {
		items[route] /= lists[route]
	}
	return items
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
