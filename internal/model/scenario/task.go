package scenario

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/workload"
)

// A Task is one kind of request: what it does, and what its traffic is like.
type Task struct {
	// Stage is its name, and its work. If it has Stages, only CPUScale and Movable
	// count besides, and they hold for all of those.
	Stage
	Stages []Stage

	Share       float64
	Every       time.Duration
	Concurrency int
	Connection  Connection
	Background  bool
	Staggered   bool
	Priority    Priority
	SLO         time.Duration
}

// A Stage is one step of a request: where it runs, and what it costs.
type Stage struct {
	engine.TaskStage
	CPU              time.Duration
	Distribution     workload.Distribution
	Sigma            float64
	CPUScale         float64
	Wait             time.Duration
	WaitIsCPU        bool
	Repeat, Parallel int
	Movable          Places
	Traced           Traced // not a setting, but a fact of the trace
}

// Connection is whether a task's requests each open one.
type Connection string

// The kinds of connection.
const (
	KeptConnection Connection = "kept"
	NewConnection  Connection = "new"
)

// NewTask returns a task with the default settings.
func NewTask(name string) Task {
	t := Task{Stage: NewStage(name), Share: 1, Connection: KeptConnection, Priority: FromMix}
	t.CPU = time.Millisecond
	return t
}

var defaultMovable = PlacesOf(engine.Chunked, engine.Pool)

// NewStage returns a stage with the default settings. Its name may be "".
func NewStage(name string) Stage {
	return Stage{
		TaskStage: engine.TaskStage{Name: name, Items: DefaultItems},
		Sigma:     1, CPUScale: 1, Repeat: 1, Parallel: 1, Movable: defaultMovable,
	}
}

// StageID is what keys and traces call the stage with that index: its name, or else
// its number from 1.
func (t *Task) StageID(i int) string { return cmp.Or(t.Stages[i].Name, strconv.Itoa(i+1)) }

// StageIndex finds a stage by its name or its number, or returns -1.
func (t *Task) StageIndex(id string) int {
	for i := range t.Stages {
		if id != "" && t.Stages[i].Name == id {
			return i // at a hundredth of the cost
		}
	}
	if n, err := strconv.Atoi(id); err == nil && n >= 1 && n <= len(t.Stages) {
		return n - 1
	}
	return slices.IndexFunc(t.Stages, func(s Stage) bool { return s.Name != "" && NameKey(s.Name) == NameKey(id) })
}

// StageIDs lists the IDs of the task's stages.
func (t *Task) StageIDs() []string {
	ids := make([]string, len(t.Stages))
	for i := range ids {
		ids[i] = t.StageID(i)
	}
	return ids
}

// Work is a stage of a task, or all of a task that has none.
type Work struct {
	*Stage
	Task  *Task
	index int // in Task.Stages, or -1
}

// Work yields all the work of every task.
func (s *Scenario) Work() iter.Seq[Work] {
	return func(yield func(Work) bool) {
		for i := range s.Tasks {
			for work := range s.Tasks[i].Work() {
				if !yield(work) {
					return
				}
			}
		}
	}
}

// Work yields the task's stages, or the task itself if it has none.
func (t *Task) Work() iter.Seq[Work] {
	return func(yield func(Work) bool) {
		if len(t.Stages) == 0 {
			yield(Work{&t.Stage, t, -1})
		}
		for i := range t.Stages {
			if !yield(Work{&t.Stages[i], t, i}) {
				return
			}
		}
	}
}

// Key is the key of one of the work's knobs.
func (w Work) Key(key string) string {
	if w.index < 0 {
		return TaskKey(w.Task.Name, key)
	}
	return TaskKey(w.Task.Name, "stage."+w.Task.StageID(w.index)+"."+key)
}

// Title names the work for people, as "report", "page query" or "page stage 2".
func (w Work) Title() string {
	if w.index < 0 {
		return w.Task.Name
	}
	return w.Task.Name + " " + cmp.Or(w.Name, "stage "+w.Task.StageID(w.index))
}

