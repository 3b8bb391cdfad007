package infer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// A Stage is a route's calls to one resource, or its own time around its calls.
type Stage struct {
	Name     string       `json:"name"`
	Run      string       `json:"run"`           // as a scenario has it
	Use      string       `json:"use,omitempty"` // the resource
	Repeat   int          `json:"repeat"`        // in a usual request
	Parallel int          `json:"parallel"`      // likewise
	CPU      stats.Millis `json:"cpu_ms"`        // the mean of a call
	Wait     stats.Millis `json:"wait_ms"`       // likewise

	id       stageID
	activity Activity // as a probe saw it
	asleep   float64  // the share of its time on a thread that takes no core
	keeps    bool     // spans show that some of its calls share a slot
}

// A Resource is a database or a host that requests call.
type Resource struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Size    int    `json:"size"`         // in the scenario; only a probe knows the real one
	Most    int    `json:"most_at_once"` // calls, from one process
	Full    bool   `json:"full"`         // calls queued for a slot while it had that many

	timeout        time.Duration
	capacity, seen int // as a scenario has them
}

// sizeResources gives a resource that was seen to be full the size at which it
// was, and any other so many slots that no call queues.
func (a *analysis) sizeResources(resources []Resource) {
	const mostSlots = 10_000
	for loop := range a.loops() {
		starts, ends, queues := make([][]time.Duration, len(resources)), make([][]time.Duration, len(resources)), make([][]time.Duration, len(resources))
		for r, s := range a.allSteps(loop) {
			if s.stage < firstResource {
				continue
			}
			i, in := s.stage-firstResource, s.within(r)
			if from := in.from + blur; from < in.to {
				starts[i], ends[i] = append(starts[i], from), append(ends[i], in.to)
			}
			if s.queued.duration() > 2*brief {
				queues[i] = append(queues[i], in.from-s.queued.duration()/2)
			}
		}
		for i := range resources {
			if most, full := occupancy(starts[i], ends[i], queues[i]); most > resources[i].Most {
				resources[i].Most, resources[i].Full = most, full
			}
		}
	}
	for i := range resources {
		r := &resources[i]
		r.Most = max(r.Most, 1)
		r.Size = min(max(2*r.Most, scenario.NewResource("").Size), mostSlots)
		if r.Full {
			r.Size = min(r.Most, mostSlots)
		}
	}
}

// occupancy is the most calls that were under way at once, and whether that is
// what kept others queueing at the given instants. Rounded times make a few calls
// seem to overlap, so a level that calls queue at may be passed now and then.
func occupancy(starts, ends, queues []time.Duration) (most int, full bool) {
	slices.Sort(starts)
	slices.Sort(ends)
	underWay := func(at time.Duration) int {
		begun, _ := slices.BinarySearch(starts, at+1)
		ended, _ := slices.BinarySearch(ends, at+1)
		return begun - ended
	}
	if len(starts) == 0 {
		return 0, false
	}
	levels := make([]int, len(starts))
	for i, at := range starts {
		levels[i] = underWay(at)
	}
	slices.Sort(levels)
	ceiling, queuedThere := levels[len(levels)*95/100], 0
	for _, at := range queues {
		if underWay(at) == ceiling {
			queuedThere++
		}
	}
	if queuedThere >= max(enough, len(queues)/2) {
		return ceiling, true
	}
	return levels[len(levels)-1], false
}

// spanStages says what each stage of a route is, as its spans show it.
func (a *analysis) spanStages(resources []Resource) func(route int, id stageID) Stage {
	return func(route int, id stageID) Stage {
		switch {
		case id >= firstResource:
			name := resources[id-firstResource].Name
			return Stage{Name: name, Run: "io", Use: name}
		case a.own[route][id].holds:
			return Stage{Name: ownStageNames[id], Run: "inline"}
		}
		return Stage{Name: ownStageNames[id], Run: "io"}
	}
}

