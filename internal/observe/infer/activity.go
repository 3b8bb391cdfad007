package infer

import (
	"cmp"
	"slices"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// An Activity is what a request is doing. Each is saved as a stage.
type Activity struct {
	Kind   ActivityKind
	Target string // the pool or the host, if there is one
	// Call names the call, or the one whose answer this work follows. Variant tells it from others of that name.
	Call    string
	Variant int
}

// Timer is the Call of a wait for one.
const Timer = "setTimeout"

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

// ComputesOnThread reports whether it takes a core on a thread other than the loop's.
func (a Activity) ComputesOnThread() bool {
	return a.Kind == Worker || a.Kind == Spawn || a.Kind == Compute
}

// Name is its call's, or else that of its stage.
func (a Activity) Name() string { return a.stage().Name }

func (a Activity) movable() bool {
	return a.Kind == Own || a.Kind == Chunks || a.Kind == Worker || a.Kind == Spawn
}

func (a Activity) stage() Stage {
	s := Stage{activity: a, Run: "io"}
	switch a.Kind {
	case Own:
		s.Name, s.Run = "after "+a.Call, "inline"
	case Chunks:
		s.Name, s.Run = "chunks", "chunked"
	case Driver:
		s.Name, s.Run = cmp.Or(a.Call, a.Target)+" reply", "inline"
	case Query:
		s.Name, s.Use = cmp.Or(a.Call, a.Target), a.Target
	case Transaction:
		s.Name, s.Use = cmp.Or(a.Call, a.Target+" transaction"), a.Target
	case Client:
		s.Name = "client"
	case Wait:
		s.Name = cmp.Or(a.Call, a.Target, "wait")
	case Worker:
		s.Name, s.Run = "worker", "pool"
	case Spawn:
		s.Name, s.Run = "thread", "spawn"
	case Compute:
		s.Name, s.Run = cmp.Or(a.Call, "libuv"), "threadpool"
	case File:
		s.Name, s.Run = cmp.Or(a.Call, "file"), "threadpool"
	}
	return s
}

// An activityTable numbers activities from 1. Any past the limit have no name.
type activityTable struct {
	all []Activity
	ids map[Activity]uint16
}

func (t *activityTable) id(a Activity) uint16 {
	const mostNamed, most = 20_000, 30_000
	if id, known := t.ids[a]; known {
		return id
	}
	switch unnamed := (Activity{Kind: a.Kind, Target: a.Target}); {
	case len(t.all) >= mostNamed && a != unnamed:
		return t.id(unnamed)
	case len(t.all) >= most && a.Target != "":
		return t.id(Activity{Kind: Wait})
	case t.ids == nil:
		t.ids = map[Activity]uint16{}
	}
	t.all = append(t.all, a)
	t.ids[a] = uint16(len(t.all))
	return t.ids[a]
}

// of is the zero Activity for a step that has none.
func (t *activityTable) of(s *step) Activity {
	if s.activity == 0 {
		return Activity{}
	}
	return t.all[s.activity-1]
}

// routeStages are those of one route, by their IDs.
type routeStages struct {
	all []Stage
	ids map[Activity]stageID
}

func newRouteStages() *routeStages {
	r := &routeStages{ids: map[Activity]stageID{}}
	for _, name := range ownStageNames {
		r.all = append(r.all, Stage{Name: name, Run: "inline"})
	}
	return r
}

// id gives an activity a stage. If the route may have no more with names, calls of a kind share one.
func (r *routeStages) id(a Activity, mostNamed int) stageID {
	if id, known := r.ids[a]; known {
		return id
	}
	switch unnamed := (Activity{Kind: a.Kind, Target: a.Target}); {
	case a == Activity{}, len(r.all) >= scenario.MaxStages-1 && a.OnLoop():
		return between
	case len(r.all) >= mostNamed && a != unnamed:
		return r.id(unnamed, mostNamed)
	case len(r.all) >= scenario.MaxStages-1 && a != Activity{Kind: Wait}:
		return r.id(Activity{Kind: Wait}, mostNamed)
	}
	stage := a.stage()
	stage.Name = freeName(stage.Name, func(name string) bool {
		return slices.ContainsFunc(r.all, func(s Stage) bool { return s.Name == name })
	})
	r.ids[a], r.all = stageID(len(r.all)), append(r.all, stage)
	return r.ids[a]
}

// assignStages gives each step that has an activity the stage of its route's for that.
func (a *analysis) assignStages(hidden map[string]string) []*routeStages {
	const forUnnamed = 10 // stages that each route keeps free
	stages := make([]*routeStages, len(a.tasks))
	for i := range stages {
		stages[i] = newRouteStages()
	}
	mostNamed := min(scenario.MaxStages, scenario.MaxAllStages/len(a.tasks)) - forUnnamed
	for r, s := range a.allSteps(a.requests) {
		if s.activity == 0 {
			continue
		}
		activity := a.activities.of(s)
		// A hidden queue was also there before it showed itself.
		if queue := hidden[cmp.Or(activity.Target, activity.Call)]; queue != "" && activity.Kind == Wait {
			activity.Kind, activity.Target = Query, queue
		}
		s.stage = stages[r.route].id(activity, mostNamed)
	}
	return stages
}