// Phrase is Title for a sentence, where a stage's name could be read as any other word.
func (w Work) Phrase() string {
	if w.index < 0 || w.Name == "" {
		return w.Title()
	}
	return w.Task.Name + `'s stage "` + w.Name + `"`
}

// MayMove reports whether tune and advice may move the work to another place.
func (w Work) MayMove(to engine.Placement) bool {
	allows := func(set Places) bool { return set.Has(to) || to == engine.Inline && set.Has(engine.Chunked) }
	// A task that keeps the default leaves it to its stages.
	return to != w.Run && allows(w.Movable) && (w.Task.Movable == defaultMovable || allows(w.Task.Movable))
}

// Mean is how many calls a request makes to the work, and what they cost together.
func (w Work) Mean() (calls float64, cpu, wait time.Duration) {
	calls = float64(w.Repeat * w.Parallel)
	cpu, wait = w.CPU*time.Duration(calls), w.Wait*time.Duration(calls)
	if w.Traced.Calls {
		calls = w.Traced.MeanCalls
	}
	if w.Traced.CPU {
		cpu = w.Traced.MeanCPU
	}
	if w.Traced.Wait {
		wait = w.Traced.MeanWait
	}
	if w.WaitIsCPU {
		cpu, wait = cpu+wait, 0
	}
	scale := w.CPUScale
	if w.index >= 0 {
		scale *= w.Task.CPUScale
	}
	return calls, time.Duration(float64(cpu) * scale), wait
}

// Where names the places in which a task runs, as "pool" or "3 stages".
func (t *Task) Where() string {
	if len(t.Stages) > 1 {
		return strconv.Itoa(len(t.Stages)) + " stages"
	}
	if len(t.Stages) == 1 {
		return t.Stages[0].Run.String()
	}
	return t.Run.String()
}

// Period is the one that the task arrives on, or 0. Background work that a trace has
// rows of comes when those say, and falls back on Every without the trace.
func (t *Task) Period() time.Duration {
	if t.Background && t.Traced.Rate > 0 {
		return 0
	}
	return t.Every
}

func (t *Task) equal(other *Task) bool {
	return t.Stage == other.Stage && slices.Equal(t.Stages, other.Stages) &&
		t.Share == other.Share && t.Every == other.Every && t.Concurrency == other.Concurrency &&
		t.Connection == other.Connection && t.Background == other.Background && t.Staggered == other.Staggered && t.Priority == other.Priority && t.SLO == other.SLO
}

func (t *Task) settings() engine.Task {
	var stages engine.Stages
	for work := range t.Work() {
		stages = append(stages, work.TaskStage)
	}
	return engine.Task{Name: t.Name, Stages: &stages, Concurrency: t.Concurrency, NewConnection: t.Connection == NewConnection, Background: t.Background, Staggered: t.Staggered}
}

func (t *Task) traffic() workload.Task {
	// The workload takes a scale of 0 as none given.
	scale := func(s *Stage) float64 { return max(s.CPUScale, math.SmallestNonzeroFloat32) }
	task := workload.Task{
		Share: t.Share, Every: t.Period(), CPUScale: scale(&t.Stage),
		CPU: t.CPU, Distribution: t.Distribution, Sigma: t.Sigma, Wait: t.Wait, WaitIsCPU: t.WaitIsCPU,
	}
	if t.Priority != FromMix {
		task.Priority = new(engine.Priority(t.Priority))
	}
	var stages workload.Stages
	for _, s := range t.Stages {
		stages = append(stages, workload.Stage{
			CPU: s.CPU, Distribution: s.Distribution, Sigma: s.Sigma, Wait: s.Wait, WaitIsCPU: s.WaitIsCPU,
			CPUScale: scale(&s), Repeat: s.Repeat, Parallel: s.Parallel,
		})
	}
	if stages != nil {
		task.Stages = &stages
	}
	return task
}

// IsHeavy reports whether one of its requests has enough work to spoil other tasks' p99.
func (t *Task) IsHeavy() bool {
	const heavy = 25 * time.Millisecond
	var cpu time.Duration
	for work := range t.Work() {
		_, mean, _ := work.Mean()
		cpu += mean
	}
	return cpu >= heavy
}