// listStages gives each route that has steps its stages: its own first and last, and
// the rest in the order that it usually comes to them.
func (a *analysis) listStages(describe func(route int, id stageID) Stage) {
	type stageTotals struct {
		calls, groups int
		took          time.Duration
		requests      int
		places        float64 // the sum over those of how far through each it first came
		keeps         bool
	}
	totals, order := make([]map[stageID]*stageTotals, len(a.tasks)), make([][]stageID, len(a.tasks))
	for i := range a.requests {
		r := &a.requests[i]
		var inGroup, seen uint64 // a bit for each stage
		steps := a.stepsOf(r.steps)
		for place, s := range steps {
			if totals[r.route] == nil {
				totals[r.route] = map[stageID]*stageTotals{}
			}
			t := totals[r.route][s.stage]
			if t == nil {
				t = new(stageTotals)
				totals[r.route][s.stage], order[r.route] = t, append(order[r.route], s.stage)
			}
			if seen&(1<<s.stage) == 0 {
				t.requests, t.places, seen = t.requests+1, t.places+float64(place)/float64(len(steps)), seen|1<<s.stage
			}
			if !s.parallel || s.after > 0 {
				inGroup = 0
			}
			if inGroup&(1<<s.stage) == 0 {
				t.groups++
			}
			t.keeps = t.keeps || s.keeps
			t.calls, t.took, inGroup = t.calls+1, t.took+s.took.duration(), inGroup|1<<s.stage
		}
	}

	ratio := func(x, y int) int { return max(1, int(math.Round(float64(x)/float64(y)))) }
	for route, ids := range order {
		calls := slices.DeleteFunc(slices.Clone(ids), func(id stageID) bool { return id == before || id == after })
		place := func(id stageID) float64 { return totals[route][id].places / float64(totals[route][id].requests) }
		slices.SortStableFunc(calls, func(p, q stageID) int { return cmp.Compare(place(p), place(q)) })
		for _, id := range slices.Concat([]stageID{before}, calls, []stageID{after}) {
			t, task := totals[route][id], &a.tasks[route]
			if t == nil {
				continue
			}
			s := describe(route, id)
			s.id, s.Repeat, s.Parallel = id, ratio(t.groups, task.Requests), ratio(t.calls, t.groups)
			s.keeps = t.keeps
			cpu, wait := s.split(t.took / time.Duration(t.calls))
			s.CPU, s.Wait = stats.Millis(cpu), stats.Millis(wait)
			task.Stages = append(task.Stages, s)
		}
	}
}

// calls is a row's steps as the engine takes them, or nil if it has none.
func (m *Model) calls(r row) engine.Calls {
	var calls engine.Calls
	stages := m.Tasks[r.task].Stages
	for _, s := range m.stepsOf(r.steps) {
		i := slices.IndexFunc(stages, func(stage Stage) bool { return stage.id == s.stage })
		call := s.call()
		call.Stage, call.Release = i, s.releases || stages[i].keeps && !s.keeps
		call.CPU, call.Wait = stages[i].split(s.took.duration())
		if !stages[i].activity.OnLoop() && s.took > 0 {
			call.Yield = false // the loop turns during any wait
		}
		calls = append(calls, call)
	}
	return calls
}

// split divides the time of a call into CPU time, on whichever thread, and waiting.
func (s *Stage) split(took time.Duration) (cpu, wait time.Duration) {
	took = took.Round(time.Microsecond)
	if s.Run == "io" || s.activity.Kind == File {
		return 0, took
	}
	wait = time.Duration(s.asleep * float64(took)).Round(time.Microsecond)
	return took - wait, wait
}

// setting is the stage as a scenario has it, in a task with so many.
func (s *Stage) setting(stages int) scenario.Stage {
	stage := scenario.NewStage(s.Name)
	stage.Use = s.Use
	mostCalls := scenario.MaxCalls / stages
	stage.Parallel = min(s.Parallel, scenario.MaxParallel, mostCalls)
	stage.Repeat = min(s.Repeat, mostCalls/stage.Parallel)
	for stage.Run.String() != s.Run {
		stage.Run++
	}
	stage.Keep = s.keeps || s.activity.Kind == Transaction
	if !s.activity.movable() {
		stage.Movable = 0
	}
	return stage
}

// outline says what a usual request does, like "Its stages are db (4 × 5 ms) and
// after (30 ms of CPU)." It leaves out those that take next to nothing.
func (t *Task) outline() string {
	var parts []string
	for _, s := range t.Stages {
		cost := (s.CPU + s.Wait).String()
		switch {
		case s.Use == "" && (s.CPU+s.Wait).Duration() < brief:
			continue
		case s.CPU > 0 && s.Wait > 0:
			cost += fmt.Sprintf(", with %v of CPU", s.CPU)
		case s.CPU > 0:
			cost += " of CPU"
		case s.Use == "":
			cost += " of waiting"
		}
		if s.Parallel > 1 {
			cost = fmt.Sprintf("%d at once, of %s", s.Parallel, cost)
		}
		if s.Repeat > 1 {
			cost += fmt.Sprintf(", %d times", s.Repeat)
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", s.Name, cost))
	}
	if parts == nil {
		return ""
	}
	return " Stages: " + strings.Join(parts, ", ") + "."
}

func (r Resource) note() string {
	guess := fmt.Sprintf("It had up to %s at once, and is given %d slots so that none queues.", format.Count(r.Most, "call"), r.Size)
	if r.Full {
		guess = fmt.Sprintf("Calls queued while it had %d under way, so it is given that many slots.", r.Size)
	}
	return fmt.Sprintf("The size of the resource %s (%s) is unknown, since spans do not hold it. %s Put in the real size.", r.Name, r.Address, guess)
}
