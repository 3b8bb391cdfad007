package service

import (
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// A task is one of the settings' tasks, ready to run.
type task struct {
	stages        []stage
	concurrency   int
	newConnection bool
	inFlight      int
}

// A stage stays where it is when the settings change, so operations can point to it.
type stage struct {
	engine.TaskStage
	resource *resource
	// What cloning costs each side.
	payloadOnLoop, payloadOnWorker time.Duration
	resultOnLoop, resultOnWorker   time.Duration
}

func (s *Service) initTasks() {
	for i := range s.settings.Resources {
		r := &resource{s: s, server: new(server), index: i}
		r.waiting.id = engine.ResourceQueue(i)
		s.resources = append(s.resources, r)
	}
	s.tasks = make([]task, len(s.settings.Tasks))
	for i := range s.tasks {
		s.tasks[i].stages = make([]stage, len(*s.settings.Tasks[i].Stages))
	}
	s.reconfigureTasks()
}

func (s *Service) reconfigureTasks() {
	costs := &s.settings.Costs
	for i, settings := range s.settings.Tasks {
		t := &s.tasks[i]
		t.concurrency, t.newConnection = settings.Concurrency, settings.NewConnection
		for j, described := range *settings.Stages {
			stage := stage{TaskStage: described}
			stage.payloadOnLoop, stage.payloadOnWorker = costs.ClonePayload(&described)
			stage.resultOnLoop, stage.resultOnWorker = costs.CloneResult(&described)
			if described.Use != "" {
				stage.resource = s.resources[resourceIndex(s.settings.Resources, described.Use)]
			}
			t.stages[j] = stage
		}
	}
	for i, r := range s.resources {
		r.reconfigure(s.settings.Resources[i])
	}
	s.findDeadlock()
}

func resourceIndex(resources []engine.Resource, name string) int {
	return slices.IndexFunc(resources, func(r engine.Resource) bool { return r.Name == name })
}

// normalize returns a private copy of settings with the documented minimums, in
// which every task has stages.
func normalize(settings engine.Settings) *engine.Settings {
	pool := &settings.Pool
	for _, count := range []*int{&settings.Loop.ChunkSize, &settings.Loop.QueueLimit, &pool.Size, &pool.Batch, &settings.IO.Threads} {
		*count = max(*count, 1)
	}
	pool.TasksPerWorker = pool.InFlight()
	pool.MinSize = min(pool.MinSize, pool.Size)

	settings.Resources = slices.Clone(settings.Resources)
	for i := range settings.Resources {
		settings.Resources[i].Size = max(settings.Resources[i].Size, 1)
	}
	settings.Tasks = slices.Clone(settings.Tasks)
	for i := range settings.Tasks {
		t := &settings.Tasks[i]
		t.Stages = new(slices.Clone(t.AllStages()))
		for _, stage := range *t.Stages {
			if stage.Use != "" && resourceIndex(settings.Resources, stage.Use) < 0 {
				panic(fmt.Sprintf("engine: task %q uses the resource %q, which the settings lack", t.Name, stage.Use))
			}
		}
	}
	return &settings
}

// sameShape reports whether two normalized settings have as many of everything.
func sameShape(a, b *engine.Settings) bool {
	sameStages := func(a, b engine.Task) bool { return len(*a.Stages) == len(*b.Stages) }
	return len(a.Resources) == len(b.Resources) && slices.EqualFunc(a.Tasks, b.Tasks, sameStages)
}
