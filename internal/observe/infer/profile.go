package infer

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// A Profile is what a probe measured of a service, besides its requests' steps.
type Profile struct {
	Pools   []engine.Resource
	Workers int // that requests ran on
	// WorkersAsleep is the share of their tasks' time that takes no core.
	WorkersAsleep float64
	Threads       int // libuv's
	Machine       report.Machine
	GC            engine.GCSettings
	// Overhead is the loop's mean time for a request that is in none of its steps, such as tidying up.
	Overhead time.Duration
	// AwaitingCore is the share of the time for which a loop waited for a core.
	AwaitingCore float64
	Items        map[string]int    // in a mean call of Chunks, by route
	Hidden       map[string]string // the resource that queues the calls to a peer, or those of a name
	Doubts       []string          // clauses that say why no model of it can be trusted
}

// A Step is a stretch of a request, as a probe measured it.
type Step struct {
	Activity
	// From and To say which steps overlapped. A call's From is the end of the work that made it.
	From, To time.Duration
	Took     time.Duration
	Began    time.Duration // when a call's Took did, since its request's start
	// Unsure is how much of Took may have been lag. When a reply finds the loop busy,
	// nothing tells at what instant it came.
	Unsure time.Duration
	Items  int32 // that Chunks went through
	// Lease numbers the connection that it holds, if its request keeps several of one pool's side by side. Otherwise it is 0.
	Lease    uint16
	Yields   bool // the loop turns after it, as it does before any reply, however quick
	Releases bool // the request's transactions end with it
}

// LoopTime adds up the steps that hold the loop.
func LoopTime(steps []Step) (total time.Duration) {
	for _, step := range steps {
		if step.OnLoop() {
			total += step.Took
		}
	}
	return total
}

func (p *Profile) resources() (resources []Resource) {
	for _, pool := range p.Pools {
		resources = append(resources, Resource{Name: pool.Name, Size: pool.Size, timeout: pool.Timeout})
	}
	return resources
}

func (p *Profile) configure(s *scenario.Scenario) {
	s.GC, s.IO.Threads = p.GC, p.Threads
	if p.Workers > 0 {
		s.Pool.Size = p.Workers
	}
	if p.Machine.Cores != scenario.UsableCores() {
		s.SetCores(p.Machine.Cores)
	}
	s.Machine.Quota = p.Machine.Quota
	// The steps and the overhead include all of Node's own costs.
	overhead := p.Overhead.Round(time.Microsecond)
	s.Costs.Request = engine.Warmth{Warm: overhead, Cold: overhead}
	s.Costs.Query, s.Costs.Accept = engine.Warmth{}, engine.Warmth{}
}

// addMeasuredSteps returns the number of the steps in the stepTable.
func (l *Log) addMeasuredSteps(steps []Step) uint32 {
	isCall := func(s Step) bool { return s.Kind != Own && s.Kind != Client }
	firstCall, lastCall := slices.IndexFunc(steps, isCall), len(steps)-1
	for lastCall >= 0 && !isCall(steps[lastCall]) {
		lastCall--
	}
	intervals, leases := make([]interval, len(steps)), make([]uint16, len(steps))
	for i, s := range steps {
		intervals[i], leases[i] = interval{s.From, s.To}, s.Lease
	}
	kept, links := make([]step, len(steps)), linkSteps(intervals, 0, leases)
	var answered Activity // the last call to have been
	for i, s := range steps {
		kept[i] = step{from: toMicros(s.Began), took: toMicros(s.Took), unsure: toMicros(s.Unsure), stage: between, link: links[i], yields: s.Yields, releases: s.Releases}
		if predecessor := i - max(1, int(links[i].after)); i > 0 && steps[predecessor].Kind != Own {
			answered = steps[predecessor].Activity
		}
		switch {
		case s.Kind != Own:
			kept[i].activity = l.activities.id(s.Activity)
		case firstCall < 0 || i < firstCall:
			kept[i].stage = before
		case i > lastCall:
			kept[i].stage = after
		case answered.Call != "":
			kept[i].activity = l.activities.id(Activity{Kind: Own, Call: answered.Call, Variant: answered.Variant})
		}
		if links[i].parallel && kept[i-1].releases { // only the last of those that run together may
			kept[i-1].releases, kept[i].releases = false, true
		}
	}
	return l.keepSteps(kept...)
}

// useProfile makes rows and stages of measured steps.
func (a *analysis) useProfile(profile *Profile, resources []Resource) []row {
	a.splitBackground()
	stages := a.assignStages(profile.Hidden)
	stageOf := func(r *request, s *step) *Stage { return &stages[r.route].all[s.stage] }
	a.settleWaits(func(r *request, s *step) bool { return !stageOf(r, s).activity.OnLoop() })
	a.findDeadlines(func(r *request, s *step) bool { return stageOf(r, s).activity.Call == Timer })
	resourceOf := func(r *request, s *step) int {
		return slices.IndexFunc(resources, func(resource Resource) bool { return resource.Name == stageOf(r, s).Use })
	}
	for i, calls := range a.servedBy(len(resources), resourceOf) {
		resources[i].fitCapacity(calls)
	}

	staged := make([]bool, len(a.tasks))
	for r, s := range a.allSteps(a.requests) {
		staged[r.route] = staged[r.route] || s.stage != before || s.yields
	}
	rows, usages := make([]row, len(a.requests)), make([]routeTotals, len(a.tasks))
	for i := range a.requests {
		r := &a.requests[i]
		onLoop, elsewhere := a.split(r.steps, func(s *step) bool { return stageOf(r, s).activity.OnLoop() })
		if !staged[r.route] {
			r.steps = 0
		}
		r.loop = onLoop
		usages[r.route].add(r)
		rows[i] = row{at: r.start(), cpu: onLoop, wait: elsewhere, took: r.took, task: uint16(r.route), steps: r.steps, missed: r.missed}
	}
	for i, u := range usages {
		holds := throughout
		if staged[i] && !u.mostlyWork() && u.usualLoop() < brief {
			holds = never
		}
		a.tasks[i].timed = true
		a.tasks[i].decide(holds, Measured, "over %s it spent a mean of %s on the loop, out of %s",
			format.Count(int(u.requests), "request"), format.Duration(u.mean(u.loop)), format.Duration(u.mean(u.took)))
	}
	a.listStages(func(route int, id stageID) Stage {
		stage := stages[route].all[id]
		if stage.activity.Kind == Worker {
			stage.asleep = profile.WorkersAsleep
		}
		return stage
	})
	return rows
}
