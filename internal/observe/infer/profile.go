package infer

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// maxActivities leaves a task room for its own stages, and for a plain wait.
const maxActivities = scenario.MaxStages - len(ownStageNames) - 1

// A Profile is what a probe measured of a service, besides its requests' steps.
type Profile struct {
	Pools   []engine.Resource
	Workers int // that requests ran on
	Threads int // libuv's
	Machine report.Machine
	GC      engine.GCSettings
	// Overhead is the loop's mean time for a request that is in none of its steps, such as tidying up.
	Overhead time.Duration
	Items    map[string]int // in a mean call of Chunks, by route
	Doubts   []string       // clauses that say why no model of it can be trusted
}

// A Step is a stretch of a request, as a probe measured it.
type Step struct {
	Activity
	// From and To say which steps overlapped. A call's From is the end of the work that made it.
	From, To time.Duration
	Took     time.Duration
	// Unsure is how much of Took may have been lag. When a reply finds the loop busy,
	// nothing tells at what instant it came.
	Unsure   time.Duration
	Items    int32 // that Chunks went through
	Yields   bool  // the loop turns after it
	Releases bool  // the request's transactions end with it
}

// An Activity is what a request is doing. Each is saved as a stage.
type Activity struct {
	Kind   ActivityKind
	Target string // the pool or the host, if there is one
}

// An ActivityKind is where a request's time is spent.
type ActivityKind uint8

// The kinds of activity.
const (
	Own         ActivityKind = iota // the application's code, on the loop
	Driver                          // parsing a reply, on the loop
	Query                           // a wait that holds a pool's connection
	Transaction                     // one whose connection is kept for what follows
	Client                          // a wait for the request's body, or for its answer to be taken
	Wait                            // any other
	Worker                          // work on a pool of worker threads
	Spawn                           // work on a thread of its own
	Compute                         // work on one of libuv's threads
	File                            // a wait on one of those
	Chunks                          // the application's code, in a call to the exported module's forEachChunked
)

// OnLoop reports whether the activity holds the loop.
func (a Activity) OnLoop() bool { return a.Kind == Own || a.Kind == Driver || a.Kind == Chunks }

// Name is that of the stage that a call is saved as.
func (a Activity) Name() string { return a.stage().Name }

func (a Activity) movable() bool {
	return a.Kind == Own || a.Kind == Chunks || a.Kind == Worker || a.Kind == Spawn
}

func (a Activity) stage() Stage {
	s := Stage{activity: a, Run: "io"}
	switch a.Kind {
	case Own:
		s.Run = "inline"
	case Chunks:
		s.Name, s.Run = "chunks", "chunked"
	case Driver:
		s.Name, s.Run = a.Target+" driver", "inline"
	case Query:
		s.Name, s.Use = a.Target, a.Target
	case Transaction:
		s.Name, s.Use = a.Target+" transaction", a.Target
	case Client:
		s.Name = "client"
	case Wait:
		s.Name = cmp.Or(a.Target, "wait")
	case Worker:
		s.Name, s.Run = "worker", "pool"
	case Spawn:
		s.Name, s.Run = "thread", "spawn"
	case Compute:
		s.Name, s.Run = "libuv", "threadpool"
	case File:
		s.Name, s.Run = "file", "threadpool"
	}
	return s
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
	intervals := make([]interval, len(steps))
	for i, s := range steps {
		intervals[i] = interval{s.From, s.To}
	}
	kept, links := make([]step, len(steps)), linkSteps(intervals, 0)
	for i, s := range steps {
		stage := between
		switch {
		case s.Kind != Own:
			stage = l.stageOf(s.Activity)
		case firstCall < 0 || i < firstCall:
			stage = before
		case i > lastCall:
			stage = after
		}
		kept[i] = step{took: toMicros(s.Took), unsure: toMicros(s.Unsure), stage: stage, link: links[i], yields: s.Yields, releases: s.Releases}
		if links[i].parallel && kept[i-1].releases { // only the last of those that run together may
			kept[i-1].releases, kept[i].releases = false, true
		}
	}
	return l.keepSteps(kept...)
}

// stageOf numbers activities. Any past the limit are the request's own work, or a plain wait.
func (l *Log) stageOf(activity Activity) stageID {
	if len(l.activities) >= maxActivities && !slices.Contains(l.activities, activity) {
		if activity.OnLoop() {
			return between
		}
		activity = Activity{Kind: Wait}
	}
	if !slices.Contains(l.activities, activity) {
		l.activities = append(l.activities, activity)
	}
	return firstResource + stageID(slices.Index(l.activities, activity))
}

// useProfile makes rows and stages of measured steps.
func (a *analysis) useProfile(activities []Activity) []row {
	var stages []Stage
	for _, name := range ownStageNames {
		stages = append(stages, Stage{Name: name, Run: "inline"})
	}
	for _, activity := range activities {
		stage := activity.stage()
		stage.Name = freeName(stage.Name, func(name string) bool {
			return slices.ContainsFunc(stages, func(s Stage) bool { return s.Name == name })
		})
		stages = append(stages, stage)
	}
	a.settleWaits(func(_ *request, s *step) bool { return !stages[s.stage].activity.OnLoop() })
	a.splitBackground()

	staged := make([]bool, len(a.tasks))
	for r, s := range a.allSteps(a.requests) {
		staged[r.route] = staged[r.route] || s.stage != before || s.yields
	}
	rows, usages := make([]row, len(a.requests)), make([]routeTotals, len(a.tasks))
	for i := range a.requests {
		r := &a.requests[i]
		onLoop, elsewhere := a.split(r.steps, func(s *step) bool { return stages[s.stage].activity.OnLoop() })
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
	a.listStages(func(_ int, id stageID) Stage { return stages[id] })
	return rows
}
